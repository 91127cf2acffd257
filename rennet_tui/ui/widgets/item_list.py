"""A scrolling list of items of any height. Its cost depends only on what is on screen."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar

from rich.segment import Segment
from textual import events
from textual.binding import BindingType
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip
from textual.style import Style
from textual.widget import Widget

from rennet_tui.ui.keys import LIST_KEYS, MOVEMENT_KEYS
from rennet_tui.ui.rows import Item, Row
from rennet_tui.ui.themes import MUTED

MARGIN = 2
WHEEL_LINES = 3

ItemLine = tuple[int, int]
"""An item's index, and a line within it."""


class ItemList(Widget, can_focus=True):
    """The list behind boards and pages. If no item has a key, it has no cursor, and scrolls."""

    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {"items--cursor"}
    DEFAULT_CSS = """
    ItemList { height: 1fr; }
    ItemList > .items--cursor { background: $primary 12%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [*MOVEMENT_KEYS, *LIST_KEYS]

    @dataclass
    class Highlighted(Message):
        """The user moved the cursor onto an item."""

        item: Item

    @dataclass
    class Opened(Message):
        """The user pressed Enter on the current item, or clicked it."""

        item: Item

    def __init__(self) -> None:
        super().__init__()
        self.items: Sequence[Item] = ()
        self.cursor: int | None = None
        self._top: ItemLine = (0, 0)
        self._drawn: dict[tuple[int, bool, int], list[Strip]] = {}
        self._spots: list[ItemLine] | None = None
        self._spots_size = Size()

    @property
    def current(self) -> Item | None:
        return None if self.cursor is None else self.items[self.cursor]

    def show(self, items: Sequence[Item], start_at: str | None = None) -> None:
        """Replaces the items. The cursor goes to the key `start_at` ("" for the top), or stays."""
        key = start_at if start_at is not None else self.current and self.current.key
        if start_at is not None:
            self.cursor, self._top = None, (0, 0)
        was, before, self.items = self.cursor or 0, self.items, items
        self.cursor = self._index_of(key) if key else None
        if self.cursor is None:  # its item has gone, so it goes to the one with the same rank
            rank = sum(item.key is not None for item in islice(before, was))
            keyed = (index for index, item in enumerate(items) if item.key is not None)
            self.cursor = max(islice(keyed, rank + 1), default=None)
        shift = (self.cursor or 0) - was if self._top != (0, 0) else 0
        self._drawn.clear()
        self._scroll((max(0, min(self._top[0] + shift, len(items) - 1)), self._top[1]))
        if start_at is not None or (self.cursor or 0) != was:
            self._reveal()

    def select(self, index: int) -> None:
        self.cursor = index
        self._reveal()
        self.post_message(self.Highlighted(self.items[index]))

    def move_to(self, key: str) -> None:
        """Puts the cursor on the item with this key, without posting `Highlighted`."""
        index = self._index_of(key)
        self.cursor = self.cursor if index is None else index
        self._reveal()

    def action_move(self, step: int) -> None:
        """An item that is taller than the pane is scrolled through before the cursor leaves it."""
        if self.cursor is None:
            return self._scroll(self._walk(self._top, step))
        spots = self._visible()
        edge = (self.cursor, len(self._lines(self.cursor)) - 1 if step > 0 else 0)
        cut = edge not in spots and any(index == self.cursor for index, _ in spots)
        following = self._keyed_from(self.cursor + step, step)
        if cut or following is None:
            return self._scroll(self._walk(self._top, step * WHEEL_LINES))
        return self.select(following)

    def action_page(self, pages: float) -> None:
        lines, step = int(pages * max(2, self.size.height - 1)), 1 if pages > 0 else -1
        if self.cursor is None:
            return self._scroll(self._walk(self._top, lines))
        index = self._walk((self.cursor, 0), lines)[0]
        return self._select_near(self.cursor + step if index == self.cursor else index, step)

    def action_end(self, step: int) -> None:
        index = max(0, len(self.items) - 1) if step > 0 else 0
        self._scroll((index, len(self._lines(index)) if step > 0 else 0))
        self._select_near(index, -step)

    def action_open(self) -> None:
        if self.current:
            self.post_message(self.Opened(self.current))

    def on_click(self, event: events.Click) -> None:
        at, spots = event.get_content_offset(self), self._visible()
        if at is not None and at.y < len(spots) and self.items[spots[at.y][0]].key is not None:
            if spots[at.y][0] == self.cursor:
                self.action_open()
            else:
                self.select(spots[at.y][0])

    def on_mouse_scroll_down(self) -> None:
        self._scroll(self._walk(self._top, WHEEL_LINES))

    def on_mouse_scroll_up(self) -> None:
        self._scroll(self._walk(self._top, -WHEEL_LINES))

    def on_resize(self) -> None:
        self._drawn = {
            key: lines for key, lines in self._drawn.items() if key[2] == self.size.width
        }
        self._reveal()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.call_later(self._restyle))

    def _restyle(self) -> None:
        self._drawn.clear()
        self.refresh()

    def render_line(self, y: int) -> Strip:
        spots = self._visible()
        if y >= len(spots):
            return Strip([])  # Textual fills it out
        index, offset = spots[y]
        lines = self._lines(index)
        above = y == 0 and spots[0] != (0, 0)
        below = y == len(spots) - 1 and (index, offset + 2) < (len(self.items) - 1, len(lines))
        if not (above or below):
            return lines[offset]
        arrow = self._strip(Content.styled("↑" if above else "↓", MUTED), self.visual_style, 1)
        return lines[offset].crop(0, self.size.width - 1) + arrow

    def _index_of(self, key: str) -> int | None:
        return next((index for index, item in enumerate(self.items) if item.key == key), None)

    def _select_near(self, index: int, step: int) -> None:
        index = max(0, min(index, len(self.items) - 1))
        found = self._keyed_from(index, step)
        found = self._keyed_from(index, -step) if found is None else found
        if found is not None:
            self.select(found)

    def _keyed_from(self, index: int, step: int) -> int | None:
        while 0 <= index < len(self.items):
            if self.items[index].key is not None:
                return index
            index += step
        return None

    def _walk(self, spot: ItemLine, lines: int) -> ItemLine:
        """The line that is this many lines below `spot`, or above it if negative."""
        index, offset = spot[0], spot[1] + lines
        while offset < 0 and index > 0:
            index -= 1
            offset += len(self._lines(index))
        while offset >= len(self._lines(index)) and index < len(self.items) - 1:
            offset -= len(self._lines(index))
            index += 1
        return index, max(0, min(offset, len(self._lines(index)) - 1))

    def _scroll(self, top: ItemLine) -> None:
        self._top, self._spots = self._walk(top, 0), None
        if (spare := self.size.height - len(self._visible())) > 0:
            self._top, self._spots = self._walk(self._top, -spare), None
        self.refresh()

    def _reveal(self) -> None:
        top = self._top
        if self.cursor is not None and self.size.height:
            end = (self.cursor, len(self._lines(self.cursor)) - 1)
            first = self._keyed_from(self.cursor - 1, -1) is None
            start = (0, 0) if first else self._walk((self.cursor, 0), -1)
            top = max(min(top, start), self._walk(end, 1 - self.size.height))
            top = min(top, (self.cursor, 0))
        self._scroll(top)

    def _visible(self) -> list[ItemLine]:
        """The lines on screen. Textual may paint at a new size before it sends `Resize`."""
        if self._spots is None or self._spots_size != self.size:
            self._spots, self._spots_size = [], self.size
            index, offset = self._walk(self._top, 0)
            while index < len(self.items) and len(self._spots) < self.size.height:
                end = min(len(self._lines(index)), offset + self.size.height - len(self._spots))
                self._spots += [(index, number) for number in range(offset, end)]
                index, offset = index + 1, 0
        return self._spots

    def _lines(self, index: int) -> list[Strip]:
        if index >= len(self.items) or not self.size.width:
            return [Strip([])]
        key = (index, index == self.cursor, self.size.width)
        if key not in self._drawn:
            self._drawn[key] = self._draw(self.items[index], *key[1:])
        return self._drawn[key]

    def _draw(self, item: Item, selected: bool, width: int) -> list[Strip]:
        texts = [text for row in item.draw(selected) for text in _wrapped(row, width - MARGIN - 1)]
        last = max((number for number, text in enumerate(texts) if text), default=0)
        strips = []
        for number, text in enumerate(texts):
            marked = selected and number <= last
            style = self.get_visual_style("items--cursor") if marked else self.visual_style
            margin = Content.styled("▌ ", "$primary") if marked else Content(" " * MARGIN)
            strips.append(self._strip(margin + text, style, width))
        return strips or [Strip.blank(width, self.rich_style)]

    def _strip(self, text: Content, base: Style, width: int) -> Strip:
        def parse(style: str | Style) -> Style:
            return self.app.stylesheet.parse_style(style)

        parts = text.render(base, end="", parse_style=parse)
        strip = Strip([Segment(part, style.rich_style) for part, style in parts])
        return strip.adjust_cell_length(width, base.rich_style)


def _wrapped(row: Row, width: int) -> list[Content]:
    indent = row.lead.cell_length
    room = max(width - indent, 4)
    if row.lines == 1:
        return [row.lead + row.text.first_line.truncate(room, ellipsis=True)]
    text = row.text if row.lines is None else row.text[: 2 * room * (row.lines + 1)]
    lines = text.wrap(room) or [Content()]
    if row.lines is not None and len(lines) > row.lines:
        lines = lines[: row.lines]
        lines[-1] = lines[-1].rstrip().truncate(room - 1) + "…"
    return [row.lead + lines[0], *(text.pad_left(indent) for text in lines[1:])]
