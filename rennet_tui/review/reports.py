"""Reports: what a new version of the code changed, and which asks that settled."""

from typing import Literal

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.model import Event, Frozen


class ReportRow(Frozen, frozen=True):
    """How far the code answers one ask, or edits that no ask accounts for."""

    ask: str | None
    """None for edits beyond the asks."""
    outcome: Literal["addressed", "partial", "untouched", "unjudged", "beyond"]
    reason: str = ""
    citations: tuple[Anchor, ...] = ()
    """The edits that show it. A line on the new side is a line of the code that was judged."""
    generation: int = 0
    """The generation that it is a ruling on. 0 if the ask was not looked into."""


class Report(Frozen, frozen=True):
    """The report on one new version of the code, whoever made it."""

    number: int
    generation: int
    since: int
    """The generation of the report before, or the first."""
    round: int | None
    """The round whose worker made the edits. None for edits, commits and pushes from outside."""
    rows: tuple[ReportRow, ...]


class RoundReported(Event, frozen=True):
    """The report on a round's edits, which also closes the round."""

    round: int
    rows: tuple[ReportRow, ...]


class GenerationReported(Event, frozen=True):
    """The report on a generation that no round made. A second one replaces the first."""

    rows: tuple[ReportRow, ...]


def last_reported(reports: tuple[Report, ...]) -> int:
    """The number of the last generation that has a report. The first needs none."""
    return reports[-1].generation if reports else 1


def report_on(reports: tuple[Report, ...], generation: int) -> Report | None:
    """A generation's last report. It has several if rounds on it changed nothing."""
    return next((each for each in reversed(reports) if each.generation == generation), None)


def fold_reports(reports: tuple[Report, ...], event: Event, generation: int) -> tuple[Report, ...]:
    if not isinstance(event, RoundReported | GenerationReported):
        return reports
    if isinstance(event, GenerationReported) and reports and reports[-1].generation == generation:
        return (*reports[:-1], reports[-1].replace(rows=event.rows))
    report = Report(
        number=len(reports) + 1,
        generation=generation,
        since=last_reported(reports),
        round=event.round if isinstance(event, RoundReported) else None,
        rows=event.rows,
    )
    return (*reports, report)
