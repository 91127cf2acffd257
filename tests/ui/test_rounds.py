import pytest

from tests.replies import seats
from tests.reviews import QUEUE, QUEUE_CHANGE, reviewed
from tests.rounds import MEND, all_addressed, ask, is_running
from tests.ui.reviewer import NARROW, reviewing, synchronous


@pytest.fixture
def asked(repo, server):
    repo.change(QUEUE, QUEUE_CHANGE)
    server.reply = seats(other=all_addressed)
    ask(reviewed())
    return repo


@synchronous
async def test_a_round_by_keyboard_from_the_order_to_the_report_and_back(asked, tmp_path):
    command = (
        f"cat > ../order; echo '[bold]busy[/red]'; until [ -e ../go ]; do sleep .02; done; {MEND}"
    )
    async with reviewing(worker_command=command) as user:
        await user.press("r")
        await user.sees("## A1 at queue/retry.py:2", "Worker  command")
        await user.press("c")
        await user.sees("─ Work order")
        await user.type("Be brief.")
        await user.press("enter")
        await user.sees("order edited")
        await user.press("y", "enter")
        await user.sees("[bold]busy[/red]", "round 1 · working")
        (tmp_path / "go").touch()
        await user.sees("A1 addressed", "+ cancel(job)", "round 1 · reading")
        assert (tmp_path / "order").read_text() == user.app.clipboard
        assert user.app.clipboard.endswith("Be brief.")

        await user.press("escape")
        await user.sees("SECOND = 'b'")
        assert user.ui.state.generation.number == 2
        await user.press("d")
        await user.sees("What changed since generation 1: 1 file")
        await user.sees_no("SECOND = 'b'")
        await user.press("l")
        await user.sees("Round 1 · 1 addressed", "Total")
        await user.press("enter")
        await user.sees("U undo")
        await user.press("U")
        await user.sees("Undo round 1?")
        assert asked.git("status", "-s")
        await user.press("U")
        await user.sees("Round 1 is undone", "round 1 undone", "SECOND = 'b'")
        assert asked.git("status", "-s") == ""
        await user.press("ctrl+r")
        await user.sees("Round 1 is redone")
        assert asked.git("status", "-s")


@synchronous
async def test_stop_ends_a_typed_command_and_a_manual_round_outlasts_the_app(asked):
    async with reviewing(size=NARROW) as user:
        await user.press("r")
        await user.sees("Worker  builtin")
        await user.press("w")
        await user.sees("Who does the work?")
        await user.type("command")
        await user.press("enter")
        await user.sees("A shell command")
        await user.type("echo $$; sleep 600")
        await user.press("enter")
        await user.sees("Worker  command")
        await user.press("enter")
        await user.until(lambda: user.review.rounds and user.review.rounds[0].output)
        await user.press("s")
        await user.sees("was stopped, and changed nothing", "A1 untouched", "· stopped")
        assert not is_running(user.review.rounds[0].output[0])

    async with reviewing(size=NARROW, worker="manual") as user:
        await user.press("r")
        await user.sees("Worker  manual")
        await user.press("enter")
        await user.sees("Round 2 waits for your edits")

    asked.write({"queue/retry.py": "mended = True\n"})
    async with reviewing(size=NARROW) as user:
        await user.sees("Round 2 waits for your edits", "round 2 · reading")
        await user.press("r")
        await user.sees("manual worker changed 1 file", "A1 addressed", "tab edits")
        await user.press("tab")
        await user.sees("+ mended = True")


@synchronous
async def test_a_round_on_another_branch_says_so(asked):
    async with reviewing() as user:
        asked.git("switch", "-q", "main")
        await user.press("r")
        await user.sees("A round edits this checkout, which is on main")
        assert not user.ui.state.dialog_open and user.review.rounds == ()


@synchronous
async def test_an_edited_order_outlasts_the_app_and_a_refusal_until_its_round_starts(asked):
    async with reviewing() as user:
        await user.press("r")
        await user.sees("Worker  ")
        await user.type("cBe brief.")
        await user.until(lambda: (draft := user.review.reading.draft) and "brief." in draft.text)

    async with reviewing(worker="manual") as user:
        await user.sees("Your unfinished edit of the work order is kept")
        await user.press("E")
        await user.sees("Be brief.", "order edited")
        assert "has changed since" not in user.screen
        asked.git("switch", "-q", "main")
        await user.press("enter")
        await user.sees("A round edits this checkout")
        asked.git("switch", "-q", "-")
        ask(user.ui.session, "One more")
        await user.press("r")
        await user.sees("Be brief.", "The review has changed since you edited this work order")
        await user.press("enter")
        await user.until(lambda: user.review.rounds and not user.review.reading.draft)
        assert user.review.rounds[0].order.endswith("Be brief.")


@synchronous
async def test_editing_the_order_asks_before_it_replaces_a_half_typed_ask(asked):
    async with reviewing() as user:
        await user.type("ckeep me")
        await user.press("escape", "r")
        await user.sees("Worker  ")
        await user.press("c", "enter")
        await user.sees_no("You have not finished")
        assert user.review.reading.draft.text == "keep me"
        await user.press("c", "down", "enter")
        await user.sees("─ Work order")
        await user.type("Be brief.")
        await user.press("enter")
        await user.sees("order edited")
        await user.press("x")
        await user.sees_no("Be brief.")


@synchronous
async def test_stepping_back_from_what_changed_keeps_the_place(scene):
    async with reviewing() as user:
        test = scene.path / "tests/test_retry.py"
        test.write_text(test.read_text() + "# more\n")
        await user.press("m")
        await user.until(lambda: user.ui.state.generation.number == 2)
        await user.press("d")
        await user.sees("What changed since")
        await user.press("<")
        await user.sees_no("What changed since")
        assert user.place[0] == "tests/test_retry.py"
