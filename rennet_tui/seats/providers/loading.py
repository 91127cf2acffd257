"""Slow work, such as importing a provider's SDK, that must not hold up the event loop."""

import asyncio
import gc
import importlib
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from types import ModuleType
from typing import TypeVar

T = TypeVar("T")


def import_sdk(name: str) -> ModuleType:
    """An SDK defines thousands of classes and no garbage, so collecting meanwhile is wasted."""
    # With no handler its log goes to standard error, across the screen.
    logging.getLogger(name).addHandler(logging.NullHandler())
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
