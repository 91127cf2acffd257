"""The real Claude Code and Codex go the whole way, with the plugin from Rennet's wheel."""

import json
import shutil

import pytest

from rennet_tui.engine import api
from rennet_tui.engine.settings.folders import settings_path
from tests.agent.clients import client_for, install_wheel
from tests.replies import bug, label_of, seats
from tests.reviews import QUEUE, QUEUE_CHANGE, jobs
from tests.rounds import all_addressed
from tests.servers import responses
from tests.servers.local import empty_reply_by
from tests.servers.loopback import text
from tests.ui.reviewer import reviewing, synchronous

pytestmark = pytest.mark.slow
SKILL = "asks from Rennet"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    pytest.importorskip("hatchling")
    return install_wheel(tmp_path_factory.mktemp("wheel"))


@pytest.fixture(params=["claude-code", "codex"])
def client(request, python, repo, server):
    pytest.importorskip({"codex": "codex_cli_bin"}.get(request.param, "claude_agent_sdk"))
    if not shutil.which("tmux"):
        pytest.skip("needs tmux")

    def flagged(request):
        if cancelled := label_of(request, "cancel(timer)"):
            return [{"id": "B1", "kind": "fixed", "title": "It cancels now", "cites": [cancelled]}]
        return [bug("The timer leaks", label)] if (label := label_of(request, "leak")) else []

    repo.change(QUEUE, QUEUE_CHANGE)
    server.reply = seats(flagged=flagged, other=all_addressed)
    with client_for(request.param, python, repo.path, server) as made:
        yield made


def is_idle(client):
    connected = api.connected_conversations(str(client.checkout))
    return not client.steps and connected and connected[0].turn_began is None


@synchronous
async def test_task_self_review_fix_asks_fix_and_report(client, repo, server):
    client.rennet("connect", client.name, "--self-review", "2")
    client.start()
    client.steps = [
        client.write("timer.py", "timer = leak()"),
        text("The timer is added."),  # it is sent back here
        client.write("stop.py", "cancel(timer)"),
        client.tool("review", intent="Add a timer"),
    ]
    client.say("Add a timer")
    client.until(lambda: is_idle(client))

    assert "these findings block" in client.heard and "The timer leaks" in client.heard
    assert "READY: " in client.results
    paid = jobs(server).count("flagged")

    async with reviewing() as user:
        await user.until(lambda: user.review.latest.settled and user.review.run.outcome)
        assert jobs(server).count("flagged") == paid
        assert user.review.intent == {"agent": "Add a timer"}

        await user.press("c")
        await user.type("Name the limit")
        await user.press("enter", "r")
        await user.sees(f"session · {client.agent.title}")
        client.steps = [client.write("limit.py", "LIMIT = 3"), text("I named it.")]
        await user.press("r")
        await user.sees("A1 addressed", "+ LIMIT = 3")
        await user.settled()
        assert "Name the limit" in client.heard
        assert user.review.rounds[0].output[-1] == "I named it."

        await api.undo_round(user.ui.session)
        assert not (repo.path / "limit.py").exists() and (repo.path / "stop.py").exists()

        if client.name == "codex":  # it runs no hook when a turn fails
            client.model.fail("cut")
            await user.press("escape", "r")
            await user.sees("session · Codex")
            await user.press("r")
            await user.sees("turn ended in an error")
            await user.settled()
            client.model.fail(None)

        hold = client.model.hold(client.is_from_conversation)
        await user.press("escape", "r")
        await user.sees(f"session · {client.agent.title}")
        await user.press("r")
        await user.until(hold.reached.is_set)
        client.kill()
        await user.sees("conversation was closed before it finished")
        await user.settled()
        assert user.review.asks["A1"].is_open


def test_with_no_key_one_command_leads_to_a_first_review_and_can_be_taken_back(client, server):
    client.use_subscription()
    is_codex = client.name == "codex"
    client.seat_reply = responses.empty_reply if is_codex else empty_reply_by("StructuredOutput")
    own = client.home / (".codex/config.toml" if is_codex else ".claude/settings.json")

    said = client.rennet("connect", client.name)
    assert "plugin marketplace add" in said and "rennet" in own.read_text()
    assert api.load_settings().model == client.name

    client.steps = [client.tool("review")]
    one_off = ["codex", "exec"] if is_codex else ["claude", "-p"]
    client.run(*one_off, "Review your work")

    assert "READY: Flagged read all" in client.results
    assert SKILL in client.heard

    session = api.open_stored(None, api.load_settings())
    api.add_ask(session, "Name the limit")
    client.rennet("round", "--boards", "flagged")
    assert "Name the limit" in client.heard
    ours = [sent for sent in client.model.requests if "Review your work" not in json.dumps(sent)]
    assert len(ours) > 1 and SKILL not in json.dumps(ours)  # seats and workers lack the plugin

    client.rennet("connect", client.name, "--remove")
    assert "rennet@rennet" not in own.read_text() and "plugins/" not in own.read_text()
    assert api.load_settings().model is None
    assert not (settings_path().parent / "plugins" / client.name).exists()
