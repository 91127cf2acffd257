"""Finds blocks of lines that were removed in one hunk and added in another."""

from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from rennet_tui.review.change import Change, FileChange, Hunk, Line
from rennet_tui.review.pacing import paced
from rennet_tui.review.text import one_line

LEAST_LINES = 3
LEAST_CHARACTERS = 50
"""A smaller block, not counting blank lines and indentation, may match by chance."""


class Move(NamedTuple):
    label: str = ""
    """Where the block went or came from. Only its first line has one."""


Moves = dict[str, dict[int, Move]]
"""By hunk id and the index of the line in its hunk."""


def find_moves(change: Change, wanted: Callable[[], bool] = lambda: True) -> Moves:
    """The lines that moved between hunks. It stops early once `wanted` returns False."""
    hunks = [(file, hunk) for file in change.files if file.is_sent for hunk in file.hunks]
    removed: dict[int, int] = {}  # a hunk and a line in one number, which halves the memory
    for at, (_, hunk) in enumerate(takewhile(lambda _: wanted(), paced(hunks))):
        for key, first in _windows(hunk, "-"):
            removed.setdefault(key, first * len(hunks) + at)
    moves: Moves = {}
    for file, hunk in takewhile(lambda _: removed and wanted(), paced(hunks)):
        # Lines that the hunk itself removed were indented or reordered, and show as such.
        own = {key for key, _ in _windows(hunk, "-")} if hunk.additions else set()
        done = -1
        for key, first in _windows(hunk, "+"):
            if first > done and key in removed and key not in own:
                start, source = divmod(removed[key], len(hunks))
                done = _mark(moves, hunks[source], start, (file, hunk), first)
    return moves


def _windows(hunk: Hunk, sign: str) -> Iterator[tuple[int, int]]:
    """For each `LEAST_LINES` consecutive lines with this sign: a hash, and the first's index."""
    if (hunk.additions if sign == "+" else hunk.deletions) < LEAST_LINES:
        return
    texts: list[str] = []
    indexes: list[int] = []
    for index, row in enumerate(hunk.text.split("\n")):
        if row[0] != sign:
            texts, indexes = [], []
        elif text := row[1:].strip():
            texts.append(text)
            indexes.append(index)
            joined = "\n".join(texts[-LEAST_LINES:])
            if len(texts) >= LEAST_LINES and len(joined) >= LEAST_CHARACTERS:
                yield hash(joined), indexes[-LEAST_LINES]


def _mark(
    moves: Moves,
    source: tuple[FileChange, Hunk],
    start: int,
    to: tuple[FileChange, Hunk],
    first: int,
) -> int:
    """Extends a match both ways and records it as moved. Gives its last line's index in `to`."""
    olds, news = list(source[1].lines()), list(to[1].lines())
    taken = moves.setdefault(to[1].id, {})

    def alike(step: int) -> Iterator[tuple[int, int]]:
        for old, new in zip(_run(olds, start, step), _run(news, first, step), strict=False):
            if olds[old].text.strip() != news[new].text.strip() or new in taken:
                return
            yield old, new

    (old_top, new_top), (old_end, new_end) = min(alike(-1)), max(alike(1))
    ends = (
        (source, old_top, old_end, f"moved to {_where(to[0], source[0], news[new_top].new)}"),
        (to, new_top, new_end, f"moved from {_where(source[0], to[0], olds[old_top].old)}"),
    )
    for (_, hunk), top, end, label in ends:
        marked = moves.setdefault(hunk.id, {})
        for index in range(top, end + 1):
            marked.setdefault(index, Move(label if index == top else ""))
    return new_end


def _run(lines: list[Line], start: int, step: int) -> Iterator[int]:
    """The indexes of non-blank lines from `start` on, until a line has another sign."""
    index = start
    while 0 <= index < len(lines) and lines[index].sign == lines[start].sign:
        if lines[index].text.strip():
            yield index
        index += step


def _where(file: FileChange, seen_from: FileChange, number: int | None) -> str:
    name = one_line(file.path.rpartition("/")[2])
    return f"line {number}" if file is seen_from else f"{name}:{number}"
