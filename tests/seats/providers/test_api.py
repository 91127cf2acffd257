"""The Anthropic provider: what it sends, its tool loop and its faults."""

import asyncio
import json
import socket
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import pytest

from rennet_tui.review.usage import UsageUpdated
from rennet_tui.seats import retries
from rennet_tui.seats.providers.agents import Agent
from rennet_tui.seats.providers.api import SAFE_WINDOW
from rennet_tui.seats.request import LimitError, NoModelError, SeatError
from tests.seats.providers.rigs import PACKET, SCHEMA, reader, request, until
from tests.servers import messages
from tests.servers.loopback import KEY, call, text

MARK = {"cache_control": {"type": "ephemeral"}}


def window(rig, **settings):
    return rig.drive(lambda seats: seats.seat("flagged").window(), **settings)


def test_a_request_holds_the_schema_once_and_nothing_but_what_was_asked(rig):
    asked = request()

    rig.run(asked, effort="high")

    [tool] = asked.tools
    assert rig.server.requests == [
        {
            "model": "claude-sonnet-5-6",
            "max_tokens": 64_000,
            "stream": True,
            "tools": [
                {"name": "read", "description": tool.description, "input_schema": tool.parameters}
            ],
            "system": [text(asked.system) | MARK],
            "messages": [{"role": "user", "content": [text(PACKET) | MARK, text(asked.task)]}],
            "output_config": {
                "format": {"type": "json_schema", "schema": SCHEMA},
                "effort": "high",
            },
        }
    ]


def test_a_packet_that_no_other_seat_reads_is_not_written_to_the_cache(rig):
    rig.run(request(shares_packet=False))

    assert rig.server.bills[0].uncached > len(PACKET)


def test_a_tool_loop_pays_for_each_result_once_however_many_calls_a_turn_makes(rig):
    many = [rig.read(f"{number}.py") for number in range(15)]
    rig.script(many, many, many, many, [rig.answer(title="Done")])

    rig.run()

    bills = rig.server.bills
    assert rig.server.refused == []
    for earlier, later in pairwise(bills[1:]):
        assert (later.read, later.uncached) == (earlier.read + earlier.written, 0)


def test_thinking_goes_back_unchanged_and_blank_text_does_not(rig):
    rig.script([text(" "), rig.read("a.py")], [rig.answer(title="Done")])

    rig.run()

    thinking, tool_use = rig.server.requests[1]["messages"][1]["content"]
    assert thinking == {"type": "thinking", "thinking": "", "signature": "signed-1"}
    assert tool_use == {"id": "toolu_1_1", **rig.read("a.py")}


def test_the_calls_of_one_turn_run_together_and_a_wrong_one_is_answered(rig):
    arrived = []

    async def meet(arguments):
        arrived.append(arguments["path"])
        await until(lambda: len(arrived) == 2)
        return arguments["path"]

    rig.script([rig.read("a"), call("shell"), rig.read("b")], [rig.answer(title="Done")])

    rig.run(request(tools=[reader(meet)]))

    first, wrong, second = rig.results_of(rig.server.requests[1])
    assert (first, second) == ("a", "b")
    assert wrong.startswith("No such tool")


def test_a_running_turn_shows_its_text_an_estimate_and_the_reported_floor(rig):
    rig.script([text("word " * 400)])
    hold, shown = rig.server.hold(), []

    async def steps(seats):
        seat = asyncio.create_task(seats.seat("question").run(request(), on_text=shown.append))
        await until(lambda: shown)
        [turn] = rig.turns
        hold.release()
        await seat
        return turn

    running = rig.drive(steps)

    assert running.estimate.tokens.output > 400 > running.spend.tokens.output
    assert running.estimate.usd > running.spend.usd > 0
    assert len(shown[0]) < len(shown[-1]) == 2000
    assert sum(isinstance(event, UsageUpdated) for event in rig.events) < 10


