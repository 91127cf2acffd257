"""Full-screen pages, which are redrawn as the review changes and have keys of their own."""

from collections.abc import Callable, Sequence
from typing import ClassVar, TypeVar

from textual.actions import parse
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widget import Widget

from rennet_tui.review.errors import RennetError
from rennet_tui.review.runs import can_stop
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.rows import Item
from rennet_tui.ui.screens.dialog import Dialog
from rennet_tui.ui.state import Notice
from rennet_tui.ui.widgets.header import Header
from rennet_tui.ui.widgets.item_list import ItemList
from rennet_tui.ui.widgets.lines import StateLine
from rennet_tui.ui.widgets.status import Hints, Status

T = TypeVar("T")


class Page(Dialog[T]):
    """A subclass fills its `body` in `draw`, and lists its keys in `BINDINGS` with `page_key`.

    Each key runs an `action_` method, which may raise a RennetError to show a line. Override
    `check_action` for a key that only applies at times; the hints follow it.
    """

    DEFAULT_CSS = """
    Page { background: $background; }
    Page > Vertical { height: 1fr; padding-top: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q", "close")]
    BLANK = True
    TAKES_TEXT = False

    def __init__(self, ui: ReviewController, title: str, body: Widget) -> None:
        super().__init__(title)
        self.ui, self.body, self.hints = ui, body, Hints(ui.state)
        self._drawn_width = 0
        self.hint_words: dict[str, str] = {}
        """By action, a word to show in place of the one in its binding."""

    def draw(self) -> None:
        """Brings the body up to date with `self.ui.state`."""

    def compose(self) -> ComposeResult:
        yield from (self.frame([], self.body), self.hints)

    def on_mount(self) -> None:
        self.set_focus(self.body)
        self.update()

    def on_state_changed(self) -> None:
        self.update()

    def on_resize(self) -> None:
        if self._drawn_width != self.app.size.width:
            self.update()

    def on_notice(self, notice: Notice) -> None:
        self.hints.show_notice(notice)

    def update(self) -> None:
        if self.body.is_attached:
            self._drawn_width = self.app.size.width
            with self.ui.showing_errors():
                self.draw()
            self.hints.keys = [*self._own_hints(), *self.standard_hints()]
            for state_line in self.query_children(StateLine):
                state_line.show(self.ui.state)

    def standard_hints(self) -> list[tuple[str, str]]:
        keys = self.ui.keys
        return [(f"{keys.label('down')}/{keys.label('up')}", "move"), ("esc", "close")]

    def fail(self, error: RennetError) -> None:
        """Closes the page, and shows why its work could not be done."""
        self.finish(None)
        self.ui.show_error(error)

    def action_perform(self, name: str) -> None:
        """Runs an action of the review screen."""
        self.ui.perform(name)

    def _own_hints(self) -> list[tuple[str, str]]:
        shown = []
        for binding in Binding.make_bindings(self.BINDINGS):
            _, action, arguments = parse(binding.action)
            labels = self.ui.keys.labels(binding.id) if binding.id else [binding.key]
            if labels and binding.description and self.check_action(action, arguments):
                shown.append((labels[0], self.hint_words.get(action, binding.description)))
        return list(dict.fromkeys(shown))


class ListPage(Page[Item]):
    """A page of items. Enter on an item that has a key closes the page and gives that item."""

    def __init__(self, ui: ReviewController, title: str, items: Callable[[], Sequence[Item]]):
        self.list, self._items = ItemList(), items
        super().__init__(ui, title, self.list)

    def draw(self) -> None:
        self.list.show(self._items())

    def on_item_list_opened(self, event: ItemList.Opened) -> None:
        self.choose(event.item)

    def choose(self, item: Item) -> None:
        """What Enter or a click on an item does."""
        self.finish(item)


class RoundScreen(Page[T]):
    """The base of a round's two pages: panes side by side, between the header and the status."""

    DEFAULT_CSS = """
    RoundScreen { align: left top; }
    RoundScreen > Horizontal { height: 1fr; }
    RoundScreen > Horizontal > * { width: 1fr; height: 1fr; border: round $border-blurred;
        border-title-color: $foreground; background: $background; }
    RoundScreen > Horizontal > *:focus { border: round $primary; border-title-style: bold; }
    """
    ESCAPE_WORD = "close"

    def __init__(self, ui: ReviewController, *beside_list: Widget) -> None:
        self.list, self._beside_list = ItemList(), beside_list
        super().__init__(ui, "", self.list)

    def compose(self) -> ComposeResult:
        panes = Horizontal(self.list, *self._beside_list)
        yield from (Header(self.ui.state), panes, Status(self.ui.state), self.hints)

    def on_status_clicked(self, event: Status.Clicked) -> None:
        self.ui.perform(event.action)

    def standard_hints(self) -> list[tuple[str, str]]:
        return [("esc", self.ESCAPE_WORD)]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return parameters != ("stop",) or can_stop(self.ui.review.run)
