"""Runs a finding's script on the reviewed code, and again when the user's own work changes it."""

import re
from functools import partial

from rennet_tui.changes.git.repository import GitError, Repository, decoded
from rennet_tui.changes.secrets.credentials import mask
from rennet_tui.engine.background import run_in_thread
from rennet_tui.engine.sandbox.running import Sandbox, SandboxError, check_sandbox
from rennet_tui.engine.session import Session
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.boards.proofs import Proof, ProofRan, ScriptRun, judge
from rennet_tui.review.change import Side
from rennet_tui.review.state import ActivityChanged, Review

REFLOG_ENTRIES = 2_000
_MAKES_A_COMMIT = re.compile(
    r"(commit|cherry-pick|revert)\b|[^:]*\((pick|reword|edit|squash|fixup|continue)\):"
    r"|[^:]*: Merge made"
)
"""The reflog's actions that write a new commit, unlike those that move to one, such as a pull."""


class ProofRunner:
    """Runs proof scripts in the sandbox, on the generation that was the latest at its creation."""

    def __init__(self, session: Session) -> None:
        """Raises SandboxError if the code is not in git, or there is no sandbox."""
        review, repository = session.review, session.repository
        self._session, self._generation = session, review.latest
        if review.target.kind == "patch" or repository is None:
            raise SandboxError("A proof needs the code in git.", "Review a branch or a range.")
        check_sandbox(session.settings)
        staged = (review.follows or review.target).kind == "staged"
        settings = session.settings.replace(exclude=session.tree().exclude)
        self._sandbox = Sandbox(repository, self._generation.change, settings, staged)

    async def try_script(self, finding: Element, script: str) -> Proof:
        """Runs the script on the base and the head, and returns the proof without storing it."""
        base, head = (
            await self._run(finding, script, "old"),
            await self._run(finding, script, "new"),
        )
        added = {file.path for file in self._generation.change.files if file.status == "added"}
        cited = {cite.path for cite in finding.citations}
        proof = judge(base, head, is_new_code=bool(cited) and cited <= added)
        return proof.replace(script=await run_in_thread(lambda: mask(script)), exact_script=script)

    async def rerun(self, finding: Element) -> None:
        """Runs the finding's script on the head once more, and stores the result."""
        assert finding.proof
        head = await self._run(finding, finding.proof.exact_script, "new")
        self.store(finding, finding.proof.rerun(head))

    def store(self, finding: Element, proof: Proof) -> None:
        number = self._generation.number
        self._session.emit(ProofRan(generation=number, finding=finding.id, proof=proof))

    async def _run(self, finding: Element, script: str, side: Side) -> ScriptRun:
        doing = f"running {finding.id} on the {'base' if side == 'old' else 'head'}"
        self._session.emit(ActivityChanged(job="proof", text=doing))
        try:
            return await self._sandbox.run(script, side)
        finally:
            self._session.emit(ActivityChanged(job="proof", text=""))


def awaiting_rerun(review: Review) -> list[Element]:
    """The findings, fixed ones too, whose script has not been run on the code as it is now."""
    findings = review.latest.boards["flagged"].elements
    waiting = [finding for finding in findings if finding.proof and finding.proof.awaits_rerun]
    return [finding for finding in waiting if finding.id not in review.reading.dismissed]


async def rerun_proofs(session: Session) -> None:
    """Runs the proofs whose code has changed again, with no model turn.

    Code that someone else pushed is run only if the setting `prove` is on.
    """
    findings = [
        finding
        for finding in awaiting_rerun(session.review)
        if session.settings.prove or await run_in_thread(partial(_is_own, session, finding.id))
    ]
    if not findings:
        return
    try:
        runner = await run_in_thread(lambda: ProofRunner(session))
        for finding in findings:
            await runner.rerun(finding)
    except SandboxError as error:
        for finding in awaiting_rerun(session.review):
            assert finding.proof
            proof = finding.proof.replace(reason=f"It was not run again. {error}")
            number = session.review.latest.number
            session.emit(ProofRan(generation=number, finding=finding.id, proof=proof))


def _is_own(session: Session, finding_id: str) -> bool:
    """Whether all edits and commits were made here, since the proof last ran or a round began."""
    review, repository = session.review, session.repository
    worked_on = {one.generation for one in review.rounds}

    def was_run(generation: Generation) -> bool:
        finding = generation.elements.get(finding_id)
        is_current = finding and finding.proof and not finding.proof.outdated
        return bool(is_current) or generation.number in worked_on

    before, now = next(filter(was_run, reversed(review.generations)), None), review.latest.change
    if before is None or repository is None:
        return False
    if before.change.head == now.head:
        return True
    known = [f"^{commit}" for commit in (before.change.head, now.base) if commit]
    try:
        added = decoded(repository.git("rev-list", now.head or "HEAD", *known, "--")).split()
        if not added:  # the head has moved back
            return now.head == repository.commit_id("HEAD")
        return _commits_made_in(repository).issuperset(added)
    except GitError:
        return False


def _commits_made_in(repository: Repository) -> set[str]:
    """The commits created in this clone. It reads the reflog, since an author can be forged."""
    log = repository.git("log", "-g", f"-{REFLOG_ENTRIES}", "--format=%H %gs", "--all", "--")
    entries = (line.partition(" ") for line in decoded(log).split("\n"))
    return {commit for commit, _, action in entries if _MAKES_A_COMMIT.match(action)}
