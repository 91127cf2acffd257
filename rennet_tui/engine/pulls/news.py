"""Reads a pull request's threads, checks and pushes, after its diff is on screen."""

import asyncio
from collections.abc import Awaitable
from functools import cache
from pathlib import Path

from rennet_tui.engine.background import aside
from rennet_tui.engine.pulls.resolving import forge_for, known_pull, pull_events
from rennet_tui.engine.session import Session
from rennet_tui.forge.protocol import Forge
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pulls import (
    ChecksRead,
    PullRequest,
    PushNoticed,
    Reply,
    ReplyChanged,
    ThreadsRead,
    TroubleChanged,
)
from rennet_tui.review.threads import anchored

RUNNING_POLL_SECONDS = 30.0
IDLE_POLL_SECONDS = 120.0
SETTLING_POLL_SECONDS = 0.25


async def read_news(session: Session, look_for_push: bool = False) -> None:
    """Threads and checks, each as it arrives. A failure is recorded, and what was read stays."""
    if (pull := session.review.pull) is None:
        return
    forge = forge_for(Path(session.review.root), pull)
    if look_for_push or session.review.target.kind != "pull":
        await recorded(session, "pull request", aside(lambda: read_head(session, forge)))
    await asyncio.gather(
        recorded(session, "threads", aside(lambda: read_threads(session, forge))),
        recorded(session, "checks", aside(lambda: _read_checks(session, forge))),
    )


async def with_news(session: Session, drafting: Awaitable[None]) -> None:
    """Headless: reads the news beside the drafts, then diagnoses while their prefix is cached."""
    from rennet_tui.engine.pulls.diagnosis import diagnose

    await asyncio.gather(drafting, read_news(session))
    if session.review.phase == "reading":
        await diagnose(session)


async def watch_pull(session: Session) -> None:
    """Runs for as long as the review is on screen. A new head is read at once."""
    from rennet_tui.engine.pulls.diagnosis import diagnose

    read: str | None = None
    tried: set[str] = set()
    clock, last = asyncio.get_running_loop().time, 0.0
    while True:
        review = session.review
        if pull := review.pull:
            running = any(check.state == "running" for check in pull.checks or ())
            pause = RUNNING_POLL_SECONDS if running else IDLE_POLL_SECONDS
            failed = {check.id for check in pull.undiagnosed}
            if read != pull.head or clock() - last > pause:
                await read_news(session, look_for_push=read == pull.head)
                read, last = pull.head, clock()
            elif failed - tried and review.phase == "reading" and review.latest.settled:
                tried |= failed
                await diagnose(session)
        await asyncio.sleep(SETTLING_POLL_SECONDS)


def stage_reply(session: Session, thread_id: str, text: str) -> None:
    """It goes out with the next post, in place of any staged before. An empty one withdraws it."""
    pull = session.review.pull
    thread = pull.by_thread.get(f"#{thread_id.removeprefix('#')}") if pull else None
    if thread is None:
        raise RennetError(f"This review has no thread {thread_id}. `rennet threads` lists them.")
    reply = Reply(text=text, after=thread.comments[-1].id) if text.strip() else None
    session.emit(ReplyChanged(thread=thread.id, reply=reply))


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
