"""How a board's state looks: a failure, an absence and an empty result are never alike."""

from rennet_tui.review.boards import BoardStatus, Lens
from rennet_tui.review.generations import Generation
from rennet_tui.review.state import Review
from rennet_tui.ui.rows import BAD, GOOD, MUTED, WARN, Item, remark

STATUS_MARKS: dict[BoardStatus, tuple[str, str]] = {
    "ready": ("✓", GOOD),
    "absent": ("∅", MUTED),
    "not_run": ("○", MUTED),
    "partial": ("◐", WARN),
    "failed": ("✗", BAD),
}
STATUS_WORDS = {
    "absent": "Nothing to draft from",
    "not_run": "Not run",
    "partial": "Partial",
    "failed": "Failed",
}
NOTHING_FOUND = {
    "design": "Read, and no requirement was found to check.",
    "sequence": "Read, and the order does not matter.",
    "decisions": "Read, and no choice stood out.",
    "flagged": "Read, and no bug was found.",
    "noise": "Nothing here can be skipped.",
}
BY_RULE = {
    "design": "This is the intent as the author stated it.",
    "sequence": "This order is computed from imports, definitions and tests.",
    "noise": "This is noise by rule only.",
}


def is_drafting(review: Review, generation: Generation, lens: Lens) -> bool:
    """Or about to be: the first run starts a moment after the review opens."""
    is_latest = generation.number == len(review.generations)
    is_busy = review.run is None or review.phase == "drafting"
    return is_latest and generation.boards[lens].due and is_busy


def board_state(review: Review, generation: Generation, lens: Lens) -> list[Item]:
    """What stands above the elements."""
    board = generation.boards[lens]
    if not review.id:
        return [remark("Opening…")]
    if is_drafting(review, generation, lens):
        stand_in = board.elements and all(e.origin == "rule" for e in board.elements)
        note = BY_RULE.get(lens, "") if stand_in else ""
        return [remark(f"Drafting. {note}", glyph="…")]
    glyph, style = STATUS_MARKS[board.status]
    if board.status == "ready" and board.reason:
        return [remark(_sentence(board.reason))]
    if board.status == "ready":
        standing = [e for e in board.elements if not e.is_folded]
        found = any(e.kind == "bug" for e in standing) if lens == "flagged" else standing
        refuted = lens == "flagged" and len(standing) < len(board.elements)
        words = "Read, and no finding stands." if refuted else NOTHING_FOUND[lens]
        return [] if found else [remark(words, style, glyph)]
    items = [remark(f"{STATUS_WORDS[board.status]}. {_sentence(board.reason)}", style, glyph)]
    if lens == "flagged" and board.status != "absent" and not board.covered:
        items.append(remark("No model has looked for bugs: this is not a clean result.", WARN, " "))
    return items


def _sentence(reason: str) -> str:
    return f"{reason[:1].upper()}{reason[1:].removesuffix('.')}."
