"""Proving a finding on the screen."""

import shutil

import pytest

from tests.replies import bug, item, labels_in, seats
from tests.servers.messages import task_of
from tests.ui.reviewer import reviewing, synchronous

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")


@pytest.fixture
def faulty(repo, server):
    def proof(request):
        script = item("test", "A script", text='echo "[red]got $(cat sum)"; grep -q 4 sum')
        return [item("confirmed", "It did") if "On the head" in task_of(request) else script]

    server.reply = seats(flagged=lambda r: [bug("The sum is wrong", *labels_in(r))], proof=proof)
    return repo.change({"sum": "4\n"}, {"sum": "5\n"})


@synchronous
async def test_one_key_proves_the_finding_and_shows_both_outputs(faulty):
    async with reviewing() as user:
        await user.press("2", "t")
        await user.sees("Move to a finding first")
        await user.press("4", "t")
        await user.sees("B1: proved.", "grep -q 4 sum", "[red]got 4", "[red]got 5")


@synchronous
async def test_the_users_script_runs_after_the_editor_and_stop_ends_it(faulty, monkeypatch):
    monkeypatch.setenv("VISUAL", "sed -i '$a sleep 600'")
    async with reviewing() as user:
        await user.press("4", "ctrl+t")
        await user.sees("Proof: running B1 on the base")
        await user.press("s")
        await user.sees_no("Proof: running")
        assert user.review.latest.elements["B1"].proof is None

        monkeypatch.setenv("VISUAL", "sed -i 's/sleep 600/grep 4 sum/'")
        await user.press("ctrl+t")
        await user.sees("B1: proved.", "grep 4 sum")
