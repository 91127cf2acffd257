import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from rennet_tui.review.change import Hunk
from rennet_tui.ui.diff.cells import wrapped
from rennet_tui.ui.diff.passages import Passage
from rennet_tui.ui.diff.syntax import colour, lexer_for
from rennet_tui.ui.diff.words import changed_words


def passage(*rows, path="a.py"):
    return Passage(path, list(Hunk(id="h", text="\n".join(rows)).lines()), crlf=False)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("wait(job, 5)", "wait(job, 10)", (["5"], ["10"])),
        ("add(job)", "add(job, at)", ([], [", at"])),
        ("import os", "return total", ([], [])),
        ("x" * 900 + " a;", "x" * 900 + " bc;", (["a"], ["bc"])),
    ],
)
def test_only_the_words_that_differ_are_marked(old, new, words):
    olds, news = changed_words(old, new)
    assert ([old[a:b] for a, b in olds], [new[a:b] for a, b in news]) == words


@given(st.lists(st.tuples(st.sampled_from("+- "), st.text("ab ", max_size=4)), min_size=1))
def test_side_by_side_has_each_side_s_lines_once_and_in_order(lines):
    rows = list(passage(*map("".join, lines)).side_by_side())
    for half, signs in enumerate((" -", " +")):
        wanted = [index for index, (sign, _) in enumerate(lines) if sign in signs]
        assert [row[half] for row in rows if row[half] is not None] == wanted


@given(st.text("ab 語\u0301❤\ufe0f"), st.integers(2, 9))
def test_wrapping_loses_nothing_and_fits(text, width):
    pieces = [text[start:end] for start, end in wrapped(text, width)]
    assert "".join(pieces) == text
    assert max(map(cell_len, pieces)) <= width


@pytest.mark.parametrize(
    ("path", "rows"),
    [
        ("a.py", [" for the rest.", ' """', "+return 1"]),
        ("a.py", [" def f():", ' """', " Words.", ' """', "+return 1"]),
        ("a.py", ['-x = """', "+return 1"]),
        ("a.js", ["  * it's a comment", "  */", "+return 'a'"]),
    ],
)
def test_code_after_a_cut_comment_is_coloured_as_code(path, rows):
    assert colour(passage(*rows, path=path))[len(rows) - 1][0] == (0, 6, "keyword")


def test_languages_are_known_by_file_name():
    names = [lexer_for(name).name for name in ("A.PY", "a.h", "a.html", "Makefile", "Makefile.am")]
    assert names == ["Python", "C", "HTML", "Makefile", "Makefile"]
    assert lexer_for("notes.unheard-of") is None
