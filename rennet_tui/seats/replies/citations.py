"""Resolves a seat's citations to places in the code.

Models miscount lines, so a seat quotes a line's first words and Rennet finds its number.
"""

import re
from collections.abc import Container
from functools import cache

from rennet_tui.changes.tree.reader import Tree, TreeError
from rennet_tui.review.anchors import Anchor, NumberedLines, hunk_anchor, line_anchor
from rennet_tui.review.change import Side
from rennet_tui.seats.packet.labels import Labels

_LABEL = re.compile(r"@?h(\d{1,9})(?:[-–]h?(\d{1,9}))?(?:[:\s]\s*(.*))?", re.DOTALL)
_LINE = re.compile(r"(.+?):(?:(\d{1,9})(?:-\d+)?:?|\s)\s*(.*)", re.DOTALL)
QUOTE_WORDS = 8


class CitationError(Exception):
    """A citation names no place in the code. The message tells the seat what to repair."""


class Citations:
    """Converts between citation text, such as `h3 return total`, and anchors in one change."""

    def __init__(self, tree: Tree, labels: Labels, shown: Container[str]) -> None:
        """`shown` holds the ids of the hunks that the seat was sent. It may cite no others."""
        self._change = tree.change
        self._labels = labels
        self._shown = shown
        self._lines = cache(tree.lines)
        self._read = cache(tree.read)

    def resolve(self, cite: str) -> list[Anchor]:
        """The anchors for a path, a hunk label or range, `LABEL words` or `PATH:LINE words`."""
        cite = cite.strip()
        if cite in self._change.by_path:
            return self._whole([hunk.id for hunk in self._change.by_path[cite].hunks])
        if label := _LABEL.fullmatch(cite):
            hunks = self._labels.hunks(int(label[1]), int(label[2] or label[1]))
            anchors = self._whole(list(hunks))
            words = None if self._change.by_hunk[hunks[0]][0].withheld else label[3]
            return [self._in_hunk(hunks[0], words)] if words and len(hunks) == 1 else anchors
        if place := _LINE.fullmatch(cite):
            return [self._in_file(place[1], int(place[2] or 0), place[3])]
        self._readable(cite)
        return [Anchor(path=cite)]

    def is_lost_or_shown(self, anchor: Anchor) -> bool:
        """Whether the anchor's code is gone, or is in a hunk that the seat is being sent."""
        return anchor.lost or anchor.hunk in self._shown

    def text_for(self, anchor: Anchor) -> str:
        """The citation text for an anchor, used when an existing element is shown to a seat."""
        words = " ".join((anchor.code or "").split()[:QUOTE_WORDS])
        if anchor.lost:
            return f"{anchor.place} (since changed) {words}".strip()
        if anchor.hunk is not None and anchor.hunk in self._shown:
            return f"{self._labels.of(anchor.hunk)} {words}".strip()
        if anchor.side == "old" and anchor.line:
            return f"{anchor.place} (in the base) {words}".strip()
        return f"{anchor.place} {words}".strip()

    def _whole(self, hunks: list[str]) -> list[Anchor]:
        if shown := [hunk for hunk in hunks if hunk in self._shown]:
            return [hunk_anchor(*self._change.by_hunk[hunk]) for hunk in shown]
        raise CitationError("no such hunk was shown")

    def _in_hunk(self, hunk_id: str, words: str) -> Anchor:
        """The line with these words: in the named hunk if possible, and changed if possible."""
        file, named = self._change.by_hunk[hunk_id]
        for hunk in (named, *(h for h in file.hunks if h.id in self._shown and h is not named)):
            lines = [line for sign in "+- " for line in hunk.lines() if line.sign == sign]
            if found := _matching(dict(enumerate(line.text for line in lines)), words):
                signed = [at for at in found if lines[at].sign == words[0]]
                line = lines[(signed or found)[0]]
                side: Side = "old" if line.new is None else "new"
                known = self._lines(file.path, side)
                return line_anchor(self._change, known, file.path, getattr(line, side), side=side)
        try:
            return self._in_file(file.path, named.new_start, words)
        except CitationError:
            raise CitationError("no line of that hunk has those words") from None

    def _in_file(self, path: str, near: int, words: str) -> Anchor:
        rule = self._change.policy.sent.get(path)
        if rule and words and (quoted := _matching(rule.lines, words)):
            # Rules come from the base, so the change may have edited or deleted this one.
            side: Side = "old" if path in self._change.policy.edited else "new"
            number = min(quoted, key=lambda n: abs(n - near))
            return line_anchor(self._change, rule.lines, path, number, side=side)
        lines = self._readable(path)
        found = _matching(lines, words) if words else [near] if near in lines else []
        if not found:
            raise CitationError("that file has no such line")
        return line_anchor(self._change, lines, path, min(found, key=lambda n: abs(n - near)))

    def _readable(self, path: str) -> NumberedLines:
        try:
            return self._read(path)
        except TreeError as error:
            raise CitationError(str(error)) from None


def _matching(lines: NumberedLines, words: str) -> list[int]:
    """The numbers of the lines that start with the words, or else contain them. Ignores spaces."""
    quote = "".join(words.strip().split("\n")[0].split())
    bare = {number: "".join(text.split()) for number, text in lines.items()}
    for wanted in dict.fromkeys([quote, quote.lstrip("+-").strip("`").rstrip("….")]):
        holding = [number for number, text in bare.items() if wanted and wanted in text]
        if holding:
            return [number for number in holding if bare[number].startswith(wanted)] or holding
    return []
