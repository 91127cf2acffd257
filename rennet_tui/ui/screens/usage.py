"""The usage page: where each token went, by seat, turn kind, round, model and day."""

from collections.abc import Sequence
from typing import ClassVar

from rich.table import Column, Table
from rich.text import Text
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from rennet_tui.engine import api
from rennet_tui.review.text import one_line
from rennet_tui.review.usage import short_count, total
from rennet_tui.review.usage_report import (
    Entry,
    Grouping,
    breakdown,
    entries_of,
    usage_cells,
    usage_summary,
)
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.keys import MOVEMENT_KEYS, page_key
from rennet_tui.ui.rows import bar, line
from rennet_tui.ui.screens.page import Page
from rennet_tui.ui.themes import GOOD, MUTED, WARN

GROUPINGS: tuple[Grouping, ...] = ("repo", "review", "seat", "kind", "round", "model", "day")
COLUMNS = ("turns", "input", "output", "read", "written", "total", "cost")
FOOTNOTE = "Read and written are tokens read from the cache and written to it."
SENTENCE_STYLES = {"total": "bold", "floor": WARN, "estimate": MUTED}
WIDTH_WITHOUT_BARS, WIDEST_BAR = 78, 40


def show(ui: ReviewController) -> None:
    ui.open(UsagePage(ui))


class Scroller(VerticalScroll, inherit_bindings=False):
    """Scrolls any widget with Rennet's movement keys."""

    DEFAULT_CSS = "Scroller { padding: 0 1 0 2; }"
    BINDINGS: ClassVar[list[BindingType]] = [*MOVEMENT_KEYS]

    def action_move(self, lines: float) -> None:
        self.scroll_relative(y=lines, animate=False, immediate=True)

    def action_page(self, pages: float) -> None:
        self.action_move(int(pages * (self.size.height - 1)))

    def action_end(self, step: int) -> None:
        self.action_move(step * self.virtual_size.height)


class UsagePage(Page[None]):
    BINDINGS: ClassVar[list[BindingType]] = [page_key("a", "toggle_all", "this review or all")]

    def __init__(self, ui: ReviewController) -> None:
        self._summary, self._table = Static(), Static()
        self._other_reviews: list[Entry] | None = None
        """None while only this review is shown."""
        self._repositories: dict[str, str] = {}
        super().__init__(ui, "Usage", Scroller(self._summary, self._table))

    def action_toggle_all(self) -> None:
        if self._other_reviews is None:
            names = api.repository_names().items()
            self._repositories = {review: name.rpartition("/")[2] for review, name in names}
            self._other_reviews = [one for one in api.stored_turns() if one[0] != self.ui.review.id]
        else:
            self._other_reviews = None

    def draw(self) -> None:
        shows_all = self._other_reviews is not None
        entries = [*entries_of(self.ui.review), *(self._other_reviews or ())]
        usage, scope = total(t for _, t in entries), "All reviews" if shows_all else "This review"
        self._table.display = bool(usage.turns)
        if not usage.turns:
            return self._summary.update(line(f"{scope}: no tokens have been spent.", MUTED))
        sentences = usage_summary(usage, scope).items()
        rows = {about: line(text, SENTENCE_STYLES.get(about, "")) for about, text in sentences}
        if usage.cache_hit_rate is not None:
            rows["cache"] += bar(usage.cache_hit_rate, 16, GOOD).pad_left(2)
        self._summary.update(Content("\n").join(rows.values()))
        return self._table.update(self._tabulate(entries, GROUPINGS[0 if shows_all else 2 :]))

    def _tabulate(self, entries: Sequence[Entry], groupings: Sequence[Grouping]) -> Table:
        """One table for all the groupings, so that their columns line up."""
        bar_width = max(0, min(WIDEST_BAR, self.app.size.width - WIDTH_WITHOUT_BARS))
        numbers = [Column(justify="right", no_wrap=True) for _ in COLUMNS]
        table = Table.grid(Column(max_width=20), *numbers, Column(), padding=(0, 2))
        table.caption, table.caption_justify, table.caption_style = FOOTNOTE, "left", "dim"
        for by in groupings:
            rows = breakdown(entries, by, self._repositories)
            most = max(row.usage.tokens.total for row in rows) or 1
            table.add_row()
            table.add_row(
                f"BY {'TURN KIND' if by == 'kind' else by.upper()}", *COLUMNS, style="dim"
            )
            for name, usage in rows:
                label = name if by != "round" else "before any" if name == "0" else f"round {name}"
                share = bar(usage.tokens.total / most, bar_width).plain
                cells = map(Text, usage_cells(usage, short_count))
                colour = self.app.current_theme.primary
                table.add_row(Text(one_line(label), no_wrap=True), *cells, Text(share, colour))
        table.add_row()
        return table
