"""An agent fetches the user's asks with a tool, and says when they are done.

Where a function takes a `caller`, that is the conversation's id if the agent sent it with its call.
"""

import os
from pathlib import Path

from rennet_tui.changes.git.repository import Repository
from rennet_tui.engine.agents.conversations import Conversation, open_conversations
from rennet_tui.engine.agents.deliveries import Delivery, Ending, open_deliveries
from rennet_tui.engine.rounds.running import run_round
from rennet_tui.engine.runs import lock_for_run
from rennet_tui.engine.session import Session
from rennet_tui.engine.settings.folders import data_folder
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


async def work_on_asks(session: Session, caller: str | None) -> None:
    """Runs a round whose worker is the caller. `take_order` then gives it the order."""
    if one := open_round(session.review.rounds):
        raise RennetError(f"Round {one.number} is still open, and does not wait for you.")
    async with lock_for_run(session, wait=True):
        pass  # the user's screen may be drafting
    worker = ConnectedWorker(session.review.id, _conversation_of(caller), fetched=True)
    await session.closing_seats(run_round(session, "session", doer=worker))
    session.emit(AgentReviewed(generation=session.review.latest.number))


def take_order(session: Session, caller: str | None) -> str | None:
    """The work order of the round that waits for the caller. None if no round does, yet."""
    if delivery := _own_delivery(session, caller):
        delivery.take()
        return session.refresh().rounds[-1].order
    one = open_round(session.review.rounds)
    return one.order if one and one.awaits_reviewer else None


def end_work(session: Session, caller: str | None, summary: str) -> bool:
    """Tells the round that waits for the caller that its work is done. False if none does."""
    delivery = _own_delivery(session, caller)
    if delivery and not delivery.is_taken:
        raise RennetError("You have not read this round's work order. Call `asks` first.")
    if delivery:
        delivery.end(Ending(said=summary))
    return delivery is not None


def _conversation_of(caller: str | None) -> Conversation | None:
    """The calling conversation. With no id, the one whose process started this MCP server."""
    for one in open_conversations():
        if one.id == caller or (caller is None and one.process.pid == os.getppid()):
            return one
    return None


def _own_delivery(session: Session, caller: str | None) -> Delivery | None:
    """The review's open delivery, if any. Refuses if it was sent to another conversation."""
    delivery = next((one for one in open_deliveries() if one.review == session.review.id), None)
    if delivery is None or (delivery.to is None and delivery.sender.pid == os.getpid()):
        return delivery
    if (own := _conversation_of(caller)) and own.id == delivery.to:
        return delivery
    raise RennetError("Another conversation is working on the asks. Leave them to it.")
