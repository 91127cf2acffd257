"""A report in words, the same on screen and in print."""

from collections import Counter
from collections.abc import Sequence

from rennet_tui.review.boards.verdict import open_findings
from rennet_tui.review.reports import Report, ReportRow
from rennet_tui.review.state import Review
from rennet_tui.review.text import counted, first_few, one_line

FINDINGS_NAMED = 8


def report_title(report: Report) -> str:
    return f"Round {report.round}" if report.round else f"Since generation {report.since}"


def tally(rows: Sequence[ReportRow]) -> str:
    """Such as `2 addressed · 1 partial · 1 beyond the asks`, or with no ask, `3 files changed`."""
    if not any(row.ask for row in rows):
        return f"{counted(len(rows), 'file')} changed" if rows else "no code changed"
    counts = Counter(row.outcome for row in rows)
    return " · ".join(f"{n} {name}{' the asks' * (name == 'beyond')}" for name, n in counts.items())


def outcome_word(row: ReportRow, rows: Sequence[ReportRow]) -> str:
    """The row's outcome as it is shown. In a report with no asks, that is always `changed`."""
    return row.outcome if any(each.ask for each in rows[:1]) else "changed"


def row_title(review: Review, row: ReportRow) -> str:
    """The ask's first line, or for edits beyond the asks, their files."""
    if row.ask:
        return one_line(review.asks[row.ask].text.strip().splitlines()[0])
    return one_line(", ".join(dict.fromkeys(cite.path for cite in row.citations)))


def overruling(review: Review, report: Report, row: ReportRow) -> str:
    """`reopened` or `marked done` if the user overruled this row of the latest report, or empty."""
    ask = review.asks.get(row.ask or "")
    if ask is None or ask.ruling or report is not review.reports[-1]:
        return ""
    if row.outcome == "addressed":
        return "reopened" if ask.is_unsettled else ""
    return "marked done" if ask.state == "addressed" else ""


def base_note(review: Review, earlier: int, later: int) -> str:
    before, after = (review.generations[number - 1].change for number in (earlier, later))
    return "" if before.base == after.base else "The base moved. What it brought in is left out."


def report_notes(review: Review, report: Report) -> list[str]:
    """What a report says besides its rows."""
    notes = base_note(review, report.since, report.generation), findings_note(review, report)
    return list(filter(None, notes))


def findings_note(review: Review, report: Report) -> str:
    """Such as `Findings: B1 fixed · B4, B5 new`, as far as Flagged has got. Empty if none."""
    before, after = (review.generations[n - 1] for n in (report.since, report.generation))
    was, now = ([f.id for f in open_findings(g, review.reading.dismissed)] for g in (before, after))
    rulings = {key: element.ruling for key, element in after.elements.items()}
    groups = {
        "fixed": [key for key in was if (ruling := rulings.get(key)) and ruling.outcome == "fixed"],
        "new": [key for key in now if key not in was],
        "still open": [key for key in now if key in was],
    }
    said = [f"{first_few(keys, FINDINGS_NAMED)} {word}" for word, keys in groups.items() if keys]
    return f"Findings: {' · '.join(said)}" if said else ""
