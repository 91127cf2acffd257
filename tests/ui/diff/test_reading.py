import random

from textual import events

from rennet_tui.review.anchors import Anchor, hunk_anchor
from rennet_tui.ui.diff.view import DiffView, Note, Place
from tests.ui.diff.pane import captured, in_loop, numbered, reading

BEFORE = {"a.txt": numbered(100), "b.txt": numbered(60, "row"), "same.txt": numbered(300, "kept")}
AFTER = {
    "a.txt": numbered(100, n10="Needle one\nextra", n50="fifty", n90="needle two"),
    "b.txt": numbered(60, "row", n30="needle three"),
}


def lines_of(place):
    return place.path, place.side, place.line, place.end_line


@in_loop
async def test_keys_step_through_files_and_hunks(repo):
    async with reading(repo, BEFORE, AFTER) as pane:
        hunks, seen = list(pane.change.by_hunk), []
        for key in ("right_square_bracket", "full_stop", "full_stop", "full_stop", "comma"):
            await pane.keys(key)
            seen.append(pane.diff.selection.hunk)
        assert seen == [*hunks, hunks[2]]
        await pane.pilot.press("J")
        assert pane.moved[-1] == Place("b.txt")
        await pane.keys("G")
        assert pane.rows()[-1] == "▶ 33 33 row 33"
        await pane.keys("K", "K")
        assert pane.rows()[0].startswith("▶M a.txt")


def test_every_key_can_be_listed_and_remapped():
    for binding in DiffView.BINDINGS:
        assert binding.id and binding.description
        assert any("bracket" not in key for key in binding.key.split(","))


@in_loop
async def test_lines_are_selected_on_either_side(repo):
    async with reading(repo, BEFORE, AFTER) as pane:
        pane.diff.go_to(pane.anchor("a.txt", 9))
        await pane.keys("v", "j")
        assert lines_of(pane.diff.selection) == ("a.txt", "old", 9, 10)
        await pane.keys("j", "j")
        assert lines_of(pane.diff.selection) == ("a.txt", "new", 9, 11)
        assert pane.diff.selected_text == "line 9\nNeedle one\nextra"
        await pane.keys("S", "j", "h")
        assert lines_of(pane.diff.selection) == ("a.txt", "old", 9, 11)
        assert pane.diff.selected_text == "line 9\nline 10\nline 11"
        await pane.keys("pagedown", "pagedown", "pagedown")
        assert lines_of(pane.diff.selection) == ("a.txt", "old", 9, 93)
        await pane.keys("escape")
        assert pane.diff.selection.end_line is None


@in_loop
async def test_context_grows_up_to_the_whole_file(repo):
    async with reading(repo, BEFORE, AFTER, size=(80, 130)) as pane:
        pane.diff.go_to(pane.anchor("a.txt", 51))
        await pane.keys("plus")
        assert {"37 38 line 37", "63 64 line 63"} <= set(pane.rows())
        assert "line 36" not in pane.text and "⋯ 23 unchanged lines" in pane.text
        await pane.keys("W")
        assert all(f" line {number}\n" in pane.text for number in range(1, 101))
        assert pane.cursor_row == "▶ 51 + fifty"
        await pane.pilot.press("plus")
        assert len(pane.refused) == 1
        await pane.keys("minus")
        assert "line 37" not in pane.text


@in_loop
async def test_noise_is_folded_with_its_reason_but_not_under_the_reader(repo):
    async with reading(repo, BEFORE, {**AFTER, "uv.lock": numbered(5, "pin")}, (80, 50)) as pane:
        first, second, *_ = pane.change.by_hunk
        pane.diff.go_to(pane.anchor("a.txt", 10))
        pane.annotate(noise={first: "wording", second: "wording"})
        assert "Needle one" in pane.text and "fifty" not in pane.text
        assert "▸ 2 changed lines folded · wording" in pane.rows()
        await pane.keys("G")
        assert "lock file" in pane.cursor_row and "pin 3" not in pane.text
        await pane.keys("enter")
        assert "pin 3" in pane.text
        assert pane.diff.find("fifty", backwards=True) and "fifty" in pane.cursor_row


@in_loop
async def test_notes_sit_under_their_lines_and_stream_in_place(repo):
    async with reading(repo, BEFORE, AFTER) as pane:
        anchor = pane.anchor("a.txt", 10, side="old")
        pane.annotate(Note("Q1", anchor, "question", "Why [b]?\x1b[0m", "Because"))
        assert "10 - line 10\n┃ Why [b]?␛[0m\n┃ Because\n10 + Needle one" in pane.text
        pane.diff.go_to(anchor)
        await pane.keys("j", "j")
        assert (pane.diff.note, pane.diff.selection.side) == ("Q1", "old")
        pane.annotate(Note("Q1", anchor, "question", "Why?", "Because\n\n" + "word " * 30))
        assert pane.cursor_row == "▶ ┃ Because" and pane.text.count("word") == 30
        pane.annotate()
        assert pane.cursor_row == "▶ 10 - line 10" and pane.diff.note is None


@in_loop
async def test_notes_away_from_the_hunks_are_still_shown(repo):
    async with reading(repo, BEFORE, AFTER, size=(80, 80)) as pane:
        anchors = {
            "lost": Anchor(path="a.txt", line=10, lost=True),
            "between": pane.anchor("a.txt", 30, side="old"),
            "past the end": Anchor(path="a.txt", line=999),
            "elsewhere": pane.anchor("same.txt", 250),
            "no file": Anchor(path="gone.txt", line=1, lost=True),
        }
        pane.annotate(*(Note(name, anchor, "ask", name) for name, anchor in anchors.items()))
        assert pane.rows()[1:3] == ["┃ lost · its code is gone", "┃ past the end · line 999"]
        assert "30 31 line 30\n┃ between" in pane.text
        assert "250 250 kept 250\n┃ elsewhere" in pane.text
        assert "┃ no file · its code is gone" in pane.rows()


