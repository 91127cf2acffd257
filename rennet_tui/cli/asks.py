"""`ask` stages, lists, edits and withdraws asks, and `dismiss` sets a finding aside."""

from __future__ import annotations

import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rennet_tui.cli import options
from rennet_tui.cli.output import write, write_fields
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import one_line

if TYPE_CHECKING:
    from rennet_tui.engine.session import Session
    from rennet_tui.review.anchors import Anchor
    from rennet_tui.review.asks import Ask
    from rennet_tui.review.boards import Element
    from rennet_tui.review.state import Review

PLACE = re.compile(r"(?P<path>.*?)(?::(?P<line>[0-9]{1,9})(?:-(?P<end>[0-9]{1,9}))?)?", re.DOTALL)


def declare(commands: options.Commands) -> None:
    actions = options.add_group(commands, "ask", "stage, list, edit or withdraw asks")
    parser = options.add_command(
        actions,
        "add",
        add,
        "stage an ask on lines, on a file or from a finding",
        examples=(
            'rennet ask add queue/retry.py:42-44 "Cancel this timer in stop()"',
            'rennet ask add README.md "Describe the new option"',
            'rennet ask add a.py:7 --old "Why did this check go?"',
            "rennet ask add --finding B1",
        ),
    )
    parser.add_argument("place", nargs="?", metavar="PATH[:LINE[-LINE]]", help="where it points")
    parser.add_argument("text", nargs="?", metavar="TEXT", help="what you want; - reads it in")
    parser.add_argument("--old", action="store_true", help="lines of the old side, as removed")
    parser.add_argument(
        "--finding", metavar="ID", help="the element it comes from, which gives what is left out"
    )
    options.add_command(actions, "list", list_asks, "list a review's asks")
    parser = options.add_command(actions, "edit", edit, "replace an ask's text")
    parser.add_argument("ask", metavar="ID")
    parser.add_argument("text", metavar="TEXT", help="- reads it from standard input")
    parser = options.add_command(actions, "withdraw", withdraw, "keep asks out of rounds and posts")
    parser.add_argument("asks", metavar="ID", nargs="+")
    parser.add_argument("--undo", action="store_true", help="stage them again")
    for parser in actions.choices.values():
        options.add_review_option(parser)

    parser = options.add_command(
        commands,
        "dismiss",
        dismiss,
        "set a finding aside, so that it no longer counts",
        examples=('rennet dismiss B2 "The caller holds the lock"', "rennet dismiss B2 --undo"),
    )
    parser.add_argument("finding", metavar="ID")
    parser.add_argument("reason", metavar="REASON", nargs="?", default="")
    parser.add_argument("--undo", action="store_true", help="count it again")
    options.add_review_option(parser)


def add(args: Namespace) -> None:
    from rennet_tui.engine.api import add_ask

    place, text = args.place, args.text
    if args.finding is None and text is None:
        raise RennetError('An ask needs a place and a text: rennet ask add PATH:LINE "TEXT"')
    session = options.session_from(args)
    source = _element(session.review, args.finding) if args.finding else None
    if text is None:
        place, text = None, place
    if place is not None:
        anchor = _anchor(session, place, args.old)
    elif source and source.citations:
        anchor = source.citations[0]
    else:
        raise RennetError(f"{args.finding} cites no code. Give a place and a text as well.")
    if text is None and source:
        text = "\n".join(filter(None, [source.title, source.fix]))
    ask = add_ask(session, typed_text(text), anchor, source.id if source else None)
    _print(args, session.review, [ask])


def list_asks(args: Namespace) -> None:
    review = options.session_from(args).review
    _print(args, review, review.asks.values())


def edit(args: Namespace) -> None:
    from rennet_tui.review.asks import AskEdited

    session = options.session_from(args)
    ask, text = _changeable_ask(session.review, args.ask), typed_text(args.text)
    if not text.strip():
        raise RennetError(f"The text is empty. To drop the ask: rennet ask withdraw {ask.id}")
    review = session.emit(AskEdited(ask=ask.id, text=text))
    _print(args, review, [review.asks[ask.id]])


def withdraw(args: Namespace) -> None:
    from rennet_tui.review.asks import AsksMarked

    session = options.session_from(args)
    asks = {ask.id: ask for ask in (_changeable_ask(session.review, key) for key in args.asks)}
    review = session.emit(
        AsksMarked(states=dict.fromkeys(asks, "staged" if args.undo else "withdrawn"))
    )
    _print(args, review, [review.asks[key] for key in asks])


def dismiss(args: Namespace) -> None:
    from rennet_tui.cli.as_text import verdict_line
    from rennet_tui.review.reading import FindingDismissed, FindingRestored
    from rennet_tui.review.verdict import verdict_of

    session = options.session_from(args)
    finding = _element(session.review, args.finding)
    if finding.kind != "bug":
        raise RennetError(f"{finding.id} is not a finding. Findings' ids begin with B.")
    review = session.emit(
        FindingRestored(finding=finding.id)
        if args.undo
        else FindingDismissed(finding=finding.id, reason=typed_text(args.reason))
    )
    verdict = verdict_of(review.latest, review.reading.dismissed)
    if args.format == "json":
        state = {"finding": finding.id, "dismissed": not args.undo, "verdict": verdict.name}
        write_fields(review_id=review.id, **state)
    else:
        done = "Restored" if args.undo else "Dismissed"
        write(f"{done} {finding.id}: {one_line(finding.title)}\n{verdict_line(verdict)}")


def _anchor(session: Session, place: str, old: bool) -> Anchor:
    from rennet_tui.engine.api import anchor_at
    from rennet_tui.engine.targets import path_from_root

    parts = PLACE.fullmatch(place)
    assert parts
    path = path_from_root(session, os.fsencode(parts["path"]).decode("utf-8", "backslashreplace"))
    line, end = (int(number) if number else None for number in parts.group("line", "end"))
    file = session.review.latest.change.by_path.get(path)
    is_gone = file is not None and file.status == "deleted"
    return anchor_at(session, path, line, end, "old" if old or is_gone else "new")


def typed_text(typed: str) -> str:
    raw = sys.stdin.buffer.read().rstrip() if typed == "-" else os.fsencode(typed)
    return raw.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _changeable_ask(review: Review, typed: str) -> Ask:
    if (ask := review.asks.get(typed.upper())) is None:
        raise RennetError(f"This review has no ask {typed}. `rennet ask list` shows them.")
    if ask.state in ("posted", "addressed"):
        raise RennetError(f"{ask.id} is already {ask.state}. Stage a new ask instead.")
    return ask


def _element(review: Review, typed: str) -> Element:
    elements = review.latest.elements
    if element := elements.get(typed) or elements.get(typed.upper()):
        return element
    raise RennetError(f"This review has no finding {typed}. `rennet show` lists them.")


def _print(args: Namespace, review: Review, asks: Iterable[Ask]) -> None:
    from rennet_tui.cli.as_json import ask_json
    from rennet_tui.cli.as_text import ask_lines

    if args.format == "json":
        write_fields(review_id=review.id, asks=[ask_json(ask) for ask in asks])
    else:
        write("\n".join(line for ask in asks for line in ask_lines(ask)) or "No asks.")
