"""Signals, full disks, closed pipes and bad stores: a clear line, and nothing overwritten."""

import os
import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.replies import job_of

RENNET = (sys.executable, "-m", "rennet_tui")
NO_MODEL = ("review", "--model", "none")
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
PATIENCE_SECONDS = 60


def run(*words, **options):
    ran = subprocess.run([*RENNET, *words], timeout=PATIENCE_SECONDS, **PIPES | options)
    assert "Traceback" not in ran.stderr and "Exception" not in ran.stderr
    return ran


def files_within(limit):
    """To a process, a limit on the size of its files is a disk with only that much room."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))


def default_signals():
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_prints_what_there_is_and_a_later_review_finishes(flawed, server, rennet, number):
    held = server.hold(lambda request: job_of(request) == "verifier")
    with subprocess.Popen([*RENNET, "review"], preexec_fn=default_signals, **PIPES) as process:
        reached = held.reached.wait(PATIENCE_SECONDS)
        process.send_signal(number)
        out, err = process.communicate(timeout=PATIENCE_SECONDS)

    assert reached and process.returncode == 128 + number
    assert "Stop leaves the timer" in out and err.endswith("What was finished is stored.\n")
    stored = rennet("show", "--format", "json").json
    assert (stored["phase"], stored["reason"]) == ("stopped", "stopped")
    assert stored["usage"]["unreported_turns"] >= 1

    held.release()
    assert rennet("review").code == 0
    assert [job_of(request) for request in server.requests].count("flagged") == 1


def test_leaving_runs_cleanups_and_waits_for_no_thread():
    program = (
        "import atexit, threading, rennet_tui.cli.main as m;"
        "atexit.register(print, 'cleaned');"
        "threading.Thread(target=threading.Event().wait).start();"
        "m.main()"
    )

    ran = subprocess.run([sys.executable, "-c", program, "-h"], timeout=PATIENCE_SECONDS, **PIPES)

    assert ran.returncode == 0 and ran.stdout.endswith("cleaned\n")


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)

    ran = run("list", stdout=writer)

    os.close(writer)
    assert (ran.returncode, ran.stderr) == (141, "")


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_result_that_cannot_be_written_is_an_error(tmp_path, monkeypatch, unbuffered):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    with (tmp_path / "out").open("w") as out:
        ran = run("completion", "bash", stdout=out, preexec_fn=files_within(100))

    assert ran.returncode == 3 and "Cannot write the result" in ran.stderr


def test_an_encoding_that_lacks_a_character_escapes_it(changed, rennet):
    rennet(*NO_MODEL)

    ran = run("show", env=os.environ | {"PYTHONIOENCODING": "ascii"})

    assert ran.returncode == 0 and ran.stdout.startswith("change \\u2190 main")


def test_a_full_disk_loses_nothing_that_was_stored(changed, monkeypatch, rennet):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # the limit would cut a .pyc short too
    rennet(*NO_MODEL)
    rennet("ask", "add", "README.md:1", "Keep me")
    changed.commit({"big.txt": "\n".join(os.urandom(40).hex() for _ in range(5000))})

    ran = run(*NO_MODEL, preexec_fn=files_within(100_000))

    assert ran.returncode == 3 and "Free some space" in ran.stderr
    assert "Keep me" in rennet("ask", "list").out
    assert rennet(*NO_MODEL).code == 0


def test_a_home_that_cannot_be_written_names_the_remedy(changed, home, server, rennet):
    home.rmdir()
    home.write_text("a file where the folder should be")

    ran = rennet("review")

    assert (ran.code, server.requests) == (3, []) and "RENNET_HOME" in ran.complaint
    assert home.read_text() == "a file where the folder should be"


def damaged(path):
    path.write_bytes(b"not a database" * 100)


def newer(path):
    with closing(sqlite3.connect(path)) as store:
        store.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(("make", "told"), [(damaged, "is damaged"), (newer, "a newer Rennet")])
def test_a_store_that_cannot_be_read_is_left_as_it_is(changed, home, rennet, make, told):
    make(store := home / "reviews.db")
    before = store.read_bytes()

    for words in (NO_MODEL, ["show"], ["list"], ["usage"], ["delete", "--all"]):
        ran = rennet(*words)

        assert (ran.code, ran.out) == (2, "") and told in ran.complaint
    assert store.read_bytes() == before
