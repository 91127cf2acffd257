"""The usage page: where each token went, by seat, turn kind, round, model and day."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar, NamedTuple

from rich.cells import cell_len
from textual.binding import BindingType

from rennet_tui.engine import api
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
from rennet_tui.ui.keys import page_key
from rennet_tui.ui.rows import GAP, Item, Row, bar, fixed, line, remark
from rennet_tui.ui.screens.page import ListPage
from rennet_tui.ui.themes import GOOD, MUTED, WARN

GROUPINGS: tuple[Grouping, ...] = ("repo", "review", "seat", "kind", "round", "model", "day")
COLUMNS = ("turns", "input", "output", "read", "written", "total", "cost")
FOOTNOTE = "Read and written are tokens read from the cache and written to it."
SENTENCE_STYLES = {"total": "bold", "floor": WARN, "estimate": MUTED}
WIDTH_WITHOUT_BARS, WIDEST_BAR, WIDEST_NAME = 78, 40, 20


def show(ui: ReviewController) -> None:
    ui.open(UsagePage(ui))


class TableRow(NamedTuple):
    name: str
    cells: Sequence[str]
    share: float | None = None
    """Its tokens as a share of the largest row's. None for a heading."""


class UsagePage(ListPage):
    BINDINGS: ClassVar[list[BindingType]] = [page_key("a", "toggle_all", "this review or all")]

    def __init__(self, ui: ReviewController) -> None:
        self._other_reviews: list[Entry] | None = None
        """None while only this review is shown."""
        self._repositories: dict[str, str] = {}
        super().__init__(ui, "Usage", self._listed)

    def action_toggle_all(self) -> None:
        def load(session: api.Session) -> list[Entry]:
            names = api.repository_names().items()
            self._repositories = {review: name.rpartition("/")[2] for review, name in names}
            return [one for one in api.stored_turns() if one[0] != session.review.id]

        def show_all(entries: list[Entry]) -> None:
            self._other_reviews = entries

        if self._other_reviews is None:
            self.ui.run_blocking(load, show_all, doing="Reading every review's usage…")
        else:
            self._other_reviews = None

    def _listed(self) -> list[Item]:
        shows_all = self._other_reviews is not None
        entries = [*entries_of(self.ui.review), *(self._other_reviews or ())]
        usage, scope = total(t for _, t in entries), "All reviews" if shows_all else "This review"
        if not usage.turns:
            return [remark(f"{scope}: no tokens have been spent.")]
        sentences = usage_summary(usage, scope).items()
        rows = {about: line(text, SENTENCE_STYLES.get(about, "")) for about, text in sentences}
        if usage.cache_hit_rate is not None:
            rows["cache"] += bar(usage.cache_hit_rate, 16, GOOD).pad_left(2)
        table = self._tabulate(entries, GROUPINGS[0 if shows_all else 2 :])
        return [fixed(*map(Row, rows.values()), GAP), *table, remark(FOOTNOTE)]

    def _tabulate(self, entries: Sequence[Entry], groupings: Sequence[Grouping]) -> list[Item]:
        """A table for each grouping. The columns of all of them line up."""
        bar_width = max(0, min(WIDEST_BAR, self.app.size.width - WIDTH_WITHOUT_BARS))
        tables: list[list[TableRow]] = []
        for by in groupings:
            groups = breakdown(entries, by, self._repositories)
            most = max(usage.tokens.total for _, usage in groups) or 1
            tables.append([TableRow(f"BY {'TURN KIND' if by == 'kind' else by.upper()}", COLUMNS)])
            for name, usage in groups:
                label = name if by != "round" else "before any" if name == "0" else f"round {name}"
                cells = usage_cells(usage, short_count)
                tables[-1].append(TableRow(label, cells, usage.tokens.total / most))
        rows = [row for table in tables for row in table]
        name_width = min(WIDEST_NAME, max(cell_len(row.name) for row in rows))
        widths = [max(len(row.cells[n]) for row in rows) + 2 for n in range(len(COLUMNS))]

        def draw(row: TableRow, _selected: bool) -> list[Row]:
            name = line(row.name).truncate(name_width, ellipsis=True, pad=True)
            text = name + "".join(map(str.rjust, row.cells, widths))
            if row.share is None:
                return [Row(text.stylize(MUTED), lines=1)]
            return [Row(text + bar(row.share, bar_width).pad_left(2 if bar_width else 0), lines=1)]

        items: list[Item] = []
        for table in tables:
            items += [*(Item(None, partial(draw, row)) for row in table), fixed(GAP)]
        return items
