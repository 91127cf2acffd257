"""File locks that let one process at a time run a review. A lock is freed if its process dies."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from rennet_tui.engine.session import Session
from rennet_tui.review.errors import IncompleteError
from rennet_tui.review.model import Event
from rennet_tui.review.reading import QuestionUpdated
from rennet_tui.review.runs import RunEnded
from rennet_tui.review.state import Review
from rennet_tui.review.usage import UsageUpdated
from rennet_tui.store.database import translate_errors


class BusyError(IncompleteError):
    """Another process, or another task in this one, holds the lock."""


@contextmanager
def lock_review(session: Session, patience: float = 0) -> Iterator[None]:
    """Holds the review's lock, or raises BusyError after `patience` seconds.

    It first reads the latest events, and records as interrupted a run that a dead process left
    open.
    """
    busy = f"Review {session.review.id} is already running. Let it finish, or stop it."
    with _locked(session, session.review.id, patience, busy):
        run = session.review.run
        if run and run.outcome is None:
            reason = "Rennet was closed before it finished"
            ended = RunEnded(run=run.number, outcome="interrupted", reason=reason)
            session.emit(*_abandoned(session.review), ended)
        yield


def lock_task(session: Session, work: str, patience: float = 0) -> AbstractContextManager[None]:
    """Holds a separate lock for one kind of `work`, such as posting, that may overlap a run."""
    busy = f"Another Rennet is {work} for this review. Let it finish."
    return _locked(session, f"{session.review.id}.{work}", patience, busy)


def close_abandoned_work(session: Session) -> None:
    """Marks as ended the run, turns and questions that a dead process left running.

    If a turn's process is alive after all, its next event replaces the mark.
    """
    run = session.review.run
    if _abandoned(session.review) or (run and run.outcome is None):
        with suppress(BusyError), lock_review(session):
            session.emit(*_abandoned(session.review))


@contextmanager
def _locked(session: Session, name: str, patience: float, busy: str) -> Iterator[None]:
    from filelock import FileLock, Timeout

    path = session.store.folder / "claims" / name
    lock = FileLock(path, thread_local=False)
    with translate_errors(path):
        try:
            lock.acquire(timeout=patience)
        except Timeout:
            raise BusyError(busy) from None
    try:
        session.refresh()
        yield
    finally:
        lock.release()


def _abandoned(review: Review) -> list[Event]:
    """The events that mark every running turn and unanswered question as having been cut off."""
    turns = [
        UsageUpdated(turn=turn.replace(state="unreported", estimate=None))
        for turn in review.turns.values()
        if turn.state == "running"
    ]
    questions = [
        QuestionUpdated(question=question.replace(state="failed", reason="interrupted"))
        for question in review.reading.questions.values()
        if question.state == "answering"
    ]
    return [*turns, *questions]
