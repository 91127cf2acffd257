"""Reads the keyboard on Linux and macOS, so that Escape acts as quickly as any other key.

It also keeps the keys that were typed during launch, and ends the app if the terminal closes.
"""

import os
import re
import sys
from codecs import getincrementaldecoder
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from select import select
from threading import Event
from typing import Any, TextIO, cast

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from rennet_tui.ui.app import RennetApp

ESCAPE = "\x1b"
ESCAPE_SECONDS = 0.01
"""How long a lone Escape waits to see whether it begins another key's sequence, as in tmux."""
POLL_SECONDS = 0.1
READ_BYTES = 4096
ALT_ENTER, KITTY_ALT_ENTER = "\x1b\r", "\x1b[13;3u"
"""Textual reads the first as a plain Enter, and the second as `alt+enter`."""
KITTY_ESCAPE = "\x1b[27u"
ESCAPE_BEFORE_KEY = re.compile(r"\x1b(?=[^\[O])")
"""An Escape that does not begin the sequence of an arrow or a function key."""


class QuickEscapeDriver(LinuxDriver):
    """Textual's own driver waits 100 ms after Escape, and its settings cannot shorten that."""

    def start_application_mode(self) -> None:
        self._file = cast(Any, ClosableOutput(sys.__stderr__ or sys.stderr))
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def run_input_thread(self) -> None:
        app = cast(RennetApp, self._app)
        for event in read_events(self.fileno, self.exit_event, app.uses_alt):
            self.process_message(event)
        if not self.exit_event.is_set():  # the terminal has closed, and there may be no SIGHUP
            self._loop.call_soon_threadsafe(app.exit)


@dataclass
class ClosableOutput:
    """Drops what is written once the terminal has closed.

    An error would end Textual's writing thread, and the app would wait on its full queue for ever.
    """

    file: TextIO

    def write(self, text: str) -> None:
        with suppress(OSError):
            self.file.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self.file.flush()


def read_events(terminal: int, stop: Event, uses_alt: Callable[[], bool]) -> Iterator[Message]:
    """Gives each key, paste and mouse event, until `stop` is set or the terminal closes.

    tmux and ssh may deliver Escape together with the next key, which is also how Alt is sent.
    They count as two keys unless `uses_alt` is true.
    """
    parser, decode = XTermParser(), getincrementaldecoder("utf-8")("replace").decode

    def has_input(seconds: float) -> bool:
        return bool(select([terminal], [], [], seconds)[0])

    typed_ahead = has_input(0)
    while not stop.is_set():
        if not has_input(POLL_SECONDS):
            yield from parser.tick()
            continue
        try:
            data = os.read(terminal, READ_BYTES)
        except OSError:
            return
        if not data:
            return
        text = decode(data)
        if typed_ahead or not uses_alt():
            text = ESCAPE_BEFORE_KEY.sub(KITTY_ESCAPE, text)
        if typed_ahead:  # until the screen opened, the terminal turned Enter into a line feed
            text, typed_ahead = text.replace("\n", "\r"), False
        if text:
            yield from parser.feed(text.replace(ALT_ENTER, KITTY_ALT_ENTER))
        if text == ESCAPE and not has_input(ESCAPE_SECONDS):
            parser._timeout_time = 0
            yield from parser.tick()
