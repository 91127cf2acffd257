"""No comment is posted with a code block left open, or a suggestion that would apply wrongly."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rennet_tui.review.fences import repair_fences
from rennet_tui.review.text import JOINER

SOUND = "```suggestion\na = 1\n```"


@pytest.mark.parametrize(
    "text",
    [SOUND, "```suggestion\n```", "````suggestion\n```py\n```\n````", "Use ```a``` or `b`\n"],
)
def test_a_sound_comment_is_unchanged(text):
    assert repair_fences(text, can_suggest=True) == text


@pytest.mark.parametrize(
    ("text", "posted"),
    [
        (f"{SOUND}Please.\nThanks", f"{SOUND}\nPlease.\nThanks"),
        (f"Try: {SOUND}", f"Try:\n{SOUND}"),
        ("```suggestion\na = 1```", SOUND),
        ("```suggestion\na = 1\nPlease.", "```\na = 1\nPlease.\n```"),
        (f"{SOUND} or\n{SOUND}", "```\na = 1\n``` or\n```suggestion\na = 1\n```"),
        (f"```suggestion\n@{JOINER}cache\n```", f"```\n@{JOINER}cache\n```"),
        ("```python\na = 1", "```python\na = 1\n```"),
    ],
)
def test_a_broken_fence_is_repaired_or_becomes_plain_code(text, posted):
    assert repair_fences(text, can_suggest=True) == posted


PIECES = ["```", "````", "~~~", "```suggestion", "a", " b", "\n", "\n", "\r\n"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_a_markdown_parser_finds_every_block_closed_and_no_suggestion_where_none_can_be(text):
    tokens = MarkdownIt().parse(repair_fences(text, can_suggest=False) + "\n\n<!-- end -->")

    assert tokens[-1].type == "html_block"
    assert not any(token.info.split()[:1] == ["suggestion"] for token in tokens)
