"""Rounds with a connected conversation, and its review of itself, driven by its hooks."""

import asyncio
import itertools
import os

import pytest

from rennet_tui.engine import api
from rennet_tui.engine.agents.conversations import Process, file_for, find_conversation
from rennet_tui.review.errors import RennetError
from tests.replies import bug, labels_in, seats
from tests.reviews import opened, until
from tests.rounds import ask
from tests.ui.reviewer import reviewing, synchronous


@pytest.fixture
def asked(changed):
    session = opened(model="none")
    ask(session)
    return session


async def sent_round(session, to="first"):
    """Starts a round, and gives its task and the message that the conversation's hook gets."""
    running = asyncio.create_task(api.run_round(session, "session"))
    await until(lambda: file_for(to, "message").exists() or running.done())
    return running, api.wait_for_message("claude-code", to)


@synchronous
async def test_a_round_ends_with_the_turn_that_took_its_order_and_no_other(asked, hook, repo):
    hook("UserPromptSubmit", prompt="Something else")
    running, message = await sent_round(asked)
    assert "Cancel the timer" in message
    hook("Stop", last_assistant_message="The other task is done.")
    hook("UserPromptSubmit", prompt=message)
    hook("Stop", "second", last_assistant_message="Another conversation.")
    hook("Stop", background_tasks=[{"type": "subagent"}], last_assistant_message="Delegated.")
    repo.write({"stop.py": "cancel()\n"})
    hook("Stop", background_tasks=[{"type": "shell"}], last_assistant_message="Cancelled.")
    await running

    (one,) = asked.review.rounds
    assert (one.receipt.outcome, one.receipt.paths) == ("changed", ("stop.py",))
    assert one.output[-1] == "Cancelled."


@pytest.mark.parametrize(
    ("event", "cause"), [("SessionEnd", "was closed before"), ("StopFailure", "ended in an error")]
)
@synchronous
async def test_an_agent_that_leaves_or_fails_loses_no_ask(asked, hook, event, cause):
    hook("SessionStart")
    running, message = await sent_round(asked)
    hook("UserPromptSubmit", prompt=message)
    hook(event)
    await running

    assert cause in asked.review.rounds[0].receipt.detail
    assert asked.review.asks["A1"].is_open


@synchronous
async def test_an_order_that_arrives_after_its_round_was_stopped_is_not_run(asked, hook):
    hook("SessionStart")
    running, message = await sent_round(asked)
    api.stop(asked)
    await running

    assert hook("UserPromptSubmit", prompt=message).json["decision"] == "block"
    assert hook("UserPromptSubmit", prompt="Anything else").out == ""


@synchronous
async def test_with_no_agent_here_nothing_starts(asked, hook, tmp_path, monkeypatch):
    (tmp_path / "other/.git").mkdir(parents=True)
    hook("SessionStart", "elsewhere", cwd=str(tmp_path / "other"))
    hook("SessionStart", "killed")
    find_conversation("killed").replace(process=Process(pid=os.getpid(), started=-9)).save()
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    hook("SessionStart", "one-off")

    with pytest.raises(RennetError, match="No coding agent is connected"):
        await api.run_round(asked, "session")
    assert asked.review.rounds == ()
    assert api.wait_for_message("claude-code", "one-off") is None


@synchronous
async def test_with_two_agents_the_user_chooses(asked, hook, repo):
    hook("SessionStart", "first", cwd=str(repo.path / "queue"))
    hook("SessionStart", "second")
    with pytest.raises(RennetError, match="2 conversations are connected"):
        await api.run_round(asked, "session")

    async with reviewing(model="none") as user:
        await user.press("r")
        await user.sees("2 conversations are connected")
        await user.press("r")
        await user.sees("Who does the work?", "Claude Code second", "Claude Code first")
        await user.press("down", "enter")
        await user.sees("session · Claude Code first")
        await user.press("r")
        await user.until(file_for("first", "message").exists)
        assert not file_for("second", "message").exists()


@synchronous
async def test_only_the_conversation_that_got_a_round_can_end_it(asked, hook, connected):
    hook("SessionStart")
    running, _ = await sent_round(asked)
    async with connected() as agent:
        other = {"meta": {"sessionId": "second"}}
        assert "Another conversation" in await agent("done", options=other, fails=True)
        assert "Call `asks` first" in await agent("done", fails=True)
        assert "Cancel the timer" in await agent("asks")
        await agent("done")
    await running

    assert asked.review.rounds[0].receipt.outcome == "unchanged"
    assert asked.review.asks["A1"].is_open


@pytest.fixture
def never_right(changed, server, home):
    """Each edit gets a blocking finding, and the agent may be sent back twice."""
    (home / "config.toml").write_text("self_review = 2\nverify = false\n")
    server.reply = seats(flagged=lambda sent: [bug("It is wrong", labels_in(sent)[-1])])
    numbers = itertools.count()
    return lambda: changed.write({f"z{(n := next(numbers))}.py": f"attempt = {n}\n"})


def test_an_agent_is_sent_back_a_bounded_number_of_times_in_each_turn(never_right, hook):
    def stop(again):
        never_right()
        hook("UserPromptSubmit", prompt="A background task has ended")
        return hook("Stop", stop_hook_active=again).json

    hook("UserPromptSubmit", prompt="Do it")
    answers = [stop(again) for again in (False, True, True)]

    assert [answer.get("decision") for answer in answers] == ["block", "block", None]
    assert "B1 (high, blocks) z0.py:1: It is wrong" in answers[0]["reason"]
    assert answers[2]["systemMessage"].startswith("Rennet: FIX_FIRST")
    hook("UserPromptSubmit", prompt="Try again")
    assert stop(False)["decision"] == "block"
    assert "decision" not in hook("Stop", stop_hook_active=True).json  # it changed nothing


def test_a_disputed_finding_does_not_send_the_agent_back(never_right, hook, repo, server):
    never_right()
    assert hook("Stop").json["decision"] == "block"
    api.dispute_finding(api.open_stored(None, api.load_settings()), "B1", "It is right")
    server.reply = seats()
    repo.write({"more.py": "more = 1\n"})

    assert hook("Stop", stop_hook_active=True).json["systemMessage"].startswith("Rennet: FIX_FIRST")


@pytest.mark.parametrize("why", ["no edit", "off", "Rennet's own worker"])
def test_when_no_self_review_is_paid_for(why, never_right, hook, server, home, monkeypatch):
    monkeypatch.setattr("rennet_tui.engine.api.agent_reviews.CLOCK_SLACK_SECONDS", 0)
    hook("UserPromptSubmit", prompt="Do it")
    if why != "no edit":
        never_right()
    if why == "off":
        (home / "config.toml").unlink()
    if why == "Rennet's own worker":
        monkeypatch.setenv("RENNET_ROUND", "token")

    assert hook("Stop")[:2] == (0, "")
    assert server.requests == []


def test_a_hook_that_fails_never_exits_with_the_code_that_blocks_the_agent(changed, hook, home):
    (home / "config.toml").write_text("self_review = -1\n")

    ran = hook("Stop")

    assert ran.code == 1 and "self_review" in ran.complaint
    assert hook("UserPromptSubmit", prompt="Go on")[:2] == (0, "")
