"""The top two lines: what is being reviewed, and a tab for each lens with its progress."""

from dataclasses import dataclass
from itertools import accumulate

from textual import events
from textual.content import Content
from textual.message import Message

from rennet_tui.review.boards.elements import LENSES, Lens
from rennet_tui.review.boards.verdict import open_findings
from rennet_tui.review.change import Change
from rennet_tui.review.text import counted
from rennet_tui.ui.boards.board import STATUS_MARKS, is_drafting
from rennet_tui.ui.keys import TABS
from rennet_tui.ui.memo import KEPT_CHANGES, Memo
from rennet_tui.ui.rows import dotted, line
from rennet_tui.ui.state import ViewState
from rennet_tui.ui.themes import BAD, GOOD, KEY, MUTED, WARN
from rennet_tui.ui.widgets.lines import StateLine, spread
from rennet_tui.ui.widgets.panes import NARROW

SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
SPIN_SECONDS = 0.12
PHASE_STYLES = {"reading": MUTED, "stopped": WARN, "limited": WARN, "failed": BAD}


def _counts(change: Change) -> Content:
    return Content.assemble(
        (f"   {counted(len(change.files), 'file')} ", MUTED),
        (f"+{sum(file.additions for file in change.files):,} ", GOOD),
        (f"−{sum(file.deletions for file in change.files):,}", BAD),
        (f"  narrowed by {change.narrowed_by:,}" if change.narrowed_by else "", WARN),
    )


class Header(StateLine):
    DEFAULT_CSS = "Header { background: $panel; }"
    _counts = Memo(_counts, KEPT_CHANGES)
    """Shared by the headers of all screens."""

    def draw(self, width: int) -> Content:
        change, progress = self.state.change, self._progress(width)
        name, counts = Content.styled("rennet  ", KEY), self._counts(change)
        room = width - name.cell_length - counts.cell_length - progress.cell_length - 2
        title = line(change.title, "bold").truncate(max(room, 12), ellipsis=True)
        base = line(f"  base: {change.base_reason}" if change.base_reason else "", MUTED)
        counts += base if title.cell_length + base.cell_length <= room else ""
        return spread(name + title + counts, progress, width)

    def _progress(self, width: int) -> Content:
        review, run = self.state.review, self.state.review.run
        if not review.id or not (run or review.latest.settled):
            return line("opening", MUTED)
        if not self.state.is_latest:
            return line(
                f"generation {self.state.generation.number} of {len(review.generations)}", WARN
            )
        phase = line(review.phase, PHASE_STYLES.get(review.phase, "$text-primary"))
        estimate = run.estimate.replace("~", "") if run and run.outcome is None else ""
        estimate = estimate if width >= NARROW else estimate.rpartition(" · ")[2]
        last = review.rounds[-1] if review.rounds else None
        return dotted(
            f"round {last.number}{' undone' if last.undone else ''}" if last else None,
            line("no model", WARN) if self.state.lacks_model else phase,
            estimate and f"est. {estimate}",
        )


class Tabs(StateLine):
    DEFAULT_CSS = "Tabs { padding: 0; }"

    @dataclass
    class Clicked(Message):
        tab: str

    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self.open_tab: str | None = None
        """None while the diff fills the screen."""
        self._frame = 0
        self._ends: tuple[int, ...] = ()
        self._findings = Memo(open_findings)

    def on_mount(self) -> None:
        self.set_interval(SPIN_SECONDS, self._spin)

    def on_click(self, event: events.Click) -> None:
        if tab := next((t for t, end in zip(TABS, self._ends, strict=True) if event.x < end), None):
            self.post_message(self.Clicked(tab))

    def draw(self, width: int) -> Content:
        """To fit, it first narrows the gaps, then drops the names of the closed tabs."""
        marks = {tab: self._mark(tab) for tab in TABS}
        for gap, named in (("  ", True), (" ", True), ("", True), (" ", False)):
            labels = []
            for tab in TABS:
                is_open = tab == self.open_tab
                key = next(iter(self.state.keys.labels(tab)), "")
                name = line(tab.title(), "bold underline" if is_open else "")
                parts = [line(key, KEY if is_open else MUTED), name if named or is_open else ""]
                labels.append(" " + Content(" ").join(filter(None, [*parts, marks[tab]])) + gap)
            if sum(label.cell_length for label in labels) <= width + 2:
                break
        self._ends = tuple(accumulate(label.cell_length for label in labels))
        return Content().join(labels)

    def _mark(self, tab: str) -> Content:
        if tab in LENSES:
            return self._lens_mark(LENSES[TABS.index(tab)])
        asks = sum(ask.is_open for ask in self.state.review.asks.values())
        return line(str(asks) if tab == "asks" and asks else "", KEY)

    def _lens_mark(self, lens: Lens) -> Content:
        review, generation = self.state.review, self.state.generation
        status = generation.boards[lens].status
        mark = line(*STATUS_MARKS[status])
        if is_drafting(review, generation, lens):
            busy = lens in review.activity or (lens == "flagged" and "verifier" in review.activity)
            mark = line(SPINNER[self._frame], KEY) if busy else line("…", MUTED)
        elif not review.id:
            mark = line("…", MUTED)
        findings = self._findings(generation, review.reading.dismissed) if lens == "flagged" else ()
        if not findings:
            return mark
        count = line(str(len(findings)), f"bold {BAD if findings[0].blocks else WARN}")
        return count if mark.plain == STATUS_MARKS["ready"][0] else count + mark

    def _spin(self) -> None:
        if self.state.review.activity:
            self._frame = (self._frame + 1) % len(SPINNER)
            self.show(self.state)
