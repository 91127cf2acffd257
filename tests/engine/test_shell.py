import asyncio
import os
import signal
import sys
import time

from rennet_tui.engine import background
from rennet_tui.engine.shell import LINE_BYTES, run_shell
from tests.reviews import until
from tests.rounds import is_running

CHILD = "sleep 30 & echo $! > new; mv new child; wait"


def started_child(folder):
    """Waits for the process id that `CHILD` writes, without letting the event loop run."""
    deadline = time.monotonic() + 30
    while not (folder / "child").exists():
        assert time.monotonic() < deadline
        os.sched_yield()
    child = (folder / "child").read_text()
    assert is_running(child)
    return child


def test_both_streams_come_as_lines_with_the_exit_status(tmp_path):
    lines = []
    command = r"cat; printf 'caf\351\r\n' >&2; pwd; printf last; exit 7"

    status = asyncio.run(run_shell(command, tmp_path, "given\n", lines.append))

    assert (status, lines) == (7, ["given", "caf\ufffd", str(tmp_path), "last"])


def test_unread_input_and_an_endless_line_do_no_harm(tmp_path):
    lines = []
    command = "head -c 3000000 /dev/zero; echo; echo next"

    asyncio.run(run_shell(command, tmp_path, "x" * 1_000_000, lines.append))

    assert list(map(len, lines)) == [LINE_BYTES, 4]


def test_a_child_left_in_the_background_is_ended_and_not_waited_for(tmp_path):
    async def steps():
        pids = []
        assert await run_shell("sleep 600 & echo $!", tmp_path, "", pids.append) == 0
        await until(lambda: not is_running(pids[0]))

    asyncio.run(steps())


def test_cancelling_ends_children_that_ignore_sigterm_or_have_left_the_group(tmp_path):
    apart = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(600)"
    command = f"trap '' TERM; sleep 600 & echo $!; {sys.executable} -c '{apart}' & wait"

    async def steps():
        pids = []
        shell = asyncio.create_task(run_shell(command, tmp_path, "", pids.append))
        await until(lambda: len(pids) == 2)
        assert all(map(is_running, pids))
        shell.cancel()
        await asyncio.wait([shell])
        await until(lambda: not any(map(is_running, pids)))

    asyncio.run(steps())


def test_cancelling_during_start_up_ends_the_children_too(tmp_path):
    async def steps():
        shell = asyncio.create_task(run_shell(CHILD, tmp_path, "", print))
        await asyncio.sleep(0)  # the command is started, and the loop has done nothing since
        child = started_child(tmp_path)
        shell.cancel()
        await until(lambda: shell.done() and not is_running(child))

    asyncio.run(steps())


def test_quitting_waits_until_the_command_is_ended_however_long_that_takes(tmp_path, monkeypatch):
    monkeypatch.setattr(background, "CLOSE_SECONDS", 0)
    thread = background.Background()
    thread.start(run_shell(f"trap '' TERM; {CHILD}", tmp_path, "", print))
    child, killpg, sent = started_child(tmp_path), os.killpg, []
    monkeypatch.setattr(os, "killpg", lambda *call: (killpg(*call), sent.append(call[1])))

    thread.close()

    assert sent == [signal.SIGTERM, signal.SIGKILL]
    asyncio.run(until(lambda: not is_running(child)))
