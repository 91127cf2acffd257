"""What a conclusion rests on. It stands only for as long as all of this is unchanged."""

from typing import Literal

from rennet_tui.review.change import Side
from rennet_tui.review.model import Frozen


class Lookup(Frozen, frozen=True):
    """One look at the code beyond the diff. It can be repeated on any later tree."""

    kind: Literal["file", "passage", "search", "callers", "definition"]
    subject: str
    """A path, a pattern or a name."""
    under: str = ""
    """Where a search was limited to."""
    side: Side = "new"
    lines: tuple[int, int] = (0, 0)
    """Where a passage began and ended. It is found again by its text, wherever that has moved."""
    seen: str = ""
    """A digest of the result, and the id under which the store keeps its text."""


class Basis(Frozen, frozen=True):
    """The hunks that a seat was shown, and the other code that it read or was told of."""

    hunks: frozenset[str] = frozenset()
    lookups: tuple[Lookup, ...] = ()
