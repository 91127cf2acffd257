"""Tells whether parts of the review have changed, by identity: the fold keeps what it leaves."""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Seen:
    def __init__(self) -> None:
        self._sources: tuple[object, ...] = ()

    def changed(self, *sources: object) -> bool:
        """Whether any is another object than at the last call."""
        seen, self._sources = self._sources, sources
        return list(map(id, seen)) != list(map(id, sources))


class Kept(Generic[T]):
    """A value that is worked out again only when one of its sources has changed."""

    _value: T

    def __init__(self, work_out: Callable[..., T]) -> None:
        self._work_out, self._seen = work_out, Seen()

    def __call__(self, *sources: object) -> T:
        if self._seen.changed(*sources):
            self._value = self._work_out(*sources)
        return self._value
