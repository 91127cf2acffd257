"""Which model a job gets, and what stops a seat from starting."""

import pytest

from rennet_tui.seats.providers import agents
from rennet_tui.seats.request import LimitError, NoModelError
from tests.seats.providers.rigs import Rig, request


@pytest.fixture
def rig(server):
    return Rig("anthropic", server)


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
