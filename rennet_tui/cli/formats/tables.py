"""Rows of text as aligned columns."""

from collections.abc import Container, Sequence
from itertools import starmap, zip_longest

from rich.cells import cell_len

from rennet_tui.review.text import one_line


def table(rows: Sequence[Sequence[str] | str], numbers: Container[int] = ()) -> str:
    """Columns whose indexes are in `numbers` align right. A row that is one string spans them.

    No cell is wrapped or cut: the output may be piped, and a path must stay whole.
    """
    grid = [list(map(one_line, row)) for row in rows if not isinstance(row, str)]
    widths = [max(map(cell_len, column)) for column in zip_longest(*grid, fillvalue="")]

    def aligned(index: int, cell: str) -> str:
        padding = " " * (widths[index] - cell_len(cell))
        return padding + cell if index in numbers else cell + padding

    lines = ("  ".join(starmap(aligned, enumerate(cells))).rstrip() for cells in grid)
    return "\n".join(row if isinstance(row, str) else next(lines) for row in rows)
