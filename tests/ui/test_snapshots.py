"""Each view as it looks. `pytest tests/ui/test_snapshots.py --snapshot-update` redraws them."""

import time
from decimal import Decimal

import pytest

from rennet_tui.review.change import Target
from rennet_tui.review.runs import RunAdvanced
from rennet_tui.review.usage import Spend, Tokens, UsageUpdated
from rennet_tui.ui.widgets import header
from tests.pulls import AFTER
from tests.replies import job_of, seats
from tests.rounds import all_addressed
from tests.ui.reviewer import NARROW, WIDE, Reviewer, app_for

SIZES = pytest.mark.parametrize("size", [NARROW, WIDE], ids=["80x24", "160x48"])
MEDIUM = (120, 36)
NOON = time.mktime((2026, 1, 1, 12, 0, 0, 0, 0, -1))
VIEWS = {
    "design": ["1", "j", "j"],
    "sequence": ["2", "space"],
    "decisions": ["3"],
    "noise": ["5"],
    "files": ["6"],
    "asks": ["4", "c", "enter", "7"],
    "editor": ["4", "c"],
    "citing": ["4", "enter", "i"],
    "unexplained": ["!"],
    "usage": ["u"],
    "document": ["D"],
    "council": ["M"],
    "help": ["?"],
    "palette": [":", *"ask"],
}
ROUND_VIEWS = {"report": [], "ledger": ["escape", "l"], "undo": ["U"]}


def pin(user):
    """Fixes what depends on the prompts' size, the date and the temporary folder."""
    session = user.ui.session
    for turn in user.review.turns.values():
        scale = len(turn.job)
        tokens = Tokens(input=40 * scale, output=60 * scale, cache_read=1200)
        spend = Spend(tokens=tokens, usd=Decimal(scale) / 200, saved_usd=Decimal("0.01"))
        session.emit(UsageUpdated(turn=turn.replace(at=NOON, spend=spend, estimate=spend)))
    session.emit(RunAdvanced(run=1, work="drafting", estimate="~12.0K tokens · ~$0.25"))
    user.ui.redraw()


@pytest.fixture
def looks(snap_compare, monkeypatch):
    monkeypatch.setattr(header, "SPINNER", "⠋")

    def compare(size, steps, target=None, **options):
        async def run_before(pilot):
            user = Reviewer(pilot)
            await steps(user)
            await user.coloured()

        return snap_compare(app_for(target, **options), terminal_size=size, run_before=run_before)

    return compare


def after(*keys):
    async def steps(user):
        await user.settled()
        pin(user)
        await user.press(*keys)

    return steps


@SIZES
def test_drafting(scene, server, looks, size):
    server.hold(lambda request: job_of(request) == "decisions")

    async def steps(user):
        await user.sees("Design ✓", "Sequence ✓", "Flagged 2")
        await user.until(lambda: list(user.review.activity.items()) == [("decisions", "writing")])
        await user.pilot.pause(0.4)
        pin(user)

    assert looks(size, steps)


@SIZES
def test_reading(scene, looks, size):
    assert looks(size, after("4"))


@SIZES
def test_no_model(unseated, looks, size):
    assert looks(size, after(*["4"] * (size == WIDE)))


@SIZES
def test_a_failed_seat(scene, server, looks, size):
    server.fault = lambda _, request: "refusal" if job_of(request) == "flagged" else None
    assert looks(size, after("4"))


@pytest.mark.parametrize("view", VIEWS)
def test_view(scene, looks, view):
    async def steps(user):
        await after()(user)
        if view == "document":
            user.ui.session.review = user.review.replace(id="3fa9c210")
        await user.press(*VIEWS[view])
        await user.sees_no("Composing…")

    assert looks(MEDIUM, steps)


def test_picker(scene, looks):
    async def steps(user):
        await after("o")(user)
        await user.sees("commit  ")

    assert looks(MEDIUM, steps)


def test_one_commit_in_the_light_theme(scene, home, looks):
    (home / "config.toml").write_text('theme = "light"\n')

    async def steps(user):
        await after("L")(user)
        await user.sees("Commit 1 of 2")

    assert looks(MEDIUM, steps)


def test_a_work_order(scene, looks):
    async def steps(user):
        await after("4", "c", "enter", "r")(user)
        await user.sees("Worker  ")

    assert looks(MEDIUM, steps)


@pytest.mark.parametrize("view", ROUND_VIEWS)
def test_a_round(scene, server, looks, view):
    async def steps(user):
        await after("4", "c", "enter", "r")(user)
        await user.sees("Worker  command")
        server.reply = seats(other=all_addressed)
        await user.press("enter")
        await user.sees("round 1 · reading", "The worker's edits")
        [one] = user.review.rounds
        timed = one.replace(receipt=one.receipt.replace(seconds=42))
        user.ui.session.review = user.review.replace(rounds=(timed,))
        pin(user)
        await user.press(*ROUND_VIEWS[view])

    command = "echo '# A stopped job stays stopped.' >> jobs/retry.py; echo Mended it."
    assert looks(MEDIUM, steps, worker_command=command)


def test_the_preview_of_a_post(forge, looks):
    forge.open_pull(AFTER)

    async def steps(user):
        await user.settled()
        await user.search("limit = 0")
        await user.type("cWhy zero?")
        await user.press("enter", "P")
        await user.sees("A1 · inline at retry.py:40")

    assert looks(NARROW, steps, Target(kind="pull", spec="7"), model="none")
