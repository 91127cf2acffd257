"""Diffs and merges texts that are held in memory, with no repository."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rennet_tui.changes.diff.git_diff import RawHunk, diff_contents
from rennet_tui.review.change import Hunk


class Splice(NamedTuple):
    """Replaces the lines from index `start` up to `end` with `lines`, line ends included."""

    start: int
    end: int
    lines: tuple[str, ...]


def split_lines(text: str) -> list[str]:
    """The lines with their ends. As in git, only a line feed ends a line."""
    return re.findall(r".*\n|.+", text)


def diff_texts(pairs: Sequence[tuple[str, str]]) -> list[list[RawHunk]]:
    """The hunks between each old and new text, from one run of git."""
    return diff_contents([(old.encode(), new.encode()) for old, new in pairs])


def signed_lines(hunk: RawHunk | Hunk) -> list[tuple[str, str]]:
    """A hunk's rows, each as its sign and its text with the line end that it has in the file."""
    text = re.sub(r"\n\\.*\n", "\0\n", f"{hunk.text}\n") if hunk.text else ""
    return [(row[0], row[1:].removesuffix("\0\n")) for row in split_lines(text)]


def splices_of(hunks: Iterable[RawHunk | Hunk]) -> Iterator[Splice]:
    """Each unbroken stretch of changed lines in one file's hunks, as an edit of the old side."""
    for hunk in hunks:
        at = hunk.old_start - 1
        for is_context, group in groupby(signed_lines(hunk), lambda row: row[0] == " "):
            rows = list(group)
            end = at + sum(sign != "+" for sign, _ in rows)
            if not is_context:
                yield Splice(at, end, tuple(text for sign, text in rows if sign == "+"))
            at = end


def spliced(lines: Sequence[str], splices: Iterable[Splice], start: int = 0) -> str:
    """Applies the splices, which are in order, to `lines`. `start` is the first line's index."""
    parts: list[str] = []
    done = 0
    for splice in splices:
        parts += [*lines[done : splice.start - start], *splice.lines]
        done = splice.end - start
    return "".join([*parts, *lines[done:]])


def merged(
    base: str, ours: Sequence[RawHunk], theirs: Sequence[RawHunk], result: str
) -> tuple[str, bool]:
    """Applies two sets of edits to `base`. Returns the text, and whether any edits conflicted.

    In a conflict, `ours` are applied.

    `result` is how the author merged them. Where both sides add lines at one place, and the author
    kept both, that is no conflict.
    """
    lines, own = split_lines(base), set(splices_of(ours))
    clusters: list[list[Splice]] = []
    for splice in sorted(own.union(splices_of(theirs))):
        if clusters and any(_collide(other, splice) for other in clusters[-1]):
            clusters[-1].append(splice)
        else:
            clusters.append([splice])
    chosen, has_conflict = [], False
    for cluster in clusters:
        if len(cluster) == 1:
            chosen += cluster
        elif both := _both_added(cluster, result):
            chosen.append(both)
        else:
            chosen += [splice for splice in cluster if splice in own]
            has_conflict = True
    return spliced(lines, chosen), has_conflict


def _collide(first: Splice, second: Splice) -> bool:
    return second.start < first.end or first.start == first.end == second.start == second.end


def _both_added(cluster: Sequence[Splice], result: str) -> Splice | None:
    """Joins two insertions at one place, in the order that `result` has. None if it has neither."""
    first, second, *rest = cluster
    if rest or first.start != second.end:
        return None
    orders = (first.lines + second.lines, second.lines + first.lines)
    return next((first._replace(lines=lines) for lines in orders if "".join(lines) in result), None)
