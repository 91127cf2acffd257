"""Lets a background thread work without holding up a key."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

TURN_SECONDS = 0.0005

T = TypeVar("T")


def paced(items: Iterable[T]) -> Iterator[T]:
    """The items, with the interpreter's lock given up every half millisecond.

    Left alone, a busy thread keeps the lock for 5 ms after each system call of the screen's.
    """
    due = time.perf_counter() + TURN_SECONDS
    for item in items:
        yield item
        if time.perf_counter() > due:
            time.sleep(TURN_SECONDS / 10)
            due = time.perf_counter() + TURN_SECONDS
