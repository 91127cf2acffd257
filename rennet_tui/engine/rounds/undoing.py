"""Undo takes a round back: its edits, its rulings on the asks, and the boards that it changed.

Redo takes an undo back. Neither calls a model, and neither destroys a file.
"""

from collections.abc import Container, Sequence
from pathlib import Path
from zlib import crc32

from rennet_tui.changes.capture import Capture
from rennet_tui.changes.checkpoints.restoring import RestorePlan, plan_redo, plan_undo
from rennet_tui.changes.checkpoints.set_aside import (
    files_in,
    read_journal,
    replace_files,
    set_aside_root,
)
from rennet_tui.changes.checkpoints.taking import Checkpoint, Edit
from rennet_tui.changes.git.private_paths import (
    PrivatePaths,
    add_private_paths,
    private_list_file,
    remove_private_paths,
)
from rennet_tui.changes.git.repository import Repository, printable_path
from rennet_tui.engine.background import uninterrupted
from rennet_tui.engine.generations import emit_generation, moved_asks, start_generation
from rennet_tui.engine.preconditions import round_to_undo
from rennet_tui.engine.rounds.receipts import checkpoint_of, earlier_contents, round_result
from rennet_tui.engine.rounds.running import recover_receipt
from rennet_tui.engine.runs import lock_for_run
from rennet_tui.engine.session import Session
from rennet_tui.engine.targets.checkout import checkout_of, tracks_working_tree
from rennet_tui.engine.targets.recapture import capture_now
from rennet_tui.engine.workers.worker_lock import lock_checkout
from rennet_tui.review.asks import Ask, AsksMarked
from rennet_tui.review.boards.generations import Generation, GenerationStarted
from rennet_tui.review.errors import IncompleteError, RennetError
from rennet_tui.review.rounds import (
    Restoration,
    Round,
    RoundRedone,
    RoundUndone,
    Undo,
    undone_round,
)
from rennet_tui.review.state import Review, TargetFollowed
from rennet_tui.review.text import first_few, one_line

NAMES_SHOWN = 12


async def undo_round(session: Session, force: bool = False) -> Restoration:
    """Takes back the latest round that is not yet undone: all of it, or nothing.

    `force` also sets aside edits made since the round, and skips files that cannot be restored.
    """
    async with lock_for_run(session, wait=False):
        return await uninterrupted(_undo, session, force)


async def redo_round(session: Session, force: bool = False) -> Restoration:
    """Brings back the edits that the last undo set aside. `force` means what it does for undo."""
    async with lock_for_run(session, wait=False):
        return await uninterrupted(_redo, session, force)


def _undo(session: Session, force: bool) -> Restoration:
    repository = checkout_of(session)
    recover_receipt(session)
    review = session.review
    one = round_to_undo(review)
    assert one.receipt  # only the open round can lack one, and it has just been given it
    refusal = f"Round {one.number} was not undone:"
    before, result = _checkpoint_here(session, one, refusal), round_result(session, one)
    asks = (*one.staged, *(ask for ask in one.judged if not _is_overruled(review, ask)))
    undo = Undo(
        number=max((each.undo.number for each in review.rounds if each.undo), default=0) + 1,
        generation=review.latest.number,
        asks=tuple(review.asks[ask.id] for ask in asks),
        followed=review.follows,
    )
    folder = _set_aside_folder(session, one, "undo", undo)
    with lock_checkout(repository):
        old = earlier_contents(session, one, result.edits)
        plan = plan_undo(repository, before.head, result.edits, old, result.moved, folder)
        if not force:
            _refuse_surprises(plan, refusal, "--undo", set(result.unwatched))
        done = _carry_out(session, one, plan, folder, before.folders)
    done = done.replace(commits_stay=one.receipt.head != before.head)
    undo = undo.replace(private=_no_longer_private(repository, before, result.edits, folder))
    _store_outcome(session, RoundUndone(round=one.number, undo=undo, restoration=done), asks, one)
    remove_private_paths(private_list_file(repository), undo.private)
    _return_to(session, one.generation, asks)
    return done


def _redo(session: Session, force: bool) -> Restoration:
    repository = checkout_of(session)
    if (one := undone_round(session.review.rounds)) is None or one.undo is None:
        is_buried = any(each.undone and each.undo for each in session.review.rounds)
        why = "Another round has run since the last one." if is_buried else ""
        raise RennetError("There is no undo to take back.", why)
    refusal = f"Round {one.number} was not redone:"
    before = _checkpoint_here(session, one, refusal)
    undone, folder = (
        _set_aside_folder(session, one, action, one.undo) for action in ("undo", "redo")
    )
    with lock_checkout(repository):
        plan = plan_redo(repository, undone, folder)
        if not force:
            _refuse_surprises(plan, refusal, "--redo")
        add_private_paths(private_list_file(repository), one.undo.private)
        done = _carry_out(session, one, plan, folder, before.folders)
    _store_outcome(
        session, RoundRedone(round=one.number, restoration=done), one.undo.asks, one.undo
    )
    _return_to(session, one.undo.generation, one.undo.asks)
    return done


