"""A whole board as items: its state, then its elements under their headings."""

from collections.abc import Mapping
from functools import partial
from itertools import groupby

from rennet_tui.review.boards import Element, Lens, shown_order
from rennet_tui.review.evidence import Opinion
from rennet_tui.review.generations import Generation
from rennet_tui.review.state import Review
from rennet_tui.review.threads import raised_in
from rennet_tui.ui.boards.elements import Standing, element_rows
from rennet_tui.ui.boards.states import board_state
from rennet_tui.ui.rows import GAP, MUTED, Item, Row, fixed, heading, line, remark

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


def board_items(
    review: Review,
    generation: Generation,
    lens: Lens,
    citations: Mapping[str, int],
    unfolded: bool,
) -> list[Item]:
    """`citations` holds, by element id, the one that the diff shows. It is read when drawing."""
    dismissed, elements = review.reading.dismissed, shown_order(lens, generation.boards[lens])
    opinion = next(
        (o for o in reversed(review.opinions) if o.generation == generation.number), None
    )
    matches = {match.first: match for match in opinion.matches} if opinion else {}
    digits = len(str(len(elements)))

    def item(element: Element, number: int = 0) -> Item:
        def draw(selected: bool) -> list[Row]:
            is_step = element.kind == "step"
            standing = Standing(
                number=str(number).rjust(digits) if is_step else "",
                viewed=is_step and bool(element.hunks) and element.hunks <= review.reading.viewed,
                aged=generation.number > 1,
                dismissal=dismissed.get(element.id),
                asks=[
                    a.id
                    for a in review.asks.values()
                    if a.finding == element.id and a.state != "withdrawn"
                ],
                match=matches.get(element.id),
                thread=raised_in(element, review.pull),
                citation=citations.get(element.id, 0),
            )
            return element_rows(element, standing, selected)

        return Item(element.id, draw, element.citations)

    items = board_state(review, generation, lens)
    standing = [e for e in elements if not e.is_folded and e.id not in dismissed]
    for title, group in groupby(standing, lambda element: HEADINGS.get(element.kind)):
        items += [heading(title)] if title else []
        items += [item(element, number) for number, element in enumerate(group, 1)]
    if lens == "flagged" and opinion:
        items += _second_only(opinion)
    if set_aside := [e for e in elements if e.is_folded or e.id in dismissed]:
        items.append(_fold(set_aside, unfolded))
        items += [item(element) for element in set_aside if unfolded]
    return items


def _second_only(opinion: Opinion) -> list[Item]:
    items = [
        Item(f"opinion-{n}", partial(element_rows, second, Standing(match=match)), second.citations)
        for n, match in enumerate(opinion.matches)
        if match.first is None and (second := match.second)
    ]
    nothing = remark("It found nothing more.")
    return [heading(f"Second opinion: {opinion.model}"), *(items or [nothing])]


def _fold(elements: list[Element], unfolded: bool) -> Item:
    whys = [e.ruling.outcome if e.ruling and e.is_folded else "dismissed" for e in elements]
    counts = ", ".join(f"{whys.count(why)} {why}" for why in dict.fromkeys(whys))
    return fixed(Row(line(counts, MUTED), line("▾ " if unfolded else "▸ ", MUTED)), GAP, key=FOLD)
