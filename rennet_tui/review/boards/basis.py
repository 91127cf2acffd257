"""Records the code that a model's conclusion rests on. If that changes, the conclusion lapses."""

from typing import Literal

from rennet_tui.review.change import Side
from rennet_tui.review.model import Frozen


class Lookup(Frozen, frozen=True):
    """One read or search that a seat made beyond the diff, which can be repeated on later code."""

    kind: Literal["file", "passage", "search", "callers", "definition"]
    subject: str
    """The path that was read, or the pattern or name that was searched for."""
    under: str = ""
    """The path that a search was limited to."""
    side: Side = "new"
    lines: tuple[int, int] = (0, 0)
    """A passage's first and last line numbers. Later it is found by its text, not by these."""
    seen: str = ""
    """A digest of the result, and the id under which the store keeps its text."""


class Basis(Frozen, frozen=True):
    """The hunks that a seat was shown, and the other code that it read or was told of."""

    hunks: frozenset[str] = frozenset()
    lookups: tuple[Lookup, ...] = ()
    deep: bool = False
    """For a reading by Flagged: it had the further passes of `--deep`."""
