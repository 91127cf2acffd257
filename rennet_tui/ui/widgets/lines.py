"""The base of the lines above and below the panes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.content import Content
from textual.widget import Widget

from rennet_tui.ui.rows import KEY, MUTED, line

if TYPE_CHECKING:
    from rennet_tui.ui.desk import Desk


class Line(Widget):
    """It is repainted only when what it says has changed."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "Line { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }"

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self._content = Content()

    def draw(self, width: int) -> Content:
        raise NotImplementedError

    def update(self) -> None:
        content = self.draw(self.app.size.width - 2)
        if not content.is_same(self._content):
            self._content = content
            self.refresh()

    def on_resize(self) -> None:
        self.update()

    def render(self) -> Content:
        return self._content


def spread(left: Content, right: Content, width: int) -> Content:
    """One at each end. The left gives way."""
    room = max(0, width - right.cell_length - 2 * bool(right))
    return left.truncate(room, ellipsis=True, pad=True) + right.pad_left(2 * bool(right))


def hint(key: str, word: str) -> Content:
    return Content.assemble(line(key, KEY), " ", line(word, MUTED))
