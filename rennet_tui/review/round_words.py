"""A round's receipt and report in words, the same on screen and in print."""

from collections import Counter

from rennet_tui.review.rounds import Outcome, ReportRow, Round
from rennet_tui.review.state import Review
from rennet_tui.review.text import counted, one_line
from rennet_tui.review.usage import Usage, total

OUTCOMES: dict[Outcome, str] = {
    "changed": "changed {files}",
    "unchanged": "changed nothing",
    "committed": "committed, and changed {files}",
    "failed": "failed, and changed {files}",
    "stopped": "was stopped, and changed {files}",
    "interrupted": "was interrupted, and changed {files}",
}


def round_usage(review: Review, one: Round, job: str | None = None) -> Usage:
    """What was spent in this round and until the next, by one job or by all."""
    return total(t for t in review.turns.values() if t.round == one.number and job in (None, t.job))


def receipt_line(review: Review, one: Round) -> str:
    """Such as `builtin worker changed 2 files · 14 s · worker: 9.1K tokens · $0.02`."""
    if (receipt := one.receipt) is None:
        if one.awaits_reviewer:
            return "waits for your edits"
        return f"{one.worker} worker {'is at work' if review.phase == 'working' else 'was cut off'}"
    files = counted(len(receipt.paths), "file") if receipt.paths else "nothing"
    spent = round_usage(review, one, "worker").label
    parts = [
        f"{one.worker} worker {OUTCOMES[receipt.outcome].format(files=files)}",
        duration(receipt.seconds),
        spent and f"worker: {spent}",
    ]
    return " · ".join(filter(None, parts))


def tally(one: Round) -> str:
    """Such as `2 addressed · 1 partial · 1 beyond the asks`."""
    counts = Counter(row.outcome for row in one.report or ())
    said = [f"{n} {outcome}{' the asks' * (outcome == 'beyond')}" for outcome, n in counts.items()]
    return "undone" if one.undone else " · ".join(said) or "not reported yet"


def row_title(one: Round, row: ReportRow) -> str:
    """The ask's first line, or for a change beyond the asks, its files."""
    for ask in one.staged:
        if ask.id == row.ask:
            return one_line(ask.text.strip().splitlines()[0])
    return one_line(", ".join(dict.fromkeys(cite.path for cite in row.citations)))


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes:
        return f"{minutes} min {rest} s"
    return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
