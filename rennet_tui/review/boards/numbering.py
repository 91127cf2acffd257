"""Gives elements their ids: B1, B2 and so on, never used twice in a review."""

from collections import Counter
from collections.abc import Iterable

from rennet_tui.review.boards.elements import KINDS, Lens
from rennet_tui.review.boards.generations import Generation


class Numbering:
    """Hands out the next unused element id of each letter, given the generations so far."""

    def __init__(self, generations: Iterable[Generation]) -> None:
        self._last: Counter[str] = Counter()
        for generation in generations:
            for key in generation.elements:
                self._last[key[0]] = max(self._last[key[0]], int(key[1:]))

    def next(self, lens: Lens, kind: str) -> str:
        letter = KINDS[lens][kind]
        self._last[letter] += 1
        return f"{letter}{self._last[letter]}"
