"""Fixes and reviews again, round after round, until nothing blocks or it is time to stop."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from rennet_tui.engine.api.asks import stage_findings
from rennet_tui.engine.api.runs import review_difference
from rennet_tui.engine.background import run_in_thread
from rennet_tui.engine.checks import run_check
from rennet_tui.engine.preconditions import failed_runs, has_work_for_round, require_no_open_round
from rennet_tui.engine.resuming import resume
from rennet_tui.engine.rounds.running import run_round
from rennet_tui.engine.session import Session
from rennet_tui.engine.settings.team_command import check_command, require_accepted
from rennet_tui.engine.targets.checkout import reviewed_checkout, tracks_working_tree
from rennet_tui.engine.workers.choice import default_worker
from rennet_tui.review.boards.verdict import open_findings, why_unfinished
from rennet_tui.review.errors import RennetError
from rennet_tui.review.rounds import WorkerKind
from rennet_tui.review.state import Review
from rennet_tui.review.text import counted

Stop = Literal["clean", "limit", "budget", "no_progress", "incomplete"]
STOPS: dict[Stop, str] = {
    "clean": "Clean after {rounds}: nothing blocks.",
    "limit": "Stopped at the limit of {rounds}, and it is not clean.",
    "budget": "Stopped at the budget, after {rounds}.",
    "no_progress": "Stopped after {rounds}: the last one made no progress.",
    "incomplete": "Stopped after {rounds}: a worker or a seat did not finish.",
}
_DURATION = re.compile(r"\d+\.\d+|\d+ ?m?s\b")


class Repeated(NamedTuple):
    """Why `until_clean` stopped, and how many rounds it ran."""

    stop: Stop
    rounds: int

    @property
    def label(self) -> str:
        return STOPS[self.stop].format(rounds=counted(self.rounds, "round"))


async def until_clean(session: Session, most: int, worker: WorkerKind | None = None) -> Repeated:
    """Stages the open findings and runs a round, up to `most` times, all on one budget."""
    if (worker or default_worker(session.settings)) == "manual":
        raise RennetError("Repeated rounds need a worker other than you.", "Give --worker-command.")
    require_no_open_round(session.review)
    reviewed_checkout(session)
    require_accepted(session)
    first = len(session.review.rounds)
    with session.seats.one_budget():
        with _only_flagged(session):
            stop = await _repeat(session, first + most, worker)
        if not _cut_short(session):
            await resume(session)
            stop = _cut_short(session) or stop
    return Repeated(stop, len(session.review.rounds) - first)


@contextmanager
def _only_flagged(session: Session) -> Iterator[None]:
    """Puts off the other boards: no one reads them for code that the next round replaces."""
    settings = session.settings
    session.use(settings.replace(boards=("flagged",) if "flagged" in settings.boards else ()))
    try:
        yield
    finally:
        session.use(settings)


async def _repeat(session: Session, last: int, worker: WorkerKind | None) -> Stop:
    if tracks_working_tree(session.review):
        await run_in_thread(lambda: review_difference(session))
    await resume(session)
    if stop := _cut_short(session):
        return stop
    stage_findings(session)
    if check_command(session) and not has_work_for_round(session.review):
        await run_check(session)
    tried = []
    while has_work_for_round(before := session.review):
        tried.append(before.latest.change.files)
        await run_round(session, worker)
        review = session.review
        if stop := _cut_short(session):
            return stop
        if any(
            one.receipt and not one.receipt.is_complete
            for one in review.rounds[len(before.rounds) :]
        ):
            return "incomplete"
        if not _is_blocked(review):
            break
        if review.latest.change.files in tried or _problems(before) <= _problems(review):
            return "no_progress"
        if len(review.rounds) >= last:
            return "limit"
        stage_findings(session)
    if _is_blocked(session.review):
        return "no_progress"
    is_unread = session.settings.has_model("flagged") and why_unfinished(session.review.latest)
    return "incomplete" if is_unread else "clean"


def _cut_short(session: Session) -> Stop | None:
    """Why the last run stopped early: the budget, or a failure. None if it finished."""
    if session.seats.is_over_budget:
        return "budget"
    return None if session.review.phase == "reading" else "incomplete"


def _is_blocked(review: Review) -> bool:
    findings = open_findings(review.latest, review.reading.dismissed)
    return any(finding.blocks for finding in findings) or bool(failed_runs(review))


def _problems(review: Review) -> set[tuple[str, object]]:
    """What is left to do. A round makes progress if one of these goes, or is partly mended."""
    partly = {ask.finding or ask.id for ask in review.asks.values() if ask.state == "partial"}
    findings = [finding.id for finding in open_findings(review.latest, review.reading.dismissed)]
    asks = [ask.id for ask in review.asks.values() if ask.is_open and not ask.finding]
    return {
        *((key, "open") for key in (*findings, *asks)),
        *((key, "not begun") for key in (*findings, *asks) if key not in partly),
        *((ran.source, _DURATION.sub("", ran.output)) for ran in failed_runs(review)),
    }
