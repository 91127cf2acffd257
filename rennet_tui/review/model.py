"""The base classes of the review's immutable values and of its events."""

from typing import Any, Self

from pydantic import BaseModel


class Frozen(BaseModel, frozen=True, defer_build=True):
    """An immutable value. Its validator is built on first use, which keeps start-up short."""

    def replace(self, **changes: Any) -> Self:
        """A copy with these fields changed, and without the original's cached properties."""
        copy = self.model_copy(update=changes)
        for name in copy.__dict__.keys() - type(self).__pydantic_fields__.keys():
            del copy.__dict__[name]
        return copy


class Event(Frozen, frozen=True):
    """Something that happened to a review. Its class and field names are the stored format."""

    @property
    def slot(self) -> str | None:
        """A key for events that supersede each other: the store keeps only the last of each."""
        return None
