"""Keeps Python's lock and its garbage collector from delaying a key."""

import asyncio
import gc
import selectors
import sys
from collections.abc import Callable

SWITCH_SECONDS = 0.001
"""The longest that a background thread may hold Python's lock while a key is waiting."""
COLLECTION_THRESHOLDS = (2000, 1, 5000)
"""Young objects are collected a few milliseconds' worth at a time. Old ones wait for a pause."""
PAUSE_SECONDS = 30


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


async def collect_in_pauses(last_key_at: Callable[[], float]) -> None:
    """Collects old garbage once in each long pause between keys.

    That takes a third of a second on a huge review, and a key leaves only some 50 KB to collect.
    """
    collected_after = last_key_at()
    while True:
        pressed_at = last_key_at()
        await asyncio.sleep(PAUSE_SECONDS)
        if pressed_at == last_key_at() != collected_after:
            collected_after = pressed_at
            gc.collect()
