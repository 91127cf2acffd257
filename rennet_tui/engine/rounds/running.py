"""Runs a round: work order, checkpoint, worker, receipt, report, next generation."""

import asyncio
import time

from rennet_tui.engine.background import uninterrupted
from rennet_tui.engine.checks import run_check
from rennet_tui.engine.drafts.drafting import draft_boards
from rennet_tui.engine.generations import start_generation
from rennet_tui.engine.preconditions import (
    failed_runs,
    has_work_for_round,
    is_report_due,
    require_no_open_round,
)
from rennet_tui.engine.reports.judging import report_no_edits, report_on_generation, report_on_round
from rennet_tui.engine.rounds.orders import WorkOrder, work_order
from rennet_tui.engine.rounds.receipts import (
    checkpoint_of,
    heartbeat_file,
    keep_checkpoint,
    record_receipt,
    round_result,
)
from rennet_tui.engine.runs import lock_for_run, recorded_run
from rennet_tui.engine.session import Session
from rennet_tui.engine.settings.team_command import check_command
from rennet_tui.engine.targets.checkout import (
    checkout_of,
    reviewed_checkout,
    still_followed,
    target_after_edits,
    tracks_working_tree,
)
from rennet_tui.engine.targets.recapture import capture_now, is_checked_out
from rennet_tui.engine.workers.choice import Worker, default_worker, make_worker
from rennet_tui.engine.workers.transcript import Transcript
from rennet_tui.engine.workers.worker_lock import lock_checkout, track_worker
from rennet_tui.review.asks import Ask
from rennet_tui.review.errors import IncompleteError, RennetError
from rennet_tui.review.rounds import Round, RoundStarted, WorkerKind, open_round
from rennet_tui.review.runs import RunAdvanced
from rennet_tui.review.state import Review, ReviewOpened, TargetFollowed
from rennet_tui.review.text import one_line
from rennet_tui.seats.request import LimitError


async def run_round(
    session: Session,
    worker: WorkerKind | None = None,
    order: str | None = None,
    previewed: WorkOrder | None = None,
    doer: Worker | None = None,
) -> None:
    """Runs a whole round on the open asks, and drafts the boards for the code that results.

    It sends the `previewed` work order, or else builds one. `order` is the user's edit of its text.
    `doer` is a worker of that kind which the caller has built.

    A manual round stays open until `declare_done`. A refusal is raised, and changes nothing. A
    later failure is recorded on the receipt or the run. No round starts if edits from outside
    turn out to have settled every ask.
    """
    async with lock_for_run(session, wait=False):
        require_no_open_round(session.review)
        if order is not None and not order.strip():
            raise RennetError("The work order is empty. Nothing was started.")
        planned = previewed or await asyncio.to_thread(work_order, session)
        if stale := [ask.id for ask in planned.asks if not _is_as_sent(session.review, ask)]:
            raise RennetError(f"{stale[0]} has changed since the preview. Nothing was started.")
        kind = worker or default_worker(session.settings)
        doer = doer or await asyncio.to_thread(make_worker, session, kind)
        with lock_checkout(reviewed_checkout(session)):
            async with recorded_run(session, "working") as run:
                if await _report_on_outside_edits(session, run):
                    if not has_work_for_round(session.review):
                        await draft_boards(session, run)
                        return
                    planned = await asyncio.to_thread(_order_again, session, planned)
                await _run_worker(session, planned._replace(text=order or planned.text), kind, doer)
                if doer:
                    await report_and_draft(session, run)


async def declare_done(session: Session) -> None:
    """Finishes a manual round, once the reviewer says that they have made the edits."""
    async with lock_for_run(session, wait=False):
        one = open_round(session.review.rounds)
        if one is None or not one.awaits_reviewer:
            raise RennetError("No round waits for your edits. Start one with the manual worker.")
        _require_branch(session, one)
        async with recorded_run(session, "reporting") as run:
            await uninterrupted(record_receipt, session)
            await report_and_draft(session, run)


async def resume_round(session: Session) -> None:
    """Finishes a round that a crash, Stop or a usage limit left open. Refuses while one runs."""
    async with lock_for_run(session, wait=False), recorded_run(session, "reporting") as run:
        await report_and_draft(session, run)


async def report_and_draft(session: Session, run: int) -> None:
    """Finishes the open round, or reports on a generation that no round made. Then drafts.

    It never starts a round's worker again.
    """
    if one := open_round(session.review.rounds):
        await _report_on(session, run, one)
    elif is_report_due(session.review, retry=True):
        await report_on_generation(session)
    await draft_boards(session, run)
    if is_report_due(session.review, retry=False):  # Flagged has found a fix that the report missed
        await report_on_generation(session)


async def _report_on_outside_edits(session: Session, run: int) -> bool:
    """Judges the asks by edits made since the capture, so that no settled ask goes to the worker.

    False if there were none.
    """
    was_failing = failed_runs(session.review)
    if tracks_working_tree(session.review):
        await uninterrupted(lambda: start_generation(session, capture_now(session)))
    if not is_report_due(session.review, retry=False):
        return False
    session.emit(RunAdvanced(run=run, work="reporting"))
    if was_failing:  # it may still fail: what moved may be only the files that it wrote itself
        await _run_check_if_set(session)
    await report_on_generation(session)
    session.emit(RunAdvanced(run=run, work="working"))
    return True


