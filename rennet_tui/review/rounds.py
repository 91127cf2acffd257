"""A round: asks go to a worker, and come back with a receipt and a report."""

from typing import Literal

from rennet_tui.review.asks import Ask
from rennet_tui.review.change import Target
from rennet_tui.review.model import Event, Frozen
from rennet_tui.review.reports import ReportRow, RoundReported
from rennet_tui.review.text import counted, one_line

WorkerKind = Literal["builtin", "command", "claude-code", "codex", "session", "manual"]
Outcome = Literal["changed", "unchanged", "committed", "failed", "stopped", "interrupted"]
IgnoredFate = Literal["deleted", "moved", "changed", "exposed"]
"""What a worker did to an ignored file. `exposed` means that git now sees it, or a copy."""


class IgnoredEdit(Frozen, frozen=True):
    """What a worker did to a file that git ignored, or to many in one folder."""

    what: IgnoredFate
    path: str
    to: str | None = None
    files: int = 1


class Receipt(Frozen, frozen=True):
    """How a round's worker ended, which files it changed, and how long it took."""

    outcome: Outcome
    paths: tuple[str, ...] = ()
    seconds: float = 0
    detail: str = ""
    head: str | None = None
    """The commit that was checked out afterwards."""
    ignored: tuple[IgnoredEdit, ...] = ()

    @property
    def is_complete(self) -> bool:
        """Whether the worker finished by itself, without failing or being stopped."""
        return self.outcome in ("changed", "unchanged", "committed")


class Restoration(Frozen, frozen=True):
    """What an undo or a redo did to the checkout."""

    round: int
    action: Literal["undone", "redone"]
    restored: int
    folder: str
    """The folder that holds the files which it removed or overwrote, under their own paths."""
    set_aside: tuple[str, ...] = ()
    merged: tuple[str, ...] = ()
    """The files in which changes from a later merge or pull were kept."""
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
    """Which of the review's undos this is, from 1. It is part of the set-aside folder's name."""
    generation: int
    asks: tuple[Ask, ...]
    followed: Target | None
    private: tuple[str, ...] = ()
    """Paths that held an ignored file's content, and stop being private with the undo."""


class RoundSetup(Frozen, frozen=True):
    """What is known of a round when it starts."""

    generation: int
    """The number of the generation that the round's asks were written on."""
    staged: tuple[Ask, ...]
    """The asks in the work order, as they were when it was sent."""
    judged: tuple[Ask, ...] = ()
    """The other asks that had a ruling then. The worker's edits may make such a ruling lapse."""
    order: str
    worker: WorkerKind
    at: float
    checkpoint: str
    """The store's key for the checkout as it was before the worker."""
    followed: Target | None = None
    """The value of `Review.follows` before the round, which undo restores."""
    working_tree: Target | None = None
    """The target to capture after the worker's edits. None if the review's own includes them."""


class RoundStarted(RoundSetup, Event, frozen=True):
    """Stored before the worker starts. The round's number comes from the log's order."""


class Round(RoundSetup, frozen=True):
    """One work order sent to a worker, and what came of it: receipt, report, and any undo."""

    number: int
    output: tuple[str, ...] = ()
    """The worker's last lines."""
    receipt: Receipt | None = None
    result: str = ""
    """The store's key for the worker's edits and their diff. Set with the receipt."""
    report: tuple[ReportRow, ...] | None = None
    undone: bool = False
    undo: Undo | None = None
    """The round's latest undo, even if that has since been redone."""
    restoration: Restoration | None = None
    """What the round's latest undo or redo did to the checkout."""

    @property
    def asks(self) -> tuple[str, ...]:
        return tuple(ask.id for ask in self.staged)

    @property
    def is_open(self) -> bool:
        """Whether the round is unfinished: it has no report yet, and has not been undone."""
        return self.report is None and not self.undone

    @property
    def awaits_reviewer(self) -> bool:
        """Whether this is a manual round whose edits the reviewer has yet to declare done."""
        return self.worker == "manual" and self.is_open and self.receipt is None


class WorkerSpoke(Event, frozen=True):
    """The worker printed more. `output` is its last lines, and replaces any stored before."""

    round: int
    output: tuple[str, ...]
    lines: int
    """How many lines the worker has printed in all."""

    @property
    def slot(self) -> str:
        return f"output:{self.round}"


class WorkerEnded(Event, frozen=True):
    round: int
    receipt: Receipt
    result: str


class RoundUndone(Event, frozen=True):
    round: int
    undo: Undo | None = None
    """None for an undo by release 0.1.0, which set no files aside and cannot be redone."""
    restoration: Restoration | None = None


class RoundRedone(Event, frozen=True):
    round: int
    restoration: Restoration


def open_round(rounds: tuple[Round, ...]) -> Round | None:
    return rounds[-1] if rounds and rounds[-1].is_open else None


def standing_round(rounds: tuple[Round, ...]) -> Round | None:
    """The latest round that has not been undone, which is the one that undo takes back."""
    return next((each for each in reversed(rounds) if not each.undone), None)


def undone_round(rounds: tuple[Round, ...]) -> Round | None:
    """The round that redo brings back: the last one undone, unless a later round stands."""
    standing = standing_round(rounds)
    later = rounds[standing.number :] if standing else rounds
    undone = {each.undo.number: each for each in later if each.undo}
    return undone[max(undone)] if undone else None


def restored_round(rounds: tuple[Round, ...]) -> Round | None:
    """The round that was last undone or redone. None if a new round has run since."""
    standing, undone = standing_round(rounds), undone_round(rounds)
    candidates = {each.undo.number: each for each in (standing, undone) if each and each.undo}
    if candidates:
        return candidates[max(candidates)]
    return rounds[-1] if rounds and rounds[-1].undone else None  # by release 0.1.0


def fold_rounds(rounds: tuple[Round, ...], event: Event) -> tuple[Round, ...]:
    """The rounds after an event. One is open at a time, and gets one receipt, then one report."""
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
