"""Previews a new round, and moves an open one on."""

from functools import reduce
from typing import NamedTuple

from rennet_tui.engine.agents.conversations import Conversation, recipients
from rennet_tui.engine.api.asks import asks_for_findings
from rennet_tui.engine.rounds.orders import WorkOrder, work_order
from rennet_tui.engine.rounds.running import declare_done, resume_round
from rennet_tui.engine.session import Session
from rennet_tui.engine.settings.team_command import check_command
from rennet_tui.engine.workers.choice import offered_workers
from rennet_tui.review.rounds import WorkerKind, open_round
from rennet_tui.review.state import fold


class RoundPreview(NamedTuple):
    """What `run_round` would send now, and who could carry it out."""

    order: str
    workers: list[WorkerKind]
    """The workers that could run here, the default first."""
    previewed: WorkOrder
    """The work order to pass to `run_round`, so that what is sent is what was shown."""
    recipients: list[Conversation]
    """The conversations that the `session` worker could mean."""
    check: str | None
    """The command that runs after the worker."""


def preview_round(session: Session) -> RoundPreview:
    """Builds the work order that a round would send now, and stores nothing."""
    settings, run = session.settings, session.review.run
    if run and run.lacks_model:
        settings = settings.replace(model="none")
    order = work_order(session)
    connected = recipients(session.review.root)
    workers = offered_workers(settings, bool(connected))
    return RoundPreview(order.text, workers, order, connected, check_command(session))


def order_with_findings(session: Session) -> WorkOrder:
    """The work order as it would be once the open findings are staged. Stores nothing."""
    return work_order(session, reduce(fold, asks_for_findings(session.review), session.review))


async def continue_round(session: Session) -> None:
    """Takes the open round's next step, and never starts its worker again.

    A manual round's edits are taken as made. Any other was cut short, and is finished.
    """
    unfinished = open_round(session.review.rounds)
    if unfinished and unfinished.awaits_reviewer:
        await declare_done(session)
    else:
        await resume_round(session)
