"""Runs the engine's work to its end, with progress and live spend on standard error."""

import os
import sys
import time
from collections.abc import Coroutine
from concurrent.futures import wait
from contextlib import suppress
from typing import Any, TypeVar

from rennet_tui.cli.output import is_terminal, say, show_status
from rennet_tui.engine.api import Background, Session
from rennet_tui.review.boards.generations import BoardSettled
from rennet_tui.review.model import Event
from rennet_tui.review.runs import RunAdvanced
from rennet_tui.review.state import ActivityChanged, Review
from rennet_tui.review.text import counted, one_line
from rennet_tui.review.wording.runs import status_line

T = TypeVar("T")

REDRAW_SECONDS = 0.1
QUIET_SECONDS = 15
"""In a log, the longest that work runs with no line on how it is going."""


def run_with_progress(session: Session, work: Coroutine[Any, Any, T]) -> T:
    """Gives the work's result. Ctrl-C cancels it, and lets it store how it ended."""
    background, terminal = Background(), is_terminal(sys.stderr)
    unsubscribe = session.subscribe(lambda review, event: _announce(review, event, terminal))
    shown, due = "", time.monotonic() + QUIET_SECONDS
    try:
        future = background.start(session.closing_seats(work))
        while not wait([future], timeout=REDRAW_SECONDS).done:
            line = status_line(session.review)
            if line != shown and terminal:
                show_status(line[: _columns() - 1])
                shown = line
            elif line != shown and time.monotonic() >= due:
                say(line)
                shown, due = line, time.monotonic() + QUIET_SECONDS
        return future.result()
    finally:
        unsubscribe()
        background.close()
        if terminal:
            show_status("")


def _announce(review: Review, event: Event, terminal: bool) -> None:
    """Prints the estimate. A log has no status line, so it also gets each board and warning."""
    match event:
        case RunAdvanced() if event.estimate:
            say(f"Estimate: {event.estimate}")
        case BoardSettled() if review.run and event.lens in review.run.skipped:
            pass  # left for a later run
        case BoardSettled() if not terminal and event.status != "not_run":
            elements = counted(len(review.latest.boards[event.lens].elements), "element")
            spent = review.usage().label
            parts = [f"{event.lens}: {event.status}", elements, spent and f"in all: {spent}"]
            say(" · ".join(filter(None, parts)))
        case ActivityChanged() if not terminal and event.kind == "warning":
            say(f"{event.job}: {one_line(event.text)}")


def _columns() -> int:
    with suppress(OSError):
        return os.get_terminal_size(sys.stderr.fileno()).columns or 80
    return 80
