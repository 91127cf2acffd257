"""Outside text takes no effect in Markdown, as judged by a real parser."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rennet_tui.review.text import fenced, markdown_text, visible

PARSER = MarkdownIt("gfm-like")
PARSER.linkify.set({"fuzzy_link": False})  # a forge links no bare domain, such as setup.py

PIECES = [
    *"\\`*_[]()<>|~&$@#!-+=.:;/ \t\n\r1a\x1b\u202e",
    *["``", "```", "    ", "---", "1.", "&amp;", "&#60;", "<b>", "<!--", "[a](b)", "![a](b)"],
    *[
        "[a]: b",
        "https://example.com",
        "//example.com",
        "www.example.com",
        "me@example.com",
        "mailto:",
    ],
    *["GH-1", "#1", "@name", "`code`"],
]
outside_text = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)
FORGE_REFERENCE = re.compile(r"[@#]\w|www\.|\bGH-\d|://", re.IGNORECASE)


def parsed(markdown):
    """The kinds of token, and the inline ones."""
    blocks = PARSER.parse(markdown)
    inline = [child for block in blocks for child in block.children or ()]
    return {token.type for token in [*blocks, *inline]}, inline


def bare(text):
    return re.sub(r"[\s`\u2060]", "", text)


@settings(max_examples=400)
@given(outside_text, st.sampled_from(["{}", "- {}", "## {}", "a\n{}", "a \\| b\n{}", "{} `a`"]))
@example("_www.example.com", "{}")
@example("see //example.com", "{}")
@example("GH-1", "{}")
@example(":-", "a \\| b\n{}")
def test_escaped_text_reads_as_typed_and_adds_no_structure(text, frame):
    kinds, inline = parsed(frame.format(markdown_text(text)))
    plain_kinds, _ = parsed(frame.format("a"))

    assert kinds <= plain_kinds | {"code_inline"}
    assert bare(visible(text)) in bare("".join(token.content for token in inline))
    assert not any(FORGE_REFERENCE.search(t.content) for t in inline if t.type == "text")


@pytest.mark.parametrize("text", ["[a](b)", "<b>", "# a", "https://example.com", "me@example.com"])
def test_the_parser_does_act_on_text_that_is_not_escaped(text):
    assert not parsed(text)[0] <= parsed("a")[0]


def test_code_spans_and_plain_words_are_left_alone():
    text = "3.11 calls `a_b(*c)` in setup.py."

    assert markdown_text(text) == text


@given(outside_text)
def test_no_text_closes_its_fence(text):
    tokens = PARSER.parse(f"{fenced(text, 'text')}\n\nafter")

    assert [t.type for t in tokens] == ["fence", "paragraph_open", "inline", "paragraph_close"]
    assert bare(tokens[0].content) == bare(text)
