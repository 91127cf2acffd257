"""An unexpected error is a failure with a log, and a run can always be stopped."""

import asyncio
import stat

import pytest

from rennet_tui.engine import crashes, runs
from rennet_tui.engine.crashes import record_crash
from rennet_tui.engine.runs import lock_for_run, recorded_run, stop
from rennet_tui.engine.stored import open_stored
from rennet_tui.review.settings import Settings
from tests.changes.captured import SECRET, TOKEN
from tests.reviews import QUEUE, QUEUE_CHANGE, complete, opened


def test_a_crash_in_a_run_is_a_failure_with_a_private_masked_log(repo, home):
    repo.change(QUEUE, QUEUE_CHANGE)
    session = opened(model="none")

    async def crashing():
        async with recorded_run(session, "drafting"):
            raise KeyError(f"no such seat {TOKEN}")

    complete(session, crashing())
    (log,) = (home / "logs").iterdir()
    reason, text = session.review.run.reason, log.read_text(encoding="utf-8")
    assert session.review.phase == "failed"
    assert "no such seat" in reason and reason.endswith(str(log))
    assert "in crashing" in text and SECRET not in text + reason
    assert stat.S_IMODE(log.stat().st_mode) == 0o600


def test_a_crash_is_worded_even_when_masking_or_the_disk_fails(home, monkeypatch):
    monkeypatch.setattr(crashes, "mask", None)
    assert "(ValueError)" in str(record_crash(ValueError(TOKEN)))
    (log,) = (home / "logs").iterdir()
    assert SECRET not in log.read_text(encoding="utf-8")
    monkeypatch.setenv("RENNET_HOME", str(log))
    assert "No log could be written" in str(record_crash(ValueError()))


def test_old_logs_are_removed(home, monkeypatch):
    monkeypatch.setattr(crashes, "KEPT_LOGS", 2)
    for _ in range(4):
        record_crash(ValueError())
    assert len(list((home / "logs").iterdir())) == 2


def test_stop_from_another_process_works_after_a_failed_refresh(repo, monkeypatch):
    monkeypatch.setattr(runs, "POLL_SECONDS", 0.001)
    repo.change(QUEUE, QUEUE_CHANGE)
    session = opened(model="none")
    refresh = session.refresh

    def failing_once():
        session.refresh = refresh
        stop(open_stored(session.review.id, Settings()))
        raise OSError("the disk hiccupped")

    async def waiting():
        async with lock_for_run(session, wait=False), recorded_run(session, "drafting"):
            session.refresh = failing_once
            await asyncio.sleep(20)
            pytest.fail("Stop did not end the run")

    complete(session, waiting())
    assert session.review.phase == "stopped"
