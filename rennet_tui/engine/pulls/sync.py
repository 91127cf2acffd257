"""Reads a pull request's threads, approvals, checks and pushes, after its diff is on screen."""

import asyncio
from collections.abc import Awaitable
from functools import cache
from pathlib import Path
from typing import get_args

from rennet_tui.changes.secrets import credentials
from rennet_tui.changes.tree.reader import Tree
from rennet_tui.engine.background import run_in_thread
from rennet_tui.engine.session import Session
from rennet_tui.engine.targets.pull import known_pull, pull_events
from rennet_tui.forge.protocol import Forge
from rennet_tui.forge.registry import forge_of_pull
from rennet_tui.review.change import Change
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pulls import (
    ApprovalsRead,
    ChecksRead,
    CheckState,
    PullRequest,
    PushNoticed,
    Thread,
    ThreadsRead,
    TroubleChanged,
)
from rennet_tui.review.threads import ForgeThread, place_threads


async def sync_pull(session: Session, look_for_push: bool = False) -> None:
    """Fetches and stores the pull request's threads, approvals and checks.

    If one of them fails, that is recorded, and what was fetched of it before stays.
    """
    if (pull := session.review.pull) is None:
        return
    forge = forge_of_pull(Path(session.review.root), pull.url)
    if look_for_push or session.review.target.kind != "pull":
        await record_failure(
            session, "pull request", run_in_thread(lambda: read_head(session, forge))
        )
    await asyncio.gather(
        record_failure(session, "threads", run_in_thread(lambda: read_threads(session, forge))),
        record_failure(
            session, "approvals", run_in_thread(lambda: _read_approvals(session, forge))
        ),
        record_failure(session, "checks", run_in_thread(lambda: _read_checks(session, forge))),
    )


async def record_failure(session: Session, part: str, work: Awaitable[object]) -> None:
    """Awaits `work`. An error is stored under `part` in `Pull.troubles`; success clears it."""
    reason = ""
    try:
        await work
    except RennetError as error:
        reason = str(error)
    if reason != known_pull(session).troubles.get(part, ""):
        session.emit(TroubleChanged(part=part, reason=reason))


def read_head(session: Session, forge: Forge) -> PullRequest:
    """Fetches the pull request again and records it.

    If it is the review's own target, only a push is noted: the review stays on its commit.
    """
    pull = known_pull(session)
    request = forge.pull(pull.number)
    if session.review.target.kind != "pull":
        session.emit(*pull_events(session.review, request))
    elif request.head != (pull.pushed or pull.head):
        session.emit(PushNoticed(head=request.head))
    return request


def read_threads(session: Session, forge: Forge) -> None:
    pull, tree = known_pull(session), session.tree()
    trees = cache(lambda commit: _tree_at(session, commit))

    def with_quote(thread: ForgeThread) -> ForgeThread:
        """Reads the code that a thread was written on, where the forge only says where that is."""
        if credentials.holds_credentials(thread.spot.path):
            return thread._replace(quoted=())
        if thread.quote_from is None:
            return thread
        (commit, path), last = thread.quote_from, thread.spot.end_line or thread.spot.line or 0
        lines = trees(commit).lines(path)
        if last not in lines:
            return thread._replace(commit=None)
        return thread._replace(quoted=tuple(lines[n] for n in range(max(last - 2, 1), last + 1)))

    found = map(with_quote, forge.threads(pull))
    placed = place_threads(found, known_pull(session), tree.change, cache(tree.lines))
    threads = tuple(map(_masked, placed))
    if threads != known_pull(session).threads:
        session.keep_cited(thread.anchor for thread in threads if not thread.is_general)
        session.emit(ThreadsRead(threads=threads))


def _masked(thread: Thread) -> Thread:
    comments = (one.replace(text=credentials.mask(one.text)) for one in thread.comments)
    return thread.replace(comments=tuple(comments))


def _tree_at(session: Session, commit: str) -> Tree:
    """The files of a commit. It has none if the commit is not here, as after a force-push."""
    repository = session.repository
    is_here = repository is not None and repository.commit_id(commit) is not None
    change = Change(base=commit, head=commit, files=())
    return Tree(change, repository if is_here else None, lambda blob: None)


def _read_approvals(session: Session, forge: Forge) -> None:
    approvals = tuple(forge.approvals(known_pull(session)))
    if approvals != known_pull(session).approvals:
        session.emit(ApprovalsRead(approvals=approvals))


def _read_checks(session: Session, forge: Forge) -> None:
    pull, order = known_pull(session), get_args(CheckState)
    checks = tuple(sorted(forge.checks(pull), key=lambda c: (order.index(c.state), c.name)))
    if checks != known_pull(session).checks:
        session.emit(ChecksRead(head=pull.head, checks=checks))
