"""Skips work whose inputs are unchanged. They are compared by identity, which is enough because
folding an event keeps the very same objects for every part of the review that it leaves alone.
"""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

KEPT_CHANGES = 3
"""Work that spans a whole change is kept for this many, as the user steps to and fro."""


class ChangeDetector:
    def __init__(self) -> None:
        self._inputs: tuple[object, ...] = ()

    def changed(self, *inputs: object) -> bool:
        """Whether any input is a different object from the one given at the last call."""
        before, self._inputs = self._inputs, inputs
        return list(map(id, before)) != list(map(id, inputs))


class Memo(Generic[T]):
    """Wraps a function, and keeps its results for the last `keep` sets of arguments."""

    def __init__(self, function: Callable[..., T], keep: int = 1) -> None:
        self._function, self._keep = function, keep
        self._results: dict[tuple[int, ...], tuple[T, object]] = {}
        """Each result is kept with its arguments, so that no other object can take their ids."""

    def __call__(self, *arguments: object) -> T:
        key = tuple(map(id, arguments))
        result = self._results.pop(key, None) or (self._function(*arguments), arguments)
        self._results = dict([*self._results.items(), (key, result)][-self._keep :])
        return result[0]
