"""A finding's proof: a script, what it did on the base and on the head, and what that shows."""

from typing import Literal

from rennet_tui.review.model import Event, Frozen

Failure = Literal["proved", "head_only", "fails_on_both"]
Outcome = Failure | Literal["not_reproduced", "cannot_run", "passes_now"]

SCRIPT_BYTES = 16 << 10
STOPPED_AT_LIMIT = 124
"""The exit code of a script that passed a limit, as `timeout` gives it."""
NOT_TESTABLE = 125
"""A script's way to say that it cannot test this side, as in `git bisect run`."""
NOT_RUNNABLE = (NOT_TESTABLE, 126, 127)
"""With the shell's codes for a program that cannot be started, or is not there."""

LABELS: dict[Outcome, str] = {
    "proved": "proved",
    "head_only": "proved on the head",
    "fails_on_both": "fails on the base too",
    "not_reproduced": "not reproduced",
    "cannot_run": "proof could not run",
    "passes_now": "proof passes now",
}
MEANINGS: dict[Outcome, str] = {
    "proved": "The script passes on the base and fails on the head.",
    "head_only": "The script fails on the head. The code is new, so the base cannot run it.",
    "fails_on_both": "The fault is older than this change, or the script is broken.",
    "not_reproduced": "The script did not show the fault. That does not refute the finding.",
    "cannot_run": "Nothing is known from it.",
    "passes_now": "The script failed before, and passes on this code.",
}


class ScriptRun(Frozen, frozen=True):
    exit_code: int
    output: str
    """The end of what it printed, masked."""


class Proof(Frozen, frozen=True):
    """A script that is meant to show a finding's fault, with its results."""

    outcome: Outcome
    script: str = ""
    """It exits 0 where the code is right. It is masked, and empty if no seat could write one."""
    exact_script: str = ""
    """The script as it is run, which only the user's editor is given."""
    base: ScriptRun | None = None
    head: ScriptRun | None = None
    reason: str = ""
    """Why it could not run, or why the seat did not accept its failure."""
    failed_as: Failure | None = None
    """Its outcome when it first failed. Only a script that once failed is run again."""
    has_passed: bool = False
    """It has passed on some later code, so the script itself is not broken."""
    outdated: bool = False
    """The code has changed since it ran."""

    @property
    def holds(self) -> bool:
        """Whether the script shows the fault on the current code. No seat can then close it."""
        is_sound = self.failed_as != "fails_on_both" or self.has_passed
        return self.outcome == self.failed_as and is_sound and not self.outdated

    @property
    def passes(self) -> bool:
        return self.outcome == "passes_now" and not self.outdated

    @property
    def awaits_rerun(self) -> bool:
        return self.outdated and self.failed_as is not None

    @property
    def label(self) -> str:
        return LABELS[self.outcome] + (" (on earlier code)" if self.outdated else "")

    @property
    def meaning(self) -> str:
        return self.reason or MEANINGS[self.outcome]

    @property
    def runs(self) -> list[tuple[str, ScriptRun]]:
        """Each run under its heading, such as `On the base: exit 0`."""
        sides = (("base", self.base), ("head", self.head))
        return [(f"On the {side}: exit {run.exit_code}", run) for side, run in sides if run]

    @property
    def listings(self) -> list[tuple[str, str]]:
        """The script and each output, under their headings."""
        script = [("Script", self.script.rstrip())] if self.script else []
        return script + [(heading, run.output) for heading, run in self.runs]

    def rerun(self, head: ScriptRun) -> "Proof":
        """Returns the proof updated with `head`, a run of its script on newer code."""
        assert self.failed_as
        outcome: Outcome = "passes_now" if head.exit_code == 0 else self.failed_as
        if head.exit_code == NOT_TESTABLE:
            outcome = "cannot_run"
        passed = self.has_passed or head.exit_code == 0
        return self.replace(
            outcome=outcome, head=head, reason="", has_passed=passed, outdated=False
        )

    def unconfirmed(self, reason: str) -> "Proof":
        """Returns the proof marked as unsound: the seat did not confirm why its script failed."""
        if self.holds:
            reason = f"The script failed, but maybe not from this fault. {reason}".strip()
            return self.replace(outcome="not_reproduced", reason=reason, failed_as=None)
        return self.replace(reason=reason or self.reason, failed_as=None)


class ProofRan(Event, frozen=True):
    generation: int
    finding: str
    proof: Proof


def judge(base: ScriptRun, head: ScriptRun, *, is_new_code: bool) -> Proof:
    """Decides a proof's outcome from the exit codes. `is_new_code`: every cited file is new."""
    proof = Proof(outcome="cannot_run", base=base, head=head)
    failure: Failure
    if head.exit_code == 0:
        return proof.replace(outcome="not_reproduced")
    if head.exit_code == NOT_TESTABLE:
        return proof.replace(reason="The script could not test the head.")
    if base.exit_code == 0:
        failure = "proved"
    elif head.exit_code in NOT_RUNNABLE:
        return proof.replace(reason="A program that the script needs is not in the sandbox.")
    elif base.exit_code == STOPPED_AT_LIMIT:
        return proof.replace(reason="The script passed a limit on the base.")
    elif base.exit_code in NOT_RUNNABLE or is_new_code:
        failure = "head_only"
    else:
        failure = "fails_on_both"
    return proof.replace(outcome=failure, failed_as=failure)
