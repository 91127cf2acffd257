"""The briefing of a session's latest generation, with what the scout has found."""

import asyncio

from rennet_tui.changes.tree.reader import Tree
from rennet_tui.engine.session import Session
from rennet_tui.seats.prompt_context import PromptContext
from rennet_tui.seats.request import SeatError
from rennet_tui.seats.scout import GuidanceFiles, find_guidance, scout_request


async def prompt_context_of(session: Session, *, scout: bool = False) -> PromptContext:
    """With `scout`, long guidance that no stored answer covers is first cut down by one turn."""
    tree = session.tree()
    if session.prompt_context is None or session.prompt_context.change is not tree.change:
        sources, conventions = await asyncio.to_thread(stored_conventions, session, tree)
        if conventions is None and scout:
            conventions = await _scout(session, sources)
        session.prompt_context = PromptContext(tree, session.settings, conventions or sources.text)
    return session.prompt_context


def stored_conventions(session: Session, tree: Tree) -> tuple[GuidanceFiles, str | None]:
    """The base's guidance, and the conventions in it. None where they still take a turn."""
    sources = find_guidance(tree)
    if not sources.needs_summary:
        return sources, sources.text
    stored = session.store.blob(sources.key)
    return sources, None if stored is None else stored.decode()


async def _scout(session: Session, sources: GuidanceFiles) -> str | None:
    try:
        conventions = await session.seats.seat("scout").run(scout_request(sources))
    except SeatError:
        return None  # the guidance's first lines serve; what stops every seat is met again there
    session.store.add_blobs(
        session.review.id, [(sources.key, conventions.encode("utf-8", "replace"))]
    )
    return conventions
