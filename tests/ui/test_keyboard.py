"""From the bytes that a terminal sends to keys, and what happens when the terminal closes."""

import os
import pty
import signal
import threading
import tty
from functools import partial
from itertools import islice
from pathlib import Path

import pytest

from rennet_tui.ui import keyboard
from tests.ui.reviewer import PATIENCE_SECONDS, reviewing, synchronous
from tests.ui.test_terminal import LEAVE_SCREEN, Terminal


@pytest.fixture
def terminal():
    outer, inner = pty.openpty()
    stop = threading.Event()
    giving_up = threading.Timer(PATIENCE_SECONDS, stop.set)
    giving_up.start()
    yield outer, inner, partial(keyboard.read_events, inner, stop)
    giving_up.cancel()
    os.close(outer)
    os.close(inner)


def keys(events, count):
    return [event.key for event in islice(events, count)]


def test_keys_typed_before_the_screen_opens_keep_their_meaning(terminal):
    outer, inner, read_events = terminal
    events = read_events(uses_alt=lambda: True)
    os.write(outer, b"?\x1bf\x1b[B\x1b\r")
    os.read(outer, 100)  # the echo shows that the terminal has taken them in
    tty.setraw(inner, when=tty.TCSANOW)
    assert keys(events, 6) == ["question_mark", "escape", "f", "down", "escape", "enter"]
    os.write(outer, b"\n\x1b\r\r" + "日".encode())
    assert keys(events, 4) == ["ctrl+j", "alt+enter", "enter", "日"]


@pytest.mark.parametrize(
    ("uses_alt", "wanted"), [(False, ["escape", "x", "up"]), (True, ["alt+x"])]
)
def test_escape_with_the_next_key_is_alt_only_where_alt_is_used(terminal, uses_alt, wanted):
    outer, inner, read_events = terminal
    tty.setraw(inner)
    events = read_events(lambda: uses_alt)
    os.write(outer, b"j")
    assert keys(events, 1) == ["j"]
    os.write(outer, b"\x1bx" if uses_alt else b"\x1bx\x1b[A")
    assert keys(events, len(wanted)) == wanted


@pytest.mark.parametrize("remapped", ["z", "alt+z"])
@synchronous
async def test_alt_is_used_while_typing_or_if_a_key_is_bound_with_it(unseated, home, remapped):
    (home / "config.toml").write_text(f'[keys]\nzoom = "{remapped}"')
    async with reviewing() as user:
        assert user.app.uses_alt() == (remapped == "alt+z")
        await user.press("B")
        await user.until(user.app.uses_alt)


def test_a_closed_terminal_ends_the_app_even_without_a_signal(unseated):
    with Terminal("--model", "none") as terminal:
        terminal.read_until(b"viewed")
        with Path(os.devnull).open() as nothing:
            os.dup2(nothing.fileno(), terminal.fd)
        assert terminal.process.wait(PATIENCE_SECONDS) == 0


def test_drawing_on_a_closed_terminal_raises_nothing():
    outer, inner = pty.openpty()
    os.close(outer)
    with os.fdopen(inner, "wb", buffering=0) as file:
        keyboard.ClosableOutput(file).write(b"frame")
        with pytest.raises(OSError):
            file.write(b"frame")


def test_the_screen_is_painted_again_after_a_stop_and_fg(unseated):
    with Terminal("--model", "none") as terminal:
        terminal.read_until(b"viewed")
        os.write(terminal.fd, b"?")
        terminal.read_until(b"START WITH THESE")
        terminal.process.send_signal(signal.SIGTSTP)
        terminal.read_until(LEAVE_SCREEN)
        os.waitpid(terminal.process.pid, os.WUNTRACED)
        terminal.output = b""
        terminal.process.send_signal(signal.SIGCONT)
        terminal.read_until(b"START WITH THESE")
