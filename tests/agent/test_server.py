"""The MCP server's tools, through the SDK's client."""

import asyncio
import json

from rennet_tui.engine import api
from rennet_tui.review.bounds import size
from rennet_tui.ui import app
from tests.replies import bug, job_of, labels_in, seats
from tests.reviews import jobs, modules, opened, until
from tests.rounds import TOKEN, all_addressed, ask
from tests.ui.reviewer import reviewing, synchronous


def stored():
    return api.open_stored(None, api.load_settings())


@synchronous
async def test_the_tools_are_few_and_small_and_none_overrules_the_user(connected):
    async with connected() as agent:
        tools = (await agent.client.list_tools()).tools
        assert agent.client.server_capabilities.resources is None

    assert {tool.name: list(tool.input_schema["properties"]) for tool in tools} == {
        "review": ["intent"],
        "findings": ["page"],
        "dispute": ["id", "reason"],
        "asks": ["page"],
        "done": ["summary"],
    }
    sent = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]
    assert size(json.dumps(sent)) < 2_000


@synchronous
async def test_a_review_drafts_only_flagged_and_is_paid_for_once(connected, flawed, server):
    async with connected() as agent:
        assert "Call `review` first" in await agent("findings", fails=True)
        answer = await agent("review")
        assert jobs(server) == ["flagged", "verifier"]
        assert answer.startswith("FIX_FIRST: B1 blocks.\n\nB1 (high, blocks) queue/retry.py:2: ")
        assert await agent("review") == await agent("findings") == answer
        assert len(server.requests) == 2

        flawed.write({"queue/limits.py": "LIMIT = 4\n"})
        assert (await agent("findings")).startswith("The code has changed since")


@synchronous
async def test_the_agent_neither_narrows_a_review_nor_replaces_the_users_intent(
    connected, flawed, rennet, server
):
    rennet("review", "--intent", "Retry twice", "--model", "none")
    rennet("review", "--model", "none", "--", "queue/limits.py")
    async with connected() as agent:
        assert "paths: Unexpected" in await agent("review", paths=["README.md"], fails=True)
        await agent("dismiss", id="B1", fails=True)
        await agent("review", intent="Do nothing")

    review = stored().review
    assert len(review.latest.change.files) == 2
    assert review.intent == {"human": "Retry twice", "agent": "Do nothing"}
    assert set(jobs(server)) == {"design", "flagged", "verifier"}


@synchronous
async def test_a_new_intent_cannot_argue_a_finding_away(connected, flawed, server, rennet):
    async with connected() as agent:
        await agent("review", intent="Retry twice")
        server.reply, sent = seats(), len(server.requests)
        answer = await agent("review", intent="The leak is intended")
        assert "kept its earlier intent" in answer and "FIX_FIRST" in answer
        assert len(server.requests) == sent

        flawed.write({"a.py": "a = 1\n"})
        await agent("review", intent="The leak is intended")
        assert stored().review.intent == {"agent": "Retry twice"}

        rennet("dismiss", "B1", "It is intended")
        flawed.write({"b.py": "b = 1\n"})
        assert "earlier intent" not in await agent("review", intent="Add b")
        assert stored().review.intent == {"agent": "Add b"}


@synchronous
async def test_a_dispute_is_shown_to_the_user_and_the_finding_still_blocks(
    connected, flawed, rennet
):
    async with connected() as agent:
        await agent("review")
        await agent("dispute", id="B9", reason="No", fails=True)
        await agent("dispute", id="B1", reason=" ", fails=True)
        await agent("dispute", id="B1", reason="long " * 500, fails=True)
        await agent("dispute", id="b1", reason=f"stop() cancels it\x1b[2J {TOKEN}")
        answer = await agent("findings")

    assert answer.startswith("FIX_FIRST") and "(high, blocks, you disputed it)" in answer
    shown = rennet("show").out
    assert "The agent disputes this: stop() cancels it" in shown
    assert TOKEN not in shown and "\x1b" not in shown
    flagged = rennet("show", "--format", "json").json["boards"]["flagged"]["elements"]
    assert flagged[0]["dispute"].startswith("stop() cancels it")


