"""Diffs two generations, and uses that to carry viewed marks over and to reopen asks."""

from rennet_tui.changes.interdiff import Interdiff, Stored, interdiff, successors_of
from rennet_tui.changes.tree.reader import Tree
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
        session.interdiffs[key] = interdiff(before.change, after, _texts(session, before, after))
    return session.interdiffs[key]


def later_paths(session: Session, later: Tree) -> dict[str, str]:
    """Maps each path in the latest generation to that file's path in `later`, following renames."""
    before = session.tree()
    files = successors_of(before.change, later.change, _texts(session, before, later))
    return {path: file.path for path, file in files.items()}


def _texts(session: Session, *trees: Tree) -> Stored:
    """A function that reads these trees' changed files by blob id, even those not yet stored."""
    stored = session.store.blob_ids(session.review.id)
    unstored = dict(pair for tree in trees for pair in tree.blobs(stored))
    return lambda blob: unstored[blob] if blob in unstored else session.store.blob(blob)


def carry_viewed_lines(session: Session) -> None:
    """Keeps the viewed marks on the lines that a generation which has just begun left unchanged."""
    *_, before, after = session.review.generations
    reading = session.review.reading
    if reading.viewed or reading.lines_left:
        edits = changes_between(session, before.number).change
        session.emit(*carried_marks(reading, before.change, after.change, edits))


def lapsed_rulings(session: Session) -> list[AsksMarked]:
    """The event that reopens each ask whose answering edit has been undone. Empty if none has."""
    review = session.review

    def has_lapsed(ask: Ask) -> bool:
        if ask.ruling is None or not ask.ruling.citations or ask.state == "withdrawn":
            return False
        # An edit that has become part of the base is in neither diff, and still stands.
        later = changes_between(session, ask.ruling.generation).change.files
        edited = {path for file in later for path in file.paths}
        return any(
            cite.hunk not in changes_between(session, ask.written).change.by_hunk
            for cite in ask.ruling.citations
            if cite.path in edited
        )

    lapsed = [ask for ask in review.asks.values() if has_lapsed(ask)]
    rows = {a.id: ReportRow(ask=a.id, outcome="unjudged", reason=TAKEN_BACK) for a in lapsed}
    states = {ask.id: ask.unjudged_state for ask in lapsed}
    return [AsksMarked(states=states, rulings={**rows})] if lapsed else []
