"""`usage` prints where the tokens went."""

from argparse import Namespace
from collections.abc import Iterator, Sequence

from rennet_tui.cli.formats.json import usage_json
from rennet_tui.cli.formats.tables import table
from rennet_tui.cli.inputs import session_from
from rennet_tui.cli.output import write, write_fields
from rennet_tui.engine import api
from rennet_tui.review.usage import total
from rennet_tui.review.usage_report import (
    GROUPINGS,
    Grouping,
    Row,
    breakdown,
    entries_of,
    usage_cells,
    usage_summary,
)

HEADINGS = ("turns", "input", "output", "cache read", "cache write", "total", "hit rate", "cost")
OVERVIEW_ROWS = 15
"""The most rows of each table when all tables are printed."""


def usage(args: Namespace) -> None:
    entries = entries_of(session_from(args).review) if args.review else api.stored_turns()
    whole = total(turn for _, turn in entries)
    repositories = api.repository_names()
    tables = {by: breakdown(entries, by, repositories) for by in args.by or GROUPINGS}
    if args.format == "json":
        listed = {
            f"by_{by}": [{"name": row.name} | usage_json(row.usage) for row in rows]
            for by, rows in tables.items()
        }
        write_fields(total=usage_json(whole), **listed)
    elif whole.turns:
        most = None if args.by else OVERVIEW_ROWS
        lines = [line for by, rows in tables.items() for line in _table_rows(by, rows, most)]
        write(table(lines, numbers=range(1, len(HEADINGS) + 1)))
        write("\n".join(usage_summary(whole, "In all").values()))
    else:
        write("No tokens have been spent.")


def _table_rows(
    by: Grouping, rows: Sequence[Row], most: int | None
) -> Iterator[Sequence[str] | str]:
    shown = rows[-most:] if most and by == "day" else rows[:most]
    yield (by, *HEADINGS)
    for name, spent in shown:
        *counts, cost = usage_cells(spent)
        rate = spent.cache_hit_rate
        yield (name, *counts, "" if rate is None else f"{rate:.0%}", cost)
    if more := len(rows) - len(shown):
        yield f"and {more:,} more: rennet usage --by {by}"
    yield ""
