"""Takes a round back: its edits, its rulings on the asks, and the boards that it changed."""

from collections.abc import Sequence
from typing import NamedTuple

from rennet_tui.changes.capture import Capture
from rennet_tui.changes.checkpoints.restoring import blocked, edited_since, restore
from rennet_tui.changes.checkpoints.taking import Edit
from rennet_tui.engine.advancing import next_generation, start_generation
from rennet_tui.engine.capturing import capture_now
from rennet_tui.engine.rounds.following import checkout_of, is_live
from rennet_tui.engine.rounds.receipts import (
    checkpoint_of,
    copies_of,
    discard_copies,
    earlier_contents,
    result_of,
)
from rennet_tui.engine.rounds.running import recover_receipt
from rennet_tui.engine.runs import claimed
from rennet_tui.engine.session import Session
from rennet_tui.engine.workers.presence import sole_worker
from rennet_tui.review.asks import AsksMarked
from rennet_tui.review.errors import IncompleteError, RennetError
from rennet_tui.review.generations import Generation, GenerationStarted
from rennet_tui.review.rounds import Round, RoundUndone, standing_round
from rennet_tui.review.state import TargetFollowed
from rennet_tui.review.text import counted, first_few, one_line

NAMES_SHOWN = 12


class Undone(NamedTuple):
    number: int
    restored: int
    left: str
    """The files that could not be restored."""
    commits_stay: bool

    @property
    def label(self) -> str:
        return (
            f"Round {self.number} is undone: {counted(self.restored, 'file')} restored."
            + f" Left as they are: {self.left}." * bool(self.left)
            + " The worker's commits stay." * self.commits_stay
        )


async def undo_round(session: Session, force: bool = False) -> Undone:
    """All of the latest standing round, or nothing. It calls no model.

    `force` overwrites later edits too, and passes over what cannot be restored.
    """
    async with claimed(session, wait=False):
        repository = checkout_of(session)
        recover_receipt(session)
        if (one := standing_round(session.review.rounds)) is None or one.receipt is None:
            raise RennetError("There is no round to undo.")
        before, edits = checkpoint_of(session, one), result_of(session, one).edits
        if repository.branch != before.branch:
            began = one_line(before.branch) or "a detached HEAD"
            raise RennetError(f"Round {one.number} was not undone: it began on {began}.")
        with sole_worker(repository):
            old = earlier_contents(session, one, edits)
            lost = [edit for edit in edits if edit.before and edit.before.blob not in old]
            left = dict.fromkeys([*lost, *blocked(repository, edits)])
            if not force:
                _refuse_loss(session, one, edits, list(left))
            try:
                restore(repository, [e for e in edits if e not in left], old, set(before.folders))
            except OSError as error:
                raise IncompleteError(
                    f"Undo stopped: {error}. Mend that and undo again."
                ) from error
        asks = session.review.asks
        states = {
            a.id: a.state for a in one.staged if asks[a.id].state not in ("withdrawn", "posted")
        }
        session.emit(
            RoundUndone(round=one.number),
            AsksMarked(states=states),
            TargetFollowed(follows=one.followed),
        )
        discard_copies(copies_of(session, one.number))
        if repository.branch == session.review.branch:
            _return_to(session, one)
        committed = one.receipt.head != before.head
        return Undone(one.number, len(edits) - len(left), _names(list(left)), committed)


def _refuse_loss(session: Session, one: Round, edits: Sequence[Edit], left: Sequence[Edit]) -> None:
    repository, unwatched = checkout_of(session), set(result_of(session, one).unwatched)
    refusal = f"Round {one.number} was not undone:"
    if since := edited_since(repository, edits):
        raise RennetError(
            f"{refusal} {_names(since)} changed after the worker's edits. "
            "Take those changes back first, or lose them with `rennet round --undo --force`."
        )
    if doubtful := [edit for edit in edits if edit.path in unwatched]:
        raise RennetError(
            f"{refusal} {_names(doubtful)} changed while Rennet was closed, perhaps by your hand. "
            "`rennet round --undo --force` takes that back too."
        )
    if left:
        raise RennetError(
            f"{refusal} {_names(left)} cannot be restored (too large, no copy left, or another "
            "file in the way). `rennet round --undo --force` restores the rest."
        )


def _return_to(session: Session, one: Round) -> None:
    """The boards are handed on from before the round, so that none is drafted twice."""
    review, earlier = session.review, session.review.generations[one.generation - 1]
    then = Capture(earlier.change, session.tree(earlier), key="")
    now = capture_now(session) if is_live(review) else then

    def redrafted(generation: Generation) -> int:
        return len(generation.change.by_hunk.keys() ^ now.change.by_hunk.keys())

    if review.latest.change != earlier.change and redrafted(earlier) <= redrafted(review.latest):
        places = next_generation(session, then, fresh=False).moved_asks
        places |= {ask.id: ask.anchor for ask in one.staged}
        session.emit(
            GenerationStarted(change=then.change, boards=earlier.boards, moved_asks=places)
        )
    start_generation(session, now)


def _names(edits: Sequence[Edit]) -> str:
    return one_line(first_few([edit.name for edit in edits], NAMES_SHOWN))
