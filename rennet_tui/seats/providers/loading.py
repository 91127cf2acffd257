"""Slow work, such as importing a provider's SDK, that must not hold up the event loop."""

import asyncio
import gc
import importlib
import logging
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from types import ModuleType
from typing import TypeVar

T = TypeVar("T")
_SILENT = logging.NullHandler()


def import_sdk(name: str) -> ModuleType:
    """Imports an SDK, faster for having garbage collection paused while it defines its classes."""
    # With no handler its log goes to standard error, across the screen.
    logging.getLogger(name).addHandler(_SILENT)
    if name in sys.modules:  # freezing again would keep whatever is garbage now, open files too
        return importlib.import_module(name)
    collecting = gc.isenabled()
    gc.disable()
    try:
        return importlib.import_module(name)
    finally:
        gc.freeze()
        if collecting:
            gc.enable()


def in_background(work: Callable[[], T]) -> Future[T]:
    """Starts slow work on a thread that neither cancelling nor quitting waits for."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


async def result_of(future: Future[T]) -> T:
    return future.result() if future.done() else await asyncio.wrap_future(future)
