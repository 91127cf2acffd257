"""What `rennet plan` shows: the requests that drafting would send, and their likely cost."""

from typing import Self

from rennet_tui.review.bounds import size
from rennet_tui.review.model import Frozen
from rennet_tui.review.policy import RuleFile
from rennet_tui.review.settings import Job
from rennet_tui.review.usage import Spend, Usage, short_count, short_dollars


class PlannedSeat(Frozen, frozen=True):
    """A seat's first request. Tool calls, repairs and the verifier cannot be foreseen."""

    job: Job
    shard: int
    model: str
    hunks: int
    bytes: int
    """The size of the whole request, cached or not."""
    billed_bytes: int
    """That size weighted by price: 1.25 for a byte written to the cache, 0.05 for one read."""
    spend: Spend
    """The price of the input, and of an allowance for the answer."""
    head: str
    """The output schema, the tools and the system text."""
    packet: str
    task: str


class LeftOut(Frozen, frozen=True):
    """A changed file whose lines are not sent to a model, and the rule that says so."""

    path: str
    rule: str


class Forecast(Frozen, frozen=True):
    """The range in which the whole bill is expected: with tool calls, the verifier and output."""

    low: Usage
    high: Usage

    @property
    def label(self) -> str:
        """Such as `~21.0K-96.4K tokens · ~$0.05-$0.21`. Empty if nothing would be sent."""
        low, high = self.low, self.high
        if not high.turns:
            return ""
        tokens = f"{_span(short_count(low.tokens.total), short_count(high.tokens.total))} tokens"
        if low.usd is None or high.usd is None:
            return tokens
        return f"{tokens} · {_span(short_dollars(low.usd), short_dollars(high.usd))}"


def _span(low: str, high: str) -> str:
    return f"~{low}" if low == high else f"~{low}-{high}"


class PlannedRule(Frozen, frozen=True):
    """A file of the repository's rules: how much of it is sent, and what is left out and why."""

    path: str
    applies_to: str
    bytes: int
    left_out: str

    @classmethod
    def of(cls, rule: RuleFile) -> Self:
        scope = (rule.scope or "all files") if rule.digest else ""
        sent = size("\n".join(rule.lines.values()))
        return cls(path=rule.path, applies_to=scope, bytes=sent, left_out=rule.left_out)


class Plan(Frozen, frozen=True):
    title: str
    files: int
    hunks: int
    carried_hunks: int
    """Hunks that Flagged has already read, and that are not sent again."""
    reused: str = ""
    """Says which boards would be taken from another review."""
    narrowed_by: int
    shards: int
    seats: tuple[PlannedSeat, ...]
    left_out: tuple[LeftOut, ...]
    rules: tuple[PlannedRule, ...] = ()
    dismissed: int = 0
    """Findings whose dismissal holds on this code."""
    total: Usage
    """Of the seats' first turns."""
    forecast: Forecast
    lost_cache: Spend | None = None
    """The extra cost of using several models or efforts, which cannot share a cached prefix."""
    warnings: tuple[str, ...] = ()
    """What the user should know first, such as that a `local:` model runs in Ollama's cloud."""