@in_loop
async def test_going_to_unchanged_code_shows_and_marks_it(repo):
    async with reading(repo, BEFORE, AFTER) as pane:
        for path, row in (("a.txt", "▶ 69 70▌ line 69"), ("same.txt", "▶ 70 70▌ kept 70")):
            anchor = pane.anchor(path, 70, 71)
            pane.diff.go_to(anchor)
            pane.diff.cite([anchor])
            assert pane.cursor_row == row and pane.text.count("▌") == 2
            assert pane.diff.selection == Place(path, "new", 70)
        anchor = hunk_anchor(*next(iter(pane.change.by_hunk.values())))
        pane.diff.go_to(anchor)
        pane.diff.cite([anchor])
        assert pane.cursor_row == "▶ 10▌+ Needle one" and pane.text.count("▌") == 3


@in_loop
async def test_search_steps_over_the_whole_change_with_smart_case(repo):
    async with reading(repo, BEFORE, {**AFTER, "c.txt": "x" * 500 + " needle far\n"}) as pane:
        found = []
        while pane.diff.find("needle"):
            found.append(pane.cursor_row.split()[-1])
        assert found == ["one", "two", "three", "far"]
        assert pane.diff.find("needle") and pane.cursor_row.endswith("one")
        assert pane.styled(lambda style: style.reverse)[0] == "Needle"
        assert not pane.diff.find("Needle")
        await pane.keys("G")
        assert pane.diff.find("Needle", backwards=True) and pane.cursor_row.endswith("one")
        assert not pane.diff.find("") and pane.styled(lambda style: style.reverse) == []


@in_loop
async def test_the_mouse_clicks_drags_and_scrolls(repo):
    async with reading(repo, BEFORE, AFTER) as pane:
        await pane.pilot.mouse_down(pane.diff, (20, 2))
        await pane.pilot.hover(pane.diff, (20, 4))
        await pane.pilot.mouse_up(pane.diff, (20, 4))
        assert lines_of(pane.diff.selection) == ("a.txt", "new", 7, 9)
        await pane.pilot.click(pane.diff, (20, 5))
        assert lines_of(pane.diff.selection) == ("a.txt", "old", 10, None)
        fourth = pane.rows()[3]
        pane.diff.post_message(events.MouseScrollDown(pane.diff, 1, 1, 0, 0, 0, *[False] * 3))
        await pane.pilot.pause()
        assert pane.rows()[0] == fourth and pane.cursor_row == "▶ 10 - line 10"
        await pane.pilot.mouse_down(offset=(79, 8))
        await pane.pilot.hover(offset=(79, 23))
        await pane.pilot.wait_for_scheduled_animations()
        assert pane.rows()[-1].endswith("row 33")


@in_loop
async def test_the_place_outlasts_a_resize_and_a_new_change(repo):
    async with reading(repo, BEFORE, AFTER) as pane:
        pane.diff.go_to(pane.anchor("b.txt", 30))
        await pane.keys("w", "S")
        await pane.pilot.resize_terminal(120, 10)
        assert "needle three" in pane.cursor_row and pane.strips()[0].cell_length == 119
        repo.commit({"0.txt": numbered(50)})
        later = captured(repo)
        pane.diff.show(later.change, later.tree.lines)
        assert lines_of(pane.diff.selection) == ("b.txt", "new", 30, None)


@in_loop
async def test_any_run_of_keys_and_updates_keeps_the_cursor_on_true_code(repo):
    after = {
        **AFTER,
        "c.txt": "語 " * 90 + "\nend",
        "d.png": b"\0",
        "e.txt": None,
        "uv.lock": "a\n",
    }
    async with reading(repo, {**BEFORE, "e.txt": numbered(9, "old")}, after, (60, 14)) as pane:
        chance, diff, hunks = random.Random(1), pane.diff, list(pane.change.by_hunk)
        keys = [binding.key.split(",")[0] for binding in DiffView.BINDINGS]

        def anchor():
            path = chance.choice([*pane.change.by_path, "same.txt", "absent"])
            line = chance.choice([None, 1, 2, 10, 30, 51, 400])
            side, lost = chance.choice(["old", "new"]), chance.random() < 0.1
            return Anchor(path=path, side=side, line=line, lost=lost)

        def annotate():
            notes = [Note(f"A{n}", anchor(), "ask", "t", "words " * 20) for n in range(3)]
            pane.annotate(*notes, noise=dict.fromkeys(chance.sample(hunks, 3), "why"))

        others = (
            annotate,
            lambda: diff.go_to(anchor()),
            lambda: diff.find(chance.choice(["e", "+", "needle", "語"]), chance.random() < 0.5),
        )
        for _ in range(1500):
            if chance.random() < 0.2:
                chance.choice(others)()
            else:
                await pane.keys(chance.choice(keys))
            assert pane.cursor_row
            place = diff.selection
            if place.line and diff.on_code:
                lines, text = pane.source(place.path, place.side), diff.selected_text.split("\n")
                assert (text[0], text[-1]) == (
                    lines[place.line],
                    lines[place.end_line or place.line],
                )
