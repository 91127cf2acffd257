"""Reading the boards beside the diff."""

from rennet_tui.review.boards.evidence import Match, Opinion, OpinionGiven
from rennet_tui.review.change import Target
from tests.replies import item, job_of
from tests.ui.reviewer import NARROW, reviewing, synchronous
from tests.ui.scene import replies


@synchronous
async def test_a_finding_shows_its_code_and_steps_to_an_unchanged_line(scene):
    async with reviewing() as user:
        await user.press("4")
        await user.sees("B1 high · blocks · confirmed", "3. The timer fires", "Fix first")
        assert user.place == ("jobs/retry.py", 19)
        assert 'if job.state == "running"' not in user.screen
        await user.press("p")
        assert user.place == ("jobs/runner.py", 23)
        await user.sees('if job.state == "running"')
        await user.press("j")
        assert user.place == ("jobs/limits.py", 13)
        await user.press("2", "tab", "g")
        await user.search("is treated as")
        await user.press("enter")
        await user.sees("─ Flagged", "Parse both forms")


@synchronous
async def test_a_refuted_finding_is_folded_with_its_reason(scene):
    async with reviewing() as user:
        await user.press("4", "G")
        await user.sees("▸ 1 refuted")
        assert "overflow" not in user.screen
        await user.press("enter")
        await user.sees("The backoff can overflow", "Attempts stop at 5")


@synchronous
async def test_a_line_lists_the_elements_that_cite_it(scene):
    async with reviewing() as user:
        await user.search('"waiting"')
        await user.press("i")
        await user.sees("Elements that cite jobs/retry.py:19", "Design    R2", "Flagged   B1")
        await user.type("new state")
        await user.press("enter")
        await user.sees("─ Decisions")
        assert user.ui.panes.subject == "C1"


@synchronous
async def test_space_reads_every_hunk_once_in_sequence_order_and_the_marks_last(scene):
    async with reviewing() as user:
        visited = []
        for _ in range(7):
            visited.append(user.place[0].rpartition("/")[2].removesuffix(".py"))
            await user.press("space")
        in_steps = ["limits", "runner", "retry", "retry", "test_retry"]
        assert visited == [*in_steps, "runner", "pyproject.toml"]
        await user.sees("viewed 7/7", "You have viewed all")
    scene.write({"jobs/limits.py": "LIMIT = 1\n"})
    async with reviewing(model="none") as user:
        await user.sees("viewed 6/7")


@synchronous
async def test_space_on_a_step_marks_all_of_it_and_undo_takes_that_back(scene):
    async with reviewing() as user:
        await user.press("2", "G", "space")
        await user.sees("viewed 2/7", "7 changed lines to read")  # its last hunk was off screen
        await user.press("space")
        await user.sees("viewed 3/7")
        assert user.ui.panes.subject == "S1"
        await user.press("ctrl+z", "ctrl+z")
        await user.sees("viewed 0/7")


@synchronous
async def test_one_key_lists_what_no_element_explains(scene):
    async with reviewing() as user:
        await user.press("!")
        await user.sees("unexplained jobs/runner.py:3", "unexplained pyproject.toml:3")
        await user.press("down", "enter")
        assert user.place == ("pyproject.toml", 3)


@synchronous
async def test_search_goes_through_the_diff_into_the_boards_and_round_again(scene):
    async with reviewing() as user:
        await user.search("Retry-After")
        assert (user.place, user.ui.panes.in_diff) == (("jobs/limits.py", 13), True)
        await user.press("n", "n")  # the first is the finding's note in the diff
        assert (user.ui.panes.subject, user.ui.panes.in_diff) == ("B2", False)
        await user.press("n")
        assert user.ui.panes.subject == "T1"
        await user.press("n")
        assert (user.place, user.ui.panes.in_diff) == (("jobs/limits.py", 13), True)
        await user.search("nowhere at all")
        await user.sees("Not found: nowhere at all")


@synchronous
async def test_an_empty_board_a_failed_one_and_one_not_run_all_differ(scene, server):
    server.reply = replies(flagged=[])
    server.fault = lambda _, request: "refusal" if job_of(request) == "decisions" else None
    async with reviewing() as user:
        await user.press("4")
        await user.sees("✓ Read, and no bug was found.", "Flagged ✓", "Decisions ✗")
        await user.press("3")
        await user.sees("✗ Failed.")
    scene.commit({"more.py": "x = 1\n"})
    scene.git("switch", "-qc", "other")
    async with reviewing(model="none") as user:
        await user.press("4")
        await user.sees("○ Not run", "No model has looked for bugs", "Flagged ○", "Incomplete")
        assert "no bug was found" not in user.screen


@synchronous
async def test_an_absent_board_says_what_it_lacked(repo, installed):
    repo.commit({"a.py": "x = 1\n"})
    repo.write({"a.py": "x = 2\n"})
    repo.git("add", "a.py")
    async with reviewing(Target(kind="staged"), model="none") as user:
        await user.press("1")
        await user.sees("∅ Nothing to draft from. No stated intent", "Design ∅")


@synchronous
async def test_a_second_opinion_marks_each_finding(scene):
    async with reviewing() as user:
        own = user.review.latest.elements["B2"].replace(id="X1", title="Only the other saw this")
        matches = (
            Match(agreement="both", first="B1"),
            Match(agreement="conflict", first="B2", reason="Dates never occur"),
            Match(agreement="second only", second=own),
        )
        user.ui.session.emit(
            OpinionGiven(opinion=Opinion(generation=1, model="codex", matches=matches))
        )
        await user.press("4", "j")
        await user.sees("both agree", "Dates never occur", "CODEX", "Only the other saw this")


@synchronous
async def test_an_element_taller_than_the_pane_can_be_read_to_its_end(scene, server):
    long = item("value", "Long", text="\n".join(f"Point {n}." for n in range(40)))
    server.reply = replies(design=[long, item("value", "Short")])
    async with reviewing(size=NARROW) as user:
        await user.press("1")
        await user.sees("Point 0.")
        while user.ui.panes.subject == "V1":
            last = user.screen
            await user.press("j")
        assert "Point 39." in last


@synchronous
async def test_a_narrow_board_shows_only_while_it_has_the_keys_and_widening_shows_both(scene):
    code, finding = "import time", "high · blocks · confirmed"
    async with reviewing(size=NARROW) as user:
        assert code in user.screen and "─ Sequence" not in user.screen
        await user.press("4")
        await user.sees(finding)
        assert "MAX_DELAY" not in user.screen
        await user.press("enter")
        await user.sees('job.state = "waiting"')
        assert finding not in user.screen
        await user.pilot.resize_terminal(160, 48)
        await user.sees(finding, 'job.state = "waiting"')


@synchronous
async def test_the_mouse_opens_tabs_elements_and_usage(scene):
    async def click(words):
        y, row = next((y, row) for y, row in enumerate(user.screen.split("\n")) if words in row)
        await user.pilot.click(offset=(row.index(words), y))

    async with reviewing() as user:
        await click("Flagged")
        await user.sees("◆ B2")
        await click("◆ B2")
        assert user.place == ("jobs/limits.py", 13)
        await click("tokens")
        await user.sees("BY SEAT")


@synchronous
async def test_the_diff_follows_the_cursor_off_a_dismissed_finding(scene):
    async with reviewing() as user:
        await user.press("4", "j")
        second = user.place
        await user.press("k")
        assert user.place != second
        await user.press("x", "enter")
        await user.sees("Dismissed B1")
        assert user.place == second
