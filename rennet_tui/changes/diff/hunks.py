"""Splits long hunks at places chosen by their content, and gives each hunk its id."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import accumulate, pairwise
from zlib import crc32

from rennet_tui.changes.diff.git_diff import RawHunk
from rennet_tui.review.change import Hunk

LONGEST, SHORTEST = 5500, 1200
"""A hunk of over LONGEST bytes is split, into pieces of at least SHORTEST bytes."""
HEADING_CHARACTERS = 80
ID_CHARACTERS = 8
"""The length of a hunk's id, unless another hunk has taken that."""
_CONTEXT = re.compile(r"\n [^\n]*")


def hunks_of(path: str, raw_hunks: Sequence[RawHunk], taken: set[str]) -> tuple[Hunk, ...]:
    """Splits a file's raw hunks and gives them ids, adding each to the used ids in `taken`."""
    pieces = [piece for hunk in raw_hunks for piece in _cut(hunk)]
    changed = [_CONTEXT.sub("", f"\n{piece.text}") for piece in pieces]
    twins = Counter(changed)
    seen: Counter[str] = Counter()
    hunks = []
    for piece, lines in zip(pieces, changed, strict=True):
        content = lines if twins[lines] == 1 else piece.text
        seen[content] += 1
        hunks.append(
            Hunk(
                id=hunk_id(f"{path}\0{content}\0{seen[content]}", taken),
                old_start=piece.old_start,
                new_start=piece.new_start,
                heading=piece.heading,
                text=piece.text,
                additions=lines.count("\n+"),
                deletions=lines.count("\n-"),
            )
        )
    return tuple(hunks)


def hunk_id(content: str, taken: set[str]) -> str:
    digest = blake2b(content.encode(), digest_size=16).hexdigest()
    name = digest if digest[:ID_CHARACTERS] in taken else digest[:ID_CHARACTERS]
    taken.add(name)
    return name


def _cut(hunk: RawHunk) -> Iterator[RawHunk]:
    if len(hunk.text.encode()) <= LONGEST:
        yield hunk
        return
    rows = hunk.text.split("\n")
    old, new, heading = hunk.old_start, hunk.new_start, hunk.heading
    for start, end in pairwise(_cuts(rows)):
        piece = rows[start:end]
        yield RawHunk(old, new, heading, "\n".join(piece))
        signs = Counter(row[0] for row in piece)
        old += signs[" "] + signs["-"]
        new += signs[" "] + signs["+"]
        starts = (row[1:] for row in reversed(piece) if row[0] != "\\" and row[1:2].isalpha())
        heading = next(starts, heading)[:HEADING_CHARACTERS].rstrip()


def _cuts(rows: list[str]) -> list[int]:
    """The row numbers at which to split a long hunk, with 0 and its length at the ends.

    The best places are taken first. A place is ranked by the rows next to it alone, so an edit
    moves only the cuts near it.
    """
    offsets = [0, *accumulate(len(row.encode()) + 1 for row in rows)]
    changed = [number for number, row in enumerate(rows) if row[0] in "+-"]

    def rank(number: int) -> int:
        row, before = rows[number], rows[number - 1]
        opens = len(row) > 2 and (len(before) <= 2 or before[0] == " ")
        level = 0 if not opens else 1 if row[1] in " \t" else 2
        return level << 32 | crc32("".join(rows[number : number + 2]).encode())

    cuts = [0, len(rows)]
    for number in sorted(changed[1:], key=rank, reverse=True):
        at = bisect(cuts, number)
        before, after = offsets[number] - offsets[cuts[at - 1]], offsets[cuts[at]] - offsets[number]
        if before + after > LONGEST and min(before, after) >= SHORTEST:
            cuts.insert(at, number)
    return cuts
