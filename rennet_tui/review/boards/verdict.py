"""Computes a review's verdict from its boards and checks. No model decides it."""

from collections.abc import Container, Sequence
from typing import Literal, NamedTuple

from rennet_tui.review.boards.elements import Element, shown_order
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.text import counted, first_few, one_line

MOST_NAMED = 2
WORDS = {
    "FIX_FIRST": "Fix first",
    "INCOMPLETE": "Incomplete",
    "NEEDS_HUMAN": "Needs a human",
    "READY": "Ready",
}


class Verdict(NamedTuple):
    name: Literal["FIX_FIRST", "INCOMPLETE", "NEEDS_HUMAN", "READY"]
    reason: str

    @property
    def words(self) -> str:
        """The name as the screen shows it."""
        return WORDS[self.name]


def open_findings(generation: Generation, dismissed: Container[str]) -> list[Element]:
    """The findings that are neither ruled out nor dismissed, worst first."""
    return [
        element
        for element in shown_order("flagged", generation.boards["flagged"])
        if element.kind == "bug" and not element.is_ruled_out and element.id not in dismissed
    ]


def why_unfinished(generation: Generation) -> str:
    """Why the review cannot be called complete, such as unread hunks. Empty if it can."""
    flagged = generation.boards["flagged"]
    if unread := generation.coverage.unread:
        return f"Flagged has not read {counted(unread, 'hunk')}"
    if flagged.status not in ("ready", "absent"):
        return f"Flagged is not finished: {flagged.reason}"
    return generation.change.incomplete


def failed_checks(generation: Generation, *, blocking: bool) -> str:
    """Names the failed checks that do or do not block, as in `a check failed: make test`."""
    names = [one_line(c.name) for c in generation.failed_checks if c.blocks == blocking]
    count = "a check" if len(names) == 1 else f"{len(names)} checks"
    return f"{count} failed: {first_few(names, MOST_NAMED)}" if names else ""


def verdict_of(generation: Generation, dismissed: Container[str]) -> Verdict:
    flagged, findings = generation.boards["flagged"], open_findings(generation, dismissed)
    if blocking := [finding.id for finding in findings if finding.blocks]:
        return Verdict("FIX_FIRST", f"{', '.join(blocking)} block{'s' * (len(blocking) == 1)}")
    if reason := failed_checks(generation, blocking=True):
        return Verdict("FIX_FIRST", reason)
    if reason := why_unfinished(generation):
        return Verdict("INCOMPLETE", reason)
    if reason := failed_checks(generation, blocking=False):
        return Verdict("NEEDS_HUMAN", reason)
    if generation.checks_unread:
        return Verdict("NEEDS_HUMAN", "the checks in CI could not be read")
    if names := generation.changes_requested_by:
        return Verdict("NEEDS_HUMAN", one_line(f"{first_few(names, MOST_NAMED)} requested changes"))
    if surfaces := _count_surfaces(flagged.elements):
        return Verdict("NEEDS_HUMAN", f"{counted(surfaces, 'sensitive surface')} changed")
    if not generation.change.told:
        return Verdict("READY", "nothing changed beyond noise")
    return Verdict("READY", "Flagged read all that is not noise, and no finding blocks")


def _count_surfaces(elements: Sequence[Element]) -> int:
    """Counts sensitive surfaces. A model's is a repeat if a rule has named one of its files."""
    surfaces = [element for element in elements if element.kind == "sensitive"]
    by_rule = {cite.path for one in surfaces if one.origin == "rule" for cite in one.citations}
    return sum(
        one.origin == "rule" or by_rule.isdisjoint(cite.path for cite in one.citations)
        for one in surfaces
    )
