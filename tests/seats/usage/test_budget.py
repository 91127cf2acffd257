"""Estimates, and the budget as a ceiling on what the server bills."""

import asyncio
import base64
import random
from contextlib import nullcontext
from decimal import Decimal

import pytest

from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import ModelSpec
from rennet_tui.review.usage import BYTES_PER_TOKEN, Tokens
from rennet_tui.seats.providers.stream import tokens_of
from rennet_tui.seats.request import BudgetError
from rennet_tui.seats.usage.budget import highest_cost
from rennet_tui.seats.usage.estimates import TokenSizes, first_input, output_allowance
from rennet_tui.seats.usage.prices import dollars
from tests.seats.providers.rigs import Rig, reader, request, until

SONNET = ModelSpec("anthropic", "claude-sonnet-5-6")
LENSES = ("flagged", "design", "sequence", "decisions")


@pytest.fixture
def rig(server):
    return Rig("anthropic", server)


def needed():
    """About the least with which a first turn starts."""
    tokens = first_input(request(), BYTES_PER_TOKEN)
    return highest_cost(SONNET, tokens.sent + 10, output_allowance(tokens, None) + 1)


def billed(server):
    """By the server's own books, which also hold the responses that were not read to their end."""
    return sum(dollars(SONNET, tokens_of(usage, Tokens())) for usage in server.usages)


async def four_seats(seats):
    """Flagged, and the others once its response has begun. Gives each one's answer or error."""
    begun = asyncio.Event()
    first = asyncio.create_task(seats.seat("flagged").run(request(), on_begin=begun.set))
    first.add_done_callback(lambda _: begun.set())
    await begun.wait()
    others = [seats.seat(job).run(request()) for job in LENSES[1:]]
    return await asyncio.gather(first, *others, return_exceptions=True)


@pytest.mark.parametrize("warm", [False, True])
def test_the_estimate_of_a_turns_input_is_what_is_billed(rig, warm):
    for _ in range(1 + warm):
        rig.run()

    got, expected = rig.turns[-1].spend.tokens, first_input(request(), BYTES_PER_TOKEN, warm=warm)
    for kind in ("input", "cache_read", "cache_creation"):
        assert getattr(expected, kind) == pytest.approx(getattr(got, kind), abs=2)


def test_reported_usage_corrects_the_size_of_a_token_for_that_model_alone(rig):
    rig.server.bytes_per_token = 4

    async def steps(seats):
        await seats.seat("flagged").run(request())
        return seats.token_sizes

    for sizes in (rig.drive(steps), TokenSizes(rig.turns)):
        assert sizes.of(SONNET) == pytest.approx(4, rel=0.01)
        assert sizes.of(SONNET._replace(name="claude-opus-5-6")) == BYTES_PER_TOKEN


@pytest.mark.parametrize("model", ["local:tiny", "codex", "an-unknown-model"])
def test_a_budget_is_refused_for_a_model_with_no_price(rig, model):
    with pytest.raises(RennetError, match=f"{model} has none") as raised:
        rig.run(budget=5, council={"report": {"model": model}})

    assert raised.value.exit_code == 2


def test_a_turn_starts_only_if_its_estimate_fits_what_is_left(rig):
    async def steps(seats):
        seats.spent = Decimal("1.001")
        with pytest.raises(BudgetError, match="larger --budget"):
            await seats.seat("flagged").run(request())
        seats.spent = Decimal(1)
        await seats.seat("flagged").run(request())
        return seats.spent

    assert rig.drive(steps, budget=1 + needed()) == 1 + rig.review.usage().usd
    assert len(rig.server.requests) == 1


@pytest.mark.parametrize("budget", ["0.1", "0.25", "1"])
@pytest.mark.parametrize("thinking", [3_000, 30_000, 100_000])
def test_seats_together_never_pass_the_budget_however_long_they_think(rig, budget, thinking):
    rig.server.thinking_tokens = thinking

    answers = rig.drive(four_seats, budget=budget)

    assert billed(rig.server) <= Decimal(budget)
    assert all(isinstance(answer, str | RennetError) for answer in answers)


def test_without_a_budget_such_seats_spend_more(rig):
    rig.server.thinking_tokens = 30_000

    rig.drive(four_seats)

    assert billed(rig.server) > 1