def test_a_turn_keeps_its_price_where_a_gateway_answers_under_a_name_of_its_own(rig, monkeypatch):
    events_of = messages.events_of
    monkeypatch.setattr(messages, "events_of", lambda m: events_of(m | {"model": "team-model"}))

    rig.run(model="anthropic/claude-sonnet-5-6", budget=1)

    assert rig.turns[0].model == "team-model" and rig.review.usage().usd > 0


def test_a_turn_is_priced_as_the_model_that_the_response_names(rig, monkeypatch):
    rig.run(model="an-alias")
    events_of = messages.events_of
    monkeypatch.setattr(
        messages, "events_of", lambda m: events_of(m | {"model": "claude-opus-5-6"})
    )
    rig.run(model="an-alias")

    assert [(turn.model, turn.spend.usd is None) for turn in rig.turns] == [
        ("an-alias", True),
        ("claude-opus-5-6", False),
    ]


PASSING = {
    "overloaded": "rejected",
    "server_error": "rejected",
    "short_limit": "rejected",
    "cut": "unreported",
    "drop": "unreported",
    "empty": "unreported",
    "error_event": "unreported",
}


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_repeats_only_its_own_turn(rig, fault):
    rig.server.reply = lambda sent: [
        rig.answer(title="Done") if rig.results_of(sent) else rig.read("a.py")
    ]
    rig.server.fail(fault, 2)

    assert json.loads(rig.run()) == {"title": "Done"}
    assert [turn.state for turn in rig.turns] == ["reported", PASSING[fault], "reported"]
    assert rig.server.requests[1] == rig.server.requests[2]
    assert sum(line.startswith("retrying in") for line in rig.activity) == 1


@pytest.mark.parametrize("fault", PASSING)
def test_a_fault_that_does_not_pass_is_given_up(rig, fault):
    rig.server.fail(fault)

    with pytest.raises(SeatError) as raised:
        rig.run()

    assert isinstance(raised.value, LimitError) == (fault == "short_limit")
    assert len(rig.server.requests) == len(retries.BACKOFF) + 1


def test_the_wait_before_a_retry_shows_and_can_be_cancelled(rig, monkeypatch):
    monkeypatch.setattr(retries, "BACKOFF", (14,))
    rig.server.fail("overloaded")

    async def steps(seats):
        seat = asyncio.create_task(seats.seat("flagged").run(request()))
        await until(lambda: "retrying in 14 s: overloaded" in rig.activity)
        seat.cancel()
        await asyncio.wait([seat])

    rig.drive(steps)

    assert len(rig.server.requests) == 1
    assert rig.review.activity == {}


def test_an_answer_that_missed_the_schema_is_asked_for_again_and_at_last_named(rig):
    rig.server.fail("schema_enforcement_failed", 1)
    assert json.loads(rig.run()) == {"title": "Nothing."}
    assert [turn.state for turn in rig.turns] == ["reported", "reported"]

    rig.server.fail("schema_enforcement_failed")
    with pytest.raises(SeatError, match="could not keep to the schema"):
        rig.run()
    assert len(rig.server.requests) == 2 + 3


def test_a_per_minute_limit_is_sat_out_with_a_warning(rig, monkeypatch):
    slept = []

    async def sleep(seconds):
        slept.append((seconds, rig.review.warned))

    monkeypatch.setattr(retries, "asyncio", SimpleNamespace(sleep=sleep))
    rig.server.fail("minute_limit", 1, 2)

    assert rig.run()
    assert slept == [(45, {"flagged"})] * 2
    assert rig.review.warned == set()


def test_a_spend_cap_shows_its_own_message_and_is_not_waited_for(rig):
    rig.server.fail("spend_cap")

    with pytest.raises(NoModelError, match="spend limit was reached: scripted spend_cap"):
        rig.run()

    assert len(rig.server.requests) == 1


@pytest.mark.parametrize(
    ("model", "sent"),
    [("claude-opus-5-6", "xhigh"), ("claude-opus-4-6", "high"), ("claude-haiku-4-5", None)],
)
def test_a_model_is_sent_only_an_effort_that_it_takes(rig, model, sent):
    rig.run(model=model, effort="xhigh", window=100_000)

    assert rig.server.requests[0]["output_config"].get("effort") == sent


