import subprocess
import sys

from rich.cells import cell_len

from tests.ui.diff.pane import in_loop, numbered, reading

MOVED = "def total(prices):\n    subtotal = sum(prices)\n\n    return subtotal * (1 + TAX_RATE)\n"


@in_loop
async def test_headers_give_status_counts_heading_and_state(repo):
    before = "def outer():\n" + numbered(40, "    step")
    after = before.replace("step 20\n", "leap 20\n").replace("step 35\n", "leap 35\n")
    async with reading(repo, {"a.py": before}, {"a.py": None, "b.py": after}) as pane:
        first, second = pane.change.by_hunk
        pane.annotate(viewed=[first], states={first: "unread", second: "unexplained"})
        rows = pane.rows()
        assert rows[0] == "▶R b.py ← a.py +2 −2"
        assert rows[1].startswith("⋯ 17 lines ─ def outer(): ─") and rows[1].endswith("✓ viewed")
        assert rows[4:8] == ["20 20 step 19", "21 - step 20", "21 + leap 20", "22 22 step 21"]
        assert rows[10].endswith("? unexplained")
        pane.annotate(viewed=[first, second])
        assert pane.rows()[0].endswith("✓ +2 −2")


@in_loop
async def test_line_ends_show_only_where_they_differ(repo):
    before = {"all": "a\r\nb\r\n", "mixed": "c\r\nd\r\n", "tail": "e\n\f\nf", "unix": "g\r\n"}
    after = {"all": "a\r\nB\r\n", "mixed": "c\r\nd\n", "tail": "e\n\f\nf\n", "unix": "g\n"}
    async with reading(repo, before, after, size=(80, 30)) as pane:
        wanted = {"1 1 a", "2 - b", "2 + B", "1 1 c␍", "2 - d␍", "2 + d", "1 - g␍", "1 + g"}
        assert wanted <= set(pane.rows())
        assert "2 2 ␌\n3 - f\n\\ no newline at end of file\n3 + f" in pane.text


@in_loop
async def test_markup_and_escapes_are_shown_as_text(repo):
    line = 'rows[bold] + "[/red]" \x1b[31m\x1b]0;title\x07 \u202e'
    async with reading(repo, {}, {"[b]\x1b[2J\n.py": f"{line}\n"}) as pane:
        await pane.diff.decorated()
        assert "\x1b" in next(iter(pane.change.by_hunk.values()))[1].text
        assert pane.rows()[0] == "▶A [b]␛[2J␊.py +1"
        assert pane.rows()[2] == '1 + rows[bold] + "[/red]" ␛[31m␛]0;title␇ <U+202E>'


@in_loop
async def test_tabs_and_wide_characters_line_up(repo):
    after = {"a.txt": "日本\tx\nabcd\tx\n" + "語" * 60 + "\nkept\n    y\n"}
    async with reading(repo, {"a.txt": "kept\n\ty\n"}, after) as pane:
        wide, narrow = (strip.text for strip in pane.strips()[2:4])
        assert cell_len(wide.partition("x")[0]) == cell_len(narrow.partition("x")[0])
        assert "2 - → y" in pane.rows()
        for key in ("S", "right", "w", "S"):
            await pane.keys(key)
            assert {cell_len(strip.text) for strip in pane.strips()} == {79}
        assert pane.text.count("語") == 60


@in_loop
async def test_a_very_long_line_scrolls_and_wraps(repo):
    async with reading(repo, {}, {"a.js": "start" + "x" * 100_000 + "END\n"}) as pane:
        await pane.keys("j", "j")
        assert "start" in pane.cursor_row and pane.cursor_row.endswith("x›")
        await pane.keys("dollar_sign")
        assert "‹x" in pane.cursor_row and pane.cursor_row.endswith("xEND")
        await pane.keys("0", "w", "G")
        assert pane.cursor_row.endswith("xEND")
        assert pane.diff.selection.line == 1
        assert len(pane.diff.selected_text) == 100_008


