"""Asks a model, in one turn, whether the change caused each failed check."""

import asyncio
import posixpath
from contextlib import suppress
from functools import partial
from pathlib import Path

from rennet_tui.engine.background import run_in_thread
from rennet_tui.engine.jobs import consult_model
from rennet_tui.engine.locks import BusyError, lock_task
from rennet_tui.engine.pulls.sync import record_failure
from rennet_tui.engine.runs import stoppable
from rennet_tui.engine.session import Session
from rennet_tui.forge.logs import log_end
from rennet_tui.forge.registry import forge_of_pull
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.bounds import bound_text, size
from rennet_tui.review.change import Change
from rennet_tui.review.pulls import Check, ChecksDiagnosed, Diagnosis, Pull
from rennet_tui.review.text import one_line
from rennet_tui.seats.prompts import prompt

CHECKS_READ = 8
LOG_BYTES = 4_000
LOGS_BYTES = 12_000
NAME_BYTES = 120
DIFF_BYTES = 20_000


async def diagnose(session: Session) -> None:
    """Explains the failed checks that have no diagnosis yet. An error is stored, not raised."""
    pull = session.review.pull
    if pull and pull.undiagnosed and session.settings.has_model("checks"):
        with suppress(BusyError), lock_task(session, "diagnosing"), stoppable(session):
            await record_failure(session, "diagnosis", _diagnose(session))


async def _diagnose(session: Session) -> None:
    pull, change = session.review.pull, session.review.latest.change
    assert pull is not None
    if change.head != pull.head or change.uncommitted or not pull.undiagnosed:
        return  # these checks ran on other code than the review holds
    session.seats.seat("checks")  # no log is downloaded where no model can read it
    ends = await _log_ends(session, pull, pull.undiagnosed[:CHECKS_READ])
    diagnoses = {
        check.id: _unclear(
            "It left no log" if check in ends else "Not read: too many checks failed"
        )
        for check in pull.undiagnosed
    }
    alike: dict[str, list[Check]] = {}
    for check, end in ends.items():
        if end:
            alike.setdefault(end, []).append(check)
    if alike:
        logs = "\n\n".join(
            f"--- {number}: {', '.join(_name(check) for check in checks)}\n{end}"
            for number, (end, checks) in enumerate(alike.items(), 1)
        )
        task = prompt("failed-checks", logs=logs)
        answers = await consult_model(session, "checks", task, hunks=_suspects(change, logs))
        by_id = {answer.id: answer for answer in answers}
        session.keep_cited(cite for answer in answers for cite in answer.citations)
        for number, checks in enumerate(alike.values(), 1):
            diagnoses |= {check.id: _diagnosis(by_id.get(str(number))) for check in checks}
    session.emit(ChecksDiagnosed(diagnoses=diagnoses))


async def _log_ends(session: Session, pull: Pull, checks: list[Check]) -> dict[Check, str]:
    forge = forge_of_pull(Path(session.review.root), pull.url)
    limit = min(LOG_BYTES, LOGS_BYTES // len(checks))

    def end_of(check: Check) -> str:
        return log_end(forge.log(check), limit=limit)

    ends = await asyncio.gather(*(run_in_thread(partial(end_of, check)) for check in checks))
    return dict(zip(checks, ends, strict=True))


def _name(check: Check) -> str:
    return bound_text(one_line(check.name), limit=NAME_BYTES)


def _suspects(change: Change, logs: str) -> list[str]:
    """As many hunks as fit, beginning with those of the files that the logs name."""
    files = sorted(
        (file for file in change.files if file.is_sent),
        key=lambda file: (file.path not in logs, posixpath.basename(file.path) not in logs),
    )
    chosen, room = [], DIFF_BYTES
    for file in files:
        for hunk in file.hunks:
            if (cost := size(file.path) + size(hunk.text)) <= room:
                chosen.append(hunk.id)
                room -= cost
    return chosen


def _diagnosis(answer: Element | None) -> Diagnosis:
    if answer is None or answer.kind not in ("caused", "environment", "unclear"):
        return _unclear("The model gave no answer on it")
    unshown = answer.kind == "caused" and not answer.citations
    return Diagnosis.model_validate(
        {
            **answer.model_dump(include={"title", "text", "citations"}),
            "cause": "unclear" if unshown else answer.kind,
        }
    )


def _unclear(reason: str) -> Diagnosis:
    return Diagnosis(cause="unclear", title=reason)
