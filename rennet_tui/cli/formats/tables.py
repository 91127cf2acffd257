"""Rows of text as aligned columns."""

from collections.abc import Container, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from rennet_tui.review.text import one_line

UNLIMITED_WIDTH = 1_000_000
"""No cell is wrapped or cut: the output may be piped, and a path must stay whole."""


def table(rows: Sequence[Sequence[str] | str], numbers: Container[int] = ()) -> str:
    """Columns whose indexes are in `numbers` align right. A row that is one string spans them."""
    grid = Table.grid(padding=(0, 2))
    for row in rows:
        if not isinstance(row, str):
            grid.add_row(*(Text(one_line(cell)) for cell in row))
    for index, column in enumerate(grid.columns):
        column.justify = "right" if index in numbers else "left"
    rendered = Console(width=UNLIMITED_WIDTH).render_lines(grid, pad=False)
    lines = ("".join(segment.text for segment in line).rstrip() for line in rendered)
    return "\n".join(row if isinstance(row, str) else next(lines) for row in rows)
