"""A list to choose from, which narrows as the user types."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from rennet_tui.ui.rows import Item, Row, remark
from rennet_tui.ui.screens.dialog import Dialog
from rennet_tui.ui.widgets.items import ItemList

T = TypeVar("T")


@dataclass(slots=True)
class Option(Generic[T]):
    value: T
    row: Row | Callable[[T], Row]
    """A function for a long list, so that only the rows on screen are made."""
    words: str = ""
    """What typing is matched against. By default the row's own text."""

    def draw(self, _selected: bool = False) -> list[Row]:
        return [self.row if isinstance(self.row, Row) else self.row(self.value)]


class Chooser(Dialog[T]):
    DEFAULT_CSS = """
    Chooser { align: center top; }
    Chooser > Vertical { margin-top: 4; width: 90%; min-width: 76; max-width: 110; }
    Chooser Input { margin: 0 1 1 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,ctrl+n,tab", "move(1)"),
        Binding("up,ctrl+p,shift+tab", "move(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("pageup", "page(-1)"),
    ]
    closing_keys = ("escape", "enter")

    def __init__(self, title: str, options: Sequence[Option[T]]) -> None:
        super().__init__()
        self._heading, self._options = title, list(options)
        self._input = Input(placeholder="type to narrow")
        self._input.cursor_blink = False
        self._list = ItemList(chosen=self._choose)
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        hints = [("↑↓", "move"), ("enter", "choose"), ("esc", "close")]
        yield self.frame(self._heading, hints, self._input, self._list)

    def on_mount(self) -> None:
        self.set_focus(self._input)
        self._narrow("")

    def add(self, options: Sequence[Option[T]]) -> None:
        """For options that take a while to find."""
        self._options += options
        if self.is_mounted and self.is_attached:
            self._narrow(None)

    def on_input_changed(self) -> None:
        self._narrow("")

    def on_input_submitted(self) -> None:
        self._list.action_choose()

    def action_move(self, step: int) -> None:
        self._list.action_move(step)

    def action_page(self, step: int) -> None:
        self._list.action_page(step)

    def _narrow(self, start_at: str | None) -> None:
        typed, items = self._input.value.lower().split(), []
        for number, option in enumerate(self._options):
            if typed and not option.words:
                row = option.draw()[0]
                option.words = f"{row.lead.plain} {row.text.plain}"
            if not typed or all(word in option.words.lower() for word in typed):
                items.append(Item(str(number), option.draw))
        self._list.styles.height = min(max(len(items), 1) + 1, self.app.size.height * 3 // 5)
        self._list.show(items or [remark("Nothing matches." if typed else "Looking…")], start_at)

    def _choose(self, item: Item) -> None:
        self.finish(self._options[int(item.key or 0)].value)
