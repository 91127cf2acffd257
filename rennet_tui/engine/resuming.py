"""Does whatever a review still lacks: by hand, on opening, or when a usage limit resets."""

import asyncio
import time
from collections.abc import Callable

from rennet_tui.engine.drafts.drafting import draft_boards
from rennet_tui.engine.runs import POLL_SECONDS, lock_for_run, recorded_run
from rennet_tui.engine.session import Session
from rennet_tui.review.rounds import open_round
from rennet_tui.review.runs import can_resume, limited_run, resumes_at
from rennet_tui.review.state import Review


def is_unfinished(review: Review) -> bool:
    return not review.latest.settled or open_round(review.rounds) is not None


async def resume(session: Session, *, wait: bool = False) -> None:
    """Resume by hand, and `rennet review`. With `wait`, sits out each usage limit."""
    await _carry_on(session, lambda review: True)
    while wait and resumes_at(session.review.run) is not None:
        await _resume_at_reset(session, lambda: True)


async def resume_automatically(session: Session) -> None:
    """Runs for as long as the review is on screen.

    It starts what is missing, unless Stop or a limit holds it back. Then it follows other
    processes, and resumes after a limit where the settings say so.
    """
    await _carry_on(session, _is_free)
    while True:
        await _resume_at_reset(session, lambda: session.settings.auto_resume)


def _is_free(review: Review) -> bool:
    run = review.run
    if review.rounds and review.rounds[-1].awaits_reviewer:
        return False
    return not (run and run.outcome != "done" and (run.stopped or limited_run(run)))


async def _resume_at_reset(session: Session, allowed: Callable[[], bool]) -> None:
    """Polls the clock, since a sleeping laptop pauses a timer but not the provider's limit."""

    def is_time(review: Review) -> bool:
        at = resumes_at(review.run)
        return at is not None and at <= time.time() and allowed()

    await asyncio.sleep(POLL_SECONDS)
    if is_time(session.refresh()):
        await _carry_on(session, is_time)


async def _carry_on(session: Session, wanted: Callable[[Review], bool]) -> None:
    """`wanted` is asked under the claim, so that two processes never both do the work."""
    if not (is_unfinished(session.review) or can_resume(session.review.run)):
        return
    async with lock_for_run(session, wait=True):
        review = session.review
        if not wanted(review) or not (is_unfinished(review) or can_resume(review.run)):
            return
        round_is_open = open_round(review.rounds) is not None
        async with recorded_run(session, "reporting" if round_is_open else "drafting") as run:
            if round_is_open:
                from rennet_tui.engine.rounds.running import finish_round

                await finish_round(session, run)
            await draft_boards(session, run)