def test_answer_now_is_text_after_the_tool_results(rig):
    rig.script([rig.read("a.py"), rig.read("b.py")], [rig.answer(title="Done")])

    rig.run(request(tool_turns=1))

    *results, note = rig.server.requests[1]["messages"][-1]["content"]
    assert [result["content"] for result in results] == ["the text of a.py", "the text of b.py"]
    assert note["type"] == "text" and "Answer now" in note["text"]


def test_the_answer_is_the_last_text_block(rig):
    rig.script([text("Here is the board."), rig.answer(title="Done")])

    assert json.loads(rig.run()) == {"title": "Done"}


@pytest.mark.parametrize(
    "event",
    [
        {"type": "message_start"},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "tool_use"}},
        {"type": "content_block_delta", "delta": {}},
        {"type": "message_delta", "delta": None},
    ],
)
def test_a_stream_that_is_not_the_apis_is_tried_again(rig, monkeypatch, event):
    monkeypatch.setattr(messages, "events_of", lambda message: [event])

    with pytest.raises(SeatError, match="unreadable stream"):
        rig.run()

    assert len(rig.server.requests) == len(retries.BACKOFF) + 1


@pytest.mark.parametrize("error", [KeyError, TypeError, ValueError, AttributeError])
def test_an_error_of_rennets_own_is_not_taken_for_the_servers_and_paid_for_again(rig, error):
    def on_begin():
        raise error

    with pytest.raises(error):
        rig.drive(lambda seats: seats.seat("flagged").run(request(), on_begin=on_begin))

    assert len(rig.server.requests) == 1


def test_a_key_that_the_server_echoes_is_not_shown(rig, monkeypatch):
    monkeypatch.setattr(messages, "objections", lambda *_: iter([f"bad\x1b[2J key {KEY}"]))

    with pytest.raises(SeatError, match=r"refused by http://127.*bad␛\[2J key \[key\]"):
        rig.run()


@pytest.mark.parametrize("key", ["secret\n", "secret\u200b", "secret "])
def test_a_key_with_a_stray_character_is_named_and_not_shown(rig, monkeypatch, key):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)

    with pytest.raises(NoModelError, match=r"^ANTHROPIC_API_KEY holds a stray") as raised:
        rig.run()

    assert "secret" not in str(raised.value)


def test_a_server_that_is_down_is_named_without_its_password(rig, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://me:secret@{address}")

        assert window(rig) == SAFE_WINDOW
        with pytest.raises(NoModelError, match=f"Nothing answers at http://{address}"):
            rig.run()

    assert rig.review.usage().turns == 0


def test_the_window_is_the_settings_or_else_asked_for_once(rig):
    async def twice(seats):
        first = await seats.seat("flagged").window()
        rig.server.window = 1
        return first, await seats.seat("design").window()

    rig.server.window = 50_000
    assert window(rig, window=9000) == 9000
    assert rig.drive(twice) == (50_000, 50_000)


@pytest.mark.parametrize("installed", [True, False])
def test_with_no_credentials_one_line_says_how_to_add_a_model(rig, monkeypatch, installed):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setattr(Agent, "installed", installed)

    with pytest.raises(NoModelError, match=r"^No model: set ANTHROPIC_API_KEY") as raised:
        rig.run()

    assert ("claude-code or codex (installed)" in str(raised.value)) == installed


@pytest.mark.parametrize("has_profiles", [True, False])
def test_the_sdk_is_imported_only_where_there_may_be_credentials(has_profiles):
    if has_profiles:
        (Path.home() / ".config/anthropic").mkdir(parents=True)
    script = (
        "import atexit, sys; atexit.register(lambda: print('anthropic' in sys.modules));"
        "from rennet_tui.seats.resolver import Seats, Settings;"
        "Seats(Settings(), print, tuple).seat('flagged')"
    )

    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert "No model: set" in ran.stderr
    assert ran.stdout.strip() == str(has_profiles)
