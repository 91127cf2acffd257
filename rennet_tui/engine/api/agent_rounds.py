"""An agent fetches the user's asks with a tool, and says when they are done."""

import os
from pathlib import Path

from rennet_tui.changes.git.repository import Repository
from rennet_tui.engine.agents.conversations import Conversation, open_conversations
from rennet_tui.engine.agents.deliveries import Delivery, Ending, open_deliveries
from rennet_tui.engine.rounds.running import run_round
from rennet_tui.engine.session import Session
from rennet_tui.engine.settings import data_folder
from rennet_tui.engine.stored import open_stored
from rennet_tui.engine.workers.connected import ConnectedWorker
from rennet_tui.review.agent import AgentReviewed
from rennet_tui.review.errors import RennetError
from rennet_tui.review.rounds import open_round
from rennet_tui.review.settings import Settings
from rennet_tui.store.log import Store

RECENT_REVIEWS = 5


def review_with_asks(settings: Settings) -> Session | None:
    """This branch's latest review that has an open round or an open ask."""
    repository = Repository.find(Path.cwd())
    made = Store(data_folder()).reviews_of_branch(str(repository.root), repository.branch)
    sessions = [open_stored(review_id, settings) for review_id, _ in made[:RECENT_REVIEWS]]
    in_round = [one for one in sessions if open_round(one.review.rounds)]
    asking = [one for one in sessions if any(ask.is_open for ask in one.review.asks.values())]
    return next(iter(in_round or asking), None)


async def work_on_asks(session: Session) -> None:
    """Runs a round whose worker is the caller. `take_order` then gives it the order."""
    worker = ConnectedWorker(session.review.id, next(iter(_own_conversations()), None), True)
    try:
        await run_round(session, "session", doer=worker)
        session.emit(AgentReviewed(generation=session.review.latest.number))
    finally:
        await session.seats.close()


def take_order(session: Session) -> str | None:
    """The work order of the round that waits for the caller. None if no round does, yet."""
    if delivery := _own_delivery(session):
        delivery.take()
        return session.refresh().rounds[-1].order
    one = open_round(session.review.rounds)
    return one.order if one and one.awaits_reviewer else None


def end_work(session: Session, summary: str) -> bool:
    """Tells the round that waits for the caller that its work is done. False if none does."""
    delivery = _own_delivery(session)
    if delivery and not delivery.is_taken:
        raise RennetError("You have not read this round's work order. Call `asks` first.")
    if delivery:
        delivery.end(Ending(said=summary))
    return delivery is not None


def _own_conversations() -> list[Conversation]:
    """Those of the program that started this MCP server. Codex runs many in one process."""
    root = str(Repository.find(Path.cwd()).root)
    own = [one for one in open_conversations() if one.process.pid == os.getppid()]
    return [one for one in own if one.root == root]


def _own_delivery(session: Session) -> Delivery | None:
    delivery = next((one for one in open_deliveries() if one.review == session.review.id), None)
    if delivery and delivery.sender.pid != os.getpid():
        own = [one.id for one in _own_conversations()]
        if delivery.to not in own:
            raise RennetError("Another conversation is working on the asks. Leave them to it.")
    return delivery