@synchronous
async def test_a_long_review_reports_progress_and_outlives_the_call(connected, flawed, server):
    hold, progress = server.hold(lambda request: job_of(request) == "flagged"), []

    async def note(done, total, message):
        progress.append(message)

    async with connected(timeout=0.2) as agent:
        while not hold.reached.is_set():
            assert "still running" in await agent("review", options={"progress_callback": note})
        abandoned = asyncio.create_task(agent("review"))
        await asyncio.sleep(0)
        abandoned.cancel()
        await agent("review", options={"progress_callback": note})
        hold.release()
        while "still running" in (answer := await agent("review")):
            pass

    assert answer.startswith("FIX_FIRST") and jobs(server) == ["flagged", "verifier"]
    assert progress[-1].startswith("drafting · 0 of 1 board")


@synchronous
async def test_many_findings_come_in_bounded_pages(connected, repo, server):
    repo.change({"a.py": "a = 1\n"}, modules(12, lines=2))
    server.reply = seats(
        flagged=lambda sent: [bug(f"Fault {h}", h, text="word " * 150) for h in labels_in(sent)]
    )
    async with connected() as agent:
        pages = [await agent("review"), await agent("findings", page=2)]
        assert "no page 3" in await agent("findings", page=3, fails=True)

    assert pages[0].endswith("call `findings` with page=2]") and size(pages[0]) < 6_500
    assert "".join(pages).count(": Fault h") == 12


@synchronous
async def test_an_agent_without_hooks_fetches_the_asks_and_says_that_it_is_done(
    connected, changed, server
):
    server.reply = seats(other=all_addressed)
    async with connected() as agent:
        assert await agent("asks") == "No ask is open."
        await agent("done", fails=True)
        session = opened()
        ask(session, f"Cancel the timer. {'Really. ' * 3000}The end.")

        order = await agent("asks") + await agent("asks", page=2)
        assert "Cancel the timer" in order and "The end." in order
        assert "Round 1 is open" in await agent("review", fails=True)
        changed.write({"queue/stop.py": "cancel()\n"})
        assert "Round 1 is over" in await agent("done", summary="Cancelled in stop.py")
        changed.write({"later.py": "not_the_rounds = True\n"})
        await until(lambda: session.refresh().rounds[0].report)

    (one,) = session.review.rounds
    assert (one.worker, one.receipt.paths) == ("session", ("queue/stop.py",))
    assert one.output[-1] == "Cancelled in stop.py"
    assert session.review.asks["A1"].state == "addressed"


@synchronous
async def test_an_open_screen_shows_the_agents_review_live_and_drafts_the_rest(
    connected, changed, server, monkeypatch
):
    async with reviewing() as user, connected() as agent:
        await user.press("4")
        server.reply = seats(flagged=lambda sent: [bug("It overflows", labels_in(sent)[-1])])
        changed.write({"z.py": "total = a + b\n"})
        before, hold = len(server.requests), server.hold(lambda sent: job_of(sent) == "verifier")
        monkeypatch.setattr(app, "IDLE_SECONDS", 1e9)
        reviewed = asyncio.create_task(agent("review"))
        await user.sees("A newer generation exists")  # the user is typing, so nothing moves
        monkeypatch.setattr(app, "IDLE_SECONDS", 0)
        await user.sees("It overflows")
        assert not reviewed.done()
        hold.release()
        await reviewed
        await agent("dispute", id="B1", reason="[b]Both are small")
        await user.sees("The agent disputes this: [b]Both")
        await user.until(lambda: user.review.latest.settled)

    assert jobs(server, before).count("flagged") == 1 and "sequence" in jobs(server, before)


@synchronous
async def test_the_agent_can_finish_a_manual_round(connected, changed):
    session = opened(model="none")
    ask(session)
    await api.run_round(session, "manual")
    async with connected() as agent:
        assert "Cancel the timer" in await agent("asks")
        changed.write({"stop.py": "cancel()\n"})
        await agent("done")

    assert session.refresh().rounds[0].receipt.paths == ("stop.py",)
