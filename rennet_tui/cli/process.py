"""Ends this process without delay, and runs a function in a child process."""

import atexit
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn, TypeVar

from rennet_tui.review.errors import RennetError

T = TypeVar("T")


def exit_now(code: int) -> NoReturn:
    """Ends the process. Python's own exit would wait for every thread, then free every object."""
    atexit._run_exitfuncs()  # no public call runs these without that wait
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):
            stream.flush()
    os._exit(code)


def start_in_child(work: Callable[[], T]) -> Callable[[], T]:
    """Starts `work` in a fork of this process, and gives the function that waits for its result.

    A thread would take turns with this one at Python's lock, while a process gets its own core.
    Call this before any thread is started. `work` must be safe to repeat: if there can be no child,
    or it fails with anything but a RennetError, the work is done here, where its error is reported.
    """
    import pickle
    import threading

    reading, writing = os.pipe()
    try:
        child = os.fork()
    except (AttributeError, OSError):  # Windows, or a limit on processes
        os.close(reading)
        os.close(writing)
        return work
    if child == 0:
        try:
            os.close(reading)
            with os.fdopen(writing, "wb") as pipe:
                pickle.dump(_outcome(work), pipe)
        finally:
            exit_now(0)
    os.close(writing)

    def result() -> T:
        try:
            with os.fdopen(reading, "rb") as pipe:
                outcome: T | RennetError = pickle.load(pipe)
        except (EOFError, pickle.UnpicklingError):
            return work()
        finally:
            threading.Thread(target=_reap, args=[child], daemon=True).start()
        if isinstance(outcome, RennetError):
            raise outcome
        return outcome

    return result


def _outcome(work: Callable[[], T]) -> T | RennetError:
    try:
        return work()
    except RennetError as error:
        plain = RennetError(str(error))  # a subclass would word its message again when unpickled
        plain.exit_code = error.exit_code
        return plain


def _reap(child: int) -> None:
    with suppress(ChildProcessError):  # the caller ignores SIGCHLD, so the system has done it
        os.waitpid(child, 0)
