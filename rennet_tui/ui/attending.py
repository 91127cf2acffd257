"""What runs for as long as a review is on screen."""

import asyncio
import time

from rennet_tui.engine.background import aside
from rennet_tui.engine.capturing import has_moved
from rennet_tui.engine.session import Session
from rennet_tui.review.errors import RennetError
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.pulls import feature as pulls

LEAST_POLL_SECONDS = 2.0
POLL_COST_RATIO = 20
"""Looking at the working tree takes at most one part in this many of the time."""


def attend(desk: Desk) -> None:
    desk.run(_attend(desk.session))
    desk.run(_watch_target(desk, desk.session))
    desk.run(_find_models(desk))
    desk.run(pulls.watch(desk.session))


async def _attend(session: Session) -> None:
    from rennet_tui.engine import resuming

    await resuming.attend(session)


async def _watch_target(desk: Desk, session: Session) -> None:
    cost = 0.0
    while True:
        await asyncio.sleep(max(LEAST_POLL_SECONDS, cost * POLL_COST_RATIO))
        if session.review.phase in ("working", "reporting"):
            continue
        started, seen = time.monotonic(), session.review.latest.change
        try:
            moved = await aside(lambda: has_moved(session))
        except RennetError:  # a rebase or a checkout may be half done
            moved = False
        cost = time.monotonic() - started
        desk.outdated = seen if moved else None
        desk.refresh()


async def _find_models(desk: Desk) -> None:
    """Only once a first run has failed for want of one: the search starts programs."""
    while desk.settings.model is None and not desk.review.latest.settled:
        if desk.lacks_model:
            from rennet_tui.engine.doctor import installed_models

            desk.installed = await aside(installed_models)
            return desk.refresh()
        await asyncio.sleep(0.2)
    return None
