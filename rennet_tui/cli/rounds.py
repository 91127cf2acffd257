"""`round` sends the open asks to a worker, finishes an open round, or undoes or redoes one."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rennet_tui.cli import options
from rennet_tui.cli.output import say, write, write_fields
from rennet_tui.review.errors import IncompleteError, RennetError

if TYPE_CHECKING:
    from rennet_tui.engine.session import Session
    from rennet_tui.review.model import Event
    from rennet_tui.review.rounds import WorkerKind
    from rennet_tui.review.state import Review

ORDER_BYTES = 1 << 20


def declare(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "round",
        run,
        "send the open asks to a worker, then report and redraft what changed",
        examples=(
            "rennet round --worker builtin",
            "rennet round --worker-command 'my-agent --yes'",
            "rennet round --dry-run > /tmp/order.md",
            "rennet round --order /tmp/order.md",
            "rennet round --undo",
        ),
    )
    options.add_review_option(parser)
    options.add_model_options(parser)
    who = parser.add_mutually_exclusive_group()
    who.add_argument(
        "--worker",
        choices=("builtin", "claude-code", "codex", "manual"),
        type=str.lower,
        help="default: the settings', or the one that suits the model",
    )
    who.add_argument(
        "--worker-command", metavar="CMD", help="a shell command; the order is its standard input"
    )
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--dry-run", action="store_true", help="print the work order, and stop")
    what.add_argument("--order", metavar="FILE", help="send this work order; - is standard input")
    what.add_argument("--done", action="store_true", help="a manual round's edits are made")
    what.add_argument("--undo", action="store_true", help="restore what the last worker changed")
    what.add_argument("--redo", action="store_true", help="take back the last undo")
    parser.add_argument(
        "--force", action="store_true", help="with --undo or --redo: set later edits aside too"
    )


def run(args: Namespace) -> int:
    from rennet_tui.cli.result import print_review

    if args.force and not (args.undo or args.redo):
        raise RennetError("--force goes with --undo or --redo. See `rennet round --help`.")
    session = options.session_from(args)
    if args.dry_run:
        return _print_order(session, args.format)
    if args.undo or args.redo:
        from rennet_tui.cli.progress import drive
        from rennet_tui.cli.round_text import restoration_lines
        from rennet_tui.engine.rounds.undoing import redo_round, undo_round

        done = drive(session, (undo_round if args.undo else redo_round)(session, args.force))
        say("\n".join(restoration_lines(done)))
        print_review(session.review, args.format)
        return 0
    try:
        _carry_out(session, args)
    except KeyboardInterrupt:
        print_review(session.review, args.format)
        raise
    print_review(session.review, args.format)
    return _exit_code(session.review)


def _print_order(session: Session, form: str) -> int:
    from rennet_tui.engine.rounds.orders import work_order

    order = work_order(session)
    if form == "json":
        asks = [ask.id for ask in order.asks]
        write_fields(review_id=session.review.id, asks=asks, order=order.text)
    else:
        write(order.text.replace("\r\n", "\n").rstrip("\n"))
    return 0


def _carry_out(session: Session, args: Namespace) -> None:
    from rennet_tui.engine.rounds.running import declare_done, resume_round, run_round
    from rennet_tui.review.rounds import open_round

    if args.done:
        return _drive(session, declare_done(session))
    if unfinished := open_round(session.review.rounds):
        say(f"Round {unfinished.number} is still open. Finishing it; no worker starts.")
        if not unfinished.awaits_reviewer:
            return _drive(session, resume_round(session))
    else:
        worker: WorkerKind | None = "command" if args.worker_command is not None else args.worker
        _drive(session, run_round(session, worker, args.order and _read_order(args.order)))
    if (one := open_round(session.review.rounds)) and one.awaits_reviewer:
        say(f"\n{one.order}\nMake the edits, then press Enter.")
        if sys.stdin and sys.stdin.readline():
            _drive(session, declare_done(session))
    return None


def _drive(session: Session, work: Coroutine[Any, Any, None]) -> None:
    from rennet_tui.cli.progress import drive

    unsubscribe = session.subscribe(_relay())
    try:
        drive(session, work)
    finally:
        unsubscribe()


def _relay() -> Callable[[Review, Event], None]:
    """Passes the worker's lines on to standard error as they are stored."""
    from rennet_tui.review.round_words import receipt_line
    from rennet_tui.review.rounds import WorkerEnded, WorkerSpoke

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
    from rennet_tui.cli.result import run_code

    if code := run_code(review):
        return code
    one = review.rounds[-1]
    if one.receipt is None:
        say(f"rennet: Round {one.number} waits for your edits. Then run `rennet round --done`.")
    elif not one.receipt.is_complete:
        outcome = "failed" if one.receipt.outcome == "failed" else f"was {one.receipt.outcome}"
        cause = f": {one.receipt.detail}" if one.receipt.detail else ""
        remedy = " Its edits stay; `rennet round --undo` takes them back." * bool(one.receipt.paths)
        say(f"rennet: The worker {outcome}{cause}.{remedy}")
    else:
        return 0
    return IncompleteError.exit_code
