"""How a run is going and why it fell short, in the same words on screen and in print."""

import time

from rennet_tui.review.boards.elements import LENSES
from rennet_tui.review.runs import limited_run, resumes_at
from rennet_tui.review.state import Review
from rennet_tui.review.text import counted, one_line

MOST_LENSES_NAMED = 2
"""If more lenses than this failed for the same reason, the message names none of them."""


def reset_time(until: float) -> str:
    """Says when a usage limit resets, with the date: `resets at 2026-03-01 14:05:00 CET`."""
    when = time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(until))
    return f"resets at {when}" if until > time.time() else f"was reset at {when}"


def run_shortfall(review: Review) -> str:
    """Why the latest run ended before its work was done. Empty if it finished or is running."""
    run = review.run
    if run is None or run.outcome == "done" or not (run.outcome or run.stopped):
        return ""
    if run.lacks_model:
        return run.reason
    if run.outcome and limited_run(run) and run.limited_until is not None:
        limit = f"The usage limit {reset_time(run.limited_until)}."
        return f"Stopped. {limit}" if run.stopped else limit
    if review.phase == "stopped":
        return f"{'Stopped' if run.stopped else run.reason}. What was drafted is kept."
    boards = review.latest.boards
    failed = [lens.title() for lens, board in boards.items() if board.reason == run.reason]
    if 0 < len(failed) <= MOST_LENSES_NAMED:
        return f"{' and '.join(failed)}: {run.reason}"
    return run.reason


def status_line(review: Review) -> str:
    """Such as `drafting · 2 of 5 boards · ~12.3K tokens · ~$0.04 · flagged: reading a.py`."""
    parts: list[str] = [review.phase]
    if (at := resumes_at(review.run)) is not None:
        parts = [f"waiting: the usage limit {reset_time(at)}"]
    elif review.phase == "drafting":
        wanted = [lens for lens in LENSES if not review.run or lens not in review.run.skipped]
        done = sum(not review.latest.boards[lens].due for lens in wanted)
        parts.append(f"{done} of {counted(len(wanted), 'board')}")
    parts.append(review.usage().label)
    parts.extend(f"{job}: {text}" for job, text in review.activity.items())
    return one_line(" · ".join(filter(None, parts)))
