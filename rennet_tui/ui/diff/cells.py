"""Measures and cuts text in terminal cells."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from rich.cells import cell_len, get_character_cell_size

from rennet_tui.review.text import visible

TAB_CELLS = 4

Span = tuple[int, int]
"""The start and end offsets of part of a line, in characters."""


def shown(text: str, tab: str = " ") -> str:
    """A line as it is drawn: control characters as symbols, and tabs filled to their stops."""
    first, *rest = visible(text).split("\t")
    pieces, column = [first], cell_len(first) if rest else 0
    for piece in rest:
        fill = TAB_CELLS - column % TAB_CELLS
        pieces.append(tab.ljust(fill) + piece)
        column += fill + cell_len(piece)
    return "".join(pieces)


def columns(text: str) -> Sequence[int]:
    """The cell at which each character begins, and then the whole width."""
    return range(len(text) + 1) if text.isascii() else _measured(text)


def window(text: str, left: int, width: int) -> Span:
    """The characters that lie wholly within `width` cells from the cell `left`."""
    edges = columns(text)
    start = min(bisect_left(edges, left), len(text))
    return start, max(start, bisect_right(edges, left + width) - 1)


def wrapped(text: str, width: int) -> list[Span]:
    """The pieces of a line, broken after a space where one is in the second half of a piece."""
    edges, start, pieces = columns(text), 0, []
    while edges[-1] - edges[start] > width and start < len(text) - 1:
        end = max(start + 1, bisect_right(edges, edges[start] + width) - 1)
        end = text.rfind(" ", (start + end) // 2, end) + 1 or end
        pieces.append((start, end))
        start = end
    return [*pieces, (start, len(text))]


def clipped(text: str, width: int, *, keep_end: bool = False) -> str:
    """At most `width` cells, with an ellipsis where the rest was."""
    whole = columns(text)[-1]
    if whole <= width:
        return text
    if width < 1:
        return ""
    start, end = window(text, whole - width + 1 if keep_end else 0, width - 1)
    return f"…{text[start:end]}" if keep_end else f"{text[start:end]}…"


@lru_cache(256)
def _measured(text: str) -> Sequence[int]:
    widened = text.replace("\ufe0f", " ")  # the emoji selector makes a narrow character wide
    return list(accumulate(map(get_character_cell_size, widened), initial=0))
