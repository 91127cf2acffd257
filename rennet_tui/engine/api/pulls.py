"""Keeps a review's pull request up to date: its threads, its checks, and why those failed."""

import asyncio

from rennet_tui.engine.preconditions import require_pull
from rennet_tui.engine.pulls.diagnosis import diagnose
from rennet_tui.engine.pulls.sync import sync_pull
from rennet_tui.engine.session import Session
from rennet_tui.review.pulls import Pull

RUNNING_POLL_SECONDS = 30.0
"""The time between two requests to the forge while one of its checks is running."""
IDLE_POLL_SECONDS = 120.0
REVIEW_POLL_SECONDS = 0.25
"""How often the review itself is checked for a new head, or for drafting having finished."""


async def read_pull(session: Session) -> Pull:
    """Reads the pull request's head, threads and checks again. It calls no model."""
    require_pull(session.review)
    await sync_pull(session, look_for_push=True)
    return require_pull(session.review)


async def refresh_pull(session: Session) -> None:
    """Reads the pull request again, then has a model explain the checks that newly failed."""
    await read_pull(session)
    await diagnose(session)


async def watch_pull(session: Session) -> None:
    """Keeps reading the pull request and explaining its failed checks, until it is cancelled."""
    read_head: str | None = None
    diagnosed: set[str] = set()
    clock, read_at = asyncio.get_running_loop().time, 0.0
    while True:
        review = session.review
        if pull := review.pull:
            running = any(check.state == "running" for check in pull.checks or ())
            pause = RUNNING_POLL_SECONDS if running else IDLE_POLL_SECONDS
            failed = {check.id for check in pull.undiagnosed}
            is_drafted = not any(review.latest.boards[n].due for n in session.settings.boards)
            if read_head != pull.head or clock() - read_at > pause:
                await sync_pull(session, look_for_push=read_head == pull.head)
                read_head, read_at = pull.head, clock()
            elif failed - diagnosed and review.phase == "reading" and is_drafted:
                diagnosed |= failed
                await diagnose(session)
        await asyncio.sleep(REVIEW_POLL_SECONDS)
