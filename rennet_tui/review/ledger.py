"""Where the tokens went: usage by review, round, seat, turn kind, model and day."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import date
from typing import Literal, NamedTuple, get_args

from rennet_tui.review.state import Review
from rennet_tui.review.usage import Turn, Usage, total

Grouping = Literal["review", "round", "seat", "kind", "model", "day"]
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)

Entry = tuple[str, Turn]
"""A turn, with its review's id."""


class Row(NamedTuple):
    name: str
    """A round's is its number, where 0 is all before the first round. A day's is a local date."""
    usage: Usage


_NAMES: dict[Grouping, Callable[[str, Turn], str]] = {
    "review": lambda review, turn: review,
    "round": lambda review, turn: str(turn.round),
    "seat": lambda review, turn: turn.job,
    "kind": lambda review, turn: turn.kind,
    "model": lambda review, turn: turn.model,
    "day": lambda review, turn: date.fromtimestamp(turn.at).isoformat(),
}


def entries_of(review: Review) -> list[Entry]:
    return [(review.id, turn) for turn in review.turns.values()]


def breakdown(entries: Iterable[Entry], by: Grouping) -> list[Row]:
    """Rounds and days in order, and the rest by tokens, most first. Rows sum to the total."""
    groups: defaultdict[str, list[Turn]] = defaultdict(list)
    for review, turn in entries:
        groups[_NAMES[by](review, turn)].append(turn)
    rows = [Row(name, total(turns)) for name, turns in groups.items()]
    billed = [row for row in rows if row.usage.turns]
    if by in ("round", "day"):
        return sorted(billed, key=lambda row: (len(row.name), row.name))
    return sorted(billed, key=lambda row: (-row.usage.tokens.total, row.name))
