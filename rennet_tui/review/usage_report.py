"""Where the tokens went: usage by repository, review, round, seat, turn kind, model and day."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import Literal, NamedTuple, get_args

from rennet_tui.review.state import Review
from rennet_tui.review.text import counted
from rennet_tui.review.usage import Turn, Usage, short_dollars, total

Grouping = Literal["repo", "review", "round", "seat", "kind", "model", "day"]
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)

Entry = tuple[str, Turn]
"""A turn, with its review's id."""


class Row(NamedTuple):
    name: str
    """What the row totals, such as a model, a local date, or a round's number (0 before any)."""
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


def breakdown(
    entries: Iterable[Entry], by: Grouping, repositories: Mapping[str, str] | None = None
) -> list[Row]:
    """Totals the turns by group. Rounds and days come in order, other groups largest first.

    `repositories` names the repository of each review, by the review's id.
    """
    groups: defaultdict[str, list[Turn]] = defaultdict(list)
    for review, turn in entries:
        name = (
            (repositories or {}).get(review, "unknown")
            if by == "repo"
            else _NAMES[by](review, turn)
        )
        groups[name].append(turn)
    rows = [Row(name, total(turns)) for name, turns in groups.items()]
    billed = [row for row in rows if row.usage.turns]
    if by in ("round", "day"):
        return sorted(billed, key=lambda row: (len(row.name), row.name))
    return sorted(billed, key=lambda row: (-row.usage.tokens.total, row.name))


def usage_summary(usage: Usage, scope: str) -> dict[str, str]:
    """The sentences that sum up a usage table, by subject: total, cache, floor and estimate."""
    sentences = {"total": f"{scope}: {usage.label} in {counted(usage.turns, 'turn')}."}
    if (rate := usage.cache_hit_rate) is not None:
        saving = ""
        if saved := usage.saved_usd:
            saving = f", and {'saved' if saved > 0 else 'cost'} {short_dollars(abs(saved))}"
        sentences["cache"] = f"The cache served {rate:.0%} of the input{saving}."
    if usage.unreported_turns:
        turns = counted(usage.unreported_turns, "turn")
        sentences["floor"] = f"{turns} ended without final usage: ≥ marks a floor."
    if usage.running_turns:
        turns = counted(usage.running_turns, "turn")
        sentences["estimate"] = f"{turns} running: ~ marks an estimate."
    return sentences


def usage_cells(usage: Usage, count: Callable[[int], str] = "{:,}".format) -> list[str]:
    """A usage table's row: turns, input, output, cache read, cache write, total and cost."""
    tokens, mark = usage.tokens, usage.mark
    kinds = (tokens.input, tokens.output, tokens.cache_read, tokens.cache_creation)
    cost = "no price" if usage.usd is None else short_dollars(usage.usd, mark)
    return [f"{usage.turns:,}", *map(count, kinds), mark + count(tokens.total), cost]
