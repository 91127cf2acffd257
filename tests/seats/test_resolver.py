"""Which model a job gets, what stops a seat from starting, and the budget."""

import asyncio
from decimal import Decimal

import pytest

from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import ModelSpec
from rennet_tui.seats.estimates import estimate
from rennet_tui.seats.providers import agents
from rennet_tui.seats.request import BudgetError, LimitError, NoModelError
from tests.seats.providers.rigs import Rig, request, until

SONNET = ModelSpec("anthropic", "claude-sonnet-5-6")


@pytest.fixture
def rig(server):
    return Rig("anthropic", server)


def usd(**warmth):
    return estimate(SONNET, request(), **warmth).usd


def test_each_job_gets_its_own_model_and_effort_and_equals_share_a_cache(rig):
    async def steps(seats):
        made = [seats.seat(job) for job in ("flagged", "design", "noise", "report")]
        for seat in made:
            await seat.run(request())
        return [seat.cache_key == made[0].cache_key for seat in made]

    council = {"noise": {"model": "claude-haiku-5-5"}, "report": {"effort": "low"}}

    assert rig.drive(steps, council=council) == [True, True, False, False]
    assert [bill.read > 0 for bill in rig.server.bills] == [False, True, False, False]
    assert len({turn.id for turn in rig.turns}) == 4


def test_no_model_gives_no_seat(rig):
    with pytest.raises(NoModelError, match="--model"):
        rig.run(model="none")


@pytest.mark.parametrize("provider", ["claude-code", "codex"])
def test_a_missing_extra_gives_the_install_command(rig, monkeypatch, provider):
    monkeypatch.setattr(agents, "find_spec", lambda name: None)
    monkeypatch.setenv("PATH", "")

    with pytest.raises(NoModelError, match=rf"pip install '\.\[{provider}\]'"):
        rig.run(model=provider)


def test_the_users_own_program_is_found_but_not_one_in_the_reviewed_tree(repo, monkeypatch):
    (repo.path / "codex").touch(mode=0o755)

    monkeypatch.setenv("PATH", ".")
    assert agents.CODEX.program is None
    monkeypatch.setenv("PATH", str(repo.path))
    assert agents.CODEX.program == str(repo.path / "codex")


@pytest.mark.parametrize(
    ("fault", "error"), [("limit", LimitError), ("unauthorized", NoModelError)]
)
def test_a_run_is_turned_away_once_but_a_question_and_the_next_run_try_again(rig, fault, error):
    rig.server.fail(fault, 1)

    async def steps(seats):
        for job in ("flagged", "design", "sequence"):
            with pytest.raises(error):
                await seats.seat(job).run(request())
        assert len(rig.server.requests) == 1
        await seats.seat("question").run(request())
        seats.reset()
        await seats.seat("flagged").run(request())

    rig.drive(steps)

    assert [turn.state for turn in rig.turns] == ["rejected", "reported", "reported"]


def test_one_unknown_model_does_not_stop_the_rest_of_the_council(rig):
    rig.server.fail("unknown_model", 1)

    async def steps(seats):
        with pytest.raises(NoModelError, match=f"{rig.server.url} has no model 'claude-typo'"):
            await seats.seat("design").run(request())
        return await seats.seat("flagged").run(request())

    assert rig.drive(steps, council={"design": {"model": "claude-typo"}})


@pytest.mark.parametrize("warm", [False, True])
def test_the_estimate_of_a_turns_input_is_what_is_billed(rig, warm):
    for _ in range(1 + warm):
        rig.run()

    billed, expected = rig.turns[-1].spend.tokens, estimate(SONNET, request(), warm=warm).tokens
    for kind in ("input", "cache_read", "cache_creation"):
        assert getattr(expected, kind) == pytest.approx(getattr(billed, kind), abs=2)


@pytest.mark.parametrize("model", ["local:tiny", "codex", "an-unknown-model"])
def test_a_budget_is_refused_for_a_model_with_no_price(rig, model):
    with pytest.raises(RennetError, match=f"{model} has none") as raised:
        rig.run(budget=5, council={"report": {"model": model}})

    assert raised.value.exit_code == 2


def test_a_turn_starts_only_if_its_estimate_fits_what_is_left(rig):
    async def steps(seats):
        seats.spent = Decimal("1.000001")
        with pytest.raises(BudgetError, match="larger --budget"):
            await seats.seat("flagged").run(request())
        seats.spent = Decimal(1)
        await seats.seat("flagged").run(request())
        return seats.spent

    assert rig.drive(steps, budget=1 + usd()) == 1 + rig.review.usage().usd
    assert len(rig.server.requests) == 1


def test_a_seat_waits_for_running_turns_and_then_counts_on_the_warm_prefix(rig):
    hold = rig.server.hold()

    async def steps(seats):
        both = asyncio.gather(*(seats.seat(job).run(request()) for job in ("flagged", "design")))
        await until(hold.reached.is_set)
        assert len(rig.turns) == 1
        hold.release()
        await both

    budget = usd() + usd(warm=True) / 2
    rig.drive(steps, budget=budget)

    assert len(rig.turns) == 2
    assert rig.review.usage().usd < budget


def test_a_prefix_that_has_lapsed_is_budgeted_as_cold(rig):
    async def steps(seats):
        await seats.seat("flagged").run(request())
        with pytest.raises(BudgetError):
            await seats.seat("design").run(request())

    rig.drive(steps, budget=usd() + usd(warm=True), cache_seconds=1e-6)

    assert len(rig.server.requests) == 1


def test_the_budget_ends_a_tool_loop(rig):
    rig.script([rig.read("a.py")])
    budget = usd() + usd(warm=True) / 3

    with pytest.raises(BudgetError):
        rig.run(budget=budget)

    assert len(rig.turns) > 1
    assert rig.review.usage().usd < budget


def test_a_turn_that_never_gave_its_count_is_not_free(rig):
    rig.server.fail("empty", 1)

    async def steps(seats):
        await seats.seat("flagged").run(request())
        return seats.spent

    assert rig.drive(steps) > 2 * rig.review.usage().usd
