"""Prints a review in the format asked for, and says how its run ended."""

from rennet_tui.cli.output import say, write, write_json, write_trusted
from rennet_tui.review.boards import SEVERITIES, Severity
from rennet_tui.review.errors import IncompleteError
from rennet_tui.review.generations import Generation
from rennet_tui.review.runs import limited_run
from rennet_tui.review.state import Review
from rennet_tui.review.text import counted
from rennet_tui.review.verdict import failed_checks, open_findings, unfinished

FAILED_ON = 1


def print_review(review: Review, form: str, generation: Generation | None = None) -> None:
    generation = generation or review.latest
    if form == "json":
        from rennet_tui.cli.as_json import review_json

        write_json(review_json(review, generation))
    elif form == "sarif":
        from rennet_tui.cli.as_sarif import review_sarif

        write_json(review_sarif(review, generation))
    elif form == "markdown":
        from rennet_tui.review.document import review_document

        write_trusted(review_document(review, generation))
    else:
        from rennet_tui.cli.as_text import review_text

        write(review_text(review, generation))


def findings_code(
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
    if not (no_model or generation.boards["flagged"].no_model) and unfinished(generation):
        say(f"rennet: --fail-on {fail_on}: {unfinished(generation)}")
        return IncompleteError.exit_code
    return 0


def run_code(review: Review, failure: IncompleteError | None = None) -> int:
    """3 if the latest run fell short, or work beside it did. Standard error then says why."""
    if shortfall := str(failure) if failure else _shortfall(review):
        say(f"rennet: {shortfall}")
    return IncompleteError.exit_code if shortfall else 0


def _shortfall(review: Review) -> str:
    run = review.run
    if (limited := limited_run(run)) and limited.limited_until is not None:
        from rennet_tui.cli.progress import clock_time

        return (
            f"The usage limit resets at {clock_time(limited.limited_until)}. "
            "Run `rennet review` again then, or add --wait."
        )
    if run and run.stopped and run.outcome != "done":
        return "The run was stopped. Run `rennet review` again to finish it."
    if run and run.outcome != "done":
        return run.reason or "The run has not finished."
    if left_out := review.latest.boards["flagged"].left_out:
        return (
            f"Flagged left out {counted(len(left_out), 'element')} that failed lint: "
            f"{'; '.join(left_out)}. --fresh drafts it again."
        )
    return ""
