"""One process at a time runs a review. A claim ends with its process, however that ends."""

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
    """The review is claimed."""


@contextmanager
def lock_review(session: Session, patience: float = 0) -> Iterator[None]:
    """Raises BusyError after `patience` seconds. Inside, the review is up to date."""
    busy = f"Review {session.review.id} is already running. Let it finish, or stop it."
    with _locked(session, session.review.id, patience, busy):
        run = session.review.run
        if run and run.outcome is None:
            reason = "Rennet was closed before it finished"
            ended = RunEnded(run=run.number, outcome="interrupted", reason=reason)
            session.emit(*_abandoned(session.review), ended)
        yield


def lock_task(session: Session, work: str, patience: float = 0) -> AbstractContextManager[None]:
    """Like `lock_review`, for one kind of work that may go on beside a run."""
    busy = f"Another Rennet is {work} for this review. Let it finish."
    return _locked(session, f"{session.review.id}.{work}", patience, busy)


def close_abandoned_work(session: Session) -> None:
    """Closes what a dead process left running. A live process's next event overrules this."""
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
