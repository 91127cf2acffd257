"""The real command in a real terminal: the first frame, the ways out, and hostile text."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import sys
import termios
import time

import pytest

from rennet_tui.engine.settings.config_file import load_settings
from rennet_tui.engine.stored import open_stored
from rennet_tui.review import text
from rennet_tui.ui.screens import document
from tests.replies import bug, item, labels_in, seats
from tests.ui.reviewer import PATIENCE_SECONDS, reviewing, synchronous

LEAVE_SCREEN = b"\x1b[?1049l"
COMMAND = "from rennet_tui.cli.main import main; main()"
SLOW_EXTRAS = re.compile(
    r"(anthropic|git|betterleaks|markdown_it|.*_text_area|.*_data_table|rennet_tui\.ui\.screens)$"
)
ENGINE = re.compile(
    r"rennet_tui\.(changes|store|seats|forge|engine\.(?!api$))|sqlite3|tomllib|importlib\.metadata"
)
"""Pydantic imports the last of these when it builds its first validator."""
MARKUP, ESCAPE = 'rows[bold] + "[/red]"', "\x1b]0;owned\x07"


class Terminal:
    def __init__(self, *words, colours="truecolor", stderr=None, setup=""):
        self.fd, inner = pty.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 140, 0, 0))
        self.process = subprocess.Popen(
            [sys.executable, "-c", setup + COMMAND, *words],
            env={**os.environ, "TERM": "xterm-256color", "COLORTERM": colours},
            stdin=inner,
            stdout=inner,
            stderr=stderr or inner,
        )
        os.close(inner)
        self.output = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)

    def read_until(self, wanted):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while wanted not in self.output:
            assert time.monotonic() < deadline, self.output[-2000:]
            if select.select([self.fd], [], [], 0.1)[0]:
                self.output += os.read(self.fd, 65536)

    def ends(self):
        self.read_until(LEAVE_SCREEN)
        return self.process.wait(PATIENCE_SECONDS)


@pytest.mark.parametrize("way", [b"q", b"\x03", signal.SIGHUP])
def test_quitting_does_not_wait_for_a_stream_and_its_turn_is_counted(scene, server, way):
    hold = server.hold()
    with Terminal() as terminal:
        terminal.read_until(b"tokens \xc2\xb7 ~")
        assert hold.reached.wait(PATIENCE_SECONDS)
        if isinstance(way, bytes):
            os.write(terminal.fd, way)
        else:
            terminal.process.send_signal(way)
        assert terminal.ends() == 0
    assert not hold.released.is_set()
    review = open_stored(None, load_settings()).review
    assert (review.run.outcome, review.run.reason) == ("interrupted", "stopped")
    assert review.usage().unreported_turns >= 1


def test_added_lines_are_green_in_256_colours_and_stderr_may_go_elsewhere(unseated, tmp_path):
    log = tmp_path / "log"
    with log.open("w") as file, Terminal("--model", "none", colours="", stderr=file) as terminal:
        terminal.read_until(b"48;5;22m")
    assert log.read_text() == ""


def test_the_first_frame_has_the_diff_and_no_color_means_none(unseated, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    with Terminal("--model", "none") as terminal:
        terminal.read_until(b"Incomplete")
        terminal.read_until(b"quit")
    assert terminal.output.index(b"RateLimited") < terminal.output.index(b"quit")
    colours = re.findall(rb"[34]8;2;(\d+);(\d+);(\d+)", terminal.output)
    assert colours and all(red == green == blue for red, green, blue in colours)


def test_a_store_that_cannot_open_is_reported_on_a_restored_terminal(unseated, home):
    (home / "reviews.db").mkdir()
    with Terminal("--model", "none") as terminal:
        terminal.read_until(b"rennet: ")
        assert terminal.ends() in (2, 3)
    assert terminal.output.index(LEAVE_SCREEN) < terminal.output.index(b"rennet: ")
    assert b"Traceback" not in terminal.output


@pytest.mark.parametrize("can_fork", [True, False])
def test_the_first_frame_waits_for_no_engine_validator_dialog_or_sdk(unseated, tmp_path, can_fork):
    """Where the preview cannot be made in a child process, the engine is loaded first."""
    setup = f"""
