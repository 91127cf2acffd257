"""A round: asks go to a worker, and come back with a receipt and a report."""

from typing import Literal

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.asks import Ask
from rennet_tui.review.change import Target
from rennet_tui.review.model import Event, Frozen
from rennet_tui.review.text import counted, one_line

WorkerKind = Literal["builtin", "command", "claude-code", "codex", "manual"]
Outcome = Literal["changed", "unchanged", "committed", "failed", "stopped", "interrupted"]
IgnoredFate = Literal["deleted", "moved", "changed", "exposed"]
"""`exposed`: git now sees the file or a copy of it. Rennet still does not read it."""


class IgnoredEdit(Frozen, frozen=True):
    """What a worker did to a file that git ignored, or to many in one folder."""

    what: IgnoredFate
    path: str
    to: str | None = None
    files: int = 1


class Receipt(Frozen, frozen=True):
    """What the worker did. Its tokens are the round's turns whose job is `worker`."""

    outcome: Outcome
    paths: tuple[str, ...] = ()
    seconds: float = 0
    detail: str = ""
    head: str | None = None
    """The commit that was checked out afterwards."""
    ignored: tuple[IgnoredEdit, ...] = ()

    @property
    def is_complete(self) -> bool:
        """The worker came to its own end, and did not fail."""
        return self.outcome in ("changed", "unchanged", "committed")


class ReportRow(Frozen, frozen=True):
    ask: str | None
    """None for a change beyond the asks."""
    outcome: Literal["addressed", "partial", "untouched", "unjudged", "beyond"]
    reason: str = ""
    citations: tuple[Anchor, ...] = ()
    """Hunks of the round's own diff. A line on the new side is the checkout's after the round."""


class Restoration(Frozen, frozen=True):
    """What an undo or a redo did to the checkout."""

    round: int
    action: Literal["undone", "redone"]
    restored: int
    folder: str
    """Where the files that it removed or overwrote are, under their own paths."""
    set_aside: tuple[str, ...] = ()
    merged: tuple[str, ...] = ()
    """Files that keep what a merge or pull brought in."""
    left: tuple[str, ...] = ()
    """Files that could not be restored."""
    commits_stay: bool = False

    @property
    def label(self) -> str:
        said = [f"Round {self.round} is {self.action}: {counted(self.restored, 'file')} restored."]
        if self.set_aside:
            files = counted(len(self.set_aside), "file")
            said.append(f"Set aside {files} in {one_line(self.folder)}.")
        if self.left:
            said.append(f"{counted(len(self.left), 'file')} could not be restored.")
        if self.commits_stay:
            said.append("The round's commits stay.")
        return " ".join(said)


class Undo(Frozen, frozen=True):
    """How the review stood just before an undo, which is what redo returns to."""

    number: int
    """Counts the review's undos, and names their folders."""
    generation: int
    asks: tuple[Ask, ...]
    followed: Target | None
    private: tuple[str, ...] = ()
    """Paths that held an ignored file's content, and stop being private with the undo."""


class RoundStarted(Event, frozen=True):
    """Stored before the worker starts. Its number is its place in the log."""

    generation: int
    """The generation that its asks were written on."""
    staged: tuple[Ask, ...]
    """The asks as they were then."""
    order: str
    worker: WorkerKind
    at: float
    checkpoint: str
    """The store's key for the checkout as it was before the worker."""
    followed: Target | None = None
    """What the review followed before the round."""
    working_tree: Target | None = None
    """What it follows after the worker's edits. None where its own target takes them in."""


class Round(Frozen, frozen=True):
    number: int
    generation: int
    staged: tuple[Ask, ...]
    order: str
    worker: WorkerKind
    at: float
    checkpoint: str
    followed: Target | None = None
    working_tree: Target | None = None
    output: tuple[str, ...] = ()
    """The worker's last lines."""
    receipt: Receipt | None = None
    result: str = ""
    """The store's key for the worker's edits and their diff. Set with the receipt."""
    report: tuple[ReportRow, ...] | None = None
    undone: bool = False
    undo: Undo | None = None
    """Its latest undo, even if that has been redone."""
    restoration: Restoration | None = None
    """Of its latest undo or redo."""

    @property
    def asks(self) -> tuple[str, ...]:
        return tuple(ask.id for ask in self.staged)

    @property
    def is_open(self) -> bool:
        """It still has to capture the worker's result and report on it."""
        return self.report is None and not self.undone

    @property
    def awaits_reviewer(self) -> bool:
        """The reviewer is the worker, and has not yet said that the work is done."""
        return self.worker == "manual" and self.is_open and self.receipt is None


class WorkerSpoke(Event, frozen=True):
    round: int
    output: tuple[str, ...]
    lines: int
    """How many there have been in all."""

    @property
    def slot(self) -> str:
        return f"output:{self.round}"


class WorkerEnded(Event, frozen=True):
    round: int
    receipt: Receipt
    result: str


class RoundReported(Event, frozen=True):
    round: int
    rows: tuple[ReportRow, ...]


class RoundUndone(Event, frozen=True):
    round: int
    undo: Undo | None = None
    """None if release 0.1.0 undid it, which set nothing aside."""
    restoration: Restoration | None = None


class RoundRedone(Event, frozen=True):
    round: int
    restoration: Restoration


def open_round(rounds: tuple[Round, ...]) -> Round | None:
    return rounds[-1] if rounds and rounds[-1].is_open else None


def standing_round(rounds: tuple[Round, ...]) -> Round | None:
    """The latest that is not undone: the one that undo takes back."""
    return next((each for each in reversed(rounds) if not each.undone), None)


def undone_round(rounds: tuple[Round, ...]) -> Round | None:
    """The one that redo brings back: the last to be undone, unless a later round stands."""
    standing = standing_round(rounds)
    later = rounds[standing.number :] if standing else rounds
    undone = {each.undo.number: each for each in later if each.undo}
    return undone[max(undone)] if undone else None


def fold_rounds(rounds: tuple[Round, ...], event: Event) -> tuple[Round, ...]:
    """One round is open at a time. It gets one receipt, then one report."""
    if isinstance(event, RoundStarted) and not open_round(rounds):
        return (*rounds, Round(number=len(rounds) + 1, **dict(event)))
    if not isinstance(event, WorkerSpoke | WorkerEnded | RoundReported | RoundUndone | RoundRedone):
        return rounds
    return tuple(_advance(each, event) if each.number == event.round else each for each in rounds)


def _advance(now: Round, event: Event) -> Round:
    match event:
        case WorkerSpoke():
            return now.replace(output=event.output)
        case WorkerEnded() if now.receipt is None:
            return now.replace(receipt=event.receipt, result=event.result)
        case RoundReported() if now.receipt and now.is_open:
            return now.replace(report=event.rows)
        case RoundUndone() if now.receipt:
            return now.replace(undone=True, undo=event.undo, restoration=event.restoration)
        case RoundRedone() if now.undone:
            return now.replace(undone=False, restoration=event.restoration)
    return now
