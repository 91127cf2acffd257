"""A passage: a hunk's lines, or a stretch of unchanged ones, ready to be drawn."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby, zip_longest

from rennet_tui.review.change import FileChange, Line
from rennet_tui.ui.diff.cells import Span, shown
from rennet_tui.ui.diff.words import changed_words, pairs

Colours = dict[int, list[tuple[int, int, str]]]
"""By a line's index: spans of its text, each with the name of an ink."""
Pair = tuple[int | None, int | None]

NOT_NAMES = ("keyword", "string", "comment")
"""The inks of words that have no definition to look for."""

_NAME = re.compile(r"\b(?:[A-Z]\w*(?:\.|::)(?=\w+\())?[^\W\d]\w*")
_ENDS_IN_LF = re.compile(r"^[ +-].*(?<!\r)$(?!\n\\)", re.MULTILINE)


def is_crlf(file: FileChange) -> bool:
    """Whether every line of every hunk ends in CRLF, so that showing it would tell nothing."""
    return not any(_ENDS_IN_LF.search(hunk.text) for hunk in file.hunks)


class Passage:
    def __init__(self, path: str, lines: list[Line], *, crlf: bool) -> None:
        self.path = path
        self.lines = lines
        self.origins: Sequence[int] = range(len(lines))
        """Each line's index in its hunk. They differ while whitespace is ignored."""
        self.colours: Colours | None = None
        """None until a background thread has worked out the syntax colours."""
        self._crlf = crlf
        self._texts: dict[int, str] = {}

    def text(self, index: int) -> str:
        """The line as drawn. Tabs show as arrows where only white space changed."""
        if index not in self._texts:
            sign, _, _, text = self.lines[index]
            if sign == "\\":
                text = "no newline at end of file"
            respaced = "\t" in text and self._is_respaced(index)
            text = text.removesuffix("\r") if self._crlf else text
            self._texts[index] = shown(text, "→" if respaced else " ")
        return self._texts[index]

    def words(self, index: int) -> list[Span]:
        """The spans of an edited line that differ from the line on the other side."""
        other = self._partners.get(index)
        if other is None:
            return []
        old, new = changed_words(self.text(min(index, other)), self.text(max(index, other)))
        return old if index < other else new

    def names(self, index: int) -> list[str]:
        """The identifiers on a line, such as `Queue.push`, with those that it calls first."""
        text, colours = self.text(index), (self.colours or {}).get(index, ())
        skipped = [range(start, end) for start, end, ink in colours if ink in NOT_NAMES]
        found = [m for m in _NAME.finditer(text) if not any(m.start() in span for span in skipped)]
        found.sort(key=lambda name: not text.startswith("(", name.end()))
        return [name[0] for name in found if name[0] not in ("self", "this")]

    def side_by_side(self) -> Iterator[Pair]:
        """For each side-by-side row, its old and new line's indexes. Edited lines pair up."""
        for olds, news in self._runs():
            if olds == news:
                yield from zip(olds, news, strict=True)
                continue
            left = right = 0
            for at, index in enumerate(olds):
                if index in self._partners:
                    across = self._partners[index] - news[0]
                    yield from zip_longest(olds[left:at], news[right:across])
                    yield index, news[across]
                    left, right = at + 1, across + 1
            yield from zip_longest(olds[left:], news[right:])

    @cached_property
    def _partners(self) -> dict[int, int]:
        partners = {}
        for olds, news in self._runs():
            if olds != news:
                removed, added = (
                    [self.lines[n].text for n in side if self.lines[n].sign != "\\"]
                    for side in (olds, news)
                )
                for old, new in pairs(removed, added):
                    partners[olds[old]], partners[news[new]] = news[new], olds[old]
        return partners

    def _runs(self) -> Iterator[tuple[list[int], list[int]]]:
        """Each stretch of context or of changed lines, as indexes on the old and the new side."""
        signs = [line.sign for line in self.lines]
        for index, sign in enumerate(signs):
            if sign == "\\":
                signs[index] = signs[index - 1] if index else " "
        olds: list[int] = []
        for sign, group in groupby(range(len(signs)), signs.__getitem__):
            run = list(group)
            if olds and sign != "+":
                yield olds, []
            if sign != "-":
                yield (olds if sign == "+" else run), run
            olds = run if sign == "-" else []
        if olds:
            yield olds, []

    def _is_respaced(self, index: int) -> bool:
        other = self._partners.get(index)
        return other is not None and (
            self.lines[index].text.split() == self.lines[other].text.split()
        )
