"""Renders the Markdown of answers, asks and comments as rows, and a suggestion as a diff.

It works line by line, so that an answer reads well while it streams in and code that was not
fenced keeps its lines. Every character passes through `prose` or `line`, so no link, tag or escape
sequence takes effect, and a link's address stays in sight.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import unified_diff

from textual.content import Content

from rennet_tui.review.fences import Fence, split_fences
from rennet_tui.ui.rows import Row, line, prose
from rennet_tui.ui.themes import BAD, CODE, GOOD, MUTED

SIGN_STYLES = {"+": GOOD, "-": BAD}

_BLOCK = re.compile(r"( *)(?:(#{1,6}) +|([-*+]) +|(\d{1,3}[.)] )|(>) ?)?(.*)")
_INLINE = re.compile(
    r"`[^`]+`"
    r"|(?<![\w*])(?P<stars>\*{1,3})(?P<stressed>[^\s*,][^*]{0,300})(?<! )(?P=stars)(?![\w*])"
    r"|!?\[(?P<label>[^\[\]]+)\]\((?P<address>https?://[^\s()]+)\)"
)


def markdown_rows(text: str, replaced: Sequence[str] = ()) -> list[Row]:
    """`replaced` holds the lines of code that a suggestion in the text would replace."""
    rows: list[Row] = []
    for piece in split_fences(text.replace("\r\n", "\n").rstrip()) if text.strip() else ():
        rows += _code_rows(piece, replaced) if isinstance(piece, Fence) else [_text_row(piece)]
    return rows


def _text_row(text: str) -> Row:
    block = _BLOCK.fullmatch(text)
    assert block
    indent, heading, bullet, number, quote, rest = block.groups()
    mark = "• " if bullet else "│ " if quote else number or ""
    content = _inline(rest)
    return Row(content.stylize_before("bold") if heading else content, line(indent + mark, MUTED))


def _inline(text: str) -> Content:
    """One line with its code spans, emphasis and links. Underscores stay, as names have them."""
    parts, done = [], 0
    for found in _INLINE.finditer(text):
        if found["stars"]:
            part = _inline(found["stressed"])
            part = part.stylize_before("italic" if found["stars"] == "*" else "bold")
        elif found["address"]:
            part = prose(found["label"]) + line(f" ({found['address']})", MUTED)
        else:
            continue
        parts += [prose(text[done : found.start()]), part]
        done = found.end()
    return Content().join([*parts, prose(text[done:])])


def _code_rows(fence: Fence, replaced: Sequence[str]) -> Iterator[Row]:
    code = [text.removeprefix(fence.indent) for text in fence.lines]
    is_diff = fence.is_suggestion or fence.info == "diff"
    if fence.is_suggestion:
        yield Row(line("Suggested change", MUTED), line(fence.indent))
        edits = list(unified_diff(replaced, code, n=len(code)))[3:]  # after the three header lines
        code = edits or [f" {text}" for text in code]
    for text in code:
        sign, text = (text[:1], text[1:]) if is_diff else ("", text)
        style = SIGN_STYLES.get(sign, "" if is_diff else CODE)
        lead = line(f"{fence.indent}│", MUTED) + line(f"{sign} ", style)
        yield Row(line(text.expandtabs(4), style), lead)
