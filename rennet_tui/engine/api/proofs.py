"""Proves findings by running code."""

import asyncio
from collections.abc import Sequence

from rennet_tui.engine.api.reading import find_finding
from rennet_tui.engine.background import run_in_thread
from rennet_tui.engine.drafts.proof_runs import ProofRunner, awaiting_rerun
from rennet_tui.engine.drafts.proving import write_proof
from rennet_tui.engine.resuming import resume
from rennet_tui.engine.runs import poll_store, stoppable
from rennet_tui.engine.session import Session
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.boards.proofs import SCRIPT_BYTES
from rennet_tui.review.boards.verdict import open_findings
from rennet_tui.review.bounds import size
from rennet_tui.review.errors import RennetError
from rennet_tui.review.state import Review


async def prove(
    session: Session, finding_ids: Sequence[str] = (), script: str | None = None
) -> list[Element]:
    """Runs a proof for each finding. Returns the updated findings, less any that a Stop cut off.

    With no ids, it takes each finding that has no result on this code. `script` is the user's own.
    A script that has failed before is run again with no model turn. Otherwise a seat writes one.
    """
    findings = [find_finding(session, key) for key in dict.fromkeys(finding_ids)]
    if script is not None:
        _check_script(script, findings)
    runner = await run_in_thread(lambda: ProofRunner(session))
    findings, done = findings or _unproved(session.review), []
    poll = asyncio.create_task(poll_store(session))
    try:
        with stoppable(session):
            for finding in findings:
                if script is not None:
                    runner.store(finding, await runner.try_script(finding, script))
                elif finding.proof and finding.proof.failed_as:
                    await runner.rerun(finding)
                else:
                    runner.store(finding, await write_proof(session, runner, finding))
                done.append(finding.id)
    finally:
        poll.cancel()
    is_finished = len(done) == len(findings)
    if is_finished and any(one.awaits_closing for one in _current(session.review, done)):
        await resume(session)
    return _current(session.review, done)


def _check_script(script: str, findings: Sequence[Element]) -> None:
    if len(findings) != 1:
        raise RennetError("A script proves one finding.", "Name it: rennet prove B1 --script FILE")
    if not script.strip() or "\0" in script:
        raise RennetError("The script is empty, or is not UTF-8 text. Nothing was run.")
    if size(script) > SCRIPT_BYTES:
        raise RennetError(f"The script is over {SCRIPT_BYTES >> 10} KiB, the limit. Shorten it.")


def _unproved(review: Review) -> list[Element]:
    return awaiting_rerun(review) + [
        finding
        for finding in open_findings(review.latest, review.reading.dismissed)
        if finding.origin == "model" and not (finding.proof and finding.proof.awaits_rerun)
        if not finding.was_tried or (finding.proof and finding.proof.outdated)
    ]


def _current(review: Review, ids: Sequence[str]) -> list[Element]:
    return [review.latest.elements[key] for key in ids if key in review.latest.elements]
