"""Work off the UI thread: its errors, storing what is typed, and quitting in the middle of it."""

import asyncio
import threading

import pytest

from rennet_tui.engine import checks
from rennet_tui.engine.background import CLOSE_SECONDS
from rennet_tui.engine.rounds import undoing
from rennet_tui.engine.targets import recapture
from rennet_tui.review.errors import RennetError
from rennet_tui.review.reading import DraftSaved
from rennet_tui.store.log import Store
from rennet_tui.ui import watchers
from tests.replies import seats
from tests.reviews import QUEUE, QUEUE_CHANGE, reviewed
from tests.rounds import MEND, all_addressed, ask
from tests.ui.reviewer import NARROW, reviewing, synchronous
from tests.ui.test_asks import stored


@synchronous
async def test_a_fault_in_background_work_is_logged_and_the_app_goes_on(unseated, monkeypatch):
    async def broken(session):
        raise KeyError("no such thing")

    monkeypatch.setattr(checks, "run_check", broken)
    async with reviewing(size=(240, 24)) as user:
        await user.command("run the check")
        await user.sees("KeyError", "crash-")
        await user.press("g", "J")
        assert user.place[0] == "jobs/retry.py"


@pytest.mark.parametrize("error", [RennetError("The store is busy."), ValueError("odd")])
@synchronous
async def test_a_watcher_is_restarted_after_an_error_which_is_reported_once(monkeypatch, error):
    monkeypatch.setattr(watchers, "FIRST_RESTART_SECONDS", 0)
    starts, reported = [], []

    async def watcher(session, update):
        starts.append(session)
        if len(starts) < 3:
            raise error

    await watchers.keep_running(watcher, "the session", print, reported.append)
    assert len(starts) == 3
    assert [str(error) in str(each) for each in reported] == [True]


@synchronous
async def test_the_tree_is_still_watched_after_a_fault(unseated, monkeypatch):
    answers = iter([ValueError("odd")])

    def has_moved(session):
        if error := next(answers, None):
            raise error
        return True

    monkeypatch.setattr(recapture, "has_moved", has_moved)
    monkeypatch.setattr(watchers, "LEAST_POLL_SECONDS", 0.01)
    monkeypatch.setattr(watchers, "FIRST_RESTART_SECONDS", 0)
    monkeypatch.setattr(watchers, "POLL_COST_RATIO", 0)
    async with reviewing(size=NARROW) as user:
        await user.sees("ValueError", "has moved.")


@synchronous
async def test_typing_goes_on_while_the_store_is_busy_and_all_of_it_is_kept(unseated, monkeypatch):
    free, threads, append = threading.Event(), [], Store.append

    def busy(store, review, events, position):
        if isinstance(events[0], DraftSaved):
            threads.append(threading.current_thread())
            assert free.wait(30)
        return append(store, review, events, position)

    monkeypatch.setattr(Store, "append", busy)
    async with reviewing(size=NARROW) as user:
        await user.type("cfirst")
        await user.until(lambda: threads)
        await user.type(" and second")
        await user.sees("first and second")
        assert len(threads) == 1 and threads[0] is not threading.current_thread()
        free.set()
        await user.press("ctrl+c")
    assert stored().reading.draft.text == "first and second"


def test_quitting_waits_for_an_undo_and_redo_takes_it_back(repo, server, installed, monkeypatch):
    repo.change(QUEUE, QUEUE_CHANGE)
    server.reply = seats(other=all_addressed)
    ask(reviewed())
    begun, undo = threading.Event(), undoing._undo

    def slow_undo(*arguments):
        """Outlasts the moment that quitting gives to other work."""
        begun.set()
        threading.Event().wait(CLOSE_SECONDS + 0.3)
        return undo(*arguments)

    async def undo_and_quit():
        async with reviewing(size=NARROW, worker_command=MEND) as user:
            await user.press("r")
            await user.sees("Worker  command")
            await user.press("enter")
            await user.sees("U undo")
            assert repo.git("status", "-s")
            await user.press("U", "U")
            await user.until(begun.is_set)
            await user.press("q")

    async def redo():
        async with reviewing(size=NARROW) as user:
            await user.sees("Since generation 2")  # opening reports on what the undo changed
            await user.settled()
            await user.press("ctrl+r")
            await user.sees("Round 1 is redone")

    monkeypatch.setattr(undoing, "_undo", slow_undo)
    asyncio.run(undo_and_quit())
    assert repo.git("status", "-s") == ""
    assert stored().rounds[0].undone
    asyncio.run(redo())
    assert repo.git("status", "-s")
