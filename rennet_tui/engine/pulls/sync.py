"""Reads a pull request's threads, checks and pushes, after its diff is on screen."""

import asyncio
from collections.abc import Awaitable
from functools import cache
from pathlib import Path

from rennet_tui.engine.background import run_in_thread
from rennet_tui.engine.session import Session
from rennet_tui.engine.targets.pull import forge_for, known_pull, pull_events
from rennet_tui.forge.protocol import Forge
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pulls import (
    ChecksRead,
    PullRequest,
    PushNoticed,
    ThreadsRead,
    TroubleChanged,
)
from rennet_tui.review.threads import anchored


async def sync_pull(session: Session, look_for_push: bool = False) -> None:
    """Threads and checks, each as it arrives. A failure is recorded, and what was read stays."""
    if (pull := session.review.pull) is None:
        return
    forge = forge_for(Path(session.review.root), pull)
    if look_for_push or session.review.target.kind != "pull":
        await recorded(session, "pull request", run_in_thread(lambda: read_head(session, forge)))
    await asyncio.gather(
        recorded(session, "threads", run_in_thread(lambda: read_threads(session, forge))),
        recorded(session, "checks", run_in_thread(lambda: _read_checks(session, forge))),
    )


async def recorded(session: Session, part: str, work: Awaitable[object]) -> None:
    """Records a failure as that part's trouble, and clears it on success."""
    reason = ""
    try:
        await work
    except RennetError as error:
        reason = str(error)
    if reason != known_pull(session).troubles.get(part, ""):
        session.emit(TroubleChanged(part=part, reason=reason))


def read_head(session: Session, forge: Forge) -> PullRequest:
    """The pull request as it is now. A review of it keeps the head that it captured."""
    pull = known_pull(session)
    request = forge.pull(pull.number)
    if session.review.target.kind != "pull":
        session.emit(*pull_events(session.review, request))
    elif request.head != (pull.pushed or pull.head):
        session.emit(PushNoticed(head=request.head))
    return request


def read_threads(session: Session, forge: Forge) -> None:
    told = forge.threads(known_pull(session).number)
    tree = session.tree()
    lines = cache(tree.lines)
    threads = tuple(anchored(t, tree.change, lines(t.spot.path, t.spot.side)) for t in told)
    if threads != known_pull(session).threads:
        session.keep_cited(thread.anchor for thread in threads)
        session.emit(ThreadsRead(threads=threads))


def _read_checks(session: Session, forge: Forge) -> None:
    head = known_pull(session).head
    checks = tuple(forge.checks(head))
    if checks != known_pull(session).checks:
        session.emit(ChecksRead(head=head, checks=checks))
