"""The true diff between two generations, and the marks and rulings that depend on it."""

from rennet_tui.changes.interdiff import Interdiff, interdiff
from rennet_tui.engine.session import Session
from rennet_tui.review.asks import Ask, AsksMarked
from rennet_tui.review.reports import ReportRow
from rennet_tui.review.viewed import carried_marks

TAKEN_BACK = "the edits that answered it have been changed or taken back"


def changes_between(session: Session, earlier: int, later: int | None = None) -> Interdiff:
    """What the author changed between two generations, by default up to the latest."""
    generations = session.review.generations
    key = earlier, later or len(generations)
    if key not in session.interdiffs:
        before, after = (session.tree(generations[number - 1]) for number in key)
        for tree in (before, after):
            session.keep_files(tree)  # a generation that was never drafted may not have them stored
        session.interdiffs[key] = interdiff(before.change, after, session.store.blob)
    return session.interdiffs[key]


def carry_viewed_lines(session: Session) -> None:
    """Keeps the viewed marks on the lines that a generation which has just begun left unchanged."""
    *_, before, after = session.review.generations
    reading = session.review.reading
    if reading.viewed or reading.lines_left:
        edits = changes_between(session, before.number).change
        session.emit(*carried_marks(reading, before.change, after.change, edits))


def lapse_rulings(session: Session) -> None:
    """Opens each ask again whose ruling cites an edit that is no longer in the code."""
    review = session.review

    def has_lapsed(ask: Ask) -> bool:
        if ask.ruling is None or not ask.ruling.citations or ask.state == "withdrawn":
            return False
        # An edit that has become part of the base is in neither diff, and still stands.
        later = changes_between(session, ask.ruling.generation).change.files
        edited = {path for file in later for path in (file.path, file.old_path)}
        return any(
            cite.hunk not in changes_between(session, ask.written).change.by_hunk
            for cite in ask.ruling.citations
            if cite.path in edited
        )

    if lapsed := [ask for ask in review.asks.values() if has_lapsed(ask)]:
        rows = {a.id: ReportRow(ask=a.id, outcome="unjudged", reason=TAKEN_BACK) for a in lapsed}
        session.emit(AsksMarked(states={a.id: a.unjudged_state for a in lapsed}, rulings={**rows}))
