"""The review document, as Markdown in which no link, image or tag takes effect."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from rich.console import Console
from rich.markdown import Markdown
from rich.text import Text
from rich.theme import Theme
from textual.binding import BindingType
from textual.content import Content

from rennet_tui.review.text import JOINER, visible
from rennet_tui.review.wording.document import review_document
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.keys import page_key
from rennet_tui.ui.rows import GAP, Item, Row, remark
from rennet_tui.ui.screens.page import ListPage
from rennet_tui.ui.terminal import copy_text

DISABLED_RULES = ["link", "image", "autolink", "reference", "html_inline", "html_block", "entity"]
"""An entity such as `&#x202E;` could spell a character that reorders the screen."""
FRAME_WIDTH = 5


def show(ui: ReviewController) -> None:
    ui.open(DocumentPage(ui, partial(review_document, ui.review, ui.state.generation)))


class DocumentPage(ListPage):
    """Rich renders each block as it scrolls into view.

    Textual's own Markdown widget mounts every block first, which takes seconds on a long review.
    """

    BINDINGS: ClassVar[list[BindingType]] = [page_key("copy", "copy", "copy as Markdown")]

    def __init__(self, ui: ReviewController, compose: Callable[[], str]) -> None:
        """`compose` gives the text. A long one takes a while, so it is called on another thread."""
        super().__init__(ui, "Review document", lambda: self._blocks)
        self._text, self._blocks = "", [remark("Composing…")]
        theme = ui.app.current_theme
        styles = {"h2": f"bold {theme.primary}", "h3": "bold", "h4": "bold", "list": "dim"}
        styles |= {"code": str(theme.accent), "item.number": "dim", "item.bullet": "dim"}
        self._renderer = Console(theme=Theme({f"markdown.{k}": v for k, v in styles.items()}))
        loaded = asyncio.Event()
        ui.hold_keys_until(loaded)
        ui.run_blocking(lambda _: self._load(compose()), lambda _: self._show(loaded), self.fail)

    def _show(self, loaded: asyncio.Event) -> None:
        self.update()
        loaded.set()

    def _load(self, text: str) -> None:
        tokens = MarkdownIt().disable(DISABLED_RULES).parse(visible(text.replace(JOINER, "")))
        blocks = SyntaxTreeNode(tokens).children
        self._markdown = Markdown("", code_theme="ansi_dark", hyperlinks=False)
        self._text, self._blocks = text, [Item(None, partial(self._rows, one)) for one in blocks]

    def action_copy(self) -> None:
        copy_text(self.ui, self._text)

    def _rows(self, block: SyntaxTreeNode, _selected: bool) -> list[Row]:
        self._markdown.parsed = block.to_tokens()
        options = self._renderer.options.update_width(self.app.size.width - FRAME_WIDTH)
        lines = self._renderer.render_lines(self._markdown, options, pad=False)
        texts = [Text.assemble(*((part.text, part.style or "") for part in row)) for row in lines]
        while texts and not texts[0].plain.strip():
            del texts[0]
        rows = [Row(Content.from_rich_text(text), lines=1) for text in texts]
        return rows if block.type == "fence" else [*rows, GAP]
