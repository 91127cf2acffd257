import io
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from tests.replies import job_of, seats
from tests.rounds import MEND, all_addressed, is_report, is_running

COUNTED = f"echo started >> ../starts; {MEND}"


@pytest.fixture
def asked(changed, rennet, server):
    server.reply = seats(other=all_addressed)
    rennet("review")
    rennet("ask", "add", "queue/retry.py:2", "Cancel the timer")
    return changed


@contextmanager
def ended_after(command, by=signal.SIGKILL):
    """Runs a round in its own process, which gets the signal when the block ends."""
    entry = "from rennet_tui.cli.main import main; main()"
    words = [sys.executable, "-c", entry, "round", "--worker-command", command]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.send_signal(by)


def wait_until(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def written(path):
    wait_until(lambda: path.exists() and path.read_text().endswith("\n"))
    return path.read_text()


def assert_worked_once(repo, review):
    assert (repo.path.parent / "starts").read_text() == "started\n"
    assert (repo.path / "queue/retry.py").read_text().count("cancel(job)") == 1
    assert [one["receipt"]["paths"] for one in review["rounds"]] == [["queue/retry.py"]]
    assert (review["generation"], review["asks"][0]["state"]) == (2, "addressed")
    assert review["coverage"]["unread"] == 0


def test_a_round_prints_the_receipt_and_report_and_undo_takes_it_back(asked, rennet):
    ran = rennet("round", "--worker-command", f"printf 'at work\\033]0;x\\a'; {MEND}")

    assert ran.code == 0 and "│ at work␛" in ran.err
    assert "command worker changed 1 file" in ran.out
    assert "A1   [addressed] Cancel the timer" in ran.out
    assert "No ask is open" in rennet("round").complaint
    undone = rennet("round", "--undo", "--format", "json")
    assert (undone.code, undone.json["asks"][0]["state"]) == (0, "staged")
    assert asked.git("status", "-s") == ""


def test_a_failed_worker_exits_3_and_an_unjudged_ask_0(asked, rennet, server):
    failed = rennet("round", "--worker-command", "exit 9", "--format", "json")
    assert (failed.code, failed.json["rounds"][0]["receipt"]["outcome"]) == (3, "failed")
    assert "status 9" in failed.complaint

    server.reply = seats()
    unjudged = rennet("round", "--worker-command", MEND, "--format", "json")
    assert (unjudged.code, unjudged.json["asks"][0]["state"]) == (0, "staged")


def test_the_order_can_be_printed_edited_and_sent(asked, rennet, tmp_path):
    order = rennet("round", "--dry-run").out
    printed = rennet("round", "--dry-run", "--format", "json").json
    assert (printed["schema_version"], printed["asks"], printed["order"]) == (1, ["A1"], order)
    (tmp_path / "order.md").write_bytes(f"\ufeff{order}Be brief.\n".encode())
    (tmp_path / "empty.md").touch()

    for wrong in ("../missing.md", "../empty.md"):
        assert rennet("round", "--order", wrong, "--worker-command", MEND).code == 2
    rennet("round", "--order", "../order.md", "--worker-command", "cat > ../got")

    assert (tmp_path / "got").read_text() == f"{order}Be brief.\n"
    assert asked.git("status", "-s") == ""


@pytest.mark.parametrize("way", [["--done"], []])
def test_a_manual_round_ends_with_done_or_enter(asked, rennet, monkeypatch, way):
    monkeypatch.setattr(sys, "stdin", io.StringIO(""))
    waiting = rennet("round", "--worker", "manual")
    assert waiting.code == 3 and "## A1" in waiting.err and "--done" in waiting.complaint
    asked.write({"queue/retry.py": "mended = True\n"})
    monkeypatch.setattr(sys, "stdin", io.StringIO("" if way else "\n"))

    done = rennet("round", *way, "--format", "json")

    assert (done.code, done.json["asks"][0]["state"]) == (0, "addressed")


def test_kill_9_while_working_starts_no_second_worker_and_loses_no_edit(asked, rennet, tmp_path):
    waits = "echo $$ > ../pid; until [ -e ../go ]; do sleep 0.02; done"
    try:
        with ended_after(f"echo started >> ../starts; {waits}; {MEND}"):
            orphan = int(written(tmp_path / "pid"))

        assert rennet("show").code == 0
        for words in (["--worker-command", COUNTED], ["--undo"]):
            refused = rennet("round", *words)
            assert refused.code == 3 and str(orphan) in refused.complaint
    finally:
        (tmp_path / "go").touch()
    wait_until(lambda: not is_running(orphan))
    os.utime(next(asked.path.glob(".git/rennet/*/pulse")), (0, 0))

    finished = rennet("round", "--worker-command", COUNTED, "--format", "json")

    assert (finished.code, finished.json["rounds"][0]["receipt"]["outcome"]) == (3, "interrupted")
    assert_worked_once(asked, finished.json)
    assert "queue/retry.py changed while Rennet was closed" in rennet("round", "--undo").complaint
    assert rennet("round", "--undo", "--force").code == 0


@pytest.mark.parametrize("held", [is_report, lambda request: job_of(request) == "flagged"])
def test_kill_9_while_reporting_or_drafting_is_finished_by_the_next_review(
    asked, rennet, server, held
):
    hold = server.hold(held)
    with ended_after(COUNTED):
        assert hold.reached.wait(30)
    hold.release()

    finished = rennet("review", "--format", "json")

    assert finished.code == 0
    assert_worked_once(asked, finished.json)
    assert rennet("round", "--undo").code == 0 and asked.git("status", "-s") == ""


def test_sigterm_takes_the_worker_along(asked, rennet, tmp_path):
    with ended_after(f"{COUNTED}; sleep 600 & echo $! > ../pid; wait", by=signal.SIGTERM):
        child = written(tmp_path / "pid")
        assert is_running(child)

    wait_until(lambda: not is_running(child))
    assert_worked_once(asked, rennet("review", "--format", "json").json)


def test_undo_lists_what_it_set_aside_redo_brings_it_back_and_delete_names_it(asked, rennet):
    asked.write({".git/info/exclude": "dev.sqlite\n", "dev.sqlite": "rows"})
    ran = rennet("round", "--worker-command", "echo mine > notes.md; git clean -qfX")
    assert "Deleted the ignored file dev.sqlite" in ran.out

    undone = rennet("round", "--undo", "--format", "json")

    folder = undone.json["rounds"][0]["restoration"]["folder"]
    assert f"Set aside in {folder} (redo brings them back):\n  notes.md\n" in undone.err
    assert rennet("round", "--redo").code == 0 and asked.git("status", "-s") == "?? notes.md"
    assert "no undo to take back" in rennet("round", "--redo").complaint
    rennet("round", "--undo")
    (kept,) = asked.path.glob(".git/rennet/set-aside/*/*/notes.md")
    assert f"  {kept}\n" in rennet("delete", "--all").out


def test_undo_and_redo_print_the_round_that_they_moved(asked, rennet):
    rennet("round", "--worker-command", MEND)
    rennet("ask", "add", "queue/retry.py:1", "Add notes")
    rennet("round", "--worker-command", "echo note > notes.txt")
    for option, number in [("--undo", 2), ("--undo", 1), ("--redo", 1), ("--redo", 2)]:
        blocks = re.findall(r"(?m)^Round (\d)  ", rennet("round", option).out)
        assert blocks == [str(number)]
