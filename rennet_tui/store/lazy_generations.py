"""A review's earlier generations, whose boards are loaded only if something looks at them.

Most of a stored generation is the record of which hunks each seat has read. Opening a review skips
that record for all but the last generations, so that it does not take longer with each one.
"""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, Self

from rennet_tui.review.boards.elements import LENSES
from rennet_tui.review.boards.generations import Generation, fold_generations
from rennet_tui.review.model import Event

WHOLE_GENERATIONS = 2
"""How many generations are loaded in full: the latest, and the one that it is compared with."""
SKIPPED_FIELDS = (
    "$.covered",
    "$.basis",
    *(f"$.started.boards.{lens}.{field}" for lens in LENSES for field in ("covered", "passes")),
)
"""The JSON paths, in ElementsAccepted and GenerationStarted, of which hunks each seat has read."""


class LazyGeneration(Generation, frozen=True):
    """A generation that has its change and its elements, and loads `boards` on first use."""

    _events: Callable[[int], Iterable[Event]]

    @classmethod
    def of(cls, outline: Generation, events: Callable[[int], Iterable[Event]]) -> Self:
        """Makes a lazy generation from one that was loaded in part.

        `outline` was folded without SKIPPED_FIELDS. `events` gives all of one generation.
        """
        lazy = cls.model_construct(
            number=outline.number, change=outline.change, failed_checks=outline.failed_checks
        )
        lazy.__dict__["elements"] = outline.elements
        lazy.__pydantic_private__ = {"_events": events}
        return lazy

    def __getattr__(self, name: str) -> Any:
        if name != "boards":
            return super().__getattr__(name)  # type: ignore[misc]
        before: tuple[Generation, ...] = (self,) * (self.number - 1)  # only their count matters
        boards = reduce(fold_generations, self._events(self.number), before)[-1].boards
        return self.__dict__.setdefault("boards", boards)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Generation) and all(
            getattr(self, name) == getattr(other, name) for name in Generation.model_fields
        )
