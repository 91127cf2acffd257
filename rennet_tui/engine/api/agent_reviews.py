"""An agent's review of its own work: on request, and when it is about to stop."""

import asyncio
import os
from pathlib import Path

from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.secrets.credentials import mask
from rennet_tui.engine.agents.conversations import Conversation
from rennet_tui.engine.api.asks import find_element
from rennet_tui.engine.api.intent import given_intent
from rennet_tui.engine.background import run_in_thread
from rennet_tui.engine.locks import BusyError
from rennet_tui.engine.resuming import resume
from rennet_tui.engine.runs import POLL_SECONDS
from rennet_tui.engine.session import Session
from rennet_tui.engine.settings.folders import data_folder
from rennet_tui.engine.targets.loader import ReviewLoader
from rennet_tui.review.agent import AgentReviewed, FindingDisputed
from rennet_tui.review.boards.elements import Element, Lens
from rennet_tui.review.boards.verdict import open_findings
from rennet_tui.review.bounds import size
from rennet_tui.review.change import Target
from rennet_tui.review.errors import RennetError
from rennet_tui.review.rounds import open_round
from rennet_tui.review.settings import Settings
from rennet_tui.review.state import Review
from rennet_tui.store.log import Store

DISPUTE_BYTES = 2_000
CLOCK_SLACK_SECONDS = 0.05
"""A file's time comes from a coarser clock than `time.time()`."""


def agent_loader(folder: Path, settings: Settings, intent: str = "") -> ReviewLoader:
    """A loader for the review of this whole branch, against the base that the user last chose.

    It drafts only the boards that an agent acts on. The user's screen drafts the rest.
    """
    repository = Repository.find(folder)
    earlier = Store(data_folder()).reviews_of_branch(str(repository.root), repository.branch)
    whole = (target for _, target in earlier if target.kind == "branch" and not target.paths)
    given = given_intent(intent, by="agent") if intent.strip() else None
    boards: tuple[Lens, ...] = ("design", "flagged") if given else ("flagged",)
    settings = settings.replace(boards=boards)
    loader = ReviewLoader(next(whole, Target()), settings, folder=folder)
    if given and _takes_new_intent(loader):
        loader.intent = given
    return loader


def _takes_new_intent(loader: ReviewLoader) -> bool:
    """Whether the agent may state its task now.

    A new task has every finding judged again, so it must not be a way to argue one away.
    """
    session, captured = loader.locate()
    if not (review := session.review).generations:
        return True
    findings = open_findings(review.latest, review.reading.dismissed)
    has_stated = "agent" in review.intent
    if captured.change.files == review.latest.change.files:
        return not (has_stated or findings)
    return not (has_stated and any(finding.blocks for finding in findings))


async def open_for_agent(loader: ReviewLoader) -> Session:
    """Opens the review on the current code. Waits while another process holds its lock."""
    while True:
        try:
            session = await run_in_thread(lambda: loader.session(for_model=True))
            break
        except BusyError:
            await asyncio.sleep(POLL_SECONDS)
    one = open_round(session.review.rounds)
    if one and one.receipt is None:
        raise RennetError(
            f"Round {one.number} is open, and Rennet reviews the code when it ends.",
            "If its asks were sent to you, carry them out and call `done`.",
        )
    session.emit(AgentReviewed(generation=session.review.latest.number))
    return session


async def draft_for_agent(session: Session) -> None:
    await session.closing_seats(resume(session))


def dispute_finding(session: Session, finding_id: str, reason: str) -> Element:
    """Puts the agent's reason beside a finding. The finding still counts."""
    finding, review = find_element(session.review, finding_id), session.review
    if finding not in open_findings(review.latest, review.reading.dismissed):
        raise RennetError(f"{finding.id} is not an open finding.")
    if not reason.strip():
        raise RennetError("The reason is empty. Say why the finding is wrong.")
    if size(reason) > DISPUTE_BYTES:
        raise RennetError(f"The reason is over {DISPUTE_BYTES:,} bytes, the limit. Shorten it.")
    session.emit(FindingDisputed(finding=finding.id, reason=mask(reason.strip())))
    return finding


async def review_on_stop(conversation: Conversation, settings: Settings) -> Review | None:
    """Reviews the checkout as the agent stops. None if it edited nothing, or a round is open."""
    if not conversation.root:
        return None
    loader = agent_loader(Path(conversation.root), settings)
    began = (conversation.turn_began or 0) - CLOCK_SLACK_SECONDS
    paths = (Path(conversation.root, file.path) for file in loader.captured().change.files)
    if not any(_changed_at(path) >= began for path in paths):
        return None
    if open_round(loader.locate()[0].review.rounds):
        return None
    session = await open_for_agent(loader)
    await draft_for_agent(session)
    return session.review


def findings_to_mend(
    conversation: Conversation, review: Review, limit: int, *, first_stop: bool
) -> list[Element]:
    """Returns the blocking findings that the agent must fix now, and records that it was asked.

    Returns none if the agent has been asked `limit` times in this turn, or already for this code.
    """
    times = 0 if first_stop else conversation.sent_back
    code = f"{review.id}:{review.latest.number}"
    blocking = [
        finding
        for finding in open_findings(review.latest, review.reading.dismissed)
        if finding.blocks and not review.agent.dispute_of(finding)
    ]
    if not blocking or times >= limit or code == conversation.sent_back_on:
        return []
    conversation.replace(sent_back=times + 1, sent_back_on=code).save()
    return blocking


def _changed_at(path: Path) -> float:
    """When a file was last written, moved or deleted. For a deleted one, its folder's time."""
    return next(each.lstat().st_ctime for each in (path, *path.parents) if os.path.lexists(each))
