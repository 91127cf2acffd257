"""Lets long background work pause while the screen answers a key.

Python runs one thread at a time and shares the time equally, so each busy thread would add a
key's whole time again. With no screen, nothing ever pauses.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

pauses: list[Callable[[], None]] = []
"""The screen adds a function here that returns once the calling thread may go on."""


def give_way() -> None:
    """Waits while the screen is busy. Call it every few milliseconds of a long computation."""
    for pause in pauses:
        pause()


def paced(items: Iterable[T]) -> Iterator[T]:
    """Iterates, and gives way before each item."""
    for item in items:
        give_way()
        yield item
