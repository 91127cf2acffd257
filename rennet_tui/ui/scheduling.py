"""Keeps Python's lock and its garbage collector from delaying a key."""

import asyncio
import gc
import selectors
import sys
import time
from collections.abc import Callable
from threading import current_thread, main_thread

from rennet_tui.review import pacing

SWITCH_SECONDS = 0.001
"""The longest that a background thread may hold Python's lock while a key is waiting."""
LONGEST_PAUSE_SECONDS = 0.06
"""The UI thread may be waiting for a lock that a paused thread holds, so a pause must end."""
POLL_SECONDS = 0.002
COLLECTION_THRESHOLDS = (2000, 1, 5000)
"""Young objects are collected a few milliseconds' worth at a time. Old ones wait for a pause."""
IDLE_SECONDS = 30


class ScreenFirstSelector(selectors.DefaultSelector):
    """The UI loop's selector. It knows when the loop is busy, and has other threads wait then."""

    _busy_until = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        """Makes a system call only to sleep, as each one hands Python's lock to a busy thread.

        Nothing is missed: this loop has no sockets, and other threads add straight to its queue.
        """
        if timeout == 0:
            return []
        self._busy_until = 0.0
        ready = super().select(timeout)
        self._busy_until = time.monotonic() + LONGEST_PAUSE_SECONDS
        return ready

    def pause_others(self) -> None:
        while self._busy_until > time.monotonic() and current_thread() is not main_thread():
            time.sleep(POLL_SECONDS)

    def pause_imports(self, event: str, _: object) -> None:
        """An audit hook. Imports go on once the UI thread makes one, as it may need the same."""
        if event == "import":
            if current_thread() is main_thread():
                self._busy_until = 0.0
            self.pause_others()


def responsive_loop() -> asyncio.AbstractEventLoop:
    """An event loop for the UI thread. It also sets up the whole process to suit it."""
    gc.freeze()
    gc.set_threshold(*COLLECTION_THRESHOLDS)
    sys.setswitchinterval(SWITCH_SECONDS)
    selector = ScreenFirstSelector()
    pacing.pauses.append(selector.pause_others)
    sys.addaudithook(selector.pause_imports)
    return asyncio.SelectorEventLoop(selector)


async def collect_in_pauses(last_key_at: Callable[[], float]) -> None:
    """Collects old garbage once in each long pause between keys.

    That takes a third of a second on a huge review, and a key leaves only some 50 KB to collect.
    """
    collected_after = last_key_at()
    while True:
        pressed_at = last_key_at()
        await asyncio.sleep(IDLE_SECONDS)
        if pressed_at == last_key_at() != collected_after:
            collected_after = pressed_at
            gc.collect()
