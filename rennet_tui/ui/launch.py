"""Runs the app in the terminal."""

from __future__ import annotations

import asyncio
import gc
import signal
import sys
from collections.abc import Callable

from rennet_tui.engine import api
from rennet_tui.review.preview import Preview
from rennet_tui.ui.app import RennetApp

SWITCH_SECONDS = 0.001
"""The longest that a background thread may hold Python's lock while a key is waiting."""
COLLECTIONS_BETWEEN_FULL = 1000
"""Makes full garbage collections rare: over a large review, one would delay a key."""


def launch(preview: Preview, open_review: Callable[[], api.Session]) -> int:
    """Gives the exit code. An error that ends the app is raised once the terminal is restored."""
    if not (sys.__stderr__ and sys.__stderr__.isatty()):  # Textual draws there, as `2>log` shows
        sys.__stderr__ = sys.__stdout__  # type: ignore[misc]
    app = RennetApp(preview, open_review)
    gc.freeze()
    gc.set_threshold(*gc.get_threshold()[:2], COLLECTIONS_BETWEEN_FULL)
    sys.setswitchinterval(SWITCH_SECONDS)

    loop = asyncio.new_event_loop()  # asyncio.run would wait for threads that are still colouring
    for name in ("SIGHUP", "SIGINT", "SIGTERM"):
        if ending := getattr(signal, name, None):
            signal.signal(ending, lambda *_: loop.call_soon_threadsafe(app.exit))
    if error := app.run(loop=loop):
        raise error
    return 0
