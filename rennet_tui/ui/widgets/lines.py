"""The base of the lines above and below the panes."""

from textual.content import Content
from textual.widget import Widget

from rennet_tui.ui.rows import line
from rennet_tui.ui.state import ViewState
from rennet_tui.ui.themes import KEY, MUTED


class StateLine(Widget):
    """Text that `draw` works out from the state. It is repainted only when the text changes."""

    ALLOW_SELECT = False
    DEFAULT_CSS = """
    StateLine { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    """

    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self.state = state
        self._content = Content()

    def draw(self, width: int) -> Content:
        raise NotImplementedError

    def show(self, state: ViewState) -> None:
        self.state = state
        content = self.draw(self.app.size.width - 2)
        if not content.is_same(self._content):
            self._content = content
            self.refresh()

    def on_resize(self) -> None:
        self.show(self.state)

    def render(self) -> Content:
        return self._content


def spread(left: Content, right: Content, width: int) -> Content:
    """A line with one text at each end. The left one is cut if both do not fit."""
    gap = 2 if right else 0
    room = max(0, width - right.cell_length - gap)
    return left.truncate(room, ellipsis=True, pad=True) + right.pad_left(gap)


def hint(key: str, word: str) -> Content:
    return Content.assemble(line(key, KEY), " ", line(word, MUTED))


def hints(*pairs: tuple[str, str]) -> Content:
    """A row of keys, each followed by a word for what it does."""
    return Content("  ").join(hint(key, word) for key, word in pairs)
