"""`usage` prints where the tokens went."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rennet_tui.cli import options
from rennet_tui.cli.output import write, write_fields
from rennet_tui.cli.tables import table
from rennet_tui.review.text import counted

if TYPE_CHECKING:
    from rennet_tui.review.ledger import Grouping, Row
    from rennet_tui.review.usage import Usage

BY = ("review", "round", "seat", "kind", "model", "day")
HEADINGS = ("turns", "input", "output", "cache read", "cache write", "total", "hit rate", "cost")
OVERVIEW_ROWS = 15


def declare(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "usage",
        usage,
        "spend by review, round, seat, turn kind, model and day",
        examples=("rennet usage --by day", "rennet usage --review 3fa9c210 --format json"),
    )
    parser.add_argument(
        "--by", choices=BY, type=str.lower, action="append", help="only this table; may be repeated"
    )
    parser.add_argument("--review", metavar="ID", help="one review; default: all of them")


def usage(args: Namespace) -> None:
    from rennet_tui.cli.as_json import usage_json
    from rennet_tui.engine.stored import stored_turns
    from rennet_tui.review.ledger import GROUPINGS, breakdown, entries_of
    from rennet_tui.review.usage import total

    entries = entries_of(options.session_from(args).review) if args.review else stored_turns()
    whole = total(turn for _, turn in entries)
    tables = {by: breakdown(entries, by) for by in args.by or GROUPINGS}
    if args.format == "json":
        listed = {
            f"by_{by}": [{"name": row.name} | usage_json(row.usage) for row in rows]
            for by, rows in tables.items()
        }
        write_fields(total=usage_json(whole), **listed)
    elif whole.turns:
        most = None if args.by else OVERVIEW_ROWS
        lines = [line for by, rows in tables.items() for line in _lines(by, rows, most)]
        write(f"{table(lines, numbers=range(1, len(HEADINGS) + 1))}\n{_sum(whole)}")
    else:
        write("No tokens have been spent.")


def _lines(by: Grouping, rows: Sequence[Row], most: int | None) -> Iterator[Sequence[str] | str]:
    shown = rows[-most:] if most and by == "day" else rows[:most]
    yield (by, *HEADINGS)
    yield from ((row.name, *_cells(row.usage)) for row in shown)
    if more := len(rows) - len(shown):
        yield f"and {more:,} more: rennet usage --by {by}"
    yield ""


def _cells(usage: Usage) -> list[str]:
    from rennet_tui.review.usage import short_dollars

    tokens, rate = usage.tokens, usage.cache_hit_rate
    mark = usage.mark
    counts = (usage.turns, tokens.input, tokens.output, tokens.cache_read, tokens.cache_creation)
    return [
        *(f"{count:,}" for count in counts),
        f"{mark}{tokens.total:,}",
        "" if rate is None else f"{rate:.0%}",
        "no price" if usage.usd is None else short_dollars(usage.usd, mark),
    ]


def _sum(usage: Usage) -> str:
    from rennet_tui.review.usage import short_dollars

    lines = [f"In all: {usage.label} in {counted(usage.turns, 'turn')}."]
    if usage.cache_hit_rate is not None:
        saving = ""
        if saved := usage.saved_usd:
            saving = f", and {'saved' if saved > 0 else 'cost'} {short_dollars(abs(saved))}"
        lines.append(f"The cache served {usage.cache_hit_rate:.0%} of the input{saving}.")
    if usage.unreported_turns:
        turns = counted(usage.unreported_turns, "turn")
        lines.append(f"{turns} ended without final usage, so a figure marked ≥ is a floor.")
    if usage.running_turns:
        lines.append(f"{counted(usage.running_turns, 'turn')} had not ended: ~ marks an estimate.")
    return "\n".join(lines)
