"""Usage limits, Stop and Resume, as sequences of events."""

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from rennet_tui.review.runs import (
    LimitHit,
    RunEnded,
    RunStarted,
    Stopped,
    can_resume,
    can_stop,
    limited_run,
    resumes_at,
)
from rennet_tui.review.state import Review, fold
from rennet_tui.review.usage import Turn, UsageUpdated

RESET = 1000.0
START, STOP = RunStarted(work="drafting"), Stopped()


def limit(run=1, until=RESET):
    return [LimitHit(run=run, until=until), RunEnded(run=run, outcome="failed")]


def background(at, job="question"):
    turn = Turn(id=f"{job}{at}", job=job, model="m", generation=1, at=at, state="reported")
    return UsageUpdated(turn=turn)


DONE_2 = RunEnded(run=2, outcome="done")
SEQUENCES = {
    "a limit": ([*limit()], "limited", RESET),
    "a question before the reset": ([*limit(), background(RESET - 1)], "limited", RESET),
    "the scout at the reset": ([*limit(), background(RESET, "scout")], "limited", RESET),
    "another seat while it ends": (
        [limit()[0], background(RESET - 1, "design"), limit()[1]],
        "limited",
        RESET,
    ),
    "a question after the reset": ([*limit(), background(RESET + 1)], "limited", RESET),
    "the limited work, under way": ([*limit(), START], "drafting", None),
    "the limited work, done": ([*limit(), START, DONE_2], "reading", None),
    "an old run's limit, late": ([*limit(), START, DONE_2, *limit()], "reading", None),
    "a second limit": ([*limit(), START, *limit(2, RESET * 2)], "limited", RESET * 2),
    "stop": ([*limit(), STOP], "stopped", None),
    "stop after a background turn": ([*limit(), background(1), STOP], "stopped", None),
    "a background turn after stop": ([*limit(), STOP, background(RESET + 1)], "stopped", None),
    "stop before resume was armed": ([STOP, *limit()], "stopped", None),
    "stop as the run ends": ([limit()[0], STOP, limit()[1]], "stopped", None),
    "resume by hand after stop": ([*limit(), STOP, START, DONE_2], "reading", None),
}


@pytest.mark.parametrize(("events", "phase", "resume_at"), SEQUENCES.values(), ids=SEQUENCES)
def test_a_sequence_ends_in_the_right_state(events, phase, resume_at):
    review = Review(id="r")
    for event in [START, *events]:
        review = fold(review, event)
    assert (review.phase, resumes_at(review.run)) == (phase, resume_at)
    assert can_resume(review.run) == (phase in ("limited", "stopped"))


class Interleavings(RuleBasedStateMachine):
    """The fold against a plain model of what the user has seen and done."""

    def __init__(self):
        super().__init__()
        self.review, self.now = Review(id="r"), 0.0
        self.running, self.stopped, self.reset = False, False, None
        self.resumed_limits = []

    def emit(self, *events):
        for event in events:
            self.review = fold(self.review, event)

    @precondition(lambda self: not self.running)
    @rule()
    def start_by_hand(self):
        self.emit(START)
        self.running, self.stopped, self.reset = True, False, None

    @precondition(lambda self: self.running)
    @rule(wait=st.integers(1, 50))
    def meet_a_limit(self, wait):
        self.reset = max(self.reset or 0, self.now + wait)
        self.emit(LimitHit(run=self.review.run.number, until=self.now + wait))

    @precondition(lambda self: self.running)
    @rule()
    def end(self):
        done = self.reset is None and not self.stopped
        self.emit(RunEnded(run=self.review.run.number, outcome="done" if done else "failed"))
        self.running = False

    @rule(job=st.sampled_from(["question", "scout", "design"]))
    def finish_a_background_turn(self, job):
        self.emit(background(self.now, job))

    @rule()
    def press_stop(self):
        assert can_stop(self.review.run) == (not self.stopped and bool(self.running or self.reset))
        self.stopped = self.stopped or self.running or self.reset is not None
        self.emit(STOP)

    @rule(seconds=st.integers(0, 60), setting=st.booleans())
    def let_time_pass(self, seconds, setting):
        self.now += seconds
        at = resumes_at(self.review.run)
        if setting and at is not None and at <= self.now:
            assert not self.stopped and not self.running
            assert self.review.run.number not in self.resumed_limits
            self.resumed_limits.append(self.review.run.number)
            self.start_by_hand()

    @invariant()
    def the_limit_shows_exactly_while_it_holds_the_work_up(self):
        held = limited_run(self.review.run)
        assert (held and held.limited_until) == self.reset
        armed = None if self.stopped or self.running else self.reset
        assert resumes_at(self.review.run) == armed


TestInterleavings = Interleavings.TestCase