def _is_overruled(review: Review, earlier: Ask) -> bool:
    """Whether the reviewer has since edited or reopened this ask, or marked it as done."""
    now = review.asks[earlier.id]
    is_marked_done = now.state == "addressed" and now.ruling is None
    return is_marked_done or (now.text, now.written) != (earlier.text, earlier.written)


def _set_aside_folder(session: Session, one: Round, action: str, undo: Undo) -> Path:
    """The folder where an undo or a redo puts the files that it removes or overwrites.

    Its name has a hash of the round's time, as a deleted review of the same id may have left some.
    """
    root, tag = set_aside_root(checkout_of(session), session.review.id), crc32(str(one.at).encode())
    return root / f"round-{one.number}-{action}-{undo.number}-{tag:08x}"


def _checkpoint_here(session: Session, one: Round, refusal: str) -> Checkpoint:
    """The round's checkpoint. Refuses during a rebase, or on another branch than the round's."""
    if checkout_of(session).rebasing:
        raise RennetError(f"{refusal} a rebase is in progress. Finish it or abort it first.")
    before = checkpoint_of(session, one)
    if checkout_of(session).branch != before.branch:
        raise RennetError(f"{refusal} it began on {one_line(before.branch) or 'a detached HEAD'}.")
    return before


def _refuse_surprises(
    plan: RestorePlan, refusal: str, option: str, unwatched: Container[str] = ()
) -> None:
    """Refuses an undo or redo that would displace the user's later edits, or be incomplete."""
    forced = f"`rennet round {option} --force`"
    if plan.edited_since:
        raise RennetError(
            f"{refusal} {_names(plan.edited_since)} changed since. "
            f"{forced} sets those versions aside, and goes ahead."
        )
    if doubtful := [each.path for each in plan.replacements if each.path in unwatched]:
        raise RennetError(
            f"{refusal} {_names(doubtful)} changed while Rennet was closed, perhaps by your hand. "
            f"{forced} sets those versions aside, and goes ahead."
        )
    if plan.left:
        raise RennetError(
            f"{refusal} {_names(plan.left)} cannot be restored (too large, no copy left, another "
            f"file in the way, or a conflict with a merge). {forced} restores the rest."
        )


def _carry_out(
    session: Session, one: Round, plan: RestorePlan, folder: Path, kept_folders: Sequence[str]
) -> Restoration:
    try:
        journal = replace_files(checkout_of(session), plan.replacements, folder, set(kept_folders))
    except OSError as error:
        raise IncompleteError(
            f"Stopped halfway: {error}. Mend that and run it again. "
            f"Nothing is lost: what it has removed so far is in {one_line(str(folder))}."
        ) from error
    return Restoration(
        round=one.number,
        action="redone" if one.undone else "undone",
        restored=sum(row.moved_from is None for row in journal.values()),
        folder=printable_path(str(folder)),
        set_aside=tuple(map(printable_path, files_in(folder))),
        merged=tuple(map(printable_path, plan.merged)),
        left=tuple(map(printable_path, plan.left)),
    )


def _no_longer_private(
    repository: Repository, before: Checkpoint, edits: Sequence[Edit], folder: Path
) -> tuple[str, ...]:
    """The paths that may leave the private list, since undo removed their ignored content.

    A path stays private if that content may have been staged or committed meanwhile.
    """
    private, replaced = PrivatePaths(repository), read_journal(folder)
    cleared = [edit for edit in edits if edit.path in private and edit.path in replaced]
    if not cleared or not before.head or repository.commit_id("HEAD") != before.head:
        return ()
    staged = repository.git_paths("diff-index", "--cached", "-z", "--name-only", "HEAD", "--")
    return tuple(edit.name for edit in cleared if edit.path not in staged)


def _store_outcome(
    session: Session, event: RoundUndone | RoundRedone, asks: Sequence[Ask], then: Round | Undo
) -> None:
    """Stores the undo or redo, and returns the asks' states and the followed target to `then`."""
    now = session.review.asks
    back = [a for a in asks if now[a.id].state != "withdrawn" and now[a.id].posted == a.posted]
    marked = AsksMarked(
        states={a.id: a.state for a in back}, rulings={a.id: a.ruling for a in back}
    )
    session.emit(event, marked, TargetFollowed(follows=then.followed))


def _return_to(session: Session, number: int, asks: Sequence[Ask]) -> None:
    """Starts a generation on the restored code, reusing generation `number`'s boards."""
    if checkout_of(session).branch != session.review.branch:
        return
    review, earlier = session.review, session.review.generations[number - 1]
    then = Capture(earlier.change, session.tree(earlier), key="")
    now = capture_now(session) if tracks_working_tree(review) else then

    def redrafted(generation: Generation) -> int:
        return len(generation.change.by_hunk.keys() ^ now.change.by_hunk.keys())

    if review.latest.change != earlier.change and redrafted(earlier) <= redrafted(review.latest):
        places = moved_asks(session, then)
        places |= {ask.id: ask.anchor for ask in asks}
        started = GenerationStarted(change=then.change, boards=earlier.boards, moved_asks=places)
        emit_generation(session, started)
    start_generation(session, now)


def _names(paths: Sequence[str]) -> str:
    return one_line(first_few([printable_path(path) for path in paths], NAMES_SHOWN))
