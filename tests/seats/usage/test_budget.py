"""Estimates, and the budget as a ceiling on what the server bills."""

import asyncio
from decimal import Decimal

import pytest

from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import ModelSpec
from rennet_tui.review.usage import BYTES_PER_TOKEN, Tokens
from rennet_tui.seats.providers.stream import tokens_of
from rennet_tui.seats.request import BudgetError
from rennet_tui.seats.usage.budget import INPUT_MARGIN
from rennet_tui.seats.usage.estimates import TokenSizes, first_input, output_allowance
from rennet_tui.seats.usage.prices import dollars
from tests.seats.providers.rigs import Rig, request, until

SONNET = ModelSpec("anthropic", "claude-sonnet-5-6")
LENSES = ("flagged", "design", "sequence", "decisions")


@pytest.fixture
def rig(server):
    return Rig("anthropic", server)


def needed(**warmth):
    """The least with which a first turn starts."""
    tokens = first_input(request(), BYTES_PER_TOKEN, **warmth)
    output = Tokens(output=output_allowance(tokens, None) + 1)
    return dollars(SONNET, tokens) * INPUT_MARGIN + dollars(SONNET, output)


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


def test_where_nothing_counts_it_first_an_underestimated_turn_is_sent_again_with_less_room(rig):
    rig.server.bytes_per_token, rig.server.counts_tokens = 1.5, False

    rig.run(budget="0.15")

    first, second = (sent["max_tokens"] for sent in rig.server.requests)
    assert first > second
    assert [turn.state for turn in rig.turns] == ["unreported", "reported"]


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


def test_short_of_money_flagged_finishes_first_and_the_next_counts_on_the_warm_prefix(rig):
    rig.script([rig.read("a.py")], [rig.read("b.py")], [rig.answer(title="Done")])

    rig.drive(four_seats, budget=needed() + needed(warm=True) / 4)

    assert [turn.job for turn in rig.turns[:3]] == ["flagged"] * 3
    assert len(rig.turns) > 3


@pytest.mark.parametrize("cause", ["lapsed", "never cached"])
def test_a_prefix_that_is_not_in_the_cache_is_budgeted_in_full(rig, cause):
    if cause == "never cached":
        rig.server.usage_as_sent = lambda usage: {
            "input_tokens": sum(usage.values()) - usage["output_tokens"],
            "output_tokens": usage["output_tokens"],
        }

    async def steps(seats):
        await seats.seat("flagged").run(request())
        with pytest.raises(BudgetError):
            await seats.seat("design").run(request())

    seconds = 1e-6 if cause == "lapsed" else 300
    rig.drive(steps, budget=needed() + needed(warm=True), cache_seconds=seconds)

    assert len(rig.server.requests) == 1


def test_the_budget_ends_a_tool_loop(rig):
    rig.script([rig.read("a.py")])
    budget = needed() + needed(warm=True) / 5

    with pytest.raises(BudgetError):
        rig.run(budget=budget)

    assert len(rig.turns) > 1
    assert billed(rig.server) < budget


def test_a_turn_that_never_gave_its_count_is_not_free(rig):
    rig.server.fail("empty", 1)

    async def steps(seats):
        await seats.seat("flagged").run(request())
        return seats.spent

    assert rig.drive(steps) > 2 * rig.review.usage().usd
