"""The bottom two lines: coverage, verdict and usage; then key hints, or a message."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.message import Message

from rennet_tui.review.boards.generations import Coverage
from rennet_tui.review.boards.verdict import verdict_of
from rennet_tui.review.runs import can_stop
from rennet_tui.review.text import counted
from rennet_tui.review.usage import total
from rennet_tui.ui.keys import ESSENTIALS
from rennet_tui.ui.memo import Memo
from rennet_tui.ui.rows import dotted, line
from rennet_tui.ui.state import Notice, ViewState
from rennet_tui.ui.themes import BAD, GOOD, MUTED, WARN
from rennet_tui.ui.widgets.lines import StateLine, hint, hints, spread
from rennet_tui.ui.widgets.panes import Cursor

VERDICT_STYLES = {"FIX_FIRST": BAD, "INCOMPLETE": WARN, "NEEDS_HUMAN": WARN, "READY": GOOD}
STATE_STYLES = {"explained": "", "noise": MUTED, "unexplained": WARN, "unread": WARN}


class Status(StateLine):
    DEFAULT_CSS = "Status { background: $panel; }"

    @dataclass
    class Clicked(Message):
        action: str
        """The name of the action that explains the part that was clicked."""

    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._verdict, self._usage = Memo(verdict_of), Memo(lambda turns: total(turns.values()))

    def on_click(self, event: events.Click) -> None:
        action = "usage" if event.x > self.size.width - 24 else "unexplained"
        self.post_message(self.Clicked(action))

    def draw(self, width: int) -> Content:
        review, generation = self.state.review, self.state.generation
        if not review.id:
            return line("Reading the change…", MUTED)
        verdict = self._verdict(generation, review.reading.dismissed)
        name = line(verdict.words, f"bold {VERDICT_STYLES[verdict.name]}")
        usage = line(self._usage(review.turns).label)
        usage = usage.pad_left(2) if usage else usage
        for shown, reason in (
            (STATE_STYLES, True),
            (STATE_STYLES, False),
            (("unexplained", "unread"), False),
        ):
            left = _coverage(generation.coverage, list(shown))
            right = name + line(f": {verdict.reason} " if reason else "", MUTED) + usage
            if left.cell_length + right.cell_length + 2 <= width:
                break
        return spread(left, right, width)


def _coverage(coverage: Coverage, states: list[str]) -> Content:
    counts = {state: getattr(coverage, state) for state in states}
    parts = dotted(
        *(line(f"{n:,} {state}", STATE_STYLES[state]) for state, n in counts.items() if n)
    )
    return line(counted(coverage.hunks, "hunk") + (": " if parts else ""), MUTED) + parts


class Hints(StateLine):
    """The last line: keys with what they do, or a notice until the next key is pressed."""

    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self.keys: Sequence[tuple[str, str]] = ()
        """Each key as shown, with its word."""
        self._notice = Content()

    def show_notice(self, notice: Notice) -> None:
        text = " ".join(notice.text.split("\n"))
        content = line(f"✗ {text}", BAD) if notice.is_error else line(text)
        if content != self._notice:
            self._notice = content
            wraps = content.cell_length > self.size.width > 0
            self.styles.height, self.styles.text_wrap = ("auto", "wrap") if wraps else (1, "nowrap")
            self.show(self.state)

    def draw(self, width: int) -> Content:
        return self._notice or hints(*self.keys)


class ReviewHints(Hints):
    """The review screen's hints: as many as fit of the keys that suit what is under the cursor."""

    cursor = Cursor()

    def draw(self, width: int) -> Content:
        if self._notice:
            return self._notice
        keys, shown = self.state.keys, Content()
        always = hints((keys.label("help"), "help"), (keys.label("quit"), "quit"))
        for action, word in _useful_actions(self.state, self.cursor):
            longer = shown + hint(keys.label(action), word) + "  "
            if keys.labels(action) and longer.cell_length + always.cell_length <= width:
                shown = longer
        return shown + always


def _useful_actions(state: ViewState, cursor: Cursor) -> list[tuple[str, str]]:
    """Names of actions, each with a word, the most useful first."""
    review, subject = state.review, cursor.subject or ""
    element = state.generation.elements.get(subject)
    offers = [("stop", "stop")] if can_stop(review.run) else []
    if subject or (cursor.tab == "files" and not cursor.in_diff):
        offers.append(("open", "open"))
    if subject in review.asks:
        ask = review.asks[subject]
        offers += [("ask", "edit"), ("dismiss", "withdraw")] if ask.state != "addressed" else []
        offers.append(("settle", "done" if ask.is_unsettled else "reopen"))
    elif subject in review.reading.questions:
        offers += [("ask", "make it an ask")]
    elif review.pull and subject in review.pull.by_thread:
        offers += [("ask", "reply")]
    elif element and element.kind == "bug":
        offers += [("ask", "ask to fix"), ("dismiss", "dismiss")]
        offers += [("prove", "prove")] if element.origin == "model" else []
    else:
        offers += [(name, ESSENTIALS[name]) for name in ("viewed", "flagged", "ask", "question")]
    if element and len(element.citations) > 1:
        offers.append(("next-citation", "next place"))
    if any(ask.is_open for ask in review.asks.values()):
        offers.append(("round", "run round"))
    pane = "boards" if cursor.in_diff else "diff"
    offers.append(("pane", pane))
    offers += [(name, ESSENTIALS[name]) for name in ("jump", "search", "palette")]
    in_code = [("definition", "definition"), ("callers", "callers")] if cursor.in_diff else []
    return [*offers, *in_code, ("zoom", "zoom")]
