"""Uses the terminal beyond drawing: copies to its clipboard, and lends it to another program."""

from collections.abc import Callable
from contextlib import ExitStack, suppress

from textual.app import SuspendNotSupported

from rennet_tui.engine import api
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import JOINER, counted, visible
from rennet_tui.ui.controller import ReviewController


def copy_text(ui: ReviewController, text: str) -> None:
    """Copies to the system's clipboard, and by OSC 52, which a terminal may ignore in silence.

    Control characters become symbols, so a paste cannot act on a terminal.
    """
    if not text:
        raise RennetError("There is nothing here to copy.")
    plain = text.replace("\r\n", "\n").removesuffix("\r")
    plain = JOINER.join(map(visible, plain.split(JOINER)))
    lines = counted(text.count("\n") + 1, "line")

    def report(place: str | None) -> None:
        offered = f"No clipboard was found. Sent {lines} to the terminal, which may ignore it."
        ui.say(f"Copied {lines} to {place}." if place else offered)

    ui.app.copy_to_clipboard(plain)
    ui.run_blocking(lambda _: api.copy_to_clipboard(plain), report)


def lend_terminal(ui: ReviewController, program: Callable[[], object]) -> None:
    """Suspends the app while a function runs a program in the terminal."""
    with ExitStack() as suspended:
        with suppress(SuspendNotSupported):
            suspended.enter_context(ui.app.suspend())
        with ui.showing_errors():  # an error through `suspend` would not take the terminal back
            program()
