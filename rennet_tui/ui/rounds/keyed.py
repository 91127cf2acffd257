"""The base of a round's two screens: a list, the review's status, and keys that come and go."""

from collections.abc import Iterator
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widget import Widget

from rennet_tui.review.runs import can_stop
from rennet_tui.ui.commands.running import stop
from rennet_tui.ui.screens.dialog import Dialog, Offered
from rennet_tui.ui.widgets.header import Header
from rennet_tui.ui.widgets.items import ItemList
from rennet_tui.ui.widgets.status import Hints, Status

T = TypeVar("T")


class KeyedScreen(Dialog[T]):
    DEFAULT_CSS = """
    KeyedScreen { background: $background; align: left top; }
    KeyedScreen > Horizontal { height: 1fr; }
    KeyedScreen > Horizontal > * { width: 1fr; height: 1fr; border: round $border-blurred;
        border-title-color: $foreground; background: $background; }
    KeyedScreen > Horizontal > *:focus { border: round $primary; border-title-style: bold; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q", "close")]
    LEAVING = "close"

    def __init__(self) -> None:
        super().__init__()
        self.list = ItemList()
        self._hinted: list[tuple[str, str]] = [("esc", self.LEAVING)]
        self._lines = (Header(self.desk), Status(self.desk), Hints(self.desk, self._hinted))

    def draw(self) -> None:
        raise NotImplementedError

    def own_keys(self) -> list[Offered]:
        raise NotImplementedError

    def panes(self) -> Iterator[Widget]:
        yield self.list

    def compose(self) -> ComposeResult:
        yield from (self._lines[0], Horizontal(*self.panes()), *self._lines[1:])

    def on_mount(self) -> None:
        self.set_focus(self.list)
        self.call_later(self.update)
        self.desk.screen.updated.subscribe(self, lambda _: self.update())

    def update(self) -> None:
        if self.is_attached and self.list.is_mounted:
            self.desk.attempt(self.draw)
            self._hinted[:-1] = self.hinted()
            for part in self._lines:
                part.update()

    def offered(self) -> list[Offered]:
        stopping = Offered("stop", "stop", lambda: stop(self.desk))
        return [*[stopping] * can_stop(self.desk.review.run), *self.own_keys()]
