"""What stands beside the boards: checks that were run, the author's logs, a second opinion."""

from typing import Literal

from rennet_tui.review.boards.elements import Element
from rennet_tui.review.model import Event, Frozen


class Evidence(Frozen, frozen=True):
    generation: int
    kind: Literal["executed", "claimed"]
    """`executed` only where the host ran the command. A log that was handed in is `claimed`."""
    source: str
    """The command, or the log's file name."""
    output: str
    exit_code: int | None = None


class FailedCheck(Frozen, frozen=True):
    """A check that failed on a generation's code, which Rennet ran or the forge reported."""

    name: str
    blocks: bool
    """Rennet ran it, or this change caused it. Any other failure needs a human."""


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
