"""Builds what every prompt about the latest generation shares: its code and its conventions."""

import asyncio

from rennet_tui.engine.session import Session
from rennet_tui.seats.prompt_context import PromptContext


async def prompt_context_of(session: Session) -> PromptContext:
    """The latest generation's `PromptContext`, which is built once and kept on the session."""
    tree = session.tree()
    if session.prompt_context is None or session.prompt_context.change is not tree.change:
        session.prompt_context = await asyncio.to_thread(PromptContext, tree, session.settings)
    return session.prompt_context
