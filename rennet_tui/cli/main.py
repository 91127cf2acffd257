"""The `rennet` command: runs one command, reports its failure in a line, and exits."""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from types import FrameType
from typing import NoReturn

from rennet_tui.cli.output import ClosedPipeError, say
from rennet_tui.cli.parser import run_command
from rennet_tui.cli.process import exit_now
from rennet_tui.engine import api
from rennet_tui.review.errors import IncompleteError, RennetError

SIGNALLED = 128
"""Shells report a process that a signal ended as this plus the signal's number."""
SIGPIPE = 13
YOUNG_OBJECTS = 50_000
"""Allocations between garbage collections. Imports and stored reviews make little garbage."""
SWITCH_SECONDS = 0.0005
"""How long a thread that is back from git waits for Python's lock while an SDK is imported."""


class Signalled(KeyboardInterrupt):
    """SIGTERM or SIGHUP, which unwind the command just as Ctrl-C does."""

    def __init__(self, number: int) -> None:
        self.number = number


def main(argv: Sequence[str] | None = None) -> int:
    """Gives the exit code for these arguments. With none, runs the process's own and ends it."""
    if argv is None:
        gc.set_threshold(YOUNG_OBJECTS)
        sys.setswitchinterval(SWITCH_SECONDS)
        code = SIGNALLED + signal.SIGINT  # stands if a second signal cuts the unwinding short
        with suppress(KeyboardInterrupt), _signals_unwind():
            code = _run(sys.argv[1:])
        exit_now(code)
    return _run(argv)


def _run(argv: Sequence[str]) -> int:
    try:
        return run_command(argv)
    except SystemExit as done:  # argparse's way out of --help and --version
        return int(done.code or 0)
    except RennetError as error:
        say(f"rennet: {error}")
        return error.exit_code
    except ClosedPipeError:
        return SIGNALLED + SIGPIPE
    except KeyboardInterrupt as interrupt:
        say("rennet: interrupted. What was finished is stored.")
        return SIGNALLED + getattr(interrupt, "number", signal.SIGINT)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        say(f"rennet: {place}{error.strerror or error}.")
        return IncompleteError.exit_code
    except Exception as error:
        if os.environ.get("RENNET_DEBUG"):
            raise
        say(f"rennet: {api.record_crash(error)}")
        return IncompleteError.exit_code


@contextmanager
def _signals_unwind() -> Iterator[None]:
    """Makes SIGTERM and SIGHUP raise `Signalled`, unless the caller ignores them, like `nohup`."""

    def unwind(number: int, _: FrameType | None) -> NoReturn:
        raise Signalled(number)

    warnings.filterwarnings("ignore", "coroutine .* was never awaited")  # a signal came before it
    known = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    taken = [number for number in known if signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in (signal.SIGINT, *taken):
            signal.signal(number, signal.SIG_DFL)
