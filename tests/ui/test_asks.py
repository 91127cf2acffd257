"""Writing asks and questions, and never losing their text."""

from textual import events

from rennet_tui.engine.settings.config_file import load_settings
from rennet_tui.engine.stored import open_stored
from tests.replies import item, job_of, seats
from tests.reviews import modules
from tests.ui.reviewer import NARROW, reviewing, synchronous


def stored():
    """As another process finds it, such as the one after a crash."""
    return open_stored(None, load_settings()).review


@synchronous
async def test_asks_on_a_range_a_removed_line_and_a_file(unseated):
    async with reviewing() as user:
        await user.search("isinstance")
        await user.type("vjcquick: rs")  # each of these letters is also a command
        await user.press("ctrl+j")
        await user.type("second line")
        await user.press("enter")
        await user.search("delay = 2**")
        await user.type("cWhy?")
        await user.press("enter")
        await user.type("FSplit this")
        await user.press("enter")
        await user.sees("Asks 3", "second line", "Why?")
    assert [(a.anchor.place, a.anchor.side, a.text) for a in stored().asks.values()] == [
        ("jobs/retry.py:18-19", "new", "quick: rs\nsecond line"),
        ("jobs/retry.py:20", "old", "Why?"),
        ("jobs/retry.py", "new", "Split this"),
    ]


@synchronous
async def test_keys_typed_ahead_of_a_closing_editor_reach_the_review(unseated):
    async with reviewing() as user:
        await user.type([*"gcone", "enter", *"Jctwo", "enter", "7"])
        await user.sees("─ Asks", "Asks 2")
    asks = [(ask.anchor.path, ask.text) for ask in stored().asks.values()]
    assert asks == [("jobs/limits.py", "one"), ("jobs/retry.py", "two")]


@synchronous
async def test_an_ask_from_a_finding_is_edited_withdrawn_and_brought_back(scene):
    async with reviewing() as user:
        await user.press("4", "c", "enter")
        await user.sees("asked in A1")
        await user.press("7", "c")
        await user.type(" Soon.")
        await user.press("enter", "x")
        ask = stored().asks["A1"]
        assert (ask.finding, ask.state, ask.text[-12:]) == ("B1", "withdrawn", "state. Soon.")
        await user.press("ctrl+z", "ctrl+z")
        ask = stored().asks["A1"]
        assert (ask.state, ask.text[-6:]) == ("staged", "state.")


@synchronous
async def test_dismissing_the_blocking_finding_changes_the_verdict_until_undone(scene):
    async with reviewing() as user:
        await user.type("4xStop is never used")
        await user.press("enter")
        await user.sees("Ready", "1 dismissed, 1 refuted")
        assert stored().reading.dismissed == {"B1": "Stop is never used"}
        await user.press("ctrl+z")
        await user.sees("Fix first")


@synchronous
async def test_a_half_typed_ask_survives_quitting_and_follows_its_code(unseated):
    async with reviewing() as user:
        await user.search("isinstance")
        await user.type("chalf a th")
        await user.until(lambda: (draft := stored().reading.draft) and draft.text == "half a th")
        await user.press("ctrl+c")
    retry = unseated.path / "jobs/retry.py"
    retry.write_text("# one\n# two\n" + retry.read_text())
    async with reviewing() as user:
        await user.sees("Your unfinished ask")
        await user.type("Eought")
        await user.press("enter")
        await user.sees_no("Your unfinished ask")
    [ask] = stored().asks.values()
    assert (ask.text, ask.anchor.place) == ("half a thought", "jobs/retry.py:20")


@synchronous
async def test_starting_elsewhere_does_not_overwrite_a_half_typed_ask(unseated):
    async with reviewing() as user:
        await user.type("gckeep me")
        await user.press("escape", "J", "c")
        await user.sees("You have not finished “keep me”")
        await user.press("escape")
        assert stored().reading.draft.text == "keep me"
        await user.press("c", "down", "enter", "enter")
    [ask] = stored().asks.values()
    assert (ask.text, ask.anchor.path) == ("keep me", "jobs/retry.py")


@synchronous
async def test_an_answer_streams_in_place_is_counted_and_becomes_an_ask(scene, server):
    async with reviewing() as user:
        turns = len(user.review.turns)
        hold = server.hold(lambda request: job_of(request) == "question")
        await user.search("isinstance")
        await user.type("aIs it set elsewhere?")
        await user.press("enter")
        await user.sees("┃ Is it set elsewhere?", "No: only", "…")
        assert "reads waiting yet." not in user.screen
        hold.release()
        await user.until(lambda: user.review.usage().running_turns == 0)
        await user.sees("Nothing reads waiting yet.")
        await user.sees_no("yet. …")
        assert len(user.review.turns) == turns + 1
        await user.press("j", "c")
        await user.sees("Staged A1 on jobs/retry.py:18")
    assert stored().asks["A1"].text.startswith("Is it set elsewhere?\n")


@synchronous
async def test_the_answer_shows_when_the_question_is_on_the_bottom_line(repo, server):
    repo.change({"a.py": ""}, modules(2))
    server.reply = seats(question=[item("answer", "First.", text="One.\nTwo.\nThe last.")])
    async with reviewing(size=(120, 30)) as user:
        await user.press(*["j"] * 30)
        await user.type("aWhy?")
        await user.press("enter")
        await user.sees("The last.")


@synchronous
async def test_a_question_with_no_model_says_so_and_is_kept(unseated):
    async with reviewing() as user:
        await user.type("aWhy?")
        await user.press("enter", "7")
        await user.sees("? Why?", "Not answered: No model")


@synchronous
async def test_a_long_ask_on_a_line_leaves_the_code_and_the_hints_in_sight(unseated):
    async with reviewing(size=NARROW) as user:
        await user.search("isinstance")
        await user.type("c")
        await user.sees("─ Ask on")
        user.app.post_message(events.Paste("words\n" * 40 + "the end"))
        await user.sees("the end")
        await user.pilot.pause()
        assert "keep for later" in user.screen and "7 Asks" in user.screen
