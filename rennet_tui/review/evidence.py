"""What stands beside the boards: checks that were run, the author's logs, a second opinion."""

from typing import Literal

from rennet_tui.review.boards import Element
from rennet_tui.review.model import Event, Frozen


class Evidence(Frozen, frozen=True):
    generation: int
    kind: Literal["executed", "claimed"]
    """`executed` only where the host ran the command. A log that was handed in is `claimed`."""
    source: str
    """The command, or the log's file name."""
    output: str
    exit_code: int | None = None


class Match(Frozen, frozen=True):
    """One fault, as the Flagged board and a second provider each saw it."""

    agreement: Literal["both", "first only", "second only", "conflict"]
    first: str | None = None
    """The id of the board's finding."""
    second: Element | None = None
    reason: str = ""


class Opinion(Frozen, frozen=True):
    generation: int
    model: str
    matches: tuple[Match, ...]


class EvidenceAdded(Event, frozen=True):
    evidence: Evidence


class OpinionGiven(Event, frozen=True):
    opinion: Opinion
