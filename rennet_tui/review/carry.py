"""A new generation's first boards: what rules found, and what the last generation hands on."""

from collections.abc import Callable, Mapping, Sequence

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards import LENSES, Board, Element, Lens, rule_element
from rennet_tui.review.change import Change, Hunk
from rennet_tui.review.generations import Generation
from rennet_tui.review.numbering import Numbering
from rennet_tui.review.state import Review

MENDED_ANYWHERE = ("bug", "unmet", "partial", "mismatch")
"""Kinds that an edit in any file can settle, so that every edit has them looked at again."""


def first_boards(
    review: Review,
    change: Change,
    by_rule: Mapping[Lens, Sequence[Element]],
    relocate: Callable[[Anchor], Anchor],
    fresh: bool,
) -> dict[Lens, Board]:
    """`relocate` finds a place of the last generation in `change`. `fresh` carries no work."""
    blank = Generation(number=0, change=Change(), boards=dict.fromkeys(LENSES, Board(due=False)))
    last = review.latest if review.generations else blank
    dismissed = review.reading.dismissed
    same = same_hunks(last.change, change)
    edited = same != change.by_hunk.keys() | last.change.by_hunk.keys()
    vanished = any(hunk not in change.by_hunk for hunk in last.change.told)

    def carry(lens: Lens, element: Element) -> Element | None:
        was = element.citations if element.stale else element.live_citations
        now = tuple(relocate(cite) for cite in was)
        moved = any(c.lost for c in now) or not element.hunks <= same
        carried = element.but(citations=now, age="carried")
        if element.id in dismissed:
            return carried.but(stale=False)
        if fresh or (element.ruling and element.ruling.outcome == "fixed"):
            return None
        if element.is_folded:
            return None if moved else carried
        if element.kind == "noise":
            still = same & element.hunks
            idle = tuple(c for c in now if not c.lost and c.hunk in still)
            return carried.but(citations=idle) if idle else None
        if element.kind != "bug" and not _to_cover(lens, change):
            return None
        return carried.but(
            stale=element.stale or moved or (edited and element.kind in MENDED_ANYWHERE)
        )

    boards: dict[Lens, Board] = {}
    for lens in LENSES:
        old = last.boards[lens]
        kept = [carry(lens, element) for element in old.elements if element.origin == "model"]
        carried = [element for element in kept if element]
        wanted = _to_cover(lens, change)
        covered = frozenset() if fresh else old.covered.intersection(wanted, same)
        due = len(covered) < len(wanted) or any(element.stale for element in carried)
        owed = lens == "flagged" and bool(covered) and (vanished or old.owed)
        if lens == "flagged":
            due = due or owed or (bool(covered and old.left_out) and (edited or old.due))
            ruled = _numbered(by_rule.get(lens, ()), old, Numbering(review.generations))
        elif lens == "noise" or not carried:
            found = _intent(change) if lens == "design" else by_rule.get(lens, ())
            ruled = [element.but(id=_rule_id(lens, n)) for n, element in enumerate(found, 1)]
        else:
            ruled = []
        board = Board(
            elements=(*ruled, *carried),
            covered=covered,
            due=due,
            owed=owed,
            left_out=old.left_out if covered and (lens == "flagged" or not edited) else (),
        )
        boards[lens] = _with_status(lens, board, old, change)
    if change.sent and any(board.due for board in boards.values()):
        boards["noise"] = _with_status("noise", boards["noise"].but(due=True), Board(), change)
    return boards


def same_hunks(before: Change, after: Change) -> set[str]:
    """Those that both have in one place. Lines that are moved keep their id, but are new code."""
    same = set()
    for key in before.by_hunk.keys() & after.by_hunk.keys():
        (old_file, old), (file, new) = before.by_hunk[key], after.by_hunk[key]
        if old_file.old_blob and old_file.old_blob == file.old_blob:
            stayed = (old.old_start, old.text) == (new.old_start, new.text)
        else:
            stayed = old.text == new.text or _with_neighbours(old) == _with_neighbours(new)
        if stayed:
            same.add(key)
    return same


def _with_neighbours(hunk: Hunk) -> list[str]:
    """The changed lines and those that touch them, which no rebase alters without a conflict."""
    rows = hunk.text.split("\n")
    changed = {at for at, row in enumerate(rows) if not row.startswith(" ")}
    return [row for at, row in enumerate(rows) if changed & {at - 1, at, at + 1}]


def _to_cover(lens: Lens, change: Change) -> tuple[str, ...]:
    return change.told if lens == "flagged" else change.sent


def _with_status(lens: Lens, board: Board, old: Board, change: Change) -> Board:
    if lens == "design" and not change.intent:
        return Board(status="absent", reason="no stated intent", due=False)
    if board.due and board.covered:
        return board.but(status="partial", reason="what changed is not drafted yet")
    if board.due:
        return board
    if lens == "noise" and change.files:
        return board.but(status="ready", reason="")
    if not _to_cover(lens, change):
        reason = "no file here is sent to a model" if change.files else "nothing changed"
        return board.but(status="absent", reason=reason)
    if board.left_out:
        return board.but(status="partial", reason=old.reason)
    return board.but(status="ready", reason="")


def _rule_id(lens: Lens, number: int) -> str:
    """Lower case, so that what rules compute takes no number from what seats draft."""
    return f"{'i' if lens == 'design' else lens[0]}{number}"


def _intent(change: Change) -> list[Element]:
    elements = []
    for statement in change.intent:
        title, _, body = statement.text.strip().partition("\n")
        text = f"{body.strip()}\n({statement.source})".strip() if title else ""
        elements.append(rule_element("intent", title or statement.source, text))
    return elements


def _numbered(found: Sequence[Element], old: Board, numbering: Numbering) -> list[Element]:
    """A rule's finding keeps its id, and so its dismissal, while it cites nothing new."""
    known = [element for element in old.elements if element.origin == "rule"]
    elements = []
    for element in found:
        for twin in known:
            if twin.title == element.title and (twin.kind != "bug" or twin.hunks >= element.hunks):
                known.remove(twin)
                elements.append(element.but(id=twin.id, age="carried"))
                break
        else:
            elements.append(element.but(id=numbering.next("flagged", element.kind)))
    return elements
