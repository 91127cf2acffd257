"""What a round's screens list: the order, the receipt, the report's rows and the ledger."""

from textual.content import Content

from rennet_tui.review.reports import ReportRow
from rennet_tui.review.rounds import Round
from rennet_tui.review.state import Review
from rennet_tui.review.usage import total
from rennet_tui.review.wording.rounds import (
    ignored_lines,
    receipt_line,
    restoration_lists,
    round_usage,
    row_title,
    tally,
)
from rennet_tui.ui.boards.asks import ASK_MARKS
from rennet_tui.ui.boards.elements import place_rows
from rennet_tui.ui.rows import (
    GAP,
    INDENT,
    Item,
    Row,
    dotted,
    fixed,
    heading,
    indented,
    line,
    prose,
    remark,
)
from rennet_tui.ui.themes import BAD, GOOD, KEY, MUTED, WARN

MARKS = {**ASK_MARKS, "unjudged": ("?", WARN), "beyond": ("+", WARN)}
PLACES_SHOWN = 4
SET_ASIDE = "What is there now is set aside, and redo brings it back."


def order_items(order: str) -> list[Item]:
    """The work order exactly as it is sent: its Markdown is shown, not rendered."""
    rows = order.expandtabs(4).rstrip("\n").split("\n")
    return [fixed(Row(line(row, KEY if row.startswith("#") else ""))) for row in rows]


def round_items(review: Review, one: Round) -> list[Item]:
    said = [fixed(Row(line(text.expandtabs(4), MUTED))) for text in one.output]
    if one.awaits_reviewer:
        return [remark("Make these edits in the checkout.", KEY), *order_items(one.order)]
    items = [fixed(*_receipt_rows(review, one), GAP), *_progress_items(review, one)]
    if one.receipt is None:
        return [*items, *said]
    items += [remark(text, WARN, "▲") for text in ignored_lines(one.receipt)]
    for title, paths in restoration_lists(one.restoration).items() if one.restoration else ():
        items.append(fixed(Row(line(title, "bold")), *(Row(line(p), INDENT) for p in paths), GAP))
    rows = enumerate(one.report or ())
    items += [fixed(*_rows(one, row), key=str(n), anchors=row.citations) for n, row in rows]
    return [*items, heading("The worker said"), *said] if said else items


def ledger_items(review: Review) -> list[Item]:
    """The latest round first."""
    first = total(turn for turn in review.turns.values() if not turn.round).label
    spent = dotted(line(review.usage().label or "no tokens"), first and f"before round 1: {first}")
    items = [fixed(Row(spent, line("Total  ", "bold")), GAP)]
    for one in reversed(review.rounds):
        name = line(f"Round {one.number}", "bold")
        rows = [Row(dotted(name, line(tally(one)), round_usage(review, one).label))]
        rows += _receipt_rows(review, one)
        for row in one.report or [ReportRow(ask=key, outcome="unjudged") for key in one.asks]:
            rows.append(Row(_state(row) + "  " + line(row_title(one, row)), _mark(row), 1))
        items.append(fixed(*rows, GAP, key=str(one.number)))
    return items


def undo_items(one: Round) -> list[Item]:
    if one.receipt is None:
        return [
            remark("Every edit since the round began is taken back, yours too. " + SET_ASIDE, WARN)
        ]
    if not one.receipt.paths:
        return [remark("No file changed. The asks go back to how they stood.")]
    return [
        remark("These files go back to how they were. " + SET_ASIDE, WARN),
        *(fixed(Row(line(path), INDENT)) for path in one.receipt.paths),
    ]


def _receipt_rows(review: Review, one: Round) -> list[Row]:
    glyph, style = "…", ""
    if one.receipt:
        glyph, style = ("■", GOOD) if one.receipt.outcome == "changed" else ("▲", WARN)
        glyph, style = ("✗", BAD) if one.receipt.outcome == "failed" else (glyph, style)
    rows = [Row(line(receipt_line(review, one), style), line(f"{glyph} ", style))]
    detail = one.receipt.detail if one.receipt else ""
    return [*rows, Row(prose(detail, style), INDENT)] if detail else rows


def _progress_items(review: Review, one: Round) -> list[Item]:
    """A remark that says what the round is doing or why it stopped, if it has not finished."""
    run, phase = review.run, review.phase
    if one.undone:
        return [remark("This round was undone.", WARN, "↶")]
    if one.number != len(review.rounds) or run is None or phase in ("reading", "working"):
        return []
    if phase == "reporting" or phase == "drafting":
        doing = "Judging the edits" if phase == "reporting" else "Drafting what changed"
        return [remark(f"{doing}.", glyph="…")]
    if phase == "stopped":
        stopped = remark("Stopped. Resuming finishes the round; no worker starts.", WARN, "▲")
        return [stopped] if one.is_open else []
    return [remark(run.reason, BAD if phase == "failed" else WARN, "▲")]


def _rows(one: Round, row: ReportRow) -> list[Row]:
    places = place_rows(row.citations[:PLACES_SHOWN])
    more = len(row.citations) - PLACES_SHOWN
    return [
        Row(_state(row), _mark(row)),
        *([Row(prose(row_title(one, row)), INDENT, 3)] if row.ask else []),
        Row(prose(row.reason, MUTED), INDENT),
        *indented(places),
        *([Row(line(f"and {more:,} more", MUTED), INDENT)] if more > 0 else []),
        GAP,
    ]


def _mark(row: ReportRow) -> Content:
    glyph, style = MARKS[row.outcome]
    return line(f"{glyph} ", style)


def _state(row: ReportRow) -> Content:
    word = line(row.outcome if row.ask else "beyond the asks", MARKS[row.outcome][1])
    return line(f"{row.ask} ", "bold") + word if row.ask else word
