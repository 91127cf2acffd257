"""The items of a work order, a round's receipt, a report and the ledger."""

from collections.abc import Sequence
from functools import partial

from textual.content import Content

from rennet_tui.engine import api
from rennet_tui.review.reports import Report, ReportRow
from rennet_tui.review.rounds import Round
from rennet_tui.review.state import Review
from rennet_tui.review.usage import total
from rennet_tui.review.wording.reports import (
    outcome_word,
    overruling,
    report_notes,
    report_title,
    row_title,
    tally,
)
from rennet_tui.review.wording.rounds import (
    ignored_lines,
    receipt_line,
    restoration_lists,
    round_tally,
    round_usage,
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
LEDGER_ROWS = 12
SET_ASIDE = "What is there now is set aside, and redo brings it back."


def order_items(order: str) -> list[Item]:
    """The work order exactly as it is sent: its Markdown is shown, not rendered."""
    rows = order.expandtabs(4).rstrip("\n").split("\n")
    return [fixed(Row(line(row, KEY if row.startswith("#") else ""))) for row in rows]


def round_items(review: Review, one: Round, report: Report | None) -> list[Item]:
    said = [fixed(Row(line(text.expandtabs(4), MUTED))) for text in one.output]
    if one.awaits_reviewer:
        return [remark("Make these edits in the checkout.", KEY), *order_items(one.order)]
    items = [fixed(*_receipt_rows(review, one), GAP), *_progress_items(review, one)]
    if one.receipt is None:
        return [*items, *said]
    items += [remark(text, WARN, "▲") for text in ignored_lines(one.receipt)]
    for title, paths in restoration_lists(one.restoration).items() if one.restoration else ():
        items.append(fixed(Row(line(title, "bold")), *(Row(line(p), INDENT) for p in paths), GAP))
    if one.number == len(review.rounds) and not one.undone:
        items += [
            remark(f"The check failed: {ran.source}", BAD, "✗") for ran in api.failed_runs(review)
        ]
    items += report_items(review, report) if report else ()
    return [*items, heading("The worker said"), *said] if said else items


def report_items(review: Review, report: Report) -> list[Item]:
    """The report's notes and rows as list items. A row's key is its ask's id, if it has one."""
    notes = [remark(note) for note in report_notes(review, report)]
    rows = [
        Item(row.ask or str(number), partial(_rows, review, report, row), row.citations)
        for number, row in enumerate(report.rows)
    ]
    return [*notes, *rows] or [remark("No code changed.")]


def ledger_items(review: Review) -> list[Item]:
    """Every round, and every report on edits from outside, the latest first."""
    first = total(turn for turn in review.turns.values() if not turn.round).label
    spent = dotted(line(review.usage().label or "no tokens"), first and f"before round 1: {first}")
    items = [fixed(Row(spent, line("Total  ", "bold")), GAP)]
    entries: list[tuple[float, Item]] = []
    for one in review.rounds:
        name = line(f"Round {one.number}", "bold")
        rows = [Row(dotted(name, line(round_tally(one)), round_usage(review, one).label))]
        waiting = [ReportRow(ask=key, outcome="unjudged") for key in one.asks]
        rows += [*_receipt_rows(review, one), *_ledger_rows(review, one.report or waiting)]
        entries.append((one.generation + 0.5, fixed(*rows, GAP, key=f"round {one.number}")))
    for report in review.reports:
        if report.round is None:
            title = Row(dotted(line(report_title(report), "bold"), line(tally(report.rows))))
            rows = [title, *_ledger_rows(review, report.rows)]
            entries.append((report.generation, fixed(*rows, GAP, key=f"report {report.number}")))
    return items + [item for _, item in sorted(entries, key=lambda entry: entry[0])[::-1]]


def _ledger_rows(review: Review, rows: Sequence[ReportRow]) -> list[Row]:
    return [
        Row(_state(row, rows) + "  " + line(row_title(review, row)), _mark(row), 1)
        for row in rows[:LEDGER_ROWS]
    ]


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
        doing = "Running the check" if "check" in review.activity else doing
        return [remark(f"{doing}.", glyph="…")]
    if phase == "stopped":
        stopped = remark("Stopped. Resuming finishes the round; no worker starts.", WARN, "▲")
        return [stopped] if one.is_open else []
    return [remark(run.reason, BAD if phase == "failed" else WARN, "▲")]


def _rows(review: Review, report: Report, row: ReportRow, _selected: bool) -> list[Row]:
    places = place_rows(row.citations[:PLACES_SHOWN])
    more = len(row.citations) - PLACES_SHOWN
    return [
        Row(
            dotted(_state(row, report.rows), line(overruling(review, report, row), KEY)), _mark(row)
        ),
        *([Row(prose(row_title(review, row)), INDENT, 3)] if row.ask else []),
        Row(prose(row.reason, MUTED), INDENT),
        *indented(places),
        *([Row(line(f"and {more:,} more", MUTED), INDENT)] if more > 0 else []),
        GAP,
    ]


def _mark(row: ReportRow) -> Content:
    glyph, style = MARKS[row.outcome]
    return line(f"{glyph} ", style)


def _state(row: ReportRow, rows: Sequence[ReportRow]) -> Content:
    name = outcome_word(row, rows)
    word = line("beyond the asks" if name == "beyond" else name, MARKS[row.outcome][1])
    return line(f"{row.ask} ", "bold") + word if row.ask else word
