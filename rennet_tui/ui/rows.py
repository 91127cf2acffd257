"""The rows and items that lists are made of.

Text from a repository, a model or a forge goes through `line` or `prose`, so that no markup or
escape sequence in it takes effect.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from textual.content import Content, Span

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.text import one_line, visible
from rennet_tui.ui.themes import CODE, MUTED

INDENT = Content("  ")

_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")


class Row(NamedTuple):
    """A paragraph. Its wrapped lines hang under the end of `lead`."""

    text: Content
    lead: Content = Content()
    lines: int | None = None
    """It is cut with an ellipsis after this many lines."""


class Item(NamedTuple):
    """One entry of a list. It is drawn only while it is on screen."""

    key: str | None
    """None for a heading or a remark, which the cursor passes over."""
    draw: Callable[[bool], Sequence[Row]]
    """Gives its rows. The argument says whether the cursor is on the item."""
    anchors: Sequence[Anchor] = ()
    """The code that moving onto it shows."""


GAP = Row(Content())


def line(text: str, style: str = "") -> Content:
    """Text for a place that holds a single line."""
    return Content.styled(one_line(text), style)


def prose(text: str, style: str = "") -> Content:
    """Text of any length, with its `code spans` coloured."""
    shown, spans = "", []
    for index, part in enumerate(_CODE_SPAN.split(visible(text).expandtabs(4))):
        if index % 2:
            spans.append(Span(len(shown), len(shown) + len(part), CODE))
        shown += part
    return Content(shown, [Span(0, len(shown), style), *spans] if style else spans)


def dotted(*parts: Content | str | None) -> Content:
    """The parts that are not empty, with dots between."""
    kept = [line(part, MUTED) if isinstance(part, str) else part for part in parts if part]
    return Content.styled(" · ", MUTED).join(kept)


def indented(rows: Iterable[Row], by: Content = INDENT) -> list[Row]:
    return [row._replace(lead=by + row.lead) for row in rows]


def fixed(*rows: Row, key: str | None = None, anchors: Sequence[Anchor] = ()) -> Item:
    """An item whose rows stay the same whether or not the cursor is on it."""
    return Item(key, lambda _: rows, anchors)


def heading(text: str) -> Item:
    return fixed(Row(line(text.upper(), f"bold {MUTED}")))


def remark(text: str, style: str = MUTED, glyph: str = "") -> Item:
    return fixed(Row(prose(text, style), line(f"{glyph} " if glyph else "", style)), GAP)


def bar(share: float, width: int, style: str = "$text-primary") -> Content:
    """A progress bar. Filled and empty cells differ in shape, so it reads without colour."""
    filled = min(width, max(int(share > 0), int(share * width)))
    return Content.assemble(("━" * filled, style), ("┄" * (width - filled), MUTED))


def text_of(item: Item) -> str:
    """All that the item says, for search and copy."""
    return "\n".join(row.lead.plain + row.text.plain for row in item.draw(True)).strip()
