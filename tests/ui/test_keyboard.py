"""From the bytes that a terminal sends to keys, and what happens when the terminal closes."""

import os
import pty
import threading
import tty
from itertools import islice
from pathlib import Path

import pytest

from rennet_tui.ui import keyboard
from tests.ui.reviewer import PATIENCE_SECONDS
from tests.ui.test_terminal import Terminal


@pytest.fixture
def terminal():
    outer, inner = pty.openpty()
    stop = threading.Event()
    giving_up = threading.Timer(PATIENCE_SECONDS, stop.set)
    giving_up.start()
    yield outer, inner, keyboard.read_events(inner, stop)
    giving_up.cancel()
    os.close(outer)
    os.close(inner)


def keys(events, count):
    return [event.key for event in islice(events, count)]


def test_keys_typed_before_the_screen_opens_keep_their_meaning(terminal):
    outer, inner, events = terminal
    os.write(outer, b"?\x1bf\x1b[B\x1b\r")
    os.read(outer, 100)  # the echo shows that the terminal has taken them in
    tty.setraw(inner, when=tty.TCSANOW)
    assert keys(events, 6) == ["question_mark", "escape", "f", "down", "escape", "enter"]
    os.write(outer, b"\n\x1b\r\r" + "日".encode())
    assert keys(events, 4) == ["ctrl+j", "alt+enter", "enter", "日"]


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
