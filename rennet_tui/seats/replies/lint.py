"""Checks that a drafted item has its required parts and that its citations resolve."""

from collections.abc import Container
from typing import NamedTuple

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards.elements import KINDS, Element, Lens
from rennet_tui.seats.replies.citations import CitationError, Citations
from rennet_tui.seats.replies.schema import TEXT_HOLDS, InvalidItem, Item

NEEDS = {"bug": ("steps", "severity", "fix"), "open": ("fix",)}
MAY_CITE_NOTHING = ("value", "unmet", "mismatch", "open", "test")
RULINGS = ("fixed", "gone", "refuted", "confirmed")
"""What a seat may say of an element that is already on the board."""


class Failing(NamedTuple):
    item: Item | InvalidItem
    pointers: list[str]


def lint(
    item: Item | InvalidItem, lens: Lens, citations: Citations, earlier: Container[str]
) -> Element | Failing:
    """`earlier` holds the ids of the board's elements that the seat was told of."""
    if isinstance(item, InvalidItem):
        return Failing(item, [item.problem])
    element, pointers = to_element(item, citations)
    if item.id in earlier and item.kind in RULINGS:
        return element
    if item.kind not in KINDS[lens]:
        kinds = ", ".join(kind for kind in KINDS[lens] if kind != "intent")
        pointers.append(f"kind must be one of: {kinds}")
    needed = ("title", *NEEDS.get(item.kind, ()))
    for name in needed:
        if not getattr(element, name):
            pointers.append(f"{'text' if TEXT_HOLDS.get(item.kind) == name else name} is required")
    keeps_its_places = item.id in earlier and lens != "flagged"
    if not item.cites and item.kind not in MAY_CITE_NOTHING and not keeps_its_places:
        pointers.append("cites is required")
    return Failing(item, pointers) if pointers else element


def to_element(item: Item, citations: Citations) -> tuple[Element, list[str]]:
    """The element with the citations that resolve, and a pointer for each that does not."""
    anchors: dict[Anchor, None] = {}
    pointers = []
    for cite in item.cites:
        try:
            anchors.update(dict.fromkeys(citations.resolve(cite)))
        except CitationError as error:
            pointers.append(f"cite `{cite}`: {error}")
    fields = item.model_dump(exclude={"cites"})
    fields["title"] = item.title.strip()
    if item.kind != "bug":
        fields |= {"severity": None, "blocks": False}
    return Element(**fields, citations=tuple(anchors)), pointers
