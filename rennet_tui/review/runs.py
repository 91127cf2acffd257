"""The state of a review's latest run: what it is doing, or what stopped, limited or failed it."""

from typing import Literal

from rennet_tui.review.boards.elements import Lens
from rennet_tui.review.boards.generations import GenerationStarted
from rennet_tui.review.model import Event, Frozen

Work = Literal["drafting", "working", "reporting"]
Phase = Literal["drafting", "reading", "working", "reporting", "stopped", "limited", "failed"]
Outcome = Literal["done", "failed", "interrupted"]


class Run(Frozen, frozen=True):
    """One attempt at drafting or at a round. Questions and other background turns are not runs."""

    number: int
    work: Work
    estimate: str = ""
    """The expected cost of drafting, as the text that the user is shown."""
    skipped: tuple[Lens, ...] = ()
    """The boards that the user did not ask this run for."""
    limited_until: float | None = None
    stopped: bool = False
    outcome: Outcome | None = None
    """How the run ended. None while a process is still running it."""
    reason: str = ""
    lacks_model: bool = False
    """Whether the run failed because no model is set up at all."""


class RunStarted(Event, frozen=True):
    work: Work


class RunAdvanced(Event, frozen=True):
    run: int
    work: Work
    estimate: str = ""
    skipped: tuple[Lens, ...] = ()


class LimitHit(Event, frozen=True):
    run: int
    until: float
    """Seconds since the epoch when the provider's limit resets."""


class RunEnded(Event, frozen=True):
    run: int
    outcome: Outcome
    reason: str = ""
    lacks_model: bool = False


class Stopped(Event, frozen=True):
    """The user pressed Stop."""


def fold_run(run: Run | None, event: Event) -> Run | None:
    """The latest run after an event. A new run replaces the last, and clears its limit and Stop."""
    if isinstance(event, RunStarted):
        return Run(number=run.number + 1 if run else 1, work=event.work)
    if run is None:
        return None
    match event:
        case Stopped() if run.outcome != "done":
            return run.replace(stopped=True)
        case GenerationStarted() if run.outcome is not None:
            return Run(number=run.number, work=run.work, outcome="done")  # its work is moot
        case RunAdvanced(run=run.number) if run.outcome is None:
            return run.replace(work=event.work, estimate=event.estimate, skipped=event.skipped)
        case LimitHit(run=run.number) if run.outcome is None:
            return run.replace(limited_until=max(event.until, run.limited_until or 0))
        case RunEnded(run=run.number) if run.outcome is None:
            return run.replace(
                outcome=event.outcome, reason=event.reason, lacks_model=event.lacks_model
            )
    return run


def limited_run(run: Run | None) -> Run | None:
    """`run` if it hit a usage limit and is unfinished, else None. No other code decides this."""
    return run if run and run.limited_until is not None and run.outcome != "done" else None


def phase_of(run: Run | None) -> Phase:
    if run is None or run.outcome == "done":
        return "reading"
    if run.stopped:
        return "stopped"
    if run.outcome is None:
        return run.work
    if limited_run(run):
        return "limited"
    return "failed" if run.outcome == "failed" else "stopped"


def can_stop(run: Run | None) -> bool:
    return bool(run and not run.stopped and (run.outcome is None or limited_run(run)))


def can_resume(run: Run | None) -> bool:
    return bool(run and run.outcome in ("failed", "interrupted"))


def resumes_at(run: Run | None) -> float | None:
    """The time when a run that hit a usage limit may resume by itself. None after Stop."""
    limited = limited_run(run)
    return limited.limited_until if limited and limited.outcome and not limited.stopped else None
