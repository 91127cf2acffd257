"""Checks that a drafted item has its required parts and that its citations resolve."""

from collections.abc import Container
from typing import NamedTuple

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards.elements import KINDS, Element, Lens
from rennet_tui.seats.replies.citations import CitationError, Citations
from rennet_tui.seats.replies.schema import TEXT_HOLDS, InvalidItem, Item

REQUIRED_FIELDS = {"bug": ("steps", "severity", "fix"), "open": ("fix",)}
MAY_CITE_NOTHING = ("value", "unmet", "mismatch", "open", "test")
RULINGS = ("fixed", "gone", "refuted", "confirmed")
"""The kinds of item that judge an element already on the board, and add no new one."""


class LintFailure(NamedTuple):
    """An item that failed lint, with a message for each of its problems."""

    item: Item | InvalidItem
    problems: list[str]


def lint(
    item: Item | InvalidItem, lens: Lens, citations: Citations, earlier: Container[str]
) -> Element | LintFailure:
    """The item as an element, or its problems. `earlier` has the ids that the seat may revise."""
    if isinstance(item, InvalidItem):
        return LintFailure(item, [item.problem])
    element, problems = to_element(item, citations)
    if item.id in earlier and item.kind in RULINGS:
        return element
    if item.kind not in KINDS[lens]:
        kinds = ", ".join(kind for kind in KINDS[lens] if kind != "intent")
        problems.append(f"kind must be one of: {kinds}")
    needed = ("title", *REQUIRED_FIELDS.get(item.kind, ()))
    for name in needed:
        if not getattr(element, name):
            problems.append(f"{'text' if TEXT_HOLDS.get(item.kind) == name else name} is required")
    keeps_its_places = item.id in earlier and lens != "flagged"
    if not item.cites and item.kind not in MAY_CITE_NOTHING and not keeps_its_places:
        problems.append("cites is required")
    return LintFailure(item, problems) if problems else element


def to_element(item: Item, citations: Citations) -> tuple[Element, list[str]]:
    """An item as an element, and a message for each of its citations that does not resolve."""
    anchors: dict[Anchor, None] = {}
    problems = []
    for cite in item.cites:
        try:
            anchors.update(dict.fromkeys(citations.resolve(cite)))
        except CitationError as error:
            problems.append(f"cite `{cite}`: {error}")
    fields = item.model_dump(exclude={"cites"})
    fields["title"] = item.title.strip()
    if item.kind != "bug":
        fields |= {"severity": None, "blocks": False}
    return Element(**fields, citations=tuple(anchors)), problems
