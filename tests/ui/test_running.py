"""Runs as the screen shows and steers them."""

import pytest

from rennet_tui.engine.settings.config_file import load_settings
from rennet_tui.engine.targets.loader import ReviewLoader
from rennet_tui.review.change import Target
from rennet_tui.seats import retries
from rennet_tui.ui import watchers
from tests.replies import job_of
from tests.ui.reviewer import reviewing, synchronous


@pytest.fixture
def quick_polls(monkeypatch):
    monkeypatch.setattr(watchers, "LEAST_POLL_SECONDS", 0.05)
    monkeypatch.setattr(watchers, "POLL_COST_RATIO", 1)


@synchronous
async def test_usage_is_an_estimate_while_a_seat_streams_and_stop_keeps_the_rest(scene, server):
    hold = server.hold(lambda request: job_of(request) == "decisions")
    async with reviewing(wait=False) as user:
        await user.sees("drafting · est. ", " tokens · ~", "Design ✓", "Sequence ✓", "Flagged 2")
        await user.press("s")
        await user.sees("Stopped. What was drafted is kept.", "R resume", "≥", "Design ✓")
        hold.release()
        await user.settled()
        sent = len(server.requests)
        await user.press("R")
        await user.sees("Decisions ✓", "reading")
    assert "design" not in map(job_of, server.requests[sent:])


@synchronous
async def test_reopening_a_finished_review_costs_no_turn(scene, server):
    async with reviewing() as user:
        label, sent = user.review.usage().label, len(server.requests)
    async with reviewing() as user:
        await user.sees("Flagged 2", label)
    assert len(server.requests) == sent


@synchronous
async def test_a_limit_shows_its_reset_and_resumes_by_hand(scene, server):
    server.fail("limit")
    async with reviewing() as user:
        await user.sees("The usage limit resets at", "R resume", "limited", "Incomplete")
        server.fail(None)
        await user.press("R")
        await user.sees("Fix first")
        await user.sees_no("usage limit")


@synchronous
async def test_backoff_is_shown_and_can_be_stopped(scene, server, monkeypatch):
    monkeypatch.setattr(retries, "BACKOFF", (600,))
    monkeypatch.setattr(retries, "MOST_WAIT_SECONDS", 6000)
    server.fail("overloaded")
    async with reviewing(wait=False) as user:
        await user.sees("retrying in 600 s: overloaded", "s stop")
        await user.press("s")
        await user.settled()
        await user.sees_no("retrying")


@synchronous
async def test_one_key_takes_the_installed_model_remembers_it_and_drafts(
    scene, server, installed, monkeypatch
):
    installed.append("claude-haiku-4-5")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    async with reviewing() as user:
        await user.sees("No model", "Found: claude-haiku-4-5", "M use it")
        monkeypatch.setenv("ANTHROPIC_API_KEY", server.environment["ANTHROPIC_API_KEY"])
        await user.press("M")
        await user.sees("Fix first")
    assert load_settings().model == server.requests[0]["model"] == "claude-haiku-4-5"


@synchronous
async def test_the_council_saves_a_model_and_effort_and_refuses_nonsense(scene, server):
    async with reviewing(model="none") as user:
        await user.press("M", "x", "j", "e", "enter")
        await user.type("nobody:x")
        await user.press("enter")
        await user.sees("'nobody:x' names no model")
        await user.press("enter")
        await user.type("claude-opus-5-6")
        await user.press("enter")
        await user.sees("claude-opus-5-6 *", "low *")
        await user.press("escape")
        await user.sees("Design ✓")
    assert [str(part) for part in load_settings().member("design")] == ["claude-opus-5-6", "low"]
    design = next(request for request in server.requests if job_of(request) == "design")
    assert design["model"] == "claude-opus-5-6"


@synchronous
async def test_a_moved_working_tree_is_offered_and_older_generations_are_read_only(
    scene, quick_polls
):
    async with reviewing() as user:
        scene.write({"a_new.py": "fresh = True\n"})
        await user.sees("The working tree has moved.")
        assert "fresh = True" not in user.screen
        await user.press("m")
        await user.sees("7 files")
        await user.sees_no("has moved")
        await user.sees_no("Capturing")
        await user.press("g")
        await user.sees("fresh = True")
        await user.press("<")
        await user.sees("generation 1 of 2", "6 files")
        await user.press("c")
        await user.sees("This generation is read-only")
        await user.press(">")
        await user.sees("7 files")


@synchronous
async def test_another_process_does_not_swap_the_code(scene):
    async with reviewing() as user:
        scene.write({"a_new.py": "fresh = True\n"})
        ReviewLoader(Target(), load_settings()).session()
        await user.sees("A newer generation exists", "6 files")
        assert "fresh = True" not in user.screen
        await user.press(">", "g")
        await user.sees("fresh = True")


@synchronous
async def test_the_check_runs_from_the_palette_and_its_output_is_kept(unseated):
    async with reviewing(check_command="echo 3 tests broke; exit 4") as user:
        await user.command("run the check")
        await user.sees("The check failed with exit 4")
        await user.press("O")
        await user.sees("│ 3 tests broke")
        await user.press("q", "D", "G")
        await user.sees("Executed by Rennet", "VERDICT: FIX_FIRST")


@synchronous
async def test_a_second_opinion_is_asked_for_from_the_palette(scene, server):
    async with reviewing() as user:
        await user.command("second opinion")
        await user.sees("from which model?")
        await user.type("claude-opus-5-6")
        await user.press("enter", "4")
        await user.sees("SECOND OPINION: CLAUDE-OPUS-5-6", "both agree")
    assert server.requests[-1]["model"] == "claude-opus-5-6"


@synchronous
async def test_boards_that_wait_for_the_first_run_are_not_called_not_run(scene, monkeypatch):
    monkeypatch.setattr(watchers, "WATCHERS", [])
    async with reviewing(wait=False) as user:
        await user.sees(" unread", "Flagged …", "opening")
        assert "Not run" not in user.screen
