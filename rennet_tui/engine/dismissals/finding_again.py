"""Finds again, in a new change, the findings that were dismissed in other reviews."""

from rennet_tui.changes.tree.lookups import Lookups
from rennet_tui.changes.tree.reader import Tree
from rennet_tui.engine.dismissals.applying import known_dismissals
from rennet_tui.engine.session import Session
from rennet_tui.review.anchors import Anchor, hunk_anchor, line_anchor, quote_of
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.boards.generations import GenerationStarted
from rennet_tui.review.boards.numbering import Numbering
from rennet_tui.review.dismissals import LastingDismissal, Place, text_digest

MOST_TWINS = 20
"""The most lines with the cited line's text that are tried as its new place."""


def with_dismissed_findings(
    session: Session, started: GenerationStarted, tree: Tree, lookups: Lookups
) -> GenerationStarted:
    """Adds to a new Flagged board each finding that was dismissed elsewhere on this same code.

    The seat is then told not to report it again, and the verifier can fold a rewording into it. It
    is also there to count again, should the dismissal be withdrawn.
    """
    board = started.boards["flagged"]
    numbering = Numbering(session.review.generations)
    taken = {element.id for element in board.elements}
    added = []
    dismissals = session.review.reading.dismissals
    present = {dismissals[key].lasting for key in taken & dismissals.keys()}
    for dismissal in known_dismissals(session, tree.change).values():
        is_here = any(place.path in tree.change.by_path for place in dismissal.places)
        is_on_board = dismissal.id in present or any(map(dismissal.covers, board.elements))
        if not is_here or is_on_board or dismissal.origin == "rule":
            continue
        if finding := _found_again(dismissal, tree, lookups):
            while (key := numbering.next("flagged", "bug")) in taken:
                pass
            added.append(finding.replace(id=key))
    board = board.replace(elements=(*board.elements, *added))
    return started.replace(boards={**started.boards, "flagged": board})


def _found_again(dismissal: LastingDismissal, tree: Tree, lookups: Lookups) -> Element | None:
    """The dismissed finding with its places in this tree. None if any of its code has changed."""

    def is_same_code(anchor: Anchor) -> bool:
        found = lookups.fingerprinted(dismissal.as_finding((anchor,))).fingerprints
        return bool(found and found.issubset(dismissal.fingerprints))

    anchors = [next(filter(is_same_code, _anchors(p, tree)), None) for p in dismissal.places]
    finding = lookups.fingerprinted(dismissal.as_finding(tuple(filter(None, anchors))))
    return finding if all(anchors) and dismissal.covers(finding) else None


def _anchors(place: Place, tree: Tree) -> list[Anchor]:
    """Everywhere that the place could be in this tree."""
    change = tree.change
    if place.hunk:
        return [hunk_anchor(*change.by_hunk[place.hunk])] if place.hunk in change.by_hunk else []
    if not place.line:
        return [Anchor(path=place.path)]
    rule = None if place.path in change.by_path else change.policy.sent.get(place.path)
    lines = rule.lines if rule else tree.lines(place.path, place.side)
    numbers = [n for n, text in lines.items() if text_digest(quote_of(text)) == place.line]
    return [
        line_anchor(change, lines, place.path, n, side=place.side) for n in numbers[:MOST_TWINS]
    ]
