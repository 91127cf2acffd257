"""Takes the review's lock for a run, records how the run ends, and stops it on request."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from decimal import Decimal

from rennet_tui.engine.crashes import record_crash
from rennet_tui.engine.locks import BusyError, lock_review
from rennet_tui.engine.session import Session
from rennet_tui.review.errors import RennetError
from rennet_tui.review.model import Event
from rennet_tui.review.rounds import open_round
from rennet_tui.review.runs import LimitHit, RunEnded, RunStarted, Stopped, Work, can_stop
from rennet_tui.review.state import Review
from rennet_tui.seats.request import LimitError, NoCredentialsError

POLL_SECONDS = 0.25


@asynccontextmanager
async def lock_for_run(session: Session, wait: bool) -> AsyncIterator[None]:
    """Holds the review's lock. If it is taken, raises BusyError, or with `wait`, waits for it."""
    with ExitStack() as held:
        while True:
            try:
                held.enter_context(lock_review(session))
                break
            except BusyError:
                if not wait:
                    raise
                await asyncio.sleep(POLL_SECONDS)
                session.refresh()
        yield


@asynccontextmanager
async def recorded_run(session: Session, work: Work) -> AsyncIterator[int]:
    """Records the block as one run, and gives its number. The caller holds the review's lock.

    An error, a usage limit or Stop ends the run and is stored with it, not raised.
    """
    run = session.emit(RunStarted(work=work)).run
    assert run is not None
    session.seats.reset()
    # The budget is for this command, and for the earlier tries at the generation that it finishes.
    latest = session.review.latest
    earlier = None if latest.settled else session.review.usage(latest.number).usd
    if not session.seats.shares_budget:
        session.seats.spent = earlier or Decimal()
    polling = asyncio.create_task(poll_store(session))
    ending: list[Event] = []
    try:
        with stoppable(session):
            yield run.number
            ending = [RunEnded(run=run.number, outcome="done")]
    except RennetError as error:
        if isinstance(error, LimitError):
            ending = [LimitHit(run=run.number, until=error.until)]
        failed = RunEnded(run=run.number, outcome="failed", reason=str(error))
        ending.append(failed.replace(lacks_model=isinstance(error, NoCredentialsError)))
    except Exception as error:
        ending = [RunEnded(run=run.number, outcome="failed", reason=str(record_crash(error)))]
    finally:
        polling.cancel()
        session.emit(*ending or [RunEnded(run=run.number, outcome="interrupted", reason="stopped")])
        await asyncio.wait([polling])


@contextmanager
def stoppable(session: Session) -> Iterator[None]:
    """Lets Stop, from any thread or process, cancel the block. The code after it still runs."""
    task, loop = asyncio.current_task(), asyncio.get_running_loop()
    assert task is not None
    inside, stopped = True, False

    def cancel() -> None:
        nonlocal stopped
        if inside and not stopped:
            stopped = task.cancel()

    def listen(_: Review, event: Event) -> None:
        if isinstance(event, Stopped):
            loop.call_soon_threadsafe(cancel)

    unsubscribe = session.subscribe(listen)
    try:
        yield
    except asyncio.CancelledError:
        if not stopped or task.uncancel():
            raise
    finally:
        inside = False
        unsubscribe()


def stop(session: Session) -> bool:
    """Stops the run and any background turn, and any automatic resume. False if all was idle."""
    review = session.refresh()
    if busy := can_stop(review.run) or bool(review.activity or review.usage().running_turns):
        session.emit(Stopped())
    return busy


async def stop_drafting(session: Session) -> None:
    """Stops the seats, and waits until the review's lock is free. A round is left to run."""
    while not open_round(session.refresh().rounds):
        with suppress(BusyError), lock_review(session):
            return
        if session.review.phase in ("drafting", "reporting"):
            stop(session)
        await asyncio.sleep(POLL_SECONDS)


async def poll_store(session: Session) -> None:
    """Reads what other processes store, such as Stop. A read that fails is tried again."""
    logged = False
    while True:
        await asyncio.sleep(POLL_SECONDS)
        try:
            session.refresh()
        except Exception as error:
            if not logged:
                record_crash(error)
                logged = True
