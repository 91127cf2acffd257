"""A small real change, and scripted seats that review it. For tests, snapshots and the docs."""

from tests.replies import bug, item, label_of, seats

RETRY_BEFORE = '''\
"""Decides when a failed job runs again."""

import time

from jobs.timers import Timers

MAX_ATTEMPTS = 5


class Retrier:
    def __init__(self, timers: Timers) -> None:
        self.timers = timers

    def schedule(self, job, error):
        """Queues the job again, or gives up on it."""
        if job.attempts >= MAX_ATTEMPTS:
            job.fail(error)
            return None
        job.attempts += 1
        delay = 2**job.attempts
        return self.timers.add(job, at=time.time() + delay)
'''
RETRY_AFTER = '''\
"""Decides when a failed job runs again."""

import time

from jobs.limits import RateLimited
from jobs.timers import Timers

MAX_ATTEMPTS = 5
MAX_DELAY = 60


class Retrier:
    def __init__(self, timers: Timers) -> None:
        self.timers = timers

    def schedule(self, job, error):
        """Queues the job again, or gives up on it."""
        if isinstance(error, RateLimited):
            job.state = "waiting"
            return self.timers.add(job, at=error.reset_at)
        if job.attempts >= MAX_ATTEMPTS:
            job.fail(error)
            return None
        job.attempts += 1
        delay = min(2**job.attempts, MAX_DELAY)
        return self.timers.add(job, at=time.time() + delay)
'''
LIMITS = '''\
"""Reads a rate limit from a response."""

import time


class RateLimited(Exception):
    def __init__(self, reset_at: float) -> None:
        self.reset_at = reset_at


def check(response) -> None:
    if response.status == 429:
        wait = float(response.headers["Retry-After"])
        raise RateLimited(time.time() + wait)
'''
RUNNER = '''\
"""Runs jobs until it is stopped."""

{imports}from jobs.retry import Retrier


class Runner:
    def __init__(self, retrier: Retrier) -> None:
        self.retrier = retrier

    def run(self, job):
        try:
{send}
        except Exception as error:
            self.retrier.schedule(job, error)

    def report(self, job):
        return f"{{job.name}}: {{job.state}}"

    def stop(self, job):
        if job.state == "running":
            self.retrier.timers.cancel(job)
        job.state = "stopped"
'''
TEST = """\
from jobs.limits import RateLimited


def test_a_limited_job_waits_for_the_reset(retrier, job):
    timer = retrier.schedule(job, RateLimited(reset_at=900))
    assert timer.at == 900
    assert job.attempts == 0
"""
PROJECT = '[project]\nname = "jobs"\nversion = "{}"\n'
LOCK = '[[package]]\nname = "jobs"\nversion = "{}"\n'


def build(repo):
    """Two commits on the branch `fix/rate-limits`, which is checked out."""
    return repo.set_up("scene", lambda: _commit(repo))


def _commit(repo):
    repo.commit(
        {
            "jobs/retry.py": RETRY_BEFORE,
            "jobs/runner.py": RUNNER.format(imports="", send="            job.finish(job.send())"),
            "pyproject.toml": PROJECT.format("1.4.0"),
            "uv.lock": LOCK.format("1.4.0"),
        },
        "Start",
    )
    repo.git("switch", "-qc", "fix/rate-limits")
    send = "\n".join(
        " " * 12 + row
        for row in ("response = job.send()", "limits.check(response)", "job.finish(response)")
    )
    repo.commit(
        {
            "jobs/limits.py": LIMITS,
            "jobs/runner.py": RUNNER.format(imports="from jobs import limits\n", send=send),
        },
        "Read rate limits from responses",
    )
    repo.commit(
        {
            "jobs/retry.py": RETRY_AFTER,
            "tests/test_retry.py": TEST,
            "pyproject.toml": PROJECT.format("1.5.0"),
            "uv.lock": LOCK.format("1.5.0"),
        },
        "Wait for the reset when rate limited\n\nA limit must not use up an attempt. "
        "Stop must still cancel a waiting job.",
    )


def at(request, words):
    """A citation of the line that starts with these words."""
    return f"{label_of(request, words)} {words}"


def design(r):
    return [
        item(
            "value",
            "Rate-limited jobs wait for the reset, and no longer burn their attempts",
            text="One new exception carries the reset time from the response to the retrier.",
        ),
        item("met", "A limit does not use up an attempt", at(r, "if isinstance(error")),
        item(
            "unmet",
            "Stop still cancels a waiting job",
            at(r, 'job.state = "waiting"'),
            text="`stop` only knows of running jobs.",
        ),
        item("open", "How long may a job wait on limits?", fix="Give up after a day."),
    ]


def sequence(r):
    return [
        item(
            "step",
            "A 429 becomes an exception with a reset time",
            label_of(r, "class RateLimited"),
            text="The one new type. All that follows depends on it.",
        ),
        item("step", "The runner checks every response", label_of(r, "limits.check")),
        item(
            "step",
            "The retrier waits for the reset",
            label_of(r, "MAX_DELAY = 60"),
            label_of(r, "if isinstance(error"),
            label_of(r, "test_a_limited_job"),
            text="Other failures keep their backoff, now capped at a minute.",
        ),
    ]


def decisions(r):
    return [
        item(
            "decision",
            "A limit travels as an exception",
            at(r, "raise RateLimited"),
            text="It reuses the path that failures already take.",
            alternatives=["Return the reset time from `send`", "Pause the whole runner"],
            inferred=True,
        ),
        item("compat", "Jobs have a new state, `waiting`", at(r, 'job.state = "waiting"')),
    ]


def flagged(r):
    return [
        bug(
            "Stop does not cancel a job that waits for a reset",
            at(r, 'job.state = "waiting"'),
            'jobs/runner.py:23 if job.state == "running"',
            steps=[
                "A job gets a 429, and its state becomes `waiting`",
                "The user stops it: `stop` cancels timers only for `running` jobs",
                "The timer fires, and the stopped job is sent again",
            ],
            affects="Anyone who stops a rate-limited job",
            fix="Cancel the timer in `stop`, whatever the state.",
            test="Stop a waiting job, pass the reset time, and expect no send.",
        ),
        bug(
            "A `Retry-After` date is treated as an ordinary failure",
            at(r, "wait = float("),
            severity="medium",
            blocks=False,
            steps=["The server sends an HTTP date", "`float` raises, and an attempt is used up"],
            fix="Parse both forms of the header.",
        ),
        bug("The backoff can overflow", at(r, "delay = min("), severity="low", blocks=False),
        item("test", "A 429 with no `Retry-After` header", at(r, "if response.status")),
    ]


def verifier(_):
    return [
        item("confirmed", "Nothing else cancels the timer", id="B1"),
        item("confirmed", "The header may be a date", id="B2"),
        item("refuted", "Attempts stop at 5, so the power stays small", id="B3"),
    ]


def replies(**others):
    answer = item("answer", "No: only `schedule` sets it.", text="Nothing reads `waiting` yet.")
    script = {
        "design": design,
        "sequence": sequence,
        "decisions": decisions,
        "flagged": flagged,
        "verifier": verifier,
        "question": [answer],
    }
    return seats(**script | others)
