"""A review, and the pure fold that builds it from events."""

from typing import Literal

from pydantic import Field

from rennet_tui.review.agent import AgentNotes, fold_agent
from rennet_tui.review.asks import Ask, fold_asks
from rennet_tui.review.boards.evidence import (
    Evidence,
    EvidenceAdded,
    FailedCheck,
    Opinion,
    OpinionGiven,
)
from rennet_tui.review.boards.generations import Generation, GenerationStarted, fold_generations
from rennet_tui.review.change import Change, Giver, Target
from rennet_tui.review.model import Event, Frozen
from rennet_tui.review.pulls import (
    ApprovalsRead,
    ChecksDiagnosed,
    ChecksRead,
    Pull,
    TroubleChanged,
    fold_pull,
)
from rennet_tui.review.reading import Reading, fold_reading
from rennet_tui.review.reports import Report, fold_reports
from rennet_tui.review.rounds import Round, fold_rounds
from rennet_tui.review.runs import Phase, Run, RunEnded, RunStarted, Stopped, fold_run, phase_of
from rennet_tui.review.usage import Turn, Usage, UsageUpdated, total

ActivityKind = Literal["status", "tool", "warning"]
"""What a job reports: its status, a tool call, or a warning such as a wait to retry."""
CHECK_EVENTS = (
    EvidenceAdded,
    ChecksRead,
    ChecksDiagnosed,
    ApprovalsRead,
    TroubleChanged,
    GenerationStarted,
)
"""The events that can change the latest generation's failed checks or requests for changes."""


class Review(Frozen, frozen=True):
    """Everything known about one target: its generations, asks, rounds, pull request and usage.

    It is immutable. `fold` builds it from the stored events, and the screen and the command line
    only read it.
    """

    id: str
    root: str = ""
    """The checkout that the review was made from, or the folder where a patch was given."""
    branch: str = ""
    target: Target = Field(default_factory=Target)
    follows: Target | None = None
    """The target captured in place of `target`, once a round has edited the working tree."""
    followed_at: str | None = None
    """The commit that was checked out when a revert set `follows`. A round's is on its receipt."""
    intent: dict[Giver, str] = Field(default_factory=dict)
    """The task that the change answers, by who gave it. An agent's never replaces a human's."""
    generations: tuple[Generation, ...] = ()
    run: Run | None = None
    asks: dict[str, Ask] = Field(default_factory=dict)
    reading: Reading = Field(default_factory=Reading)
    agent: AgentNotes = Field(default_factory=AgentNotes)
    rounds: tuple[Round, ...] = ()
    reports: tuple[Report, ...] = ()
    pull: Pull | None = None
    turns: dict[str, Turn] = Field(default_factory=dict)
    activity: dict[str, str] = Field(default_factory=dict)
    """What each busy job is doing, such as `reading a.py`."""
    warned: frozenset[str] = frozenset()
    """The jobs whose activity is a warning."""
    evidence: tuple[Evidence, ...] = ()
    opinions: tuple[Opinion, ...] = ()

    @property
    def latest(self) -> Generation:
        return self.generations[-1]

    @property
    def phase(self) -> Phase:
        return phase_of(self.run)

    def usage(self, generation: int | None = None) -> Usage:
        """One generation's total, or the whole review's."""
        return total(t for t in self.turns.values() if generation in (None, t.generation))


class ReviewOpened(Event, frozen=True):
    """The review was opened from this checkout and branch, and is now that branch's latest."""

    root: str
    branch: str
    target: Target

    @property
    def slot(self) -> str:
        return "opened"


class TargetFollowed(Event, frozen=True):
    """The review now captures `follows` in place of its own target. None ends that."""

    follows: Target | None
    at: str | None = None


class IntentGiven(Event, frozen=True):
    """The task, plan or ticket that the change answers was set. Empty text takes it away."""

    by: Giver
    text: str


class ActivityChanged(Event, frozen=True):
    """A job began doing something else, such as reading a file or waiting to retry."""

    job: str
    text: str
    """What the job is doing. Empty once it is idle."""
    kind: ActivityKind = "status"

    @property
    def slot(self) -> str:
        return f"activity:{self.job}"


