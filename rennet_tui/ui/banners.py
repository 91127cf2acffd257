"""Which banners stand above the panes. To add one, write a function and list it in `BANNERS`."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from rennet_tui.engine import api
from rennet_tui.review.pulls import CAUSES
from rennet_tui.review.rounds import open_round
from rennet_tui.review.runs import can_resume, can_stop, resumes_at
from rennet_tui.review.text import counted
from rennet_tui.review.wording.reports import base_note, findings_note, report_title, tally
from rennet_tui.review.wording.runs import run_shortfall
from rennet_tui.ui.boards.asks import draft_title
from rennet_tui.ui.state import ViewState

CHECKS_NAMED = 3


class Banner(NamedTuple):
    text: str
    tone: Literal["info", "warning", "error"] = "info"
    offers: Sequence[tuple[str, str]] = ()
    """Names of actions, each with a word. They are shown with the user's own keys."""
    wraps: bool = True
    """False cuts it to one line, for text that changes so often that the panes would jump."""


def _generation(state: ViewState) -> Iterator[Banner]:
    review = state.review
    if not state.is_latest:
        text = f"A newer generation exists. This one, {state.generation_number}, is read-only."
        yield Banner(text, offers=[("next-generation", "next")])
    elif state.outdated is review.latest.change and not open_round(review.rounds):
        what = "working tree" if review.target.kind in ("branch", "worktree") else "target"
        yield Banner(f"The {what} has moved.", offers=[("recapture", "review the difference")])


def _commit(state: ViewState) -> Iterator[Banner]:
    if commit := state.commit:
        offers = [("previous-commit", "previous"), ("next-commit", "next"), ("all-commits", "all")]
        text = f"Commit {commit.number:,} of {commit.of:,}: {commit.name} {commit.subject}"
        yield Banner(text, offers=offers)


def _unfinished_text(state: ViewState) -> Iterator[Banner]:
    if (draft := state.review.reading.draft) and not state.dialog_open:
        title = draft_title(draft)
        text = f"Your unfinished {title[0].lower()}{title[1:]} is kept."
        yield Banner(text, offers=[("draft", "continue")])


def _round(state: ViewState) -> Iterator[Banner]:
    review, one = state.review, open_round(state.review.rounds)
    if one and one.awaits_reviewer:
        offers = [("round", "they are made"), ("ledger", "work order"), ("undo-round", "give up")]
        yield Banner(f"Round {one.number} waits for your edits.", offers=offers)
    elif one and review.phase == "working":
        text = f"Round {one.number}: {one.output[-1] if one.output else 'working'}"
        yield Banner(text, offers=[("round", "watch")], wraps=False)
    elif not one and (report := state.unread_report) and not state.since:
        is_rebased = base_note(review, report.since, report.generation)
        if report.round or report.rows or is_rebased:  # a new intent alone is no news
            offers = [("ledger", "report"), ("since", "what changed")]
            text = f"{report_title(report)}: {tally(report.rows)}. {findings_note(review, report)}"
            yield Banner(text.strip(), offers=offers)


def _since(state: ViewState) -> Iterator[Banner]:
    if since := state.since:
        files = counted(len(state.change.files), "file")
        moved = base_note(state.review, since.earlier, state.generation_number)
        text = f"What changed since generation {since.earlier}: {files}. {moved}".strip()
        yield Banner(text, offers=[("since", "show all"), ("revert", "revert a hunk")])


def _failed_check(state: ViewState) -> Iterator[Banner]:
    if state.is_latest and state.generation.failed_checks and "check" not in state.review.activity:
        for ran in api.failed_runs(state.review):
            offers = [("evidence", "output"), ("round", "send to a worker")]
            yield Banner(
                f"The check failed with exit {ran.exit_code}: {ran.source}", "error", offers
            )


def _pull_request(state: ViewState) -> Iterator[Banner]:
    if (pull := state.review.pull) is None:
        return
    failed = [check for check in pull.checks or () if check.state == "failed"]
    parts = [f"{pull.reference} {pull.state}", *pull.approval_labels.values(), pull.checks_label]
    if pull.threads:
        resolved = sum(thread.resolved for thread in pull.threads)
        parts.append(
            counted(len(pull.threads), "thread") + (f", {resolved} resolved" if resolved else "")
        )
    for check in failed[:CHECKS_NAMED]:
        found = pull.diagnoses.get(check.id)
        parts.append(f"{check.name}: {CAUSES[found.cause].lower() if found else 'failed'}")
    offers = [("checks", "details"), ("post", "post")]
    yield Banner("   ".join(parts), "error" if failed else "info", offers)
    if pull.troubles:
        yield Banner(pull.trouble_lines[0], "warning")


def _run_shortfall(state: ViewState) -> Iterator[Banner]:
    run, text, found = state.review.run, run_shortfall(state.review), state.installed_models
    if state.lacks_model and found:
        text = f"No model: set ANTHROPIC_API_KEY. Found: {', '.join(found)}."
        yield Banner(text, "warning", [("model", "choose one" if found[1:] else "use it")])
    elif state.lacks_model:
        yield Banner(text, "warning")
    elif text:
        if state.settings.auto_resume and resumes_at(run) is not None:
            text += " Rennet resumes then."
        possible = {"resume": can_resume(run), "stop": can_stop(run)}
        offers = [(name, name) for name in possible if possible[name]]
        yield Banner(text, "error" if state.review.phase == "failed" else "warning", offers)


def _activity(state: ViewState) -> Iterator[Banner]:
    activity, stop = state.review.activity, [("stop", "stop")]
    if retries := [job for job in activity if job in state.review.warned]:
        jobs = ", ".join(job.title() for job in retries)
        yield Banner(f"{jobs}: {activity[retries[0]]}", "warning", stop)
    for job in ("check", "opinion", "proof"):
        if job in activity and job not in retries:
            yield Banner(f"{job.title()}: {activity[job]}", offers=stop)


BANNERS: list[Callable[[ViewState], Iterator[Banner]]] = [
    _generation,
    _commit,
    _unfinished_text,
    _round,
    _since,
    _failed_check,
    _pull_request,
    _run_shortfall,
    _activity,
]
"""In the order shown. Each is called on every redraw, so it must be quick."""
