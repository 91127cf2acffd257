"""What the user has decided about one repository: their dismissals, and the accepted command."""

import hashlib
from pathlib import Path

from rennet_tui.engine.session import Session
from rennet_tui.engine.settings.folders import main_checkout
from rennet_tui.review.dismissals import CommandAccepted, DismissalKept, LastingDismissal
from rennet_tui.review.model import Event
from rennet_tui.store.log import Store

LOG = "repositories"
"""The name under which the store keeps these events, in place of a review's id."""


class RepositoryRecord:
    """One repository's events in the store. A clone and its worktrees are one repository."""

    def __init__(self, store: Store, root: Path | str) -> None:
        self._store = store
        self._key = _digest(str(main_checkout(Path(root))))

    def dismissals(self) -> dict[str, LastingDismissal]:
        kept = (event for event in self._events() if isinstance(event, DismissalKept))
        return {e.id: e.dismissal for e in kept if e.dismissal and e.repository == self._key}

    def keep(self, dismissal: LastingDismissal) -> None:
        self._store.append(
            LOG, [DismissalKept(repository=self._key, id=dismissal.id, dismissal=dismissal)], 0
        )

    def withdraw(self, dismissal_id: str) -> None:
        self._store.append(
            LOG, [DismissalKept(repository=self._key, id=dismissal_id, dismissal=None)], 0
        )

    def is_accepted(self, command: str) -> bool:
        return CommandAccepted(repository=self._key, digest=_digest(command)) in self._events()

    def accept(self, command: str) -> None:
        self._store.append(LOG, [CommandAccepted(repository=self._key, digest=_digest(command))], 0)

    def _events(self) -> list[Event]:
        return self._store.read(LOG).events


def record_of(session: Session) -> RepositoryRecord:
    """The record of the review's repository. A review that is only planned has no root yet."""
    root = session.review.root or (session.repository.root if session.repository else Path.cwd())
    return RepositoryRecord(session.store, root)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "backslashreplace")).hexdigest()
