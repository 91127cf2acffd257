"""Builds what every prompt about the latest generation shares: its code and its conventions."""

import asyncio

from rennet_tui.changes.tree.reader import Tree
from rennet_tui.engine.session import Session
from rennet_tui.seats.prompt_context import PromptContext
from rennet_tui.seats.request import SeatError
from rennet_tui.seats.scout import GuidanceFiles, find_guidance, scout_request


async def prompt_context_of(session: Session, *, scout: bool = False) -> PromptContext:
    """The latest generation's `PromptContext`, which is built once and kept on the session.

    With `scout`, a model first summarises long repository guidance that has no stored summary.
    """
    tree = session.tree()
    if session.prompt_context is None or session.prompt_context.change is not tree.change:
        sources, conventions = await asyncio.to_thread(stored_conventions, session, tree)
        if conventions is None and scout:
            conventions = await _scout(session, sources)
        session.prompt_context = PromptContext(tree, session.settings, conventions or sources.text)
    return session.prompt_context


def stored_conventions(session: Session, tree: Tree) -> tuple[GuidanceFiles, str | None]:
    """The repository's guidance files, and the conventions that seats are to be told.

    The conventions are None where the guidance is long, and no model has summarised it yet.
    """
    sources = find_guidance(tree)
    if not sources.needs_summary:
        return sources, sources.text
    stored = session.store.blob(sources.key)
    return sources, None if stored is None else stored.decode()


async def _scout(session: Session, sources: GuidanceFiles) -> str | None:
    try:
        conventions = await session.seats.seat("scout").run(scout_request(sources))
    except SeatError:
        return None  # the guidance's first lines will do, and a lasting failure recurs in drafting
    session.store.add_blobs(
        session.review.id, [(sources.key, conventions.encode("utf-8", "replace"))]
    )
    return conventions
