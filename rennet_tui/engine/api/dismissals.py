"""Dismisses and restores findings, and lists, shares and withdraws the lasting dismissals."""

from pathlib import Path
from typing import NamedTuple

from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.secrets.credentials import mask
from rennet_tui.engine.api.asks import ask_text_from
from rennet_tui.engine.api.reading import find_finding
from rennet_tui.engine.dismissals.applying import asks_to_restage, restoring_events
from rennet_tui.engine.dismissals.shared_file import SharedDismissals
from rennet_tui.engine.session import Session
from rennet_tui.engine.settings.folders import data_folder
from rennet_tui.engine.settings.repository_record import RepositoryRecord, record_of
from rennet_tui.review.asks import Ask, AsksMarked
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.dismissals import LastingDismissal, lasting
from rennet_tui.review.errors import RennetError
from rennet_tui.review.reading import FindingDismissed
from rennet_tui.review.state import Review
from rennet_tui.review.text import one_line
from rennet_tui.store.log import Store


class ListedDismissal(NamedTuple):
    dismissal: LastingDismissal
    shared: bool
    """Whether it is in the checkout's `REVIEW.md`."""


class Outcome(NamedTuple):
    """A finding that was dismissed or restored, and a sentence on that and on its asks."""

    finding: Element
    label: str


def dismiss_finding(
    session: Session, finding_id: str, reason: str = "", *, share: bool = False
) -> Outcome:
    """Dismisses a finding in this review, and in any other that finds it on the same code.

    With `share`, the dismissal is also written into the checkout's `REVIEW.md`.
    """
    finding = find_finding(session, finding_id)
    reason = reason.strip() or (
        session.review.reading.dismissed.get(finding.id, "") if share else ""
    )
    kept = lasting(finding, mask(reason))
    if share:
        repository = session.repository
        if not reason:
            raise RennetError("A shared dismissal needs a reason, for the team to read.")
        if repository is None or kept is None:
            gone = "This review has no checkout" if repository is None else "Its code is gone"
            raise RennetError(f"{gone}, so the dismissal of {finding.id} cannot be shared.")
        SharedDismissals(repository.root).add(kept)
    if kept:
        record_of(session).keep(kept)
    asks = {ask.id: ask.state for ask in _asks_repeating(session.review, finding)}
    session.emit(
        FindingDismissed(
            finding=finding.id, reason=reason, lasting=kept.id if kept else "", withdrew=asks
        ),
        AsksMarked(states=dict.fromkeys(asks, "withdrawn")),
    )
    also = f", and withdrew {', '.join(asks)}" if asks else ""
    return Outcome(finding, f"Dismissed {finding.id}{also}")


def _asks_repeating(review: Review, finding: Element) -> list[Ask]:
    """The open asks that were staged from a finding, and have no words of the reviewer's own."""
    versions = (each.elements.get(finding.id) for each in review.generations)
    texts = {ask_text_from(version) for version in versions if version}
    asks = (ask for ask in review.asks.values() if ask.is_open and ask.finding == finding.id)
    return [ask for ask in asks if ask.text in texts]


def restore_finding(session: Session, finding_id: str) -> Outcome:
    """Counts a finding again, with its asks, and withdraws the user's own lasting dismissal."""
    finding = find_finding(session, finding_id)
    dismissal = session.review.reading.dismissals.get(finding.id)
    if dismissal and dismissal.lasting:
        record_of(session).withdraw(dismissal.lasting)
    asks = asks_to_restage(session.review, finding.id)
    session.emit(*restoring_events(session.review, finding.id, by_user=True))
    also = f", and staged {', '.join(asks)} again" if asks else ""
    return Outcome(finding, f"Restored {finding.id}{also}")


def list_dismissals(folder: Path | None = None) -> list[ListedDismissal]:
    """The lasting dismissals of the checkout at `folder`: the user's own, then the team's."""
    root = Repository.find(folder or Path.cwd()).root
    own = RepositoryRecord(Store(data_folder()), root).dismissals()
    shared = SharedDismissals(root).read()
    return [ListedDismissal(one, key in shared) for key, one in (own | shared).items()]


def withdraw_dismissals(typed_ids: list[str], folder: Path | None = None) -> list[ListedDismissal]:
    """Withdraws lasting dismissals, and takes the shared ones out of the checkout's `REVIEW.md`."""
    root = Repository.find(folder or Path.cwd()).root
    listed = {one.dismissal.id: one for one in list_dismissals(root)}
    chosen = list(dict.fromkeys(typed.lower() for typed in typed_ids))
    if unknown := [key for key in chosen if key not in listed]:
        raise RennetError(
            f"There is no dismissal {one_line(unknown[0])}, so none was withdrawn.",
            "`rennet dismissals` lists them.",
        )
    if shared := {key for key in chosen if listed[key].shared}:
        SharedDismissals(root).remove(shared)
    record = RepositoryRecord(Store(data_folder()), root)
    for key in chosen:
        record.withdraw(key)
    return [listed[key] for key in chosen]
