"""A full screen of text or items that follows the review as it changes."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from rennet_tui.ui.rows import Item
from rennet_tui.ui.screens.dialog import Dialog, Offered
from rennet_tui.ui.widgets.items import ItemList
from rennet_tui.ui.widgets.status import Hints


class Page(Dialog[Item]):
    """Enter on an item with a key closes the page and gives that item."""

    DEFAULT_CSS = """
    Page { background: $background; }
    Page > Vertical { height: 1fr; padding-top: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q", "close")]
    closing_keys = ("escape", "q")

    def __init__(
        self, title: str, items: Callable[[], Sequence[Item]], keys: Sequence[Offered] = ()
    ) -> None:
        super().__init__()
        self._heading, self._items, self._keys = title, items, keys
        self._width = 0
        self.list = ItemList(chosen=self.choose)

    def compose(self) -> ComposeResult:
        yield self.frame(self._heading, [], self.list)
        yield Hints(
            self.desk,
            [
                *self.hinted(),
                (f"{self.desk.keys.label('down')}/{self.desk.keys.label('up')}", "move"),
                ("esc", "close"),
            ],
        )

    def on_mount(self) -> None:
        self.set_focus(self.list)
        self.update()
        self.desk.screen.updated.subscribe(self, lambda _: self.update())

    def on_resize(self) -> None:
        if self._width != self.app.size.width:
            self.update()

    def update(self) -> None:
        self._width = self.app.size.width
        self.desk.attempt(lambda: self.list.show(self._items()))

    def choose(self, item: Item) -> None:
        self.finish(item)

    def offered(self) -> Sequence[Offered]:
        return self._keys
