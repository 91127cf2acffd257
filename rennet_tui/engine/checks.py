"""Runs the user's check command, and reads logs that the author hands in, as evidence."""

from collections import deque
from pathlib import Path

from rennet_tui.changes.secrets.credentials import mask
from rennet_tui.engine.command_output import CommandOutput
from rennet_tui.engine.runs import stoppable
from rennet_tui.engine.session import Session
from rennet_tui.engine.settings.folders import settings_path
from rennet_tui.engine.settings.team_command import check_command, require_accepted
from rennet_tui.engine.shell import run_shell
from rennet_tui.engine.targets.recapture import is_checked_out
from rennet_tui.review.boards.evidence import Evidence, EvidenceAdded
from rennet_tui.review.bounds import bound_line, last_lines
from rennet_tui.review.errors import RennetError
from rennet_tui.review.state import ActivityChanged

OUTPUT_BYTES = 8_000
LINE_BYTES = 500
LAST_LINES = 400


async def run_check(session: Session) -> None:
    """Runs `check_command` in the checkout, which must hold the reviewed code."""
    require_accepted(session)
    command = check_command(session)
    if not command:
        raise RennetError(
            f"No check is set. Name one as check_command in .rennet.toml or {settings_path()}."
        )
    if not is_checked_out(session):
        raise RennetError(
            "The checkout does not hold the reviewed code, so a check would say nothing of it. "
            "Check that code out, or review the working tree."
        )
    generation, output = session.review.latest.number, CommandOutput(session.repository, LAST_LINES)
    session.emit(ActivityChanged(job="check", text=mask(command)))
    try:
        with stoppable(session):
            status = await run_shell(command, Path(session.review.root), "", output.add)
            ran = Evidence(
                generation=generation,
                kind="executed",
                source=mask(command),
                output=_end_of(output),
                exit_code=status,
            )
            session.emit(EvidenceAdded(evidence=ran))
    finally:
        session.emit(ActivityChanged(job="check", text=""))


def add_log(session: Session, path: Path) -> None:
    """Stores the end of a log file as evidence that the author claims, and Rennet did not run."""
    output = CommandOutput(session.repository, LAST_LINES)
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as log:
            for line in deque(log, maxlen=LAST_LINES):
                output.add(line)
    except OSError as error:
        raise RennetError(f"Cannot read the evidence {path}: {error.strerror}.") from error
    generation = session.review.latest.number
    claimed = Evidence(
        generation=generation, kind="claimed", source=path.name, output=_end_of(output)
    )
    if claimed not in session.review.evidence:
        session.emit(EvidenceAdded(evidence=claimed))


def _end_of(output: CommandOutput) -> str:
    """The last lines of the output that fit the limit, since a test run's result comes last."""
    rows = [bound_line(row, limit=LINE_BYTES) for row in output.final_lines()]
    return last_lines(rows, limit=OUTPUT_BYTES, noun="lines")
