"""`show` prints a stored review. `review` and `round` print theirs and exit in the same way."""

from __future__ import annotations

from argparse import Namespace

from rennet_tui.cli.formats.code_quality import review_code_quality
from rennet_tui.cli.formats.json import review_json
from rennet_tui.cli.formats.patch import unified_diff
from rennet_tui.cli.formats.sarif import review_sarif
from rennet_tui.cli.formats.text import review_text
from rennet_tui.cli.inputs import session_from
from rennet_tui.cli.output import say, write, write_json, write_result, write_trusted
from rennet_tui.engine import api
from rennet_tui.review.boards.elements import SEVERITIES, Severity
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.boards.verdict import failed_checks, open_findings, why_unfinished
from rennet_tui.review.errors import IncompleteError, RennetError
from rennet_tui.review.runs import resumes_at
from rennet_tui.review.state import Review
from rennet_tui.review.text import counted
from rennet_tui.review.wording.document import review_document
from rennet_tui.review.wording.reports import base_note
from rennet_tui.review.wording.runs import run_shortfall

FAILED_ON = 1


def show(args: Namespace) -> int:
    session = session_from(args)
    stored = session.review
    number = stored.latest.number if args.generation is None else args.generation
    if not 1 <= number <= stored.latest.number:
        held = counted(stored.latest.number, "generation")
        raise RennetError(f"There is no generation {number}: review {stored.id} has {held}.")
    if args.since:
        _print_since(session, number, args.format)
    else:
        print_review(stored, args.format, stored.generations[number - 1])
    return fail_on_code(stored, stored.generations[number - 1], args.fail_on)


def _print_since(session: api.Session, number: int, form: str) -> None:
    if form not in ("text", "json"):
        raise RennetError("--since prints a diff, as text or inside JSON. Drop --format.")
    if number == 1:
        raise RennetError("This is the first generation: there is nothing to compare it with.")
    diff = unified_diff(api.changes_between(session, number - 1, number).change)
    if note := base_note(session.review, number - 1, number):
        say(note)
    if not diff:
        say(f"The author has changed no code since generation {number - 1}.")
    if diff or form == "json":
        write_result(form, diff, review_id=session.review.id, generation=number, diff=diff)


def print_review(review: Review, form: str, generation: Generation | None = None) -> None:
    generation = generation or review.latest
    if form == "json":
        write_json(review_json(review, generation))
    elif form == "sarif":
        write_json(review_sarif(review, generation))
    elif form == "codequality":
        write_json(review_code_quality(review, generation))
    elif form == "markdown":
        write_trusted(review_document(review, generation))
    else:
        write(review_text(review, generation))


def fail_on_code(
    review: Review, generation: Generation, fail_on: Severity | None, *, no_model: bool = False
) -> int:
    """The exit code for `--fail-on`, with its reason on standard error.

    1 for an open finding at or above `fail_on`, or a failed check that blocks. Otherwise 3 if
    Flagged has not finished, unless the user asked for no model, now or when it was drafted.
    """
    if fail_on is None:
        return 0
    severities = SEVERITIES[SEVERITIES.index(fail_on) :]
    findings = open_findings(generation, review.reading.dismissed)
    failing = ", ".join(finding.id for finding in findings if finding.severity in severities)
    if reason := failing or failed_checks(generation, blocking=True):
        say(f"rennet: --fail-on {fail_on}: {reason}")
        return FAILED_ON
    if not (no_model or generation.boards["flagged"].no_model) and why_unfinished(generation):
        say(f"rennet: --fail-on {fail_on}: {why_unfinished(generation)}")
        return IncompleteError.exit_code
    return 0


def run_code(review: Review, failure: IncompleteError | None = None) -> int:
    """The exit code for the latest run: 3 if it fell short, or after `failure`. Says why."""
    if shortfall := str(failure) if failure else _shortfall(review):
        say(f"rennet: {shortfall}")
    return IncompleteError.exit_code if shortfall else 0


def _shortfall(review: Review) -> str:
    run = review.run
    if run and run.outcome != "done":
        why = run_shortfall(review) or "The run has not finished."
        if resumes_at(run) is not None:
            return f"{why} Run `rennet review` again then, or add --wait."
        return why if review.phase == "failed" else f"{why} Run `rennet review` to finish it."
    if left_out := review.latest.boards["flagged"].left_out:
        return (
            f"Flagged left out {counted(len(left_out), 'element')} that failed lint: "
            f"{'; '.join(left_out)}. --fresh drafts it again."
        )
    return ""
