"""Brings into a review the dismissals that were made in other reviews, or shared by the team."""

from collections.abc import Iterator, Mapping

from rennet_tui.engine.session import Session
from rennet_tui.engine.settings.repository_record import record_of
from rennet_tui.review.asks import AsksMarked, AskState
from rennet_tui.review.change import Change
from rennet_tui.review.dismissals import LastingDismissal, parse_shared
from rennet_tui.review.model import Event
from rennet_tui.review.reading import FindingDismissed, FindingRestored
from rennet_tui.review.state import Review


def known_dismissals(session: Session, change: Change) -> dict[str, LastingDismissal]:
    """By id, the team's dismissals for this change, and the user's own in its repository."""
    shared = filter(None, map(parse_shared, change.policy.dismissals))
    own = record_of(session).dismissals()
    return {dismissal.id: dismissal for dismissal in shared} | own


def apply_dismissals(session: Session) -> None:
    """Dismisses the findings that a lasting dismissal covers, and restores any whose has gone."""
    known = known_dismissals(session, session.review.latest.change)
    session.emit(*dismissal_events(session.review, known))


def dismissal_events(review: Review, known: Mapping[str, LastingDismissal]) -> Iterator[Event]:
    """Yields the events that bring the review's dismissed findings in line with `known`."""
    reading = review.reading
    for finding in review.latest.boards["flagged"].elements:
        if finding.kind != "bug" or finding.id in reading.restored:
            continue
        before = reading.dismissals.get(finding.id)
        is_withdrawn = bool(before and before.lasting and before.lasting not in known)
        if finding.id in reading.dismissed and not is_withdrawn:
            continue
        if found := next((one for one in known.values() if one.covers(finding)), None):
            yield FindingDismissed(finding=finding.id, reason=found.reason, lasting=found.id)
        elif is_withdrawn:
            yield from restoring_events(review, finding.id, by_user=False)


def restoring_events(review: Review, finding_id: str, *, by_user: bool) -> Iterator[Event]:
    """Yields the events that count a finding again, and stage the asks that went with it."""
    yield FindingRestored(finding=finding_id, by_user=by_user)
    if states := asks_to_restage(review, finding_id):
        yield AsksMarked(states=states)


def asks_to_restage(review: Review, finding_id: str) -> dict[str, AskState]:
    """The asks that a finding's dismissal withdrew and that still are, with their former states."""
    dismissal = review.reading.dismissals.get(finding_id)
    withdrew = dismissal.withdrew.items() if dismissal else ()
    return {key: state for key, state in withdrew if review.asks[key].state == "withdrawn"}
