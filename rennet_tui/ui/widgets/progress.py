"""The steps of the guided read, and the label under the diff that says how much is viewed."""

from textual.content import Content

from rennet_tui.review.boards.elements import LENSES, Board
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.boards.guided_read import Step, reading_steps
from rennet_tui.review.change import Change
from rennet_tui.ui.memo import KEPT_CHANGES, ChangeDetector, Memo
from rennet_tui.ui.rows import bar
from rennet_tui.ui.themes import GOOD, MUTED

BAR_WIDTH = 10


class ReadingProgress:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.step_of: dict[str, int] = {}
        """Each hunk's index in `steps`."""
        self._done = 0
        self._marks = ChangeDetector()
        self._order = Memo(lambda *_: _steps(*self._shown), KEPT_CHANGES)

    def update(self, generation: Generation, change: Change, viewed: frozenset[str]) -> None:
        """`change` is what the diff shows. If that is a single commit, each file is one step."""
        self._shown, boards = (generation, change), generation.boards
        order = self._order(change, boards["sequence"].elements, boards["noise"].elements)
        self.steps, self.step_of = order
        if self._marks.changed(self.steps, viewed):
            self._done = sum(hunk in self.step_of for hunk in viewed)

    def first_unviewed(self, viewed: frozenset[str], start: int = 0) -> tuple[Step, str] | None:
        """The first hunk left to view and its step, from step `start` on and then from the top."""
        steps = [*self.steps[start:], *self.steps[:start]]
        return next(((s, hunk) for s in steps for hunk in s.hunks if hunk not in viewed), None)

    def label(self, hunk: str | None) -> Content:
        if not (total := len(self.step_of)):
            return Content()
        index = self.step_of.get(hunk or "")
        return Content.assemble(
            ("" if index is None else f"step {index + 1:,} of {len(self.steps):,} · ", MUTED),
            (f"viewed {self._done:,}/{total:,} ", GOOD if self._done == total else MUTED),
            bar(self._done / total, BAR_WIDTH, GOOD),
        )


def _steps(generation: Generation, change: Change) -> tuple[list[Step], dict[str, int]]:
    if change is not generation.change:
        generation = generation.replace(change=change, boards=dict.fromkeys(LENSES, Board()))
    steps = reading_steps(generation)
    return steps, {hunk: n for n, step in enumerate(steps) for hunk in step.hunks}
