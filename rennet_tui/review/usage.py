"""Tokens and dollars: one turn's, their totals, and the line that shows them."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from rennet_tui.review.model import Event, Frozen

BYTES_PER_TOKEN = 2.5
"""The size of a token that estimates assume, until a model has reported its own counts."""

Dollars = Annotated[Decimal, Field(ge=0)]
TurnKind = Literal["draft", "tool", "repair", "keepalive"]
"""Why a turn was taken: to begin a seat's work, to read tool results, or for a repair."""


class Tokens(Frozen, frozen=True):
    """Counts of the four kinds of token that are billed. No count includes another."""

    input: NonNegativeInt = 0
    output: NonNegativeInt = 0
    cache_read: NonNegativeInt = 0
    cache_creation: NonNegativeInt = 0

    @property
    def sent(self) -> int:
        """All input, cached or not."""
        return self.input + self.cache_read + self.cache_creation

    @property
    def total(self) -> int:
        return self.sent + self.output

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(
            input=self.input + other.input,
            output=self.output + other.output,
            cache_read=self.cache_read + other.cache_read,
            cache_creation=self.cache_creation + other.cache_creation,
        )


class Spend(Frozen, frozen=True):
    """Some tokens, and what they cost."""

    tokens: Tokens = Field(default_factory=Tokens)
    usd: Dollars | None = None
    """The cost in dollars. None if the model has no known price, or is not billed by the token."""
    saved_usd: Decimal | None = None
    """The dollars that the cache saved. Negative where writing to it cost more than it saved."""


class Turn(Frozen, frozen=True):
    """One model response: which job and model it was for, and what it used."""

    id: str
    job: str
    kind: TurnKind = "draft"
    model: str
    generation: int
    round: int = 0
    """The number of the latest round when the turn started. 0 before the first round."""
    at: float
    """Seconds since the epoch when it started."""
    state: Literal["running", "reported", "unreported", "rejected"] = "running"
    """`unreported` means that it ended without final usage; `rejected`, that it was not billed."""
    spend: Spend = Field(default_factory=Spend)
    """What the provider has reported so far: a floor until the turn is `reported`."""
    estimate: Spend | None = None
    """A guess at the turn's whole usage, shown while it is running."""
    asked_of: str = ""
    """The model as the settings name it. `model` is the one that the response names."""
    sent_bytes: int = 0
    """The request's size if this is a seat's first turn, else 0. It calibrates estimates."""


class UsageUpdated(Event, frozen=True):
    """A turn's usage so far, which replaces what was reported for that turn before."""

    turn: Turn

    @property
    def slot(self) -> str:
        return f"turn:{self.turn.id}"


class Usage(Spend, frozen=True):
    """The total tokens and dollars of some turns, and how many of those are not final."""

    turns: int = 0
    running_turns: int = 0
    unreported_turns: int = 0

    @property
    def cache_hit_rate(self) -> float | None:
        """The share of all input that was read from the cache."""
        return self.tokens.cache_read / self.tokens.sent if self.tokens.sent else None

    @property
    def mark(self) -> str:
        """The sign shown before the total: `~` for an estimate, `≥` for a lower bound, or none."""
        return "~" if self.running_turns else "≥" if self.unreported_turns else ""

    @property
    def label(self) -> str:
        """The total as shown, such as `12.3K tokens · $0.42`. Empty if there were no turns."""
        if not self.turns:
            return ""
        mark = self.mark
        tokens = f"{mark}{short_count(self.tokens.total)} tokens"
        return tokens if self.usd is None else f"{tokens} · {short_dollars(self.usd, mark)}"


def total(turns: Iterable[Turn]) -> Usage:
    billed = [turn for turn in turns if turn.state != "rejected"]
    spends = [(turn.state == "running" and turn.estimate) or turn.spend for turn in billed]
    return Usage(
        tokens=Tokens(
            **{kind: sum(getattr(s.tokens, kind) for s in spends) for kind in Tokens.model_fields}
        ),
        usd=_sum_if_known([spend.usd for spend in spends]),
        saved_usd=_sum_if_known([spend.saved_usd for spend in spends]),
        turns=len(billed),
        running_turns=sum(turn.state == "running" for turn in billed),
        unreported_turns=sum(turn.state == "unreported" for turn in billed),
    )


def short_count(number: int) -> str:
    if number < 1000:
        return str(number)
    return f"{number / 1e3:.1f}K" if number < 999_950 else f"{number / 1e6:.1f}M"


def short_dollars(usd: Decimal, mark: str = "") -> str:
    if usd >= Decimal("0.01"):
        return f"{mark}${usd:,.2f}"
    return "≥$0.00" if mark == "≥" else f"{mark}<$0.01"


def _sum_if_known(amounts: list[Decimal | None]) -> Decimal | None:
    known = [amount for amount in amounts if amount is not None]
    return sum(known, Decimal()) if known and len(known) == len(amounts) else None
