"""`rennet [TARGET]` opens a review on the screen."""

from __future__ import annotations

import gc
import os
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from rennet_tui.cli import options
from rennet_tui.cli.output import is_terminal, say
from rennet_tui.review.errors import RennetError

if TYPE_CHECKING:
    from rennet_tui.engine.opening import Opening
    from rennet_tui.engine.session import Session

PATIENCE_SECONDS = 1
FRAMES_A_SECOND = "200"
"""A key's result waits for the next frame. None is drawn while nothing changes."""


def declare(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "open",
        open_screen,
        "open a review on the screen; what `rennet` does with no command",
        formats=(),
        examples=("rennet", "rennet HEAD~3..HEAD --model none", "rennet --review 3fa9c210"),
    )
    options.add_target_options(parser)
    options.add_model_options(parser)
    parser.add_argument("--review", metavar="ID", help="a stored review, in place of a target")


def open_screen(args: Namespace) -> int:
    """Git captures the change on a thread while Textual is imported on this one."""
    from concurrent.futures import ThreadPoolExecutor, wait

    if not is_terminal(sys.stdout):
        raise RennetError("The screen needs a terminal. Without one, use `rennet review`.")
    pool = ThreadPoolExecutor(1)
    gc.disable()  # imports make objects that all stay, so collecting then is only a delay
    try:
        source = _source(args)
        _attach_keyboard()
        preview = pool.submit(getattr(source, "preview", lambda: None))
        os.environ.setdefault("TEXTUAL_FPS", FRAMES_A_SECOND)
        from rennet_tui.ui.launch import launch

        if not wait([preview], timeout=PATIENCE_SECONDS).done:
            say("Capturing the change…")
        preview.result()
    except RennetError as error:
        if meant := _command_like(args.target):
            raise RennetError(f"{error}\nDid you mean `rennet {meant}`?") from error
        raise
    finally:
        pool.shutdown(wait=False)
        gc.freeze()
        gc.enable()
    return launch(source)


def _command_like(target: str | None) -> str | None:
    from difflib import get_close_matches

    from rennet_tui.cli.parser import build

    return next(iter(get_close_matches(target or "", build()[1].choices, cutoff=0.75)), None)


def _source(args: Namespace) -> Opening | Session:
    if args.review is None:
        return options.opening_from(args)
    if any((args.target, args.base, args.staged, args.pr, args.patch, args.paths, args.fresh)):
        raise RennetError("--review opens a stored review as it is. Give it or a target, not both.")
    return options.session_from(args)


def _attach_keyboard() -> None:
    """Standard input may have been a patch, and the screen reads its keys from there."""
    if is_terminal(sys.stdin):
        return
    try:
        keyboard = os.open("CONIN$" if os.name == "nt" else "/dev/tty", os.O_RDWR)
    except OSError:
        raise RennetError(
            "The screen needs a keyboard. Without one, use `rennet review`."
        ) from None
    os.dup2(keyboard, 0)
    os.close(keyboard)
