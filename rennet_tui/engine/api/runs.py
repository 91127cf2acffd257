"""Drafts a whole review, and moves an open one on to its target as it is now."""

import asyncio

from rennet_tui.engine.api.council import parse_model
from rennet_tui.engine.drafts.opinions import second_opinion
from rennet_tui.engine.drafts.proving import prove_if_set
from rennet_tui.engine.pulls.diagnosis import diagnose
from rennet_tui.engine.pulls.sync import sync_pull
from rennet_tui.engine.resuming import resume
from rennet_tui.engine.session import Session
from rennet_tui.engine.settings.config_file import check_spending
from rennet_tui.engine.targets.loader import recapture
from rennet_tui.review.boards.verdict import open_findings
from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import Member, Settings


async def draft_review(
    session: Session, *, wait: bool = False, opinion_from: str | None = None
) -> None:
    """Drafts the due boards, and for a pull request reads its threads and explains failed checks.

    With `wait`, sits out each usage limit. `opinion_from` names a model for a second opinion,
    where the empty text means the council's.
    """
    if session.review.pull:
        await asyncio.gather(resume(session, wait=wait), sync_pull(session))
        if session.review.phase == "reading":
            await diagnose(session)  # now, while the drafts' prefix is still cached
    else:
        await resume(session, wait=wait)
    if (review := session.review).phase == "reading":  # it may have been drafted without proofs
        await prove_if_set(session, open_findings(review.latest, review.reading.dismissed))
    if opinion_from is not None and session.review.phase == "reading":
        await second_opinion(session, opinion_from or None)


def check_opinion_model(settings: Settings, model: str) -> None:
    """Refuses a bad choice of model for a second opinion, before any drafting is paid for."""
    if model:
        member = Member(model=parse_model(model))
        check_spending(settings.replace(council={**settings.council, "opinion": member}))


def review_difference(session: Session) -> bool:
    """Starts a generation if the target has changed, and says if it did. `resume` drafts it."""
    review = session.review
    if review.target.kind == "patch":
        raise RennetError("A patch does not move. Run rennet --patch again for a new one.")
    if review.run and review.run.outcome is None:
        raise RennetError("Let the run finish, or stop it first.")
    recapture(session)
    return len(session.review.generations) > len(review.generations)
