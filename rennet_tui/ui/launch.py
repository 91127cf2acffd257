"""Runs the app in the terminal."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable

from rennet_tui.engine import api
from rennet_tui.review.preview import Preview
from rennet_tui.ui.app import RennetApp
from rennet_tui.ui.scheduling import collect_in_pauses, responsive_loop


def launch(preview: Preview, open_review: Callable[[], api.Session]) -> int:
    """Gives the exit code. An error that ends the app is raised once the terminal is restored."""
    if not (sys.__stderr__ and sys.__stderr__.isatty()):  # Textual draws there, as `2>log` shows
        sys.__stderr__ = sys.__stdout__  # type: ignore[misc]
    app = RennetApp(preview, open_review)
    if sys.platform != "win32":
        from rennet_tui.ui.keyboard import QuickEscapeDriver

        app.driver_class = QuickEscapeDriver
    loop = responsive_loop()  # asyncio.run would wait for threads that are still colouring
    collecting = loop.create_task(collect_in_pauses(lambda: app.last_key_at))
    for name in ("SIGHUP", "SIGINT", "SIGTERM"):
        if ending := getattr(signal, name, None):
            signal.signal(ending, lambda *_: loop.call_soon_threadsafe(app.exit))
    error = app.run(loop=loop)
    collecting.cancel()
    if error:
        raise error
    return 0
