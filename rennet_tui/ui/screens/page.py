"""A full screen of text or items that follows the review as it changes."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from rennet_tui.ui.rows import Item
from rennet_tui.ui.screens.dialog import Dialog
from rennet_tui.ui.widgets.items import ItemList
from rennet_tui.ui.widgets.status import Hints


class PageKey(NamedTuple):
    key: str
    """A single character, or an action's id for whichever key that action has."""
    word: str
    handler: Callable[[], object] | None
    """None for a hint alone."""


class Page(Dialog[Item]):
    """Enter on an item with a key closes the page and gives that item."""

    DEFAULT_CSS = """
    Page { background: $background; }
    Page > Vertical { height: 1fr; padding-top: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q", "close")]
    closing_keys = ("escape", "q")

    def __init__(
        self, title: str, items: Callable[[], Sequence[Item]], keys: Sequence[PageKey] = ()
    ) -> None:
        super().__init__()
        self._heading, self._items, self._keys = title, items, keys
        self.list = ItemList(chosen=self.choose)

    def compose(self) -> ComposeResult:
        own = [(self._label(key), key.word) for key in self._keys]
        yield self.frame(self._heading, [], self.list)
        yield Hints(
            self.desk,
            [
                *own,
                (f"{self.desk.keys.label('down')}/{self.desk.keys.label('up')}", "move"),
                ("esc", "close"),
            ],
        )

    def on_mount(self) -> None:
        self.set_focus(self.list)
        self.update()
        self.desk.screen.updated.subscribe(self, lambda _: self.update())

    def on_resize(self) -> None:
        self.update()

    def update(self) -> None:
        self.desk.attempt(lambda: self.list.show(self._items()))

    def choose(self, item: Item) -> None:
        self.finish(item)

    def on_key(self, event: events.Key) -> None:
        self.desk.screen.tell("")
        for key in self._keys:
            if key.handler and self._label(key) in (event.character, event.key):
                event.stop()
                self.desk.attempt(key.handler)

    def _label(self, key: PageKey) -> str:
        return key.key if len(key.key) == 1 else self.desk.keys.label(key.key)