def fold(review: Review, event: Event) -> Review:
    """The review after one more event. Parts that the event leaves alone keep their identity."""
    review = _fold_parts(review, event)
    if isinstance(event, CHECK_EVENTS) and review.generations:
        failed = (*_failed_here(review), *_failed_on_forge(review))
        pull = review.pull
        names = tuple(pull.reviewers("request-changes")) if pull else ()
        unread = bool(pull and pull.checks is None and "checks" in pull.troubles)
        latest = review.latest.replace(
            failed_checks=failed, changes_requested_by=names, checks_unread=unread
        )
        if latest != review.latest:
            return review.replace(generations=(*review.generations[:-1], latest))
    return review


def check_runs(review: Review, change: Change) -> dict[str, Evidence]:
    """By command, the last run of each check on exactly this code, in any generation."""
    same_code = _generations_of(review, change)
    runs = (ran for ran in review.evidence if ran.kind == "executed")
    return {ran.source: ran for ran in runs if ran.generation in same_code}


def _generations_of(review: Review, change: Change) -> set[int]:
    code = (change.base, change.files)
    return {one.number for one in review.generations if (one.change.base, one.change.files) == code}


def _failed_here(review: Review) -> list[FailedCheck]:
    """The check commands that fail on this code.

    If none has run on it, an earlier failure does not block, but nothing shows that it is mended.
    """
    change = review.latest.change
    if runs := check_runs(review, change):
        return [FailedCheck(name=ran.source, blocks=True) for ran in runs.values() if ran.exit_code]
    first = min(_generations_of(review, change))
    earlier = [ran for ran in review.evidence if ran.kind == "executed" and ran.generation < first]
    return [
        FailedCheck(name=f"{ran.source}, not run since the code changed", blocks=False)
        for ran in earlier[-1:]
        if ran.exit_code
    ]


def _failed_on_forge(review: Review) -> list[FailedCheck]:
    """The pull request's failed checks.

    One blocks only if this change caused it and the reviewed code is still the pushed code, since
    later edits may have mended it.
    """
    pull, change = review.pull, review.latest.change
    if pull is None:
        return []
    is_pushed = change.head == pull.head and not change.uncommitted
    caused = {check for check, diagnosis in pull.diagnoses.items() if diagnosis.cause == "caused"}
    return [
        FailedCheck(name=check.name, blocks=is_pushed and check.id in caused)
        for check in pull.checks or ()
        if check.state == "failed"
    ]


def _fold_parts(review: Review, event: Event) -> Review:
    match event:
        case UsageUpdated():
            return review.replace(turns={**review.turns, event.turn.id: event.turn})
        case ActivityChanged():
            busy = {**review.activity, event.job: event.text}
            activity = {job: text for job, text in busy.items() if text}
            warned = review.warned - {event.job}
            if event.kind == "warning" and event.text:
                warned |= {event.job}
            return review.replace(activity=activity, warned=warned)
        case ReviewOpened():
            return review.replace(root=event.root, branch=event.branch, target=event.target)
        case TargetFollowed():
            return review.replace(follows=event.follows, followed_at=event.at)
        case IntentGiven():
            return review.replace(intent={**review.intent, event.by: event.text})
        case EvidenceAdded():
            return review.replace(evidence=(*review.evidence, event.evidence))
        case OpinionGiven():
            return review.replace(opinions=(*review.opinions, event.opinion))
        case RunStarted() | RunEnded() | Stopped():  # Stop also clears what a killed process left
            return review.replace(run=fold_run(review.run, event), activity={}, warned=frozenset())
    generations = fold_generations(review.generations, event)
    return review.replace(
        generations=generations,
        run=fold_run(review.run, event),
        asks=fold_asks(review.asks, event, len(generations)),
        reading=fold_reading(review.reading, event, generations),
        agent=fold_agent(review.agent, event, generations),
        rounds=fold_rounds(review.rounds, event),
        reports=fold_reports(review.reports, event, len(generations)),
        pull=fold_pull(review.pull, event),
    )
