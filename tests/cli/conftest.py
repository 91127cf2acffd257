"""Runs the command in this process, on a small change whose seats are scripted."""

import json
from typing import NamedTuple

import pytest

from rennet_tui.cli.main import main
from tests.replies import bug, item, label_of, seats

BEFORE = {
    "queue/retry.py": "def schedule(job):\n    check(job)\n    timers.add(job)\n    return job\n",
    "README.md": "# Queue\n",
}
AFTER = {
    "queue/retry.py": "def schedule(job):\n    timers.add(job, at=job.reset_at)\n    return job\n",
    "queue/limits.py": "LIMIT = 3\n",
}


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def complaint(self):
        """What standard error ends with."""
        return self.err[self.err.index("rennet: ") :].rstrip("\n")


@pytest.fixture
def rennet(capsys):
    def run(*words):
        ran = Ran(main([str(word) for word in words]), *capsys.readouterr())
        assert "fault in Rennet itself" not in ran.err
        return ran

    return run


@pytest.fixture
def changed(repo):
    return repo.change(BEFORE, AFTER, "Retry at the reset time")


@pytest.fixture
def flawed(changed, server):
    """Flagged reports B1, high and blocking, and B2, low. The verifier confirms B1."""

    def flagged(request):
        return [
            bug("Stop leaves the timer", f"{label_of(request, 'reset_at')} timers.add(job, at"),
            bug("The limit is unused", label_of(request, "LIMIT"), severity="low", blocks=False),
        ]

    server.reply = seats(flagged=flagged, verifier=[item("confirmed", "No cancel", id="B1")])
    return changed
