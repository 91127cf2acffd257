"""A round's receipt and report in words, the same on screen and in print."""

from collections.abc import Iterator

from rennet_tui.review.rounds import Outcome, Receipt, Restoration, Round
from rennet_tui.review.state import Review
from rennet_tui.review.text import counted, one_line
from rennet_tui.review.usage import Usage, total
from rennet_tui.review.wording.reports import tally

OUTCOMES: dict[Outcome, str] = {
    "changed": "changed {files}",
    "unchanged": "changed nothing",
    "committed": "committed, and changed {files}",
    "failed": "failed, and changed {files}",
    "stopped": "was stopped, and changed {files}",
    "interrupted": "was interrupted, and changed {files}",
}


def round_usage(review: Review, one: Round, job: str | None = None) -> Usage:
    """What was spent from this round's start to the next one's, by one job or by all."""
    return total(t for t in review.turns.values() if t.round == one.number and job in (None, t.job))


def receipt_line(review: Review, one: Round) -> str:
    """A round's receipt in a line, such as `builtin worker changed 2 files · 14 s`."""
    if (receipt := one.receipt) is None:
        if one.awaits_reviewer:
            return "waits for your edits"
        return f"{one.worker} worker {'is at work' if review.phase == 'working' else 'was cut off'}"
    ignored = sum(each.files for each in receipt.ignored if each.what != "exposed")
    counts = {"file": len(receipt.paths), "ignored file": ignored}
    files = " and ".join(counted(n, noun) for noun, n in counts.items() if n) or "nothing"
    spent = round_usage(review, one, "worker").label
    parts = [
        f"{one.worker} worker {OUTCOMES[receipt.outcome].format(files=files)}",
        duration(receipt.seconds),
        spent and f"worker: {spent}",
    ]
    return " · ".join(filter(None, parts))


def ignored_lines(receipt: Receipt) -> Iterator[str]:
    """A sentence for each thing that the worker did to files which git ignores."""
    for each in receipt.ignored:
        path = one_line(each.path)
        files = f"the ignored file {path}"
        if each.files > 1:
            files = f"{counted(each.files, 'ignored file')} in {path or 'the checkout'}"
        if each.what == "exposed":
            yield f"Exposed {files} to git. Rennet still does not send or store that."
        elif each.what == "moved":
            yield f"Moved {files} to {one_line(each.to or '.')}."
        else:
            yield f"{each.what.capitalize()} {files}. Undo cannot restore that."


def restoration_lists(done: Restoration) -> dict[str, tuple[str, ...]]:
    """The files that an undo or redo set aside, merged or could not restore, by heading."""
    back = " (redo brings them back)" if done.action == "undone" else ""
    lists = {
        f"Set aside in {one_line(done.folder)}{back}": done.set_aside,
        "Kept what a merge or pull brought in": done.merged,
        "Could not be restored, and left as they are": done.left,
    }
    return {heading: paths for heading, paths in lists.items() if paths}


def round_tally(one: Round) -> str:
    if one.undone:
        return "undone"
    return "not reported yet" if one.report is None else tally(one.report)


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes:
        return f"{minutes} min {rest} s"
    return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
