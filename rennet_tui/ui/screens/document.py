"""The review document and the output of checks, as text in which no link takes effect."""

from collections.abc import Iterator
from functools import partial

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from textual.content import Content

from rennet_tui.review.document import review_document
from rennet_tui.review.text import JOINER, visible
from rennet_tui.ui.commands.outside import copy_text
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.rows import (
    BAD,
    CODE,
    GAP,
    GOOD,
    KEY,
    MUTED,
    Item,
    Row,
    fixed,
    line,
    remark,
)
from rennet_tui.ui.screens.dialog import Offered
from rennet_tui.ui.screens.page import Page

HEADING_STYLES = {"h1": "bold underline", "h2": KEY}


def document_page(desk: Desk) -> Page:
    """It is composed once, so that the text does not shift while it is read."""
    text = review_document(desk.review, desk.generation)
    blocks = SyntaxTreeNode(MarkdownIt().parse(text)).children
    items = [item for block in blocks for item in _items(block)]
    copy = Offered("copy", "copy as Markdown", partial(copy_text, desk, text))
    return Page("Review document", lambda: items, [copy])


def evidence_page(desk: Desk) -> Page:
    def items() -> list[Item]:
        listed = []
        for one in reversed(desk.review.evidence):
            if one.generation == desk.generation.number:
                passed = one.exit_code == 0
                ran = line(
                    "✓ passed" if passed else f"✗ exit {one.exit_code}", GOOD if passed else BAD
                )
                outcome = ran if one.kind == "executed" else line("the author's claim", MUTED)
                title = Row(line(one.source, "bold") + "  " + outcome)
                listed += [fixed(title, GAP), _verbatim(one.output)]
        return listed or [remark("No check has been run on this generation.")]

    return Page("Checks", items)


def _items(block: SyntaxTreeNode) -> Iterator[Item]:
    if block.type == "fence":
        yield _verbatim(block.content.rstrip("\n"))
    elif block.type == "heading":
        yield fixed(Row(_inline(block).stylize_before(HEADING_STYLES.get(block.tag, "bold"))), GAP)
    elif block.type == "paragraph":
        yield fixed(Row(_inline(block)), GAP)
    elif block.type in ("bullet_list", "ordered_list"):
        for entry in block.children:
            yield fixed(Row(_inline(entry), line(f"{entry.info}. " if entry.info else "• ", MUTED)))
        yield fixed(GAP)


def _inline(node: SyntaxTreeNode) -> Content:
    if node.children:
        inside = Content().join(_inline(child) for child in node.children)
        return inside.stylize_before("bold") if node.type == "strong" else inside
    text = " " if node.type == "softbreak" else node.content.replace(JOINER, "")
    return line(text, CODE if node.type == "code_inline" else "")


def _verbatim(text: str) -> Item:
    rows = visible(text).expandtabs().split("\n")
    return fixed(*(Row(Content(row), line("│ ", MUTED)) for row in rows), GAP)
