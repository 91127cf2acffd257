"""Refuses an action when the review lacks what it needs. The screen checks before it opens a page.

A `remedy` says how to get what is missing: by default with a command, on screen with a key.
"""

from rennet_tui.review.asks import Ask, has_fixed_finding
from rennet_tui.review.boards.evidence import Evidence
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pulls import Pull
from rennet_tui.review.reports import last_reported
from rennet_tui.review.rounds import Round, open_round, standing_round
from rennet_tui.review.state import Review


def require_open_asks(
    review: Review, remedy: str = "Write one first: `rennet ask add PATH:LINE TEXT`."
) -> list[Ask]:
    """The open asks. There may be none if a check has failed, which is work enough for a round."""
    if not has_work_for_round(review):
        raise RennetError("No ask is open.", remedy)
    return [ask for ask in review.asks.values() if ask.is_open]


def has_work_for_round(review: Review) -> bool:
    return any(ask.is_open for ask in review.asks.values()) or bool(failed_runs(review))


def failed_runs(review: Review) -> list[Evidence]:
    """The last failed run of each check that fails on the latest generation's code."""
    runs = {ran.source: ran for ran in review.evidence if ran.exit_code}
    return [runs[check.name] for check in review.latest.failed_checks if check.name in runs]


def is_report_due(review: Review, retry: bool) -> bool:
    """Whether the latest generation needs a report: it has none, or a finding was fixed since.

    With `retry`, also if the report left an ask unjudged because no model answered.
    """
    if last_reported(review.reports) < review.latest.number:
        return True
    if not review.reports or review.reports[-1].round:
        return False
    return any(
        retry if row.outcome == "unjudged" else has_fixed_finding(ask, review.latest)
        for row in review.reports[-1].rows
        if not row.generation and (ask := review.asks.get(row.ask or "")) and ask.is_unsettled
    )


def require_pull(review: Review, remedy: str = "Review one with `rennet --pr N`.") -> Pull:
    if review.pull is None:
        raise RennetError("This review has no pull request.", remedy)
    return review.pull


def require_no_open_round(review: Review) -> None:
    if unfinished := open_round(review.rounds):
        raise RennetError(f"Round {unfinished.number} is still open. Finish it, or undo it.")


def round_to_undo(review: Review) -> Round:
    if (one := standing_round(review.rounds)) is None:
        raise RennetError("There is no round to undo.")
    return one
