"""Evidence besides the boards: checks that were run, the author's logs, and second opinions."""

from typing import Literal

from rennet_tui.review.boards.elements import Element
from rennet_tui.review.model import Event, Frozen


class Evidence(Frozen, frozen=True):
    """The output of a check command that Rennet ran, or a log that the author handed in."""

    generation: int
    kind: Literal["executed", "claimed"]
    """`executed` if Rennet ran the command itself. A log that was handed in is `claimed`."""
    source: str
    """The command, or the log's file name."""
    output: str
    exit_code: int | None = None


class FailedCheck(Frozen, frozen=True):
    """A check that failed on a generation's code, which Rennet ran or the forge reported."""

    name: str
    blocks: bool
    """True if Rennet ran the check, or the change caused its failure. Else a human decides."""


class Match(Frozen, frozen=True):
    """One fault in a second opinion, and whether the Flagged board and the second model agree."""

    agreement: Literal["both", "first only", "second only", "conflict"]
    first: str | None = None
    """The id of the Flagged board's finding. None if only the second model saw the fault."""
    second: Element | None = None
    reason: str = ""


class Opinion(Frozen, frozen=True):
    """A second model's findings on a generation, compared with those of the Flagged board."""

    generation: int
    model: str
    matches: tuple[Match, ...]


class EvidenceAdded(Event, frozen=True):
    evidence: Evidence


class OpinionGiven(Event, frozen=True):
    opinion: Opinion
