"""`rennet [TARGET]` opens a review on the screen."""

from __future__ import annotations

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Timer

from rennet_tui.cli.arguments import COMMANDS
from rennet_tui.cli.inputs import intent_text, opening_from, session_from
from rennet_tui.cli.output import is_terminal, say
from rennet_tui.cli.process import start_in_child
from rennet_tui.engine import api
from rennet_tui.review.errors import RennetError
from rennet_tui.review.preview import Preview

PATIENCE_SECONDS = 1
FRAMES_A_SECOND = "200"
"""A key's result waits for the next frame. None is drawn while nothing changes."""


def open_screen(args: Namespace) -> int:
    """The preview is captured while Textual is imported. The review opens after the first frame."""

    if not is_terminal(sys.stdout):
        raise RennetError("The screen needs a terminal. Without one, use `rennet review`.")
    gc.disable()  # imports make objects that all stay, so collecting then is only a delay
    slow = Timer(PATIENCE_SECONDS, say, ["Capturing the change…"])
    try:
        wait_for_preview, open_review = _start(args)
        os.environ.setdefault("TEXTUAL_FPS", FRAMES_A_SECOND)
        from rennet_tui.ui.launch import launch

        slow.start()
        preview = wait_for_preview()
        _attach_keyboard()
    except RennetError as error:
        from difflib import get_close_matches

        if meant := get_close_matches(args.target or "", COMMANDS, cutoff=0.75):
            raise RennetError(f"{error}\nDid you mean `rennet {meant[0]}`?") from error
        raise
    finally:
        slow.cancel()
        gc.freeze()
        gc.enable()
    return launch(preview, open_review)


def _start(args: Namespace) -> tuple[Callable[[], Preview], Callable[[], api.Session]]:
    """Starts on the preview. Gives the calls that wait for it, and that open the whole review.

    A child process makes the preview, so that this one imports no engine before the first frame.
    But a pipe can be read only once, and a forge should be asked only once: those get a thread.
    """
    if args.review is not None:
        session = _stored_session(args)
        preview = Preview(session.review.latest.change, session.review.target, session.settings)
        return lambda: preview, lambda: session
    if args.patch or args.intent or args.pr or "://" in (args.target or ""):
        loader = opening_from(args)
        return ThreadPoolExecutor(1).submit(loader.preview).result, loader.session
    wait_for_preview = start_in_child(lambda: opening_from(args).preview())
    return wait_for_preview, lambda: opening_from(args).session()


def _stored_session(args: Namespace) -> api.Session:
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
