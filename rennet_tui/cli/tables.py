"""Rows of text as aligned columns."""

from collections.abc import Container, Sequence

from rennet_tui.review.text import one_line


def table(rows: Sequence[Sequence[str] | str], numbers: Container[int] = ()) -> str:
    """Columns whose indexes are in `numbers` align right. A row that is one string spans them."""
    grid = [[one_line(cell) for cell in row] for row in rows if not isinstance(row, str)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    aligned = (
        "  ".join(
            cell.rjust(width) if at in numbers else cell.ljust(width)
            for at, (cell, width) in enumerate(zip(cells, widths, strict=True))
        ).rstrip()
        for cells in grid
    )
    return "\n".join(row if isinstance(row, str) else next(aligned) for row in rows)
