"""What every provider promises, with its real client against a scripted server."""

import asyncio
import json
import time

import pytest

from rennet_tui.seats.request import (
    CutOffError,
    LimitError,
    NoModelError,
    SeatError,
    TooLongError,
)
from tests.seats.providers.rigs import PACKET, SERVICES, request, slow_claude, slow_codex, until
from tests.servers.loopback import KEY, text

pytestmark = pytest.mark.parametrize(
    "rig", ["anthropic", *SERVICES, "local", slow_claude, slow_codex], indirect=True
)


def test_a_seat_reads_with_a_tool_answers_and_counts_every_token(rig):
    rig.script([rig.read("a.py")], [rig.answer(title="Found")])
    begun, shown = [], []

    answer = rig.drive(
        lambda seats: seats.seat("flagged").run(
            request(), on_begin=lambda: begun.append(1), on_text=shown.append
        )
    )

    assert json.loads(answer) == json.loads(shown[-1]) == {"title": "Found"}
    assert len(begun) == 2
    assert rig.results_of(rig.server.requests[-1]) == ["the text of a.py"]
    assert rig.server.refused == []
    assert [(t.job, t.kind, t.state, t.generation, t.round) for t in rig.turns] == [
        ("flagged", "draft", "reported", 2, 1),
        ("flagged", "tool", "reported", 2, 1),
    ]
    usage = rig.review.usage()
    assert usage.tokens.total == rig.server.tokens_served
    assert usage.tokens.cache_read > len(PACKET) / 4
    assert (usage.usd is not None) == (rig.provider not in ("local", "compatible", "codex"))
    assert "read a.py" in rig.activity
    assert rig.review.activity == {}


def test_free_text_needs_no_schema_tools_or_packet(rig):
    rig.script([text("It retries twice.")])

    assert rig.run(request(schema=None, tools=(), packet="")) == "It retries twice."


def test_a_file_name_that_is_not_utf_8_does_not_stop_a_request(rig):
    rig.run(request(packet="## caf\udce9.py\n+ naïve = 1"))

    assert "## caf?.py\n+ naïve = 1" in rig.server.sent_text()
    assert rig.server.headers[0]["content-type"] == "application/json"


def test_seats_that_start_once_the_first_has_begun_read_its_packet_from_the_cache(rig):
    async def steps(seats):
        begun = asyncio.Event()
        first = asyncio.create_task(seats.seat("flagged").run(request(), on_begin=begun.set))
        await begun.wait()
        others = [seats.seat(job).run(request(f"Now {job}.")) for job in ("design", "noise")]
        await asyncio.gather(first, *others)

    rig.drive(steps)

    assert [bill.read > len(PACKET) for bill in rig.server.bills] == [False, True, True]
    assert rig.review.usage().tokens.total == rig.server.tokens_served


def test_a_seat_is_told_to_answer_after_its_tool_turns_and_fails_if_it_will_not(rig):
    rig.script([rig.read("a.py")])

    with pytest.raises(SeatError, match="kept calling tools"):
        rig.run(request(tool_turns=2))

    first, second, third = rig.results_of(rig.server.requests[3])
    assert first == "the text of a.py"
    assert second.startswith(first) and first not in third
    told = ["Answer now" in json.dumps(sent) for sent in rig.server.requests[:3]]
    assert told == [False, False, True]


def test_a_cancelled_turn_is_kept_as_unreported(rig):
    rig.script([rig.answer(title="A title that is long enough to come in pieces. " * 4)])
    hold = rig.server.hold()

    async def steps(seats):
        begun = asyncio.Event()
        seat = asyncio.create_task(seats.seat("flagged").run(request(), on_begin=begun.set))
        await until(lambda: begun.is_set() and hold.reached.is_set())
        assert rig.review.usage().label.startswith("~")
        seat.cancel()
        await asyncio.wait([seat])
        assert seat.cancelled()

    rig.drive(steps)

    assert [turn.state for turn in rig.turns] == ["unreported"]
    assert rig.review.usage().label.startswith("≥")
    assert rig.review.activity == {}


@pytest.mark.parametrize("fault", ["overloaded", "cut"])
def test_a_passing_fault_is_retried(rig, fault):
    rig.script([rig.answer(title="Found")])
    rig.server.fail(fault, 1)

    assert json.loads(rig.run()) == {"title": "Found"}
    first = "rejected" if fault == "overloaded" else "unreported"
    assert [turn.state for turn in rig.turns] == [first, "reported"]


def test_a_limit_stops_the_seats_that_wait_without_another_request(rig):
    rig.server.fail("limit")

    async def steps(seats):
        for job in ("flagged", "design"):
            with pytest.raises(LimitError) as limit:
                await seats.seat(job).run(request())
        return limit.value.until

    until_ = rig.drive(steps)

    # Claude Code passes on a plan's reset time, but not an API key's.
    assert until_ > time.time() + (0 if rig.provider == "claude-code" else 3000)
    assert len(rig.server.requests) == 1
    assert rig.review.usage().turns == 0


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        ("unauthorized", NoModelError, "key was rejected"),
        ("unknown_model", NoModelError, "has no model"),
        ("max_tokens", CutOffError, "cut off"),
        ("refusal", SeatError, "refused to answer"),
    ],
)
def test_a_failure_is_named(rig, fault, error, words):
    rig.server.fail(fault)

    with pytest.raises(error, match=words) as raised:
        rig.run()

    assert KEY not in str(raised.value)
    usage = rig.review.usage()
    assert usage.running_turns == 0
    if (rig.provider, fault) == ("codex", "refusal"):
        assert usage.unreported_turns == len(rig.server.requests)
    else:
        assert usage.tokens.total == rig.server.tokens_served


def test_a_prompt_over_the_window_is_too_long(rig):
    rig.server.window = 5000

    with pytest.raises(TooLongError):
        rig.run()


def test_a_stall_times_out(rig):
    rig.server.fail("stall")

    with pytest.raises(SeatError, match="stalled"):
        rig.run(stall_seconds=0.1)

    assert len(rig.server.requests) <= 2
