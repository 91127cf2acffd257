"""One process at a time runs a review. A claim ends with its process, however that ends."""

from collections.abc import Iterator
from contextlib import contextmanager

from rennet_tui.engine.session import Session
from rennet_tui.review.errors import IncompleteError
from rennet_tui.review.model import Event
from rennet_tui.review.reading import QuestionUpdated
from rennet_tui.review.runs import RunEnded
from rennet_tui.review.state import Review
from rennet_tui.review.usage import UsageUpdated
from rennet_tui.store.database import worded


class BusyError(IncompleteError):
    """The review is claimed."""


@contextmanager
def claim(session: Session, patience: float = 0) -> Iterator[None]:
    """Raises BusyError after `patience` seconds. Inside, the review is up to date."""
    from filelock import FileLock, Timeout

    path = session.store.folder / "claims" / session.review.id
    lock = FileLock(path, thread_local=False)
    with worded(path):
        try:
            lock.acquire(timeout=patience)
        except Timeout:
            raise BusyError(
                f"Review {session.review.id} is already running. Let it finish, or stop it."
            ) from None
    try:
        run = session.refresh().run
        if run and run.outcome is None:
            reason = "Rennet was closed before it finished"
            ended = RunEnded(run=run.number, outcome="interrupted", reason=reason)
            session.emit(*_abandoned(session.review), ended)
        yield
    finally:
        lock.release()


def recover(session: Session) -> None:
    """Closes what a dead process left running. A live process's next event overrules this."""
    run = session.review.run
    if _abandoned(session.review) or (run and run.outcome is None):
        try:
            with claim(session):
                session.emit(*_abandoned(session.review))
        except BusyError:
            return


def _abandoned(review: Review) -> list[Event]:
    turns = [
        UsageUpdated(turn=turn.but(state="unreported", estimate=None))
        for turn in review.turns.values()
        if turn.state == "running"
    ]
    questions = [
        QuestionUpdated(question=question.but(state="failed", reason="interrupted"))
        for question in review.reading.questions.values()
        if question.state == "answering"
    ]
    return [*turns, *questions]
