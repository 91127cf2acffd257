"""Turns a command's arguments into the settings, review, target or text that they name."""

from __future__ import annotations

import os
import sys
from argparse import Namespace

from rennet_tui.cli.output import is_terminal, say
from rennet_tui.engine import api
from rennet_tui.review.errors import RennetError
from rennet_tui.review.policy import unaccepted_command
from rennet_tui.review.settings import Settings
from rennet_tui.review.state import Review
from rennet_tui.review.text import counted, one_line

SETTING_OPTIONS = ("model", "budget", "boards", "deep", "worker", "worker_command", "prove")
"""Options that stand in for the setting of the same name."""


def settings_from(args: Namespace) -> Settings:
    settings = api.load_settings(**{name: getattr(args, name, None) for name in SETTING_OPTIONS})
    if "budget" in args:
        api.check_spending(settings)
    return settings


def session_from(args: Namespace) -> api.Session:
    """The review that `--review` names, or this branch's latest. Standard error says which."""
    session = api.open_stored(args.review and one_line(args.review), settings_from(args))
    say_which(session.review)
    return session


def opening_from(args: Namespace) -> api.ReviewLoader:
    """The target's review, not yet captured."""
    settings = settings_from(args)
    target = api.parse_target(
        args.target,
        base=args.base,
        staged=args.staged,
        pr=args.pr,
        patch=args.patch,
        paths=args.paths,
    )
    if args.patch == "-" and (sys.stdin is None or is_terminal(sys.stdin)):
        raise RennetError("--patch - reads a diff from a pipe: git diff | rennet --patch -")
    patch = api.read_patch(args.patch) if args.patch is not None else None
    intent = None if args.intent is None else api.given_intent(intent_text(args.intent))
    return api.ReviewLoader(target, settings, patch=patch, fresh=args.fresh, intent=intent)


def intent_text(typed: str) -> str:
    """The text that `--intent` gives, where `@FILE` stands for that file's."""
    return api.read_intent(typed[1:]) if typed.startswith("@") else typed_text(typed)


def accept_command_if_asked(session: api.Session, args: Namespace) -> None:
    """Carries out `--accept-command`, and shows the command. A round says if it goes without."""
    command = api.command_to_accept(session)
    if command and "worker" in args and not args.accept_command and not args.until_clean:
        say(unaccepted_command(command))
    elif command and args.accept_command:
        say(f"Accepted the repository's check command: {one_line(command)}")
        api.accept_command(session, command)


def say_which(review: Review) -> None:
    change = review.latest.change
    about = filter(None, [one_line(change.title), counted(len(change.files), "file")])
    say(f"Review {review.id}: {', '.join(about)}")
    for note in change.policy.notes:
        say(note)
    if change.narrowed_by and not change.files:
        say("The paths and `exclude` leave out every changed file. Check their spelling.")


def typed_text(typed: str) -> str:
    """A text argument, where `-` stands for standard input."""
    raw = sys.stdin.buffer.read().rstrip() if typed == "-" else os.fsencode(typed)
    return raw.decode("utf-8-sig", "replace").replace("\r\n", "\n")
