"""Handing code to other programs: the user's editor and the clipboard."""

import os
import shlex
import subprocess
from pathlib import Path

from textual.app import SuspendNotSupported

from rennet_tui.review.anchors import follow, line_anchor
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import JOINER, counted, visible
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.rows import text_of

COLON_EDITORS = {
    "code": ["--goto"],
    "codium": ["--goto"],
    "cursor": ["--goto"],
    "subl": [],
    "zed": [],
    "hx": [],
}
"""Editors that take `PATH:LINE` in place of `+LINE PATH`, with the options that it needs."""


def open_in_editor(desk: Desk) -> None:
    if (place := desk.screen.panes.diff.selection) is None:
        raise RennetError("There is no code here.")
    root = Path(desk.review.root).resolve()
    path = root / place.path
    if not path.is_file() or not path.resolve().is_relative_to(root):
        raise RennetError(f"{place.path} is not a file in the working tree.")
    number = place.line or 1
    if place.line:  # the working tree may differ from what was captured
        anchor = line_anchor(desk.change, desk.lines(place.path, place.side), place.path, number)
        now = dict(enumerate(path.read_bytes().decode(errors="replace").split("\n"), 1))
        number = follow(anchor, desk.change, place.path, now).line or number
    run_editor(desk, path, number)


def run_editor(desk: Desk, path: Path, number: int = 1) -> None:
    """Gives the terminal to the user's editor until it ends. `path` is absolute."""
    typed = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ""
    try:
        words = shlex.split(typed)
    except ValueError as error:
        raise RennetError(f"$EDITOR cannot be read: {error}.") from None
    if not words:
        raise RennetError("Set $EDITOR to the editor that you want to open.")
    options = COLON_EDITORS.get(Path(words[0]).name)
    words += [f"+{number}", str(path)] if options is None else [*options, f"{path}:{number}"]
    try:
        with desk.screen.app.suspend():
            failure = _call(words)
    except SuspendNotSupported:
        failure = _call(words)
    if failure:
        raise RennetError(failure)


def copy(desk: Desk) -> None:
    panes = desk.screen.panes
    if not panes.in_diff and panes.tab != "files" and panes.board.current:
        text = text_of(panes.board.current)
    else:
        text = panes.diff.selected_text
    copy_text(desk, text)


def copy_place(desk: Desk) -> None:
    if place := desk.screen.panes.diff.selection:
        end = f"-{place.end_line}" if place.end_line and place.end_line != place.line else ""
        copy_text(desk, f"{place.path}:{place.line}{end}" if place.line else place.path)


def copy_text(desk: Desk, text: str) -> None:
    """By OSC 52. Control characters become symbols, so that pasting cannot act on a terminal."""
    if not text:
        raise RennetError("There is nothing here to copy.")
    plain = text.replace("\r\n", "\n").removesuffix("\r")
    desk.screen.app.copy_to_clipboard(JOINER.join(map(visible, plain.split(JOINER))))
    desk.say(f"Copied {counted(text.count(chr(10)) + 1, 'line')}.")


def _call(words: list[str]) -> str | None:
    """What went wrong. Raising inside `suspend` would leave the app without its terminal."""
    try:
        status = subprocess.run(words, check=False).returncode
    except OSError as error:
        return f"Cannot run {words[0]}: {error.strerror}. Check $EDITOR."
    return f"{words[0]} ended with status {status}." if status else None
