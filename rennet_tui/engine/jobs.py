"""Puts one small task to a model, such as a question or a round's report, outside of drafting."""

import asyncio
from collections.abc import Callable, Sequence

from rennet_tui.engine.drafts.context import prompt_context_of
from rennet_tui.engine.session import Session
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.settings import Job
from rennet_tui.seats.replies.lint import to_element
from rennet_tui.seats.replies.schema import Item, prose_so_far


async def consult_model(
    session: Session,
    job: Job,
    task: str,
    *,
    hunks: Sequence[str] = (),
    on_text: Callable[[str], None] | None = None,
) -> list[Element]:
    """Sends `task` to the model for `job`, and returns the items of its answer as elements.

    The drafts' cached packet is reused while it lasts. After that, only `hunks` are sent. `on_text`
    gets the answer's prose as it arrives. Citations that match no code are dropped.
    """
    seat = session.seats.seat(job)
    prompt_context = await prompt_context_of(session)
    packet = await prompt_context.small_packet(seat, hunks)
    show = (lambda text: on_text(prose_so_far(text))) if on_text else None
    items = await prompt_context.get_items(seat, packet, task, on_text=show)
    citations = prompt_context.citations()
    return await asyncio.to_thread(
        lambda: [to_element(item, citations)[0] for item in items if isinstance(item, Item)]
    )
