"""Writes a request's task: the instructions for one seat, which follow the cached prefix."""

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from rennet_tui.review.boards.elements import Board, Element, Lens
from rennet_tui.review.bounds import Bounded, bound, bound_line, bound_text
from rennet_tui.review.text import fenced, one_line
from rennet_tui.seats.packet.labels import Labels
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.replies.citations import Citations
from rennet_tui.seats.replies.lint import LintFailure
from rennet_tui.seats.replies.schema import as_written

KNOWN_BYTES = 900
REASON_BYTES = 400
REASONS_BYTES = 2_000
ELEMENTS_BYTES = 24_000
ELEMENT_BYTES = 2_000
CITATIONS_BYTES = 400
LABELS_BYTES = 32_000
POINTERS_BYTES = 8_000
FAILING_BYTES = 32_000
FROZEN_BYTES = 2_000
CHANGED_BYTES = 8_000


class Task(NamedTuple):
    """The instructions for drafting one lens's board."""

    lens: Lens
    text: str
    earlier: frozenset[str] = frozenset()
    """The ids of the board's elements that the seat is told of, and may revise."""
    rechecks: frozenset[str] = frozenset()
    """The ids of the stale elements that the seat is told to check again."""


def lens_task(
    lens: Lens,
    board: Board,
    stale: Sequence[Element],
    citations: Citations,
    *,
    is_part: bool,
    dismissed: Mapping[str, str] = MappingProxyType({}),
    paths: Collection[str] = (),
) -> Task:
    """The lens's prompt, and what its board already holds. `is_part` means one of many shards.

    `dismissed` has each dismissed finding's reason. The seat is told of those that cite `paths`.
    """
    drafted = [e for e in board.elements if e.origin == "model" and not (e.stale or e.is_ruled_out)]
    settled = [
        bound_line(
            one_line(f"{e.citations[0].place} {e.title}: {dismissed[e.id]}"), limit=REASON_BYTES
        )
        for e in drafted
        if e.id in dismissed and any(cite.path in paths for cite in e.citations)
    ]
    reasons = bound(settled, limit=REASONS_BYTES, noun="findings").text
    drafted = [element for element in drafted if element.id not in dismissed]
    titles = [one_line(f"{element.id} {element.title}") for element in drafted]
    known = bound(titles, limit=KNOWN_BYTES, noun="items")
    recheck = describe(stale, citations)
    unplaced = bound([one_line(t) for t in board.left_out], limit=KNOWN_BYTES, noun="items").text
    changed = bound(board.changed, limit=CHANGED_BYTES, noun="edits", remedy="use the tools").text
    flagged = "-flagged" if lens == "flagged" else ""
    parts = [
        prompt(lens),
        prompt("part") if is_part else "",
        known.text and prompt(f"known{flagged}", elements=known.text),
        reasons and prompt("dismissed", findings=reasons),
        changed and prompt("changed", lines=changed),
        recheck.text and prompt(f"stale{flagged}", elements=recheck.text),
        prompt("unplaced", titles=unplaced) if unplaced and lens == "flagged" else "",
    ]
    rechecks = frozenset(element.id for element in stale[: recheck.kept])
    earlier = rechecks.union(element.id for element in drafted[: known.kept])
    return Task(lens, "\n\n".join(filter(None, parts)), earlier, rechecks)


def noise_task(labels: Labels, hunks: Collection[str]) -> Task:
    listed = bound(labels.ranges(hunks), limit=LABELS_BYTES, noun="runs of hunks", joiner=" ")
    return Task("noise", prompt("noise", hunks=listed.text))


def repair_task(lens: Lens, failing: Sequence[LintFailure], frozen: Sequence[str]) -> str:
    """Tells a seat to repair its failing items. Items that passed, `frozen`, go by id alone."""
    pointers = [one_line(f"{item.id}: {pointer}") for item, found in failing for pointer in found]
    bodies = [as_written(item) for item, _ in failing]
    return prompt(
        "repair",
        lens=lens.title(),
        pointers=bound(pointers, limit=POINTERS_BYTES, noun="checks").text,
        failing=bound(bodies, limit=FAILING_BYTES, noun="items").text,
        frozen=bound(frozen, limit=FROZEN_BYTES, noun="ids", joiner=" ").text or "(none)",
    )


def _passing_proof(finding: Element) -> str:
    """The evidence for closing a finding whose script passes now. Otherwise empty."""
    if not (finding.proof and finding.proof.passes):
        return ""
    script = fenced(bound_text(finding.proof.script.rstrip(), limit=ELEMENT_BYTES))
    return "\n " + prompt("proof-passes", script=script)


def describe(
    elements: Sequence[Element], citations: Citations, limit: int = ELEMENTS_BYTES
) -> Bounded:
    """Writes elements out for a seat to check: each one's title, citations and failing steps."""

    def described(element: Element) -> str:
        cited = [
            c for c in element.citations if element.kind == "bug" or citations.is_lost_or_shown(c)
        ]
        places = [one_line(citations.text_for(anchor)) for anchor in cited]
        at = bound(places, limit=CITATIONS_BYTES, noun="places", joiner="; ").text
        steps = [one_line(f" {n}. {step}") for n, step in enumerate(element.steps, 1)]
        in_base = " (in the base too)" if element.in_base else ""
        head = one_line(f"{element.id} {element.kind}: {element.title}{in_base}")
        claim = "\n".join(filter(None, [head, at and f" at {at}", *steps]))
        return bound_text(claim, limit=ELEMENT_BYTES) + _passing_proof(element)

    return bound([described(e) for e in elements], limit=limit, noun="items")
