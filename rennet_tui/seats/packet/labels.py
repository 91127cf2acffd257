"""The short names by which a seat knows hunks: h1, h2 and so on, in diff order."""

from collections.abc import Iterable
from itertools import groupby

from rennet_tui.review.change import Change


class Labels:
    """Converts between a change's hunk ids and their labels, which are numbered from 1."""

    def __init__(self, change: Change) -> None:
        self._ids = tuple(change.by_hunk)
        self.numbers = {hunk: number for number, hunk in enumerate(self._ids, 1)}

    def of(self, hunk: str) -> str:
        return f"h{self.numbers[hunk]}"

    def hunks(self, first: int, last: int) -> tuple[str, ...]:
        return self._ids[max(first - 1, 0) : last]

    def ranges(self, hunks: Iterable[str]) -> list[str]:
        """The hunks' labels, with consecutive ones joined: `["h1-h4", "h9"]`."""
        numbers = sorted(self.numbers[hunk] for hunk in hunks)
        ranges = []
        for _, pairs in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
            first, *rest = (number for _, number in pairs)
            ranges.append(f"h{first}-h{rest[-1]}" if rest else f"h{first}")
        return ranges
