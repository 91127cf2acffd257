"""`review` drafts a review without the screen, and `show` prints a stored one."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rennet_tui.cli import options
from rennet_tui.cli.output import ClosedPipeError
from rennet_tui.engine import api
from rennet_tui.review.errors import IncompleteError, RennetError
from rennet_tui.review.text import counted

if TYPE_CHECKING:
    from rennet_tui.engine.session import Session

FORMATS = ("text", "json", "markdown", "sarif")


def declare(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "review",
        review,
        "review a target without the screen, and print the result",
        formats=FORMATS,
        examples=(
            "rennet review main..feature --format markdown",
            "rennet review --staged --fail-on medium --budget 0.50",
            "rennet review --check --evidence bench.log",
        ),
    )
    options.add_target_options(parser)
    options.add_model_options(parser)
    _add_fail_on(parser)
    parser.add_argument("--wait", action="store_true", help="sit out a usage limit, then go on")
    parser.add_argument(
        "--evidence",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help="a log to keep as the author's claim; may be repeated",
    )
    parser.add_argument(
        "--check", action="store_true", help="run the settings' check_command and keep its output"
    )
    parser.add_argument(
        "--second-opinion",
        metavar="SPEC",
        nargs="?",
        const="",
        help="Flagged again from another model; default: the council's `opinion`",
    )

    parser = options.add_command(
        commands,
        "show",
        show,
        "print a stored review; calls no model",
        formats=FORMATS,
        examples=("rennet show --format sarif", "rennet show --review 3fa9c210 --generation 1"),
    )
    options.add_review_option(parser)
    parser.add_argument("--generation", metavar="N", type=int, help="default: the latest")
    _add_fail_on(parser)


def review(args: Namespace) -> int:
    from rennet_tui.cli.progress import drive
    from rennet_tui.cli.result import findings_code, print_review, run_code

    opening = options.opening_from(args)
    if args.second_opinion is not None:
        if ".." in args.second_opinion:
            raise RennetError(
                f"{args.second_opinion} is not a model. Put the target before --second-opinion."
            )
        api.check_opinion_model(opening.settings, args.second_opinion)
    session = opening.session()
    options.say_which(session.review)
    if args.evidence or args.check:
        drive(session, _gather_evidence(session, args))
    failure: IncompleteError | None = None
    try:
        drive(session, api.draft_review(session, wait=args.wait, opinion_from=args.second_opinion))
    except IncompleteError as error:
        failure = error
    except (RennetError, KeyboardInterrupt):
        with suppress(ClosedPipeError, IncompleteError):  # the reader may have got the signal too
            print_review(session.review, args.format)
        raise
    print_review(session.review, args.format)
    incomplete = run_code(session.review, failure)
    return findings_code(session.review, session.review.latest, args.fail_on) or incomplete


def show(args: Namespace) -> int:
    from rennet_tui.cli.result import findings_code, print_review

    stored = options.session_from(args).review
    number = stored.latest.number if args.generation is None else args.generation
    if not 1 <= number <= stored.latest.number:
        held = counted(stored.latest.number, "generation")
        raise RennetError(f"There is no generation {number}: review {stored.id} has {held}.")
    print_review(stored, args.format, stored.generations[number - 1])
    return findings_code(stored, stored.generations[number - 1], args.fail_on)


async def _gather_evidence(session: Session, args: Namespace) -> None:
    from rennet_tui.engine.evidence import add_log, run_check

    for path in args.evidence:
        add_log(session, path)
    if args.check:
        await run_check(session)


def _add_fail_on(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--fail-on",
        choices=("low", "medium", "high"),
        type=str.lower,
        help="exit 1 for an open finding of this severity or above",
    )