def _order_again(session: Session, planned: WorkOrder) -> WorkOrder:
    """The work order after a report. It stays as planned unless one of its asks was settled."""
    asks = tuple(session.review.asks[ask.id] for ask in planned.asks)
    stands = asks and all(ask.is_open for ask in asks)
    return planned._replace(asks=asks) if stands else work_order(session)


async def _report_on(session: Session, run: int, one: Round) -> None:
    if one.awaits_reviewer:
        raise IncompleteError(
            f"Round {one.number} waits for your edits. Say when they are made: "
            "`rennet round --done`."
        )
    await uninterrupted(recover_receipt, session)
    session.emit(RunAdvanced(run=run, work="reporting"))
    one = session.review.rounds[-1]
    edits = round_result(session, one).change
    await uninterrupted(_next_generation, session, one, bool(edits.files))
    await _run_check_if_set(session)
    await report_on_round(session, one, edits)


async def _run_check_if_set(session: Session) -> None:
    """Runs the check command, if there is one and the checkout holds the reviewed code."""
    has_check = bool(check_command(session))
    if has_check and await asyncio.to_thread(is_checked_out, session):
        await run_check(session)


def recover_receipt(session: Session) -> None:
    """Records a receipt for the open round if it has none. The caller holds the review's lock."""
    one = open_round(session.review.rounds)
    if one and one.receipt is None:
        _require_branch(session, one)
        with lock_checkout(checkout_of(session)):
            if one.awaits_reviewer:
                record_receipt(session)
            else:
                record_receipt(session, "interrupted", "Rennet was closed while it worked")


def _start(session: Session, order: WorkOrder, worker: WorkerKind) -> None:
    """Takes the checkpoint and stores the new round.

    The review also becomes the checked-out branch's latest, even if it was made from another.
    """
    review, repository = session.review, checkout_of(session)
    followed, after_edits = still_followed(session), target_after_edits(session, repository)
    checkpoint = keep_checkpoint(session, len(review.rounds) + 1)
    sent = {ask.id for ask in order.asks}
    session.emit(
        ReviewOpened(root=review.root, branch=repository.branch, target=review.target),
        TargetFollowed(follows=followed),
        RoundStarted(
            generation=review.latest.number,
            staged=order.asks,
            judged=tuple(ask for ask in review.asks.values() if ask.ruling and ask.id not in sent),
            order=order.text,
            worker=worker,
            at=time.time(),
            checkpoint=checkpoint,
            followed=followed,
            working_tree=after_edits,
        ),
    )


async def _run_worker(
    session: Session, order: WorkOrder, kind: WorkerKind, worker: Worker | None
) -> None:
    """Starts the round and runs its worker. However that ends, its receipt is recorded at once."""
    try:
        await uninterrupted(_start, session, order, kind)
        if worker is None:
            return
        one, repository = session.review.rounds[-1], checkout_of(session)
        with (
            track_worker(repository, heartbeat_file(session, one.number)),
            Transcript(session) as transcript,
        ):
            await worker.work(one.order, repository.root, transcript.add)
    except asyncio.CancelledError:
        if open_round(session.review.rounds):
            await uninterrupted(_end_stopped, session)
        raise
    except (RennetError, OSError) as error:
        if not open_round(session.review.rounds):
            raise
        await uninterrupted(record_receipt, session, "failed", str(error))
        if isinstance(error, LimitError):
            raise
    else:
        await uninterrupted(record_receipt, session)


def _end_stopped(session: Session) -> None:
    """Records a stopped worker's receipt. If it changed nothing, also closes the round."""
    if not record_receipt(session, "stopped").paths:
        report_no_edits(session, session.review.rounds[-1])


def _is_as_sent(review: Review, ask: Ask) -> bool:
    """Whether an ask is still open, with the text that the work order has."""
    return review.asks[ask.id].is_open and review.asks[ask.id].text == ask.text


def _next_generation(session: Session, one: Round, edited: bool) -> None:
    """Starts a generation on the code after the round, unless the worker switched branch."""
    review, repository = session.review, checkout_of(session)
    if repository.branch != review.branch:
        return
    now = capture_now(session) if tracks_working_tree(review) else None
    has_moved = edited or repository.commit_id("HEAD") != review.latest.change.head
    if one.working_tree and has_moved and not (now and now.change.base == one.working_tree.base):
        session.emit(TargetFollowed(follows=one.working_tree))
        now = capture_now(session)
    if now:
        start_generation(session, now)


def _require_branch(session: Session, one: Round) -> None:
    """Refuses to finish a round during a rebase, or on another branch than it began on.

    All that differs between the two branches would be taken for the worker's edits.
    """
    if checkout_of(session).rebasing:
        raise RennetError(f"A rebase is in progress. End it before you finish round {one.number}.")
    branch = checkpoint_of(session, one).branch
    if checkout_of(session).branch != branch:
        began = one_line(branch) or "a detached HEAD"
        raise RennetError(f"Round {one.number} began on {began}. Switch back to finish it.")
