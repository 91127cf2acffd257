"""Answers, asks and comments as Markdown, and suggestions as diffs."""

import pytest

from rennet_tui.engine import api
from rennet_tui.review.reading import Question, QuestionUpdated
from rennet_tui.ui.markdown import markdown_rows
from tests.ui.reviewer import reviewing, synchronous


def lines_of(text, replaced=()):
    return [row.lead.plain + row.text.plain for row in markdown_rows(text, replaced)]


def test_marks_become_styles_and_code_stays_as_typed():
    text = "## Why\r\n- **Never** `a**b**`\n  2. *once*\n> said\n```py\n# **x**\n\ty\n```\n"
    assert lines_of(text) == [
        "Why",
        "• Never a**b**",
        "  2. once",
        "│ said",
        "│ # **x**",
        "│     y",
    ]
    [row] = markdown_rows("a **bold `name`** word")
    assert {row.text.plain[s.start : s.end]: s.style for s in row.text.spans} == {
        "bold name": "bold",
        "name": "$text-accent",
    }


@pytest.mark.parametrize(
    "text",
    ["f(*args, **kwargs)", "a*b*c and 2 * 3 * 4", "__init__", "calls[0](x)", "#7", "[b]x[/]"],
)
def test_code_that_was_not_fenced_loses_nothing(text):
    assert lines_of(text) == [text]


def test_no_link_or_escape_takes_effect_and_the_address_shows():
    text = "[docs](https://example.test/\x1b[2J) **\x1b]8;;x\x07** &#x202E;\n```\n\u202e\n```"
    assert lines_of(text) == ["docs (https://example.test/␛[2J) ␛]8;;x␇ &#x202E;", "│ <U+202E>"]
    assert not any("link" in str(s.style) for row in markdown_rows(text) for s in row.text.spans)


@pytest.mark.parametrize(
    ("body", "shown"),
    [("a\nc\n", ["│  a", "│- b", "│+ c"]), ("", ["│- a", "│- b"]), ("a\nb\n", ["│  a", "│  b"])],
)
def test_a_suggestion_is_a_diff(body, shown):
    assert lines_of(f"```suggestion\n{body}```", ["a", "b"]) == ["Suggested change", *shown]


@synchronous
async def test_a_suggestion_shows_as_a_diff_under_its_line_and_among_the_asks(unseated):
    async with reviewing() as user:
        await user.search("MAX_DELAY =")
        await user.press("A")
        await user.sees("```suggestion")
        await user.press("up", "end", "0", "enter", "7")
        await user.until(lambda: user.screen.count("│+ MAX_DELAY = 600") == 2)
        assert user.screen.count("│- MAX_DELAY = 60 ") == 2 and "```" not in user.screen


@synchronous
async def test_an_answer_is_rendered_and_code_that_is_gone_is_said_once(unseated):
    answer = "## Yes\n- It **waits** for `reset_at`\n\n```python\ntimers.add(job)\n```"
    async with reviewing(size=(180, 30)) as user:
        await user.search("MAX_DELAY =")
        session, anchor = user.ui.session, user.ui.anchor()
        asked = Question(id="Q1", text="Why?", anchor=anchor, generation=1, state="answered")
        session.emit(QuestionUpdated(question=asked.replace(answer=answer)))
        api.add_ask(session, "Mend this", anchor.replace(lost=True))
        await user.press("7", "j")
        await user.until(lambda: user.screen.count("• It waits for reset_at") == 2)
        assert user.screen.count("│ timers.add(job)") == 2
        await user.press("k")
        await user.sees("its code is gone")
        assert user.screen.count("its code is gone") == 1
