"""The verdict, which the host computes from the boards."""

from collections.abc import Container
from typing import Literal, NamedTuple

from rennet_tui.review.boards import Element, shown_order
from rennet_tui.review.generations import Generation
from rennet_tui.review.text import counted


class Verdict(NamedTuple):
    name: Literal["FIX_FIRST", "INCOMPLETE", "NEEDS_HUMAN", "READY"]
    reason: str


def open_findings(generation: Generation, dismissed: Container[str]) -> list[Element]:
    """The bugs that still stand, worst first."""
    return [
        element
        for element in shown_order("flagged", generation.boards["flagged"])
        if element.kind == "bug" and not element.is_folded and element.id not in dismissed
    ]


def verdict_of(generation: Generation, dismissed: Container[str]) -> Verdict:
    flagged, findings = generation.boards["flagged"], open_findings(generation, dismissed)
    if blocking := [finding.id for finding in findings if finding.blocks]:
        return Verdict("FIX_FIRST", f"{', '.join(blocking)} block{'s' * (len(blocking) == 1)}")
    if unread := generation.coverage.unread:
        return Verdict("INCOMPLETE", f"Flagged has not read {counted(unread, 'hunk')}")
    if flagged.status not in ("ready", "absent"):
        return Verdict("INCOMPLETE", f"Flagged is not finished: {flagged.reason}")
    if surfaces := sum(element.kind == "sensitive" for element in flagged.elements):
        return Verdict("NEEDS_HUMAN", f"{counted(surfaces, 'sensitive surface')} changed")
    if not generation.change.sent:
        return Verdict("READY", "nothing changed beyond noise")
    return Verdict("READY", "Flagged read all that is not noise, and no finding blocks")
