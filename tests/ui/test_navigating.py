"""Reading a long change: paging, the reader's place, definitions, whitespace and the panes."""

import pytest

from tests.ui.diff.pane import numbered
from tests.ui.reviewer import NARROW, reviewing, synchronous

LIBRARY = "def total(prices):\n    return sum(prices)\n"
SHOP = "from library import total\n\n\ndef checkout(cart):\n    return {}\n"


@pytest.mark.parametrize("keys", [[], ["2"], ["6"], ["2", "#"], ["S"], ["z"], ["G"]], ids=str)
@synchronous
async def test_space_shows_every_changed_line_before_it_marks_the_hunk(repo, installed, keys):
    repo.change({"a.py": numbered(30, "old")}, {"a.py": numbered(44, "new")})
    async with reviewing(size=NARROW, model="none") as user:
        shown = user.screen
        for key in keys + ["space"] * 25:
            await user.press(key)
            await user.pilot.pause()
            shown += user.screen
            if user.review.reading.viewed:
                break
        assert user.review.reading.viewed
        assert all(f"old {n} " in shown for n in range(1, 31))
        assert all(f"new {n} " in shown for n in range(1, 45))


@synchronous
async def test_space_pages_through_a_wrapped_line_taller_than_the_screen(repo, installed, home):
    repo.change({"a.txt": "a\n"}, {"a.txt": "a\n" + "some words " * 400 + "LAST\n"})
    (home / "config.toml").write_text("wrap = true\n")
    async with reviewing(size=NARROW, model="none") as user:
        await user.press("space")
        assert not user.review.reading.viewed
        await user.press(*["space"] * 6)
        assert user.review.reading.viewed


@synchronous
async def test_the_board_and_the_diff_agree_and_reopening_returns_to_the_place(scene):
    async with reviewing() as user:
        panes = user.ui.panes
        for key in ["0", "space", "space", "g", "J"]:
            await user.press(key)
            await user.until(lambda: user.place[0] in {at.path for at in panes.item.anchors})
        await user.press("4", "j", "tab")
        await user.search("MAX_DELAY =")
    retry = scene.path / "jobs/retry.py"
    async with reviewing() as user:
        assert user.place == ("jobs/retry.py", 9)
        assert (user.ui.panes.tab, user.ui.panes.item.key) == ("flagged", "B2")
    retry.write_text("# moved down\n" + retry.read_text())
    async with reviewing(model="none") as user:
        assert user.place == ("jobs/retry.py", 10)


@synchronous
async def test_leaving_a_deleted_review_stores_nothing(unseated):
    async with reviewing() as user:
        store, deleted = user.ui.session.store, user.review.id
        store.delete([deleted])
    assert store.read(deleted).events == []


@synchronous
async def test_the_next_hunk_is_its_first_changed_line_and_its_heading_means_the_hunk(
    repo, installed
):
    edited = numbered(200, n3="line 3\nadded", n170="line 170\nmore\nand more")
    repo.change({"a.txt": numbered(200)}, {"a.txt": edited})
    async with reviewing(model="none") as user:
        await user.press("]")
        assert user.place == ("a.txt", 172)
        await user.press("k", "k", "k", "k", "c")
        await user.sees("Ask on a.txt:172-173")
        await user.press("escape", "[")
        assert user.place == ("a.txt", 4)


@synchronous
async def test_a_definition_its_callers_any_file_and_the_way_back(repo, installed):
    unchanged = {"library.py": LIBRARY, "till.py": "checkout([])\n", "notes.txt": "Remember\n"}
    repo.change({**unchanged, "shop.py": SHOP.format(0)}, {"shop.py": SHOP.format("total(cart)")})
    async with reviewing(model="none") as user:
        await user.coloured()
        await user.press("j", "@")
        await user.sees("Definition of which name?")
        await user.press("enter")
        await user.sees("return sum(prices)")
        assert user.place == ("library.py", 1)
        await user.press("j", "*")
        await user.sees("Callers of which name?")
        await user.press("enter")
        await user.sees("Callers of total (2)", "shop.py:5  return total(cart)")
        await user.press("escape", "ctrl+g")
        await user.sees("Go to any file (4)")
        await user.type("notes")
        await user.press("enter")
        await user.sees("Remember")
        await user.press("ctrl+o")
        assert user.place == ("library.py", 2)
        await user.press("backspace")
        assert user.place == ("shop.py", 5)
        await user.press("ctrl+o")
        await user.sees("There is no jump to go back from.")


@synchronous
async def test_ignoring_whitespace_leaves_the_real_edits_and_the_line_numbers(repo, installed):
    after = "if on:\n" + numbered(12, "\trow", n7="\trow seven")
    repo.change({"a.txt": numbered(12, "row")}, {"a.txt": after})
    async with reviewing(model="none") as user:
        await user.sees("- row 3")
        await user.press("_")
        await user.sees("whitespace ignored", "+ if on:", "- row 7", "+     row seven")
        assert user.screen.count("row 3") == 1
        await user.search("row 3")
        assert user.place == ("a.txt", 4)
        await user.press("S", "_")
        await user.sees("- row 3")


@synchronous
async def test_space_stops_at_a_hunk_whose_whitespace_is_all_ignored(repo, installed):
    after = numbered(60, n2="two", n30="  line 30", n58="last")
    repo.change({"a.py": numbered(60)}, {"a.py": after})
    async with reviewing(model="none") as user:
        await user.press("_", "space")
        assert user.place == ("a.py", 27)
        await user.press("space", "space")
        await user.sees("viewed 3/3")


@synchronous
async def test_the_panes_resize_and_zoom(scene):
    async with reviewing(size=(180, 40)) as user:
        board, diff = user.ui.panes.board, user.ui.panes.diff
        for key, widths in [("0", (55, 125)), (")", (64, 116)), ("#", (0, 180)), ("4", (180, 0))]:
            await user.press(key)
            await user.until(lambda w=widths: (board.region.width, diff.region.width) == w)
        await user.press("#", "(")
        await user.until(lambda: (board.region.width, diff.region.width) == (55, 125))


@synchronous
async def test_a_small_screen_shows_a_finding_with_its_code(scene):
    async with reviewing(size=NARROW) as user:
        await user.press("4")
        await user.sees("B1 high · blocks · confirmed", '"waiting"', "─ jobs/retry.py")


@synchronous
async def test_copied_is_said_only_if_a_program_took_the_text(
    unseated, clipboard_programs, tmp_path
):
    async with reviewing() as user:
        await user.search("MAX_DELAY =")
        clipboard_programs += [
            ("nowhere", "no-such-program", "utf-8"),
            ("nowhere", "false", "utf-8"),
        ]
        await user.press("y")
        await user.sees("No clipboard was found")
        clipboard_programs.append(("the clipboard", f"tee {tmp_path / 'copied'}", "utf-8"))
        await user.press("y")
        await user.sees("Copied 1 line to the clipboard.")
        assert (tmp_path / "copied").read_text() == "MAX_DELAY = 60"


@synchronous
async def test_more_context_says_so_when_it_lands_off_screen(repo):
    kept = "".join(f"kept_{n} = {n}\n" for n in range(40))
    added = "".join(f"added_{n} = {n}\n" for n in range(60))
    repo.change({"a.py": kept + kept.upper()}, {"a.py": kept + added + kept.upper()})
    async with reviewing(model="none", size=(120, 16)) as user:
        await user.press("ctrl+f", "ctrl+f", "+")
        await user.sees("above or below the screen")
        await user.press("g")
        await user.sees_no("kept_0 ")
        await user.press("+")
        await user.sees("kept_0 ")
        assert "above or below" not in user.screen
