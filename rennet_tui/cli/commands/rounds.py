"""`round` sends the open asks to a worker, finishes an open round, or undoes or redoes one."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any, TypeVar, cast

from rennet_tui.cli.commands.show import FAILED_ON, print_review, run_code
from rennet_tui.cli.formats.json import review_json
from rennet_tui.cli.formats.text import restoration_lines
from rennet_tui.cli.inputs import accept_command_if_asked, session_from
from rennet_tui.cli.output import say, write, write_fields, write_json
from rennet_tui.cli.progress import run_with_progress
from rennet_tui.engine import api
from rennet_tui.review.errors import IncompleteError, RennetError
from rennet_tui.review.model import Event
from rennet_tui.review.rounds import WorkerEnded, WorkerKind, WorkerSpoke, open_round
from rennet_tui.review.state import Review
from rennet_tui.review.wording.rounds import receipt_line

ORDER_BYTES = 1 << 20
T = TypeVar("T")


def run(args: Namespace) -> int:
    if args.force and not (args.undo or args.redo):
        raise RennetError("--force goes with --undo or --redo. See `rennet round --help`.")
    if args.findings and (args.undo or args.redo or args.done):
        raise RennetError("--findings goes with a new round. See `rennet round --help`.")
    if args.until_clean is not None and args.until_clean < 1:
        raise RennetError("--until-clean needs the most rounds to run, 1 or more.")
    session = session_from(args)
    accept_command_if_asked(session, args)
    if args.dry_run:
        return _print_order(session, args)
    if args.undo or args.redo:
        done = run_with_progress(
            session, (api.undo_round if args.undo else api.redo_round)(session, args.force)
        )
        say("\n".join(restoration_lines(done)))
        print_review(session.review, args.format)
        return 0
    api.load_sdk_early(session.settings)
    had_round, rounds = open_round(session.review.rounds), len(session.review.rounds)
    try:
        if args.until_clean:
            return _until_clean(session, args)
        _carry_out(session, args)
    except KeyboardInterrupt:
        print_review(session.review, args.format)
        raise
    print_review(session.review, args.format)
    if had_round or len(session.review.rounds) > rounds:
        return _exit_code(session.review)
    if not (code := run_code(session.review)):
        say("Edits made since the last review have settled every ask, so no worker was started.")
    return code


def _until_clean(session: api.Session, args: Namespace) -> int:
    done = _run_and_relay(session, api.until_clean(session, args.until_clean, _worker(args)))
    review = session.review
    if args.format == "json":
        write_json(review_json(review, review.latest) | {"until_clean": done._asdict()})
    else:
        print_review(review, args.format)
    is_cut_short = done.stop in ("budget", "incomplete")
    if is_cut_short:
        (_exit_code if done.rounds else run_code)(review)
    say(done.label)
    return 0 if done.stop == "clean" else IncompleteError.exit_code if is_cut_short else FAILED_ON


def _worker(args: Namespace) -> WorkerKind | None:
    return "command" if args.worker_command is not None else cast(WorkerKind | None, args.worker)


def _print_order(session: api.Session, args: Namespace) -> int:
    order = api.order_with_findings(session) if args.findings else api.work_order(session)
    if args.format == "json":
        asks = [ask.id for ask in order.asks]
        write_fields(review_id=session.review.id, asks=asks, order=order.text)
    else:
        write(order.text.replace("\r\n", "\n").rstrip("\n"))
    return 0


def _carry_out(session: api.Session, args: Namespace) -> None:
    if args.done:
        return _run_and_relay(session, api.declare_done(session))
    if unfinished := open_round(session.review.rounds):
        say(f"Round {unfinished.number} is still open. Finishing it; no worker starts.")
        if not unfinished.awaits_reviewer:
            return _run_and_relay(session, api.continue_round(session))
    else:
        order = args.order and _read_order(args.order)
        if args.findings:
            api.stage_findings(session)
        _run_and_relay(session, api.run_round(session, _worker(args), order))
    if (one := open_round(session.review.rounds)) and one.awaits_reviewer:
        say(f"\n{one.order}\nMake the edits, then press Enter.")
        if sys.stdin and sys.stdin.readline():
            _run_and_relay(session, api.declare_done(session))
    return None


def _run_and_relay(session: api.Session, work: Coroutine[Any, Any, T]) -> T:
    unsubscribe = session.subscribe(_worker_relay())
    try:
        return run_with_progress(session, work)
    finally:
        unsubscribe()


def _worker_relay() -> Callable[[Review, Event], None]:
    """Passes the worker's lines on to standard error as they are stored."""
    said = 0

    def relay(review: Review, event: Event) -> None:
        nonlocal said
        if isinstance(event, WorkerSpoke) and event.lines > said:
            if (skipped := event.lines - said - len(event.output)) > 0:
                say(f"  │ [{skipped:,} lines left out]")
            say("\n".join(f"  │ {line}" for line in event.output[said - event.lines :]))
            said = event.lines
        elif isinstance(event, WorkerEnded):
            say(f"Round {event.round}: {receipt_line(review, review.rounds[-1])}")

    return relay


def _read_order(name: str) -> str:
    try:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb") as stream:
            content = stream.read(ORDER_BYTES + 1)
        if len(content) > ORDER_BYTES:
            raise RennetError(f"The work order is over {ORDER_BYTES >> 20} MiB, the limit.")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise RennetError(f"Cannot read the work order {name}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise RennetError(f"The work order {name} is not UTF-8. Save it as that.") from error


def _exit_code(review: Review) -> int:
    if code := run_code(review):
        return code
    one = review.rounds[-1]
    if one.receipt is None:
        say(f"rennet: Round {one.number} waits for your edits. Then run `rennet round --done`.")
    elif not one.receipt.is_complete:
        outcome = "failed" if one.receipt.outcome == "failed" else f"was {one.receipt.outcome}"
        cause = f": {one.receipt.detail}" if one.receipt.detail else ""
        remedy = (
            " Its edits stay; `rennet round --undo` takes them back." if one.receipt.paths else ""
        )
        say(f"rennet: The worker {outcome}{cause}.{remedy}")
    else:
        return 0
    return IncompleteError.exit_code
