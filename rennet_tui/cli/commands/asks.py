"""`ask` stages, lists and changes asks."""

import re
from argparse import Namespace

from rennet_tui.cli.formats.json import ask_json
from rennet_tui.cli.formats.text import ask_lines
from rennet_tui.cli.inputs import session_from, typed_text
from rennet_tui.cli.output import write_result
from rennet_tui.engine import api
from rennet_tui.review.anchors import WHOLE_CHANGE
from rennet_tui.review.asks import Ask
from rennet_tui.review.errors import RennetError
from rennet_tui.review.state import Review

LOOKS_LIKE_A_PLACE = re.compile(r"\S+:\d+(-\d+)?|[\w./-]+\.\w+")


def add(args: Namespace) -> None:
    place, text = args.place, args.text
    if text is None:  # a single argument is the text
        place, text = None, place
    is_only_a_place = place is None and text and LOOKS_LIKE_A_PLACE.fullmatch(text)
    if is_only_a_place or (text is None and not args.finding):
        raise RennetError('An ask needs a text: rennet ask add [PATH:LINE] "TEXT"')
    if place or args.finding:
        api.prepare_masking()  # the ask's lines are read masked
    session = session_from(args)
    finding = args.finding
    if not finding and (first := (place or text).upper()) in session.review.latest.elements:
        finding, place, text = first, None, args.text
    anchor = None if place is None else api.parse_place(session, place, old=args.old)
    if finding:
        ask = api.add_ask_from(session, finding, text and typed_text(text), anchor)
    else:
        ask = api.add_ask(session, typed_text(text), anchor or WHOLE_CHANGE)
    _print_asks(args, session.review, [ask])


def list_asks(args: Namespace) -> None:
    review = session_from(args).review
    _print_asks(args, review, list(review.asks.values()))


def edit(args: Namespace) -> None:
    session = session_from(args)
    _print_asks(args, session.review, [api.edit_ask(session, args.ask, typed_text(args.text))])


def withdraw(args: Namespace) -> None:
    session = session_from(args)
    change = api.restage_asks if args.undo else api.withdraw_asks
    _print_asks(args, session.review, change(session, args.asks))


def done(args: Namespace) -> None:
    session = session_from(args)
    _print_asks(args, session.review, api.finish_asks(session, args.asks))


def reopen(args: Namespace) -> None:
    session = session_from(args)
    _print_asks(args, session.review, api.reopen_asks(session, args.asks))


def _print_asks(args: Namespace, review: Review, asks: list[Ask]) -> None:
    text = "\n".join(line for ask in asks for line in ask_lines(ask, review.pull)) or "No asks."
    write_result(
        args.format, text, review_id=review.id, asks=[ask_json(ask, review.pull) for ask in asks]
    )
