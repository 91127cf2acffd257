"""Reads the keyboard on Linux and macOS, so that Escape acts as quickly as any other key."""

import os
from codecs import getincrementaldecoder
from select import select

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

ESCAPE = "\x1b"
ESCAPE_SECONDS = 0.01
"""How long a lone Escape waits to see whether it begins another key's sequence, as in tmux."""
POLL_SECONDS = 0.1
READ_BYTES = 4096


class QuickEscapeDriver(LinuxDriver):
    """Textual's own driver waits 100 ms after Escape, and its settings cannot shorten that."""

    def run_input_thread(self) -> None:
        parser, decode = XTermParser(self._debug), getincrementaldecoder("utf-8")("replace").decode
        while not self.exit_event.is_set():
            text = decode(os.read(self.fileno, READ_BYTES)) if self._has_input(POLL_SECONDS) else ""
            events = [*parser.feed(text)] if text else [*parser.tick()]
            if text == ESCAPE and not self._has_input(ESCAPE_SECONDS):
                parser._timeout_time = 0
                events += parser.tick()
            for event in events:
                self.process_message(event)

    def _has_input(self, seconds: float) -> bool:
        return bool(select([self.fileno], [], [], seconds)[0])
