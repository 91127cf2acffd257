"""Finishes a review's due boards and open round: on request, on opening, or after a usage limit."""

import asyncio
import time
from collections.abc import Callable

from rennet_tui.engine.drafts.drafting import draft_boards
from rennet_tui.engine.preconditions import is_report_due
from rennet_tui.engine.runs import POLL_SECONDS, lock_for_run, recorded_run
from rennet_tui.engine.session import Session
from rennet_tui.review.rounds import open_round
from rennet_tui.review.runs import can_resume, limited_run, resumes_at
from rennet_tui.review.state import Review


def _has_work_left(session: Session) -> bool:
    review = session.review
    if is_report_due(review, retry=session.settings.has_model("report")):
        return True
    return not review.latest.settled or bool(open_round(review.rounds)) or can_resume(review.run)


async def resume(session: Session, *, wait: bool = False) -> None:
    """Finishes the review's open round, report and boards. With `wait`, waits out usage limits."""
    await _carry_on(session, lambda review: True)
    while wait and resumes_at(session.review.run) is not None:
        await _resume_at_reset(session, lambda: True)


async def resume_automatically(session: Session) -> None:
    """Keeps a review going for as long as it is on screen. Runs until it is cancelled.

    It starts the missing work, unless Stop or a usage limit holds that back. Then it reads what
    other processes store, resumes when a limit resets if `auto_resume` is set, and drafts the
    boards that an agent's review left out.
    """
    await _carry_on(session, _may_start_unasked)
    while True:
        await _resume_at_reset(session, lambda: session.settings.auto_resume)
        if _agent_left_boards(session):
            await _carry_on(session, lambda _: _agent_left_boards(session))


def _agent_left_boards(session: Session) -> bool:
    """Whether an agent's review has finished, but skipped boards that this session drafts."""
    review, run = session.review, session.review.run
    if not (run and run.outcome == "done" and review.agent.reviewed == review.latest.number):
        return False
    due = (lens for lens in run.skipped if review.latest.boards[lens].due)
    return any(map(session.settings.drafts, due)) and _may_start_unasked(review)


def _may_start_unasked(review: Review) -> bool:
    """False while a manual round waits for edits, or after Stop or a usage limit ended a run."""
    run = review.run
    if review.rounds and review.rounds[-1].awaits_reviewer:
        return False
    return not (run and run.outcome != "done" and (run.stopped or limited_run(run)))


async def _resume_at_reset(session: Session, allowed: Callable[[], bool]) -> None:
    """Sleeps briefly, then resumes the run if its usage limit has reset. Call it in a loop.

    One long timer would not do: it pauses while a laptop sleeps, and the provider's limit does not.
    """

    def is_time(review: Review) -> bool:
        at = resumes_at(review.run)
        return at is not None and at <= time.time() and allowed()

    await asyncio.sleep(POLL_SECONDS)
    if is_time(session.refresh()):
        await _carry_on(session, is_time)


async def _carry_on(session: Session, wanted: Callable[[Review], bool]) -> None:
    """Does the remaining work if `wanted`, which is checked under the lock to avoid repeats."""
    if not _has_work_left(session):
        return
    async with lock_for_run(session, wait=True):
        review = session.review
        if not wanted(review) or not _has_work_left(session):
            return
        is_first_draft = review.latest.number == 1 and not review.rounds
        async with recorded_run(session, "drafting" if is_first_draft else "reporting") as run:
            if is_first_draft:
                await draft_boards(session, run)
            else:
                from rennet_tui.engine.rounds.running import report_and_draft

                await report_and_draft(session, run)