@pytest.mark.parametrize(("budget", "requests"), [("0.08", 0), ("0.15", 1)])
def test_text_that_is_denser_than_expected_is_counted_before_it_is_paid_for(rig, budget, requests):
    rig.server.bytes_per_token, rig.server.thinking_tokens = 1, 100_000
    assert needed() < Decimal(budget)

    with pytest.raises(BudgetError):
        rig.run(budget=budget)

    assert len(rig.server.requests) == requests
    assert billed(rig.server) <= Decimal(budget)


@pytest.mark.parametrize("place", ["packet", "tool result"])
@pytest.mark.parametrize("budget", ["0.15", "0.2", "0.25", "0.5"])
def test_dense_text_does_not_pass_the_budget_where_nothing_counts_it_first(rig, place, budget):
    dense = base64.b64encode(random.Random(1).randbytes(60_000)).decode()
    rig.server.bytes_per_token, rig.server.counts_tokens = 1.24, False
    asked = request(system="Review.", packet=dense)
    if place == "tool result":

        async def read(arguments):
            return dense

        asked = request(system="Review.", packet="+ a line", tools=[reader(read)])
        rig.script([rig.read("a.txt")], [rig.answer(title="Done")])

    with nullcontext() if Decimal(budget) > Decimal("0.2") else pytest.raises(BudgetError):
        rig.run(asked, budget=budget)

    assert billed(rig.server) <= Decimal(budget)


def test_a_turn_whose_input_proves_dearer_than_reserved_is_stopped_before_it_writes(rig):
    rig.server.bytes_per_token, rig.server.counts_tokens = 1.5, False

    with pytest.raises(BudgetError):
        rig.run(budget="0.15")

    assert [turn.state for turn in rig.turns] == ["unreported"]


def test_with_money_to_spare_seats_run_together(rig):
    hold = rig.server.hold()

    async def steps(seats):
        running = asyncio.create_task(four_seats(seats))
        await until(lambda: len(rig.server.requests) == len(LENSES))
        hold.release()
        return await running

    assert all(isinstance(answer, str) for answer in rig.drive(steps, budget=1))


def test_an_answer_that_its_share_cut_off_gets_more_of_what_is_left(rig):
    rig.server.thinking_tokens = 30_000

    assert rig.run(budget=1)

    assert [sent["max_tokens"] > 30_000 for sent in rig.server.requests] == [False, True]


def test_short_of_money_flagged_finishes_first(rig):
    rig.script([rig.read("a.py")], [rig.read("b.py")], [rig.answer(title="Done")])

    rig.drive(four_seats, budget=needed() * Decimal("2.5"))

    assert [turn.job for turn in rig.turns[:3]] == ["flagged"] * 3
    assert len(rig.turns) > 3


@pytest.mark.parametrize("times", ["1.1", "1.3", "2", "2.5"])
def test_a_provider_that_drops_its_cache_early_does_not_pass_the_budget(rig, times):
    rig.server.ttl = 0

    answers = rig.drive(four_seats, budget=needed() * Decimal(times))

    assert isinstance(answers[0], str)
    assert billed(rig.server) <= needed() * Decimal(times)


@pytest.mark.parametrize(("times", "reads"), [("1.1", False), ("2.5", True)])
def test_a_seat_that_cannot_afford_another_turn_is_told_to_answer(rig, times, reads):
    rig.server.reply = lambda sent: [
        rig.answer(title="Done") if "Answer now" in str(sent) else rig.read("a.py")
    ]

    assert "Done" in rig.run(request(tool_turns=50), budget=needed() * Decimal(times))

    assert (len(rig.turns) > 1) == reads and len(rig.turns) < 50


def test_the_budget_ends_a_tool_loop(rig):
    rig.script([rig.read("a.py")])

    with pytest.raises(BudgetError):
        rig.run(budget=needed() * Decimal("1.1"))

    assert billed(rig.server) < needed() * Decimal("1.1")


def test_a_turn_that_never_gave_its_count_is_not_free(rig):
    rig.server.fail("empty", 1)

    async def steps(seats):
        await seats.seat("flagged").run(request())
        return seats.spent

    assert rig.drive(steps) > 2 * rig.review.usage().usd
