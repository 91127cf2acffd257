"""Keeps Python's lock and its garbage collector from delaying a key."""

import asyncio
import gc
import selectors
import sys
from collections.abc import Callable

SWITCH_SECONDS = 0.001
"""The longest that a background thread may hold Python's lock while a key is waiting."""
COLLECTION_THRESHOLDS = (2000, 2, 1000)
"""Young objects are collected a few milliseconds' worth at a time. Old ones wait for a pause."""
PAUSE_SECONDS = 2
MOST_OLD_OBJECTS = 60_000
"""A full collection of this many live objects takes about as long as a key."""


class _SleepingSelector(selectors.DefaultSelector):
    """Makes a system call only when the event loop has nothing to do.

    Each call hands Python's lock to any busy thread, and one key takes up to a hundred turns of
    the loop. Nothing is missed: this loop has no sockets, and other threads add to its queue.
    """

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        return [] if timeout == 0 else super().select(timeout)


def responsive_loop() -> asyncio.AbstractEventLoop:
    """An event loop for the UI thread. It also sets up the whole process to suit it."""
    gc.freeze()
    gc.set_threshold(*COLLECTION_THRESHOLDS)
    sys.setswitchinterval(SWITCH_SECONDS)
    return asyncio.SelectorEventLoop(_SleepingSelector())


async def collect_in_pauses(opened: asyncio.Event, last_key: Callable[[], object]) -> None:
    """Collects old garbage once in each pause between keys. `last_key` changes with every key.

    A review's own objects are many and hold no cycles, so they are left out of later collections.
    """
    await opened.wait()
    gc.freeze()
    collected_after = last_key()
    while True:
        key = last_key()
        await asyncio.sleep(PAUSE_SECONDS)
        if key == last_key() != collected_after:
            collected_after = key
            gc.collect()
            if len(gc.get_objects()) > MOST_OLD_OBJECTS:
                gc.freeze()
