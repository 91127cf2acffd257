"""Runs the app in the terminal."""

import asyncio
import gc
import signal
import sys

from rennet_tui.engine.opening import Opening
from rennet_tui.engine.session import Session
from rennet_tui.ui.app import RennetApp

SWITCH_SECONDS = 0.001
"""How long another thread may keep the interpreter from one that is handling a key."""


def launch(opening: Opening | Session) -> int:
    """Gives the exit code. An error in opening is raised once the terminal is restored."""
    app = RennetApp(opening)
    gc.freeze()
    sys.setswitchinterval(SWITCH_SECONDS)

    async def run() -> None:
        for ending in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(ending, app.exit)
        await app.run_async()

    asyncio.run(run())
    if app.return_value is not None:
        raise app.return_value
    return app.return_code or 0