@in_loop
async def test_files_with_nothing_to_show_take_one_row(repo):
    before = {"logo.png": b"\0\1", "old.txt": numbered(9)}
    after = {".env": "PASSWORD=opensesame\n", "empty": "", "logo.png": b"\0\2", "old.txt": None}
    async with reading(repo, before, {**after, "renamed.txt": numbered(9)}) as pane:
        said = pane.rows()[1:12:3]
        for row, word in zip(said, ("credentials", "empty", "binary", "renamed"), strict=True):
            assert word in row
        assert not pane.diff.find("opensesame") and "opensesame" not in pane.text
        assert pane.diff.find("logo")


@in_loop
async def test_syntax_and_changed_words_are_coloured_in_both_themes(repo):
    before, after = "if ready:\n    wait(short)\n", "if ready:\n    wait(longer)\n"
    async with reading(repo, {"a.py": before}, {"a.py": after}) as pane:
        await pane.diff.decorated()
        assert pane.style_of("if").color != pane.style_of(" ready:").color
        assert pane.style_of("longer").bgcolor != pane.style_of("    wait(").bgcolor
        assert sum(pane.style_of("if").bgcolor.triplet) < 200
        assert pane.styled(lambda style: style.underline) == []
        pane.theme = "textual-light"
        await pane.pilot.pause()
        assert sum(pane.style_of("if").bgcolor.triplet) > 600


@in_loop
async def test_without_colour_everything_has_a_mark(repo, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with reading(repo, {"a.py": "wait(short)\n"}, {"a.py": "wait(longer)\n"}) as pane:
        assert pane.styled(lambda style: style.underline) == ["short", "longer"]
        pane.diff.cite([pane.anchor("a.py", 1, side="old")])
        await pane.keys("j", "j", "v", "j")
        assert pane.rows()[2:4] == ["┃ 1 ▌- wait(short)", "▶ 1 + wait(longer)"]


@in_loop
async def test_side_by_side_levels_a_line_with_its_new_version(repo):
    before, after = "a\ntotal = price * count\nz\n", "a\n# note\ntotal = price * amount\nz\n"
    async with reading(repo, {"a.py": before}, {"a.py": after}) as pane:
        await pane.keys("S")
        assert pane.rows()[2:6] == [
            "1 a │ 1 a",
            "│ 2 + # note",
            "2 - total = price * count │ 3 + total = price * amount",
            "3 z │ 4 z",
        ]


@in_loop
async def test_a_moved_block_says_where_it_went(repo):
    before = {"a.py": numbered(20) + MOVED, "b.py": numbered(20, "other")}
    after = {"a.py": numbered(20), "b.py": "import tax\n" + MOVED + numbered(20, "other")}
    async with reading(repo, before, after) as pane:
        await pane.diff.decorated()
        assert "21 -»def total(prices): moved to b.py:2" in pane.rows()
        assert "1 + import tax\n2 +»def total(prices): moved from a.py:21" in pane.text
        assert pane.text.count("»") == 8


@in_loop
async def test_a_cursor_move_repaints_two_rows(repo, monkeypatch):
    async with reading(repo, {}, {"a.txt": numbered(99)}) as pane:
        await pane.diff.decorated()
        await pane.pilot.pause()
        painted, render = set(), pane.diff.render_line
        monkeypatch.setattr(pane.diff, "render_line", lambda y: painted.add(y) or render(y))
        await pane.pilot.press("j")
        await pane.pilot.pause()
        assert painted == {0, 1}


def test_the_first_frame_needs_no_lexer():
    code = "import sys, rennet_tui.ui.diff.{}; sys.exit('pygments.lexers' in sys.modules)"
    loaded = [subprocess.call([sys.executable, "-c", code.format(n)]) for n in ("view", "syntax")]
    assert loaded == [0, 1]
