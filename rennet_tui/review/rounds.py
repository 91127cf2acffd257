"""A round: asks go to a worker, and come back with a receipt and a report."""

from typing import Literal

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.model import Event, Frozen


class Receipt(Frozen, frozen=True):
    """What the worker did. Its tokens are the round's turns whose job is `worker`."""

    outcome: Literal["changed", "unchanged", "committed", "failed", "stopped", "interrupted"]
    paths: tuple[str, ...] = ()
    seconds: float = 0
    detail: str = ""


class ReportRow(Frozen, frozen=True):
    ask: str | None
    """None for a change beyond the asks."""
    outcome: Literal["addressed", "partial", "untouched", "unjudged", "beyond"]
    reason: str = ""
    citations: tuple[Anchor, ...] = ()


class Round(Frozen, frozen=True):
    number: int
    generation: int
    """The generation that its asks were written on."""
    asks: tuple[str, ...]
    order: str
    worker: str
    at: float
    receipt: Receipt | None = None
    report: tuple[ReportRow, ...] | None = None
    undone: bool = False

    @property
    def is_open(self) -> bool:
        """It still has to capture the worker's result and report on it."""
        return self.report is None and not self.undone


def fold_rounds(rounds: tuple[Round, ...], event: Event) -> tuple[Round, ...]:
    return rounds
