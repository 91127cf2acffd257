"""A whole board as list items: a line for its status, then its elements under their headings.

A failure, an absence and an empty result each get their own mark and words.
"""

from collections.abc import Container, Mapping
from functools import partial
from itertools import groupby

from rennet_tui.review.boards.elements import LENSES, Board, BoardStatus, Element, Lens, shown_order
from rennet_tui.review.boards.evidence import Opinion
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.state import Review
from rennet_tui.review.threads import raised_in
from rennet_tui.ui.boards.elements import ElementStatus, element_rows
from rennet_tui.ui.memo import Memo
from rennet_tui.ui.rows import GAP, Item, Row, fixed, heading, line, remark
from rennet_tui.ui.themes import BAD, GOOD, MUTED, WARN

FOLD = "set-aside"
"""The key of the item that opens and closes the findings that no longer count."""
HEADINGS = {
    "intent": "Stated intent",
    "value": "Value and shape",
    "mismatch": "Description and code disagree",
    "met": "Requirements",
    "partial": "Requirements",
    "unmet": "Requirements",
    "open": "Left to decide",
    "compat": "Compatibility",
    "sensitive": "Sensitive surfaces",
    "test": "Tests to add",
    "complexity": "Complexity",
    "note": "Notes",
}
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


def board_items(
    review: Review,
    generation: Generation,
    lens: Lens,
    citations: Mapping[str, int],
    unfolded: bool,
) -> list[Item]:
    """`citations` gives the index of the citation that the diff shows, by element id.

    With `unfolded`, dismissed and refuted findings are listed too.
    """
    dismissed, board = review.reading.dismissed, generation.boards[lens]
    groups, set_aside = _grouped(lens, board, dismissed)
    opinion = next(
        (o for o in reversed(review.opinions) if o.generation == generation.number), None
    )
    matches = {match.first: match for match in opinion.matches} if opinion else {}
    lapsed = review.reading.dismissals.keys() - dismissed.keys()
    digits = len(str(len(board.elements)))

    def draw(element: Element, number: int, selected: bool) -> list[Row]:
        is_step = element.kind == "step"
        status = ElementStatus(
            number=str(number).rjust(digits) if is_step else "",
            viewed=is_step and bool(element.hunks) and element.hunks <= review.reading.viewed,
            aged=generation.number > 1,
            dismissal=dismissed.get(element.id),
            dismissal_lapsed=generation is review.latest and element.id in lapsed,
            dispute=review.agent.dispute_of(element),
            asks=[
                a.id
                for a in review.asks.values()
                if a.finding == element.id and a.state != "withdrawn"
            ],
            match=matches.get(element.id),
            thread=raised_in(element, review.pull),
            citation=citations.get(element.id, 0),
        )
        return element_rows(element, status, selected)

    def listed(elements: list[Element]) -> list[Item]:
        return [Item(e.id, partial(draw, e, n), e.citations) for n, e in enumerate(elements, 1)]

    items = _status_items(review, generation, lens)
    if board.reused_from:
        items.append(remark(f"Reused from review {board.reused_from}, of the same code."))
    for title, group in groups:
        items += [heading(title)] if title else []
        items += listed(group)
    if lens == "flagged" and opinion:
        items += _second_only(opinion)
    if set_aside:
        items.append(_fold(set_aside, unfolded))
        items += listed(set_aside) if unfolded else []
    return items


@partial(Memo, keep=len(LENSES))
def _grouped(
    lens: Lens, board: Board, dismissed: Container[str]
) -> tuple[list[tuple[str | None, list[Element]]], list[Element]]:
    """The elements that stand, under each heading; and those that are ruled out or dismissed."""
    standing: list[Element] = []
    set_aside: list[Element] = []
    for element in shown_order(lens, board):
        (set_aside if element.is_ruled_out or element.id in dismissed else standing).append(element)
    groups = groupby(standing, lambda element: HEADINGS.get(element.kind))
    return [(title, list(group)) for title, group in groups], set_aside


def _second_only(opinion: Opinion) -> list[Item]:
    items = [
        Item(
            f"opinion-{n}",
            partial(element_rows, second, ElementStatus(match=match)),
            second.citations,
        )
        for n, match in enumerate(opinion.matches)
        if match.first is None and (second := match.second)
    ]
    nothing = remark("It found nothing more.")
    return [heading(f"Second opinion: {opinion.model}"), *(items or [nothing])]


def _fold(elements: list[Element], unfolded: bool) -> Item:
    whys = [e.ruling.outcome if e.ruling and e.is_ruled_out else "dismissed" for e in elements]
    counts = ", ".join(f"{whys.count(why)} {why}" for why in dict.fromkeys(whys))
    return fixed(Row(line(counts, MUTED), line("▾ " if unfolded else "▸ ", MUTED)), GAP, key=FOLD)


def is_drafting(review: Review, generation: Generation, lens: Lens) -> bool:
    """Whether the board is being drafted, or will be once the first run starts."""
    is_latest = generation.number == len(review.generations)
    is_busy = review.run is None or (review.phase == "drafting" and lens not in review.run.skipped)
    return is_latest and generation.boards[lens].due and is_busy


def _status_items(review: Review, generation: Generation, lens: Lens) -> list[Item]:
    """The remarks above the elements, which say how the drafting went."""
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
        standing = (e for e in board.elements if not e.is_ruled_out)
        found = any(e.kind == "bug" or lens != "flagged" for e in standing)
        refuted = lens == "flagged" and any(e.is_ruled_out for e in board.elements)
        words = "Read, and no finding stands." if refuted else NOTHING_FOUND[lens]
        return [] if found else [remark(words, style, glyph)]
    items = [remark(f"{STATUS_WORDS[board.status]}. {_sentence(board.reason)}", style, glyph)]
    if lens == "flagged" and board.status != "absent" and not board.covered:
        items.append(remark("No model has looked for bugs: this is not a clean result.", WARN, " "))
    return items


def _sentence(reason: str) -> str:
    return f"{reason[:1].upper()}{reason[1:].removesuffix('.')}."
