"""What drafting would send, and what it should cost."""

from rennet_tui.review.model import Frozen
from rennet_tui.review.usage import Spend, Usage


class PlannedSeat(Frozen, frozen=True):
    """A seat's first turn. Tool calls, repairs and the verifier depend on what it finds."""

    job: str
    shard: int
    model: str
    hunks: int
    bytes: int
    """All that the request holds, cached or not."""
    billed_bytes: int
    """With a cache write at 1.25 and a cache read at 0.05."""
    spend: Spend
    """The input, and an allowance for the answer."""
    head: str
    """The output schema, the tools and the system text."""
    packet: str
    task: str


class LeftOut(Frozen, frozen=True):
    path: str
    rule: str


class Plan(Frozen, frozen=True):
    title: str
    files: int
    hunks: int
    carried_hunks: int
    """Hunks that Flagged has already read, and that are not sent again."""
    narrowed_by: int
    shards: int
    seats: tuple[PlannedSeat, ...]
    left_out: tuple[LeftOut, ...]
    total: Usage
    lost_cache: Spend | None = None
    """What the council's different models or efforts add: prefixes written rather than read."""
    warnings: tuple[str, ...] = ()
    """Such as that a `local:` model runs in Ollama's cloud."""
