"""The bottom two lines: coverage, verdict and usage; then key hints, or a message."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from textual import events
from textual.content import Content

from rennet_tui.review.generations import Coverage
from rennet_tui.review.runs import can_stop
from rennet_tui.review.text import counted
from rennet_tui.review.usage import total
from rennet_tui.review.verdict import verdict_of
from rennet_tui.ui.identity import Kept
from rennet_tui.ui.rows import BAD, GOOD, MUTED, WARN, dotted, line
from rennet_tui.ui.widgets.lines import Line, hint, spread

if TYPE_CHECKING:
    from rennet_tui.ui.desk import Desk

VERDICT_STYLES = {"FIX_FIRST": BAD, "INCOMPLETE": WARN, "NEEDS_HUMAN": WARN, "READY": GOOD}
STATE_STYLES = {"explained": "", "noise": MUTED, "unexplained": WARN, "unread": WARN}


class Status(Line):
    DEFAULT_CSS = "Status { background: $panel; }"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._verdict, self._usage = Kept(verdict_of), Kept(lambda turns: total(turns.values()))

    def on_click(self, event: events.Click) -> None:
        action = "usage" if event.x > self.size.width - 24 else "unexplained"
        self.call_later(self.desk.screen.perform, action)

    def draw(self, width: int) -> Content:
        review, generation = self.desk.review, self.desk.generation
        if not review.id:
            return line("Reading the change…", MUTED)
        verdict = self._verdict(generation, review.reading.dismissed)
        name = line(verdict.name, f"bold {VERDICT_STYLES[verdict.name]}")
        usage = line(self._usage(review.turns).label)
        usage = usage.pad_left(2) if usage else usage
        for shown, reason in (
            (STATE_STYLES, True),
            (STATE_STYLES, False),
            (("unexplained", "unread"), False),
        ):
            left = _coverage(generation.coverage, list(shown))
            right = name + line(f" {verdict.reason} " if reason else "", MUTED) + usage
            if left.cell_length + right.cell_length + 2 <= width:
                break
        return spread(left, right, width)


def _coverage(coverage: Coverage, states: list[str]) -> Content:
    counts = {state: getattr(coverage, state) for state in states}
    parts = dotted(
        *(line(f"{n:,} {state}", STATE_STYLES[state]) for state, n in counts.items() if n)
    )
    return line(counted(coverage.hunks, "hunk") + ": " * bool(parts), MUTED) + parts


class Hints(Line):
    def __init__(self, desk: Desk, fixed: Sequence[tuple[str, str]] = ()) -> None:
        """`fixed` holds the keys and words of a screen that has its own."""
        super().__init__(desk)
        self._fixed, self._message = fixed, Content()

    def tell(self, text: str, error: bool) -> None:
        message = line(" ".join(text.split("\n")), BAD if error else "")
        message = Content.styled("✗ ", BAD) + message if error else message
        if message != self._message:
            self._message = message
            wraps = message.cell_length > self.size.width > 0
            self.styles.height, self.styles.text_wrap = ("auto", "wrap") if wraps else (1, "nowrap")
            self.update()

    def draw(self, width: int) -> Content:
        if self._message:
            return self._message
        keys, gap = self.desk.keys, Content("  ")
        if self._fixed:
            return gap.join(hint(key, word) for key, word in self._fixed)
        always = gap.join([hint(keys.label("help"), "help"), hint(keys.label("quit"), "quit")])
        shown = Content()
        for action, word in self._offers():
            longer = shown + hint(keys.label(action), word) + gap
            if keys.labels(action) and longer.cell_length + always.cell_length <= width:
                shown = longer
        return shown + always

    def _offers(self) -> list[tuple[str, str]]:
        """The most useful first, for what is under the cursor."""
        review, panes = self.desk.review, self.desk.screen.panes
        subject = self.desk.subject or ""
        element = self.desk.generation.elements.get(subject)
        offers = [("stop", "stop")] if can_stop(review.run) else []
        if subject or (panes.tab == "files" and not panes.in_diff):
            offers.append(("open", "open"))
        if subject in review.asks:
            offers += [("ask", "edit"), ("dismiss", "withdraw")]
        elif subject in review.reading.questions:
            offers += [("ask", "make it an ask")]
        elif review.pull and subject in review.pull.by_thread:
            offers += [("ask", "reply")]
        elif element and element.kind == "bug":
            offers += [("ask", "ask to fix"), ("dismiss", "dismiss")]
        else:
            offers += [("viewed", "viewed"), ("ask", "ask"), ("question", "question")]
        if element and len(element.citations) > 1:
            offers.append(("next-citation", "next place"))
        if any(ask.is_open for ask in review.asks.values()):
            offers.append(("round", "run round"))
        pane = "boards" if panes.in_diff else "diff"
        rest = {"pane": pane, "jump": "file", "search": "search", "usage": "usage"}
        return [*offers, *rest.items(), ("document", "document"), ("palette", "commands")]
