"""Keeps a review's pull request up to date: its threads, its checks, and why those failed."""

import asyncio

from rennet_tui.engine.pulls.diagnosis import diagnose
from rennet_tui.engine.pulls.sync import sync_pull
from rennet_tui.engine.session import Session
from rennet_tui.engine.targets.pull import NO_PULL
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pulls import Pull

RUNNING_POLL_SECONDS = 30.0
"""Between two readings of the forge while a check is running."""
IDLE_POLL_SECONDS = 120.0
REVIEW_POLL_SECONDS = 0.25
"""Between two looks at the review itself, for a new head or finished drafts."""


async def read_pull(session: Session) -> Pull:
    """Reads the pull request's head, threads and checks again. It calls no model."""
    if session.review.pull is None:
        raise RennetError(NO_PULL)
    await sync_pull(session, look_for_push=True)
    return session.review.pull


async def refresh_pull(session: Session) -> None:
    """Reads the pull request again, then has a model explain the checks that newly failed."""
    await read_pull(session)
    await diagnose(session)


async def watch_pull(session: Session) -> None:
    """Does the same from time to time until it is cancelled. A new head is read at once."""
    read_head: str | None = None
    diagnosed: set[str] = set()
    clock, read_at = asyncio.get_running_loop().time, 0.0
    while True:
        review = session.review
        if pull := review.pull:
            running = any(check.state == "running" for check in pull.checks or ())
            pause = RUNNING_POLL_SECONDS if running else IDLE_POLL_SECONDS
            failed = {check.id for check in pull.undiagnosed}
            if read_head != pull.head or clock() - read_at > pause:
                await sync_pull(session, look_for_push=read_head == pull.head)
                read_head, read_at = pull.head, clock()
            elif failed - diagnosed and review.phase == "reading" and review.latest.settled:
                diagnosed |= failed
                await diagnose(session)
        await asyncio.sleep(REVIEW_POLL_SECONDS)
