"""Pairs removed lines with the lines that replaced them, and finds the words that differ."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate

from rennet_tui.ui.diff.cells import Span

LOOK_AHEAD = 8
"""How many added lines are tried for each removed one."""
LONG_RUN = 150
LONG_LINE = 600
"""Past these, in lines and characters, the quadratic comparisons give way to linear ones."""
LEAST_LIKENESS = 0.4

_TOKEN = re.compile(r"\w+|\s+|.")
_WORD = re.compile(r"\w+|\S")


def pairs(removed: Sequence[str], added: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The index of each removed line with that of the added line that replaced it, in order."""
    if not removed or not added:
        return
    if len(removed) == len(added) or max(len(removed), len(added)) > LONG_RUN:
        yield from ((index, index) for index in range(min(len(removed), len(added))))
        return
    olds, news = ([set(_WORD.findall(t[:LONG_LINE])) for t in side] for side in (removed, added))
    start = 0
    for index, old in enumerate(olds):
        tried = range(start, min(start + LOOK_AHEAD, len(news)))
        likeness, nearness = max(((_likeness(old, news[n]), -n) for n in tried), default=(0, 0))
        rivals = olds[index + 1 : index + LOOK_AHEAD]
        if likeness >= LEAST_LIKENESS and all(
            _likeness(rival, news[-nearness]) <= likeness for rival in rivals
        ):
            yield index, -nearness
            start = 1 - nearness


@lru_cache(128)  # both lines of a pair ask for it
def changed_words(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """The spans that differ in the old and the new line. Empty if the lines are too unlike."""
    if max(len(old), len(new)) > LONG_LINE:
        head = _shared(old, new)
        tail = _shared(old[head:][::-1], new[head:][::-1])
        edits = [((head, len(old) - tail), (head, len(new) - tail))]
    else:
        edits = _edits(old, new)
    differing = sum(len(old[slice(*a)].strip()) + len(new[slice(*b)].strip()) for a, b in edits)
    if differing > (1 - LEAST_LIKENESS) * (len(old.strip()) + len(new.strip())):
        return [], []
    return [a for a, _ in edits if a[0] < a[1]], [b for _, b in edits if b[0] < b[1]]


def _edits(old: str, new: str) -> list[tuple[Span, Span]]:
    olds, news = _TOKEN.findall(old), _TOKEN.findall(new)
    at_old, at_new = (list(accumulate(map(len, side), initial=0)) for side in (olds, news))
    edits: list[tuple[Span, Span]] = []
    head = _shared(olds, news)
    tail = _shared(olds[head:][::-1], news[head:][::-1])
    middles = olds[head : len(olds) - tail], news[head : len(news) - tail]
    for tag, *ends in SequenceMatcher(None, *middles, autojunk=False).get_opcodes():
        if tag == "equal":
            continue
        a, b, c, d = (head + end for end in ends)
        old_start, new_start = at_old[a], at_new[c]
        if edits and old_start - edits[-1][0][1] <= 1:  # one shared character is no common ground
            (old_start, _), (new_start, _) = edits.pop()
        edits.append(((old_start, at_old[b]), (new_start, at_new[d])))
    return edits


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    """How many characters or words the two begin with in common."""
    lengths = range(1, min(len(one), len(other)) + 1)
    return bisect_left(lengths, True, key=lambda length: one[:length] != other[:length])


def _likeness(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)
