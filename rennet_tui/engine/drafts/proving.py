"""The proving seat: it writes a finding's script, sees what that did, and may try again."""

from collections.abc import Sequence

from rennet_tui.engine.background import run_in_thread
from rennet_tui.engine.drafts.context import prompt_context_of
from rennet_tui.engine.drafts.proof_runs import ProofRunner
from rennet_tui.engine.sandbox.running import SandboxError
from rennet_tui.engine.session import Session
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.boards.proofs import SCRIPT_BYTES, Proof, ProofRan
from rennet_tui.review.bounds import bound_text
from rennet_tui.review.text import fenced, one_line
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.replies.schema import Item
from rennet_tui.seats.tasks import describe

MOST_TRIES = 3
TEST_BYTES = 500


async def prove_if_set(session: Session, findings: Sequence[Element]) -> None:
    """If the setting `prove` is on, tries to prove each model's finding that has no proof yet."""
    if not (session.settings.prove and session.settings.has_model("proof")):
        return
    for finding in (one for one in findings if one.origin == "model" and one.proof is None):
        try:
            runner = await run_in_thread(lambda: ProofRunner(session))
            runner.store(finding, await write_proof(session, runner, finding))
        except SandboxError as error:
            proof = Proof(outcome="cannot_run", reason=str(error))
            number = session.review.latest.number
            session.emit(ProofRan(generation=number, finding=finding.id, proof=proof))


async def write_proof(session: Session, runner: ProofRunner, finding: Element) -> Proof:
    """Has a seat write a script that shows the finding, runs it, and returns the proof.

    Exit codes decide the outcome. The seat can only reject a failure that has another cause. It
    answers in the schema that all seats share, so that each turn reuses the cached prefix.
    """
    context, seat = await prompt_context_of(session), session.seats.seat("proof")
    tries: list[Proof] = []
    while True:
        packet = await context.small_packet(seat, finding.hunks)
        described = describe([finding], context.citations(packet)).text
        test = finding.test and bound_text(one_line(f" Test: {finding.test}"), limit=TEST_BYTES)
        seconds = f"{session.settings.proof_seconds:g}"
        task = prompt("proof", finding=f"{described}\n{test}".rstrip(), seconds=seconds)
        items = await context.get_items(seat, packet, "\n\n".join([task, *_tries_so_far(tries)]))
        answers = {item.kind: item for item in items if isinstance(item, Item)}
        script = answers["test"].text.strip() if "test" in answers else ""
        is_new = script and script not in [one.exact_script.strip() for one in tries]
        if is_new and len(tries) < MOST_TRIES:
            tries.append(await runner.try_script(finding, f"{script}\n"))
        elif tries and "confirmed" in answers and tries[-1].failed_as:
            return tries[-1]
        else:
            reason = answers["unclear"].title if "unclear" in answers else ""
            if not tries:
                return Proof(outcome="cannot_run", reason=reason or "The seat wrote no script.")
            return tries[-1].unconfirmed(reason)


def _tries_so_far(tries: Sequence[Proof]) -> list[str]:
    """The part of the prompt that shows earlier scripts and their output, if there are any."""
    shown = []
    for one in tries:
        shown.append(fenced(bound_text(one.script.rstrip(), limit=SCRIPT_BYTES)))
        for heading, run in one.runs:
            shown += [heading, fenced(run.output)] if run.output else [heading]
    again = f"{prompt('proof-again')} " if len(tries) < MOST_TRIES else "return "
    return [prompt("proof-check", tries="\n".join(shown), next=again)] if tries else []