import os, sys
from rennet_tui.ui.controller import ReviewController
def start(ui):
    open({str(tmp_path / "modules")!r}, "w").write("\\n".join(sys.modules))
    ui.app.exit()
ReviewController.start = start
{"" if can_fork else "del os.fork"}
"""
    with Terminal("--model", "none", setup=setup) as terminal:
        assert terminal.ends() == 0
    assert b"RateLimited" in terminal.output
    loaded = (tmp_path / "modules").read_text().split()
    assert list(filter(SLOW_EXTRAS.match, loaded)) == []
    assert bool(list(filter(ENGINE.match, loaded))) != can_fork


def test_the_first_frame_already_fills_the_pane(repo):
    repo.change({}, {"a.txt": "".join(f"line{number}.\n" for number in range(60))})
    with Terminal("--model", "none") as terminal:
        terminal.read_until("╰".encode())
    assert b"line28." in terminal.output.partition("╰".encode())[0]


def test_a_wrong_target_is_refused_before_the_screen_opens(unseated):
    with Terminal("reveiw") as terminal:
        terminal.read_until(b"Did you mean `rennet review`?")
        assert terminal.process.wait(PATIENCE_SECONDS) == 2
    assert b"\x1b[?1049h" not in terminal.output


@pytest.mark.parametrize("guarded", [True, False])
@synchronous
async def test_markup_and_escapes_from_outside_show_as_text(repo, server, monkeypatch, guarded):
    """With the guard off, the same steps put an escape on screen."""
    hostile = f"{MARKUP}{ESCAPE}"
    repo.change({"a.py": "x = 1\n"}, {"a.py": "x = 2\n", "[b]\x1b[31m.py": "y = 1\n"}, hostile)
    server.reply = seats(
        flagged=lambda r: [bug(hostile, labels_in(r)[0], text=hostile, fix=hostile)],
        question=[item("answer", hostile)],
    )
    if not guarded:
        monkeypatch.setattr(text, "_HIDDEN", re.compile("(?!)"))
    views = []
    async with reviewing() as user:
        for keys, way_back in (
            ("4", ()),
            ("c", ("enter",)),
            ("7", ()),
            ("D", ("escape",)),
            ("o", ("escape",)),
            ("L", ()),
        ):
            await user.press(keys)
            await user.sees(MARKUP)
            views.append(user.screen)
            await user.press(*way_back)
        await user.sees("Commit 1 of 1")
        views.append(user.screen)
    assert any("\x1b" in view for view in views) != guarded
    assert not guarded or all("␛" in view for view in views)


@pytest.mark.parametrize("guarded", [True, False])
@synchronous
async def test_no_link_image_or_entity_takes_effect_in_the_document(unseated, monkeypatch, guarded):
    source = "[a](https://example.com) ![b](x.png) <https://example.com> <b>c</b> &#x202E;d"
    if not guarded:
        monkeypatch.setattr(document, "DISABLED_RULES", [])
    async with reviewing() as user:
        user.ui.open(document.DocumentPage(user.ui, lambda: f"{source}\n\nThe end"))
        await user.sees("The end")
        assert (source in user.screen) == guarded


def test_a_lone_escape_is_a_key_without_waiting_for_more(unseated, monkeypatch):
    monkeypatch.setenv("ESCDELAY", "600000")  # what Textual alone would wait, in milliseconds
    with Terminal("--model", "none") as terminal:
        terminal.read_until(b"viewed")
        os.write(terminal.fd, b"?")
        terminal.read_until(b"START WITH THESE")
        terminal.output = b""
        os.write(terminal.fd, b"\x1b")
        terminal.read_until(b"viewed")
