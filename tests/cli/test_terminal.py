"""What the command does on a real terminal."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios
from contextlib import suppress
from sys import executable

import pytest

from tests.replies import job_of

PATIENCE_SECONDS = 60
ALTERNATE_SCREEN = "\x1b[?1049h"


def take_terminal():
    fcntl.ioctl(2, termios.TIOCSCTTY, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background job inherits it ignored


class Terminal:
    def __init__(self, words, **streams):
        self._near, far = pty.openpty()
        fcntl.ioctl(far, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        self._read = b""
        self.process = subprocess.Popen(
            [executable, "-m", "rennet_tui", *words],
            start_new_session=True,
            preexec_fn=take_terminal,
            **{"stdin": far, "stdout": far, "stderr": far} | streams,
        )
        os.close(far)

    def read(self, until=None):
        """All that has been written, once it holds `until` or the command has ended."""
        with suppress(OSError):  # how Linux says that the far side has closed
            while until is None or until.encode() not in self._read:
                assert select.select([self._near], [], [], PATIENCE_SECONDS)[0]
                if not (chunk := os.read(self._near, 65536)):
                    break
                self._read += chunk
        return self._read.decode(errors="replace")

    def press(self, keys):
        os.write(self._near, keys.encode())

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._near)


@pytest.fixture
def terminal():
    opened = []

    def start(*words, **streams):
        opened.append(Terminal(words, **streams))
        return opened[-1]

    yield start
    for one in opened:
        one.close()


def test_a_piped_patch_opens_on_screen_and_the_keys_still_work(changed, tmp_path, terminal):
    (tmp_path / "a.diff").write_text(changed.git("diff", "main..change") + "\n")

    with (tmp_path / "a.diff").open() as patch:
        screen = terminal("--patch", "-", "--model", "none", stdin=patch)
    assert "reset_at" in screen.read("reset_at")
    screen.press("q")

    assert ALTERNATE_SCREEN in screen.read()
    assert screen.process.wait(PATIENCE_SECONDS) == 0


def test_a_stored_review_opens_by_its_id_from_any_branch(changed, rennet, terminal):
    review = rennet("review", "--model", "none", "--format", "json").json["review_id"]
    changed.git("switch", "-q", "main")

    assert "reset_at" in terminal("--review", review, "--model", "none").read("reset_at")


def test_a_wrong_call_is_told_before_the_screen_opens(changed, terminal):
    screen = terminal("reveiw")

    said = screen.read()

    assert screen.process.wait(PATIENCE_SECONDS) == 2
    assert "Did you mean `rennet review`?" in said and ALTERNATE_SCREEN not in said


def test_live_spend_is_one_rewritten_line_and_ctrl_c_ends_it(flawed, server, rennet, terminal):
    server.hold(lambda request: job_of(request) == "flagged")
    screen = terminal("review", stdout=subprocess.DEVNULL)

    status = screen.read("3 of 5 boards · ~").rpartition("\n")[2]
    screen.press("\x03")

    assert status.startswith("\r\x1b[Kdrafting") and "3 of 5 boards · ~" in status
    assert screen.read().endswith("\r\x1b[Krennet: interrupted. What was finished is stored.\r\n")
    assert screen.process.wait(PATIENCE_SECONDS) == 130
    assert rennet("show", "--format", "json").json["reason"] == "stopped"
