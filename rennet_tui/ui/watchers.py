"""The loops that run on the worker thread for as long as a review is on screen."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from importlib import import_module

from textual.actions import parse

from rennet_tui.engine import api
from rennet_tui.engine.api import Session
from rennet_tui.review.errors import RennetError
from rennet_tui.ui.keys import ACTIONS
from rennet_tui.ui.work import showable

LEAST_POLL_SECONDS = 2.0
POLL_COST_RATIO = 20
"""Looking at the working tree takes at most one part in this many of the time."""
REVIEW_POLL_SECONDS = 0.2
PRELOAD_AFTER_SECONDS = 1.0
FIRST_RESTART_SECONDS, LONGEST_RESTART_SECONDS = 2.0, 300.0

Update = Callable[..., object]
"""Sets fields of the `ViewState`, by keyword, from any thread."""
Watcher = Callable[[Session, Update], Awaitable[None]]


async def keep_running(
    watcher: Watcher, session: Session, update: Update, report: Callable[[RennetError], object]
) -> None:
    """Starts a watcher again after each error, waiting longer each time.

    An error is reported once, however often it repeats.
    """
    pause, reported = FIRST_RESTART_SECONDS, ""
    while True:
        try:
            return await watcher(session, update)
        except Exception as error:
            if repr(error) != reported:
                reported = repr(error)
                report(showable(error))
        await asyncio.sleep(pause)
        pause = min(pause * 2, LONGEST_RESTART_SECONDS)


async def _draft_what_is_missing(session: Session, _: Update) -> None:
    await api.resume_automatically(session)


async def _notice_when_target_moves(session: Session, update: Update) -> None:
    cost = 0.0
    while True:
        await asyncio.sleep(max(LEAST_POLL_SECONDS, cost * POLL_COST_RATIO))
        if session.review.phase in ("working", "reporting"):
            continue
        started, seen = time.monotonic(), session.review.latest.change
        try:
            moved = await api.run_in_thread(lambda: api.has_moved(session))
        except RennetError:  # a rebase or a checkout may be half done
            moved = False
        cost = time.monotonic() - started
        update(outdated=seen if moved else None)


async def _find_installed_models(session: Session, update: Update) -> None:
    """The search starts other programs, so it waits until a run has failed for want of a model."""
    while session.settings.model is None and not session.review.latest.settled:
        if session.review.run and session.review.run.lacks_model:
            update(installed_models=await api.run_in_thread(lambda: api.installed_models()))
            return
        await asyncio.sleep(REVIEW_POLL_SECONDS)


async def _follow_pull_request(session: Session, _: Update) -> None:
    """The forge is imported only once there is a pull request, which a branch may gain later."""
    while session.review.pull is None:
        await asyncio.sleep(REVIEW_POLL_SECONDS)
    await api.watch_pull(session)


async def _preload_actions(_session: Session, _: Update) -> None:
    """Imports all that keys call, once launch is over, so that no first press waits for that."""
    await asyncio.sleep(PRELOAD_AFTER_SECONDS)
    await api.run_in_thread(_import_actions)


def _import_actions() -> None:
    for action in ACTIONS.values():
        import_module(f"rennet_tui.ui.{parse(action.action)[0]}")
    for name in dir(api):
        getattr(api, name)


WATCHERS: list[Watcher] = [
    _draft_what_is_missing,
    _notice_when_target_moves,
    _find_installed_models,
    _follow_pull_request,
    _preload_actions,
]
