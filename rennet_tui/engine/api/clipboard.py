"""Puts text on the system's clipboard, through whichever program this system has for that."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress

SECONDS = 3


def copy_to_clipboard(text: str) -> str | None:
    """Returns what took the text, such as `the clipboard`. None if nothing did."""
    for place, command, encoding in _programs():
        with suppress(OSError, subprocess.SubprocessError):
            # xclip and wl-copy stay behind to serve the text, and would hold a pipe open.
            subprocess.run(
                command.split(),
                input=text.encode(encoding),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=SECONDS,
                check=True,
                start_new_session=True,
            )
            return place
    return None


def _programs() -> Iterator[tuple[str, str, str]]:
    """For each program to try: where it puts the text, its command, and the encoding it reads."""
    if not os.environ.get("SSH_CONNECTION"):  # these would fill the far machine's clipboard
        yield "the clipboard", "env LC_ALL=en_US.UTF-8 pbcopy", "utf-8"
        yield "the clipboard", "clip.exe", "utf-16-le"
    if os.environ.get("WAYLAND_DISPLAY"):
        yield "the clipboard", "wl-copy", "utf-8"
    if os.environ.get("DISPLAY"):
        yield "the clipboard", "xclip -selection clipboard", "utf-8"
        yield "the clipboard", "xsel --clipboard --input", "utf-8"
    if os.environ.get("TMUX"):
        yield "tmux's buffer", "tmux load-buffer -w -", "utf-8"
