"""`review` drafts a review without the screen."""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from rennet_tui.cli.commands.show import fail_on_code, print_review, run_code
from rennet_tui.cli.inputs import accept_command_if_asked, opening_from, say_which
from rennet_tui.cli.output import ClosedPipeError
from rennet_tui.cli.progress import run_with_progress
from rennet_tui.engine import api
from rennet_tui.review.errors import IncompleteError, RennetError


def review(args: Namespace) -> int:
    opening, opinion = opening_from(args), args.second_opinion
    if "flagged" not in opening.settings.boards and (args.fail_on or opinion is not None):
        option = "--fail-on" if args.fail_on else "--second-opinion"
        raise RennetError(f"{option} needs the Flagged board. Add flagged to --boards.")
    if opinion and ".." in opinion:
        raise RennetError(f"{opinion} is not a model. Put the target before --second-opinion.")
    if opinion:
        try:
            api.check_opinion_model(opening.settings, opinion)
        except RennetError as error:
            raise RennetError(f"--second-opinion: {error}") from None
    if opening.settings.prove:
        api.check_sandbox(opening.settings)
    session = opening.session(for_model=True)
    say_which(session.review)
    accept_command_if_asked(session, args)
    for path in args.evidence:
        api.add_log(session, Path(path))
    if args.check:
        run_with_progress(session, api.run_check(session))
    failure: IncompleteError | None = None
    try:
        run_with_progress(session, api.draft_review(session, wait=args.wait, opinion_from=opinion))
    except IncompleteError as error:
        failure = error
    except (RennetError, KeyboardInterrupt):
        with suppress(ClosedPipeError, IncompleteError):  # the reader may have got the signal too
            print_review(session.review, args.format)
        raise
    print_review(session.review, args.format)
    incomplete = run_code(session.review, failure)
    no_model = not session.settings.has_model("flagged")
    gate = fail_on_code(session.review, session.review.latest, args.fail_on, no_model=no_model)
    return gate or incomplete
