"""Skips work whose inputs are unchanged. They are compared by identity, which is enough because
folding an event keeps the very same objects for every part of the review that it leaves alone.
"""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class ChangeDetector:
    def __init__(self) -> None:
        self._inputs: tuple[object, ...] = ()

    def changed(self, *inputs: object) -> bool:
        """Whether any input is a different object from the one given at the last call."""
        before, self._inputs = self._inputs, inputs
        return list(map(id, before)) != list(map(id, inputs))


class Memo(Generic[T]):
    """Wraps a function, and calls it again only when one of its arguments has changed."""

    _value: T

    def __init__(self, function: Callable[..., T]) -> None:
        self._function, self._detector = function, ChangeDetector()

    def __call__(self, *arguments: object) -> T:
        if self._detector.changed(*arguments):
            self._value = self._function(*arguments)
        return self._value
