"""`rennet [TARGET]` opens a review on the screen."""

from __future__ import annotations

import gc
import os
import sys
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor, wait
from difflib import get_close_matches

from rennet_tui.cli.arguments import COMMANDS
from rennet_tui.cli.inputs import intent_text, opening_from, session_from
from rennet_tui.cli.output import is_terminal, say
from rennet_tui.engine import api
from rennet_tui.review.errors import RennetError

PATIENCE_SECONDS = 1
FRAMES_A_SECOND = "200"
"""A key's result waits for the next frame. None is drawn while nothing changes."""


def open_screen(args: Namespace) -> int:
    """Git captures the change on a thread while Textual is imported on this one."""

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
        if meant := get_close_matches(args.target or "", COMMANDS, cutoff=0.75):
            raise RennetError(f"{error}\nDid you mean `rennet {meant[0]}`?") from error
        raise
    finally:
        pool.shutdown(wait=False)
        gc.freeze()
        gc.enable()
    return launch(source)


def _source(args: Namespace) -> api.ReviewLoader | api.Session:
    if args.review is None:
        return opening_from(args)
    if any((args.target, args.base, args.staged, args.pr, args.patch, args.paths, args.fresh)):
        raise RennetError("--review opens a stored review as it is. Give it or a target, not both.")
    session = session_from(args)
    if args.intent is not None:
        api.set_intent(session, intent_text(args.intent))
    return session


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
