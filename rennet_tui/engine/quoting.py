"""Quotes the code at a place, for a worker or a model."""

from collections.abc import Iterator

from rennet_tui.changes.tree.reader import Tree, TreeError
from rennet_tui.review.anchors import Anchor
from rennet_tui.review.bounds import bound
from rennet_tui.review.text import fenced

CONTEXT_LINES = 3
CODE_BYTES = 4_000


def quoted_code(anchor: Anchor, tree: Tree) -> Iterator[str]:
    """Yields one code block of the anchor's lines with context, or nothing if it has no lines."""
    if anchor.line is None:
        return
    try:
        lines = tree.read(anchor.path, anchor.side)
    except TreeError:
        return
    asked = anchor.line_numbers
    rows = [
        f"{'>' if number in asked else ' '}{number:>4}  {lines[number].rstrip()}"
        for number in range(asked.start - CONTEXT_LINES, asked.stop + CONTEXT_LINES)
        if number in lines
    ]
    yield fenced(bound(rows, limit=CODE_BYTES, noun="lines").text)
