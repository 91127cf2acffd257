"""Cuts text to a byte limit, for prompts and tool results, and says what was left out."""

from collections.abc import Sequence
from typing import NamedTuple


class Bounded(NamedTuple):
    """Text that was cut to a limit."""

    text: str
    kept: int
    """How many of the units, counted from the first, are in the text."""


def size(text: str) -> int:
    """The text's length in UTF-8 bytes."""
    return len(text.encode("utf-8", "replace"))


def bound(
    units: Sequence[str],
    *,
    limit: int,
    noun: str,
    remedy: str = "",
    names: Sequence[str] = (),
    joiner: str = "\n",
) -> Bounded:
    """Joins as many of the first `units` as fit in `limit` bytes, and notes what was left out.

    The note counts toward the limit. It lists the `names` of the omitted units, if they are given,
    and ends with the `remedy`, which says how to read the rest. `{next}` there stands for the
    number of units kept, plus one. A string's units are its characters, with `joiner=""`.
    """

    def note(kept: int) -> str:
        listed = f": {' '.join(names[kept:])}" if names else ""
        advice = f"; {remedy.replace('{next}', str(kept + 1))}" if remedy else ""
        return f"[{len(units) - kept} more {noun} left out{listed}{advice}]"

    gap = size(joiner)
    kept, used = 0, -gap
    for unit in units:
        if used + gap + size(unit) > limit:
            break
        kept, used = kept + 1, used + gap + size(unit)
    else:
        return Bounded(joiner.join(units), kept)
    while kept and used + gap + size(note(kept)) > limit:
        kept -= 1
        used -= gap + size(units[kept])
    return Bounded(joiner.join([*units[:kept], note(kept)]), kept)


def bound_text(text: str, *, limit: int, remedy: str = "") -> str:
    """Cuts prose to `limit` bytes at a line's end, or at a word's if the first line is too long."""
    by_line = bound(text.split("\n"), limit=limit, noun="lines", remedy=remedy)
    if by_line.kept:
        return by_line.text
    return bound(text.split(" "), limit=limit, noun="words", remedy=remedy, joiner=" ").text


def bound_line(line: str, *, limit: int) -> str:
    """Cuts one line to `limit` bytes, with a note of how many characters were left out."""
    if size(line) <= limit:
        return line
    return bound(line, limit=limit, noun="characters", joiner="").text


def last_lines(lines: Sequence[str], *, limit: int, noun: str = "earlier lines") -> str:
    """As many of the last lines as fit in `limit` bytes, after a note of how many came before."""
    backwards = bound(lines[::-1], limit=limit, noun=noun).text
    return "\n".join(backwards.split("\n")[::-1])
