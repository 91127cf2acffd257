"""Rows of text as aligned columns."""

from collections.abc import Container, Sequence

from rennet_tui.review.text import one_line


def table(rows: Sequence[Sequence[str]], numbers: Container[int] = ()) -> str:
    """The columns whose indexes are in `numbers` align to the right."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell.rjust(width) if at in numbers else cell.ljust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    )
