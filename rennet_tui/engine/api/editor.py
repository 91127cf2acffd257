"""Hands a file or a text to the user's editor, which takes over the terminal until it ends."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from rennet_tui.review.errors import RennetError

COLON_EDITORS = {
    "code": ["--goto"],
    "codium": ["--goto"],
    "cursor": ["--goto"],
    "subl": [],
    "zed": [],
    "hx": [],
}
"""Editors that take `PATH:LINE` in place of `+LINE PATH`, with the options that it needs."""
NOT_RUNNABLE = (126, 127)
"""The shell's exit statuses for a command that it could not start."""


def run_editor(path: Path, line: int | None = None) -> None:
    """Runs $VISUAL, $EDITOR or vi through the shell, as git does. `path` is absolute."""
    editor = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    try:
        program = Path(shlex.split(editor)[0]).name
    except ValueError as error:
        raise RennetError(f"$EDITOR cannot be read: {error}.") from None
    if line is None:
        arguments = [str(path)]
    elif program in COLON_EDITORS:
        arguments = [*COLON_EDITORS[program], f"{path}:{line}"]
    else:
        arguments = [f"+{line}", str(path)]
    status = subprocess.run(f"{editor} {shlex.join(arguments)}", shell=True).returncode
    if status in NOT_RUNNABLE:
        raise RennetError(f"Cannot run {program}. Set $EDITOR to your editor.")
    if status:
        raise RennetError(f"The editor, {program}, failed with status {status}.")


def edit_text(text: str, filename: str, keep: Callable[[str], object] = lambda _: None) -> str:
    """Opens `text` in the user's editor, and returns it as saved.

    `keep` is given the saved text even if the editor then fails.
    """
    with tempfile.TemporaryDirectory(prefix="rennet-") as folder:
        path = Path(folder, filename)
        path.write_text(text, encoding="utf-8")
        try:
            run_editor(path)
        finally:
            if path.exists():
                text = path.read_text("utf-8-sig", "replace")
                keep(text)
    return text
