import json

import pytest

from rennet_tui.engine.rounds.running import run_round
from rennet_tui.engine.workers.worker_lock import _orphans
from rennet_tui.review.wording.rounds import receipt_line
from tests.reviews import QUEUE, QUEUE_CHANGE, complete, opened
from tests.rounds import ask, undo
from tests.seats.providers.rigs import rigged, slow_claude, slow_codex
from tests.servers.loopback import call, text


@pytest.mark.parametrize("agent", [slow_claude, slow_codex])
def test_a_coding_agent_works_a_round_with_its_activity_and_tokens_shown(agent, repo, monkeypatch):
    repo.change(QUEUE, QUEUE_CHANGE)
    patch = json.dumps("*** Begin Patch\n*** Add File: mended.py\n+done = True\n*** End Patch")
    edits = {
        "codex": call("exec", code=f"text(await tools.apply_patch({patch}))"),
        "claude-code": call("Write", file_path=f"{repo.path}/mended.py", content="done = True\n"),
    }
    with rigged(agent, monkeypatch) as rig:
        rig.script([edits[agent]], [text("I mended it.")])
        session = opened(model="none")
        ask(session)
        marked = []  # the processes that would be named as orphans after a crash
        session.subscribe(lambda *_: marked.extend(_orphans(repo.path / ".git/rennet/worker")))
        complete(session, run_round(session, agent))

    (one,) = session.review.rounds
    assert (one.receipt.outcome, one.receipt.paths) == ("changed", ("mended.py",))
    assert marked
    assert "Cancel the timer" in json.dumps(rig.server.requests[0])
    assert any("mended.py" in line for line in one.output) and one.output[-1] == "I mended it."
    assert "worker: " in receipt_line(session.review, one)
    assert session.review.usage().tokens.total == rig.server.tokens_served
    undo(session)
    assert repo.git("status", "-s") == ""
