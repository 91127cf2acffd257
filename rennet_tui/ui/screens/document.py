"""The review document, as Markdown in which no link, image or tag takes effect."""

from typing import ClassVar

from markdown_it import MarkdownIt
from textual.binding import BindingType
from textual.widgets import Markdown

from rennet_tui.review.document import review_document
from rennet_tui.review.text import JOINER, visible
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.keys import page_key
from rennet_tui.ui.screens.page import Page, Scroller
from rennet_tui.ui.terminal import copy_text

DISABLED_RULES = ["link", "image", "autolink", "reference", "html_inline", "html_block", "entity"]
"""An entity such as `&#27;` could spell an escape sequence."""


def show(ui: ReviewController) -> None:
    ui.open(DocumentPage(ui, review_document(ui.review, ui.state.generation)))


class DocumentPage(Page[None]):
    """The text is composed once, so that it does not shift while it is read."""

    DEFAULT_CSS = """
    DocumentPage Markdown { padding: 0; }
    DocumentPage MarkdownHeader { margin: 0 0 1 0; content-align: left top; }
    DocumentPage MarkdownFence { margin: 0 0 1 0; }
    DocumentPage MarkdownFence > Label { width: 1fr; padding: 0 1; text-wrap: wrap; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [page_key("copy", "copy", "copy as Markdown")]

    def __init__(self, ui: ReviewController, text: str) -> None:
        self._text = text
        markdown = Markdown(
            visible(text.replace(JOINER, "")),
            parser_factory=lambda: MarkdownIt().disable(DISABLED_RULES),
            open_links=False,
        )
        super().__init__(ui, "Review document", Scroller(markdown))

    def action_copy(self) -> None:
        copy_text(self.ui, self._text)
