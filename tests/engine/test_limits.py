import asyncio
import time

import pytest

from rennet_tui.engine import resuming
from rennet_tui.engine.resuming import resume, resume_automatically
from rennet_tui.engine.runs import stop
from tests.replies import job_of
from tests.reviews import QUEUE, QUEUE_CHANGE, board, complete, jobs, opened, reviewed


class Clock:
    """The engine's wall clock, which a test can move past a limit's reset."""

    ahead = 0

    def time(self):
        return time.time() + self.ahead


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(resuming, "POLL_SECONDS", 0.002)
    monkeypatch.setattr(resuming, "time", Clock())
    return resuming.time


@pytest.fixture
def limited(repo, server):
    """Flagged has finished, and Decisions has met the limit."""
    repo.change(QUEUE, QUEUE_CHANGE)
    server.fault = lambda number, request: "limit" if job_of(request) == "decisions" else None
    session = reviewed()
    server.fail(None)
    server.requests.clear()
    return session


def watch(*sessions):
    """Keeps the reviews on screen until they have had time to act and are idle."""

    async def attending():
        tasks = [asyncio.create_task(resume_automatically(session)) for session in sessions]
        for _ in range(2):
            await asyncio.sleep(0.05)
            while any(session.refresh().run.outcome is None for session in sessions):
                await asyncio.sleep(0.01)
        for task in tasks:
            assert task.cancel()

    complete(sessions[0], attending())
    return sessions[0].review.phase


def test_a_limit_keeps_finished_boards_and_resume_drafts_only_the_rest(limited, server):
    assert (limited.review.phase, board(limited, "flagged").status) == ("limited", "ready")
    assert limited.review.run.limited_until == pytest.approx(time.time() + 3600, abs=60)
    assert reviewed().review.phase == "reading"
    assert "decisions" in jobs(server) and "flagged" not in jobs(server)


def test_automatic_resume_is_off_by_default(limited, server, clock):
    clock.ahead = 4000
    assert (watch(opened()), server.requests) == ("limited", [])


def test_automatic_resume_waits_for_the_reset_and_fires_once_after_a_restart(
    limited, server, clock
):
    assert (watch(opened(auto_resume=True)), server.requests) == ("limited", [])
    clock.ahead = 4000
    assert watch(opened(auto_resume=True), opened(auto_resume=True)) == "reading"
    assert jobs(server).count("decisions") == 1


def test_after_stop_only_resume_by_hand_works(limited, server, clock):
    assert stop(limited)
    clock.ahead = 4000
    assert (watch(opened(auto_resume=True)), server.requests) == ("stopped", [])
    assert reviewed().review.phase == "reading"


def test_wait_sits_out_the_limit(limited, server, clock):
    server.fail("limit", 1)
    session = opened()

    def pass_the_time(review, event):
        clock.ahead = 4000 if review.phase == "limited" else 0

    session.subscribe(pass_the_time)
    complete(session, resume(session, wait=True))
    assert (session.review.phase, session.review.run.number) == ("reading", 3)
