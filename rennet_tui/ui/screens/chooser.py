"""The one filtered list: files, commands, reviews and any other choice, narrowed by typing."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, ClassVar, Generic, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from rennet_tui.ui.rows import Item, Row, remark
from rennet_tui.ui.screens.dialog import Dialog, line_input
from rennet_tui.ui.widgets.item_list import ItemList

T = TypeVar("T")

MOST_RANKED = 1000
"""In a longer list, only this many of the texts that match are ranked."""


@dataclass(slots=True)
class Option(Generic[T]):
    value: T
    row: Row | Callable[[T], Row]
    """For a long list, give a function of `value`, so that only the rows on screen are made."""
    words: str = ""
    """What typing is matched against. By default the row's own text."""

    def draw(self, query: str = "", _selected: bool = False) -> list[Row]:
        """If the row's text is what was matched against, the query's letters are underlined."""
        row = self.row if isinstance(self.row, Row) else self.row(self.value)
        text = row.text
        for at in (text.plain == self.words and matched_letters(query, self.words)) or ():
            text = text.stylize("bold underline", at, at + 1)
        return [row._replace(text=text)]


def matched_letters(query: str, text: str) -> list[int] | None:
    """The indexes in `text` of the query's letters, or None if a word of it is missing.

    Each word is found whole if it can be, or else letter by letter, as late in the text as may be.
    """
    text, found = text.lower(), list[int]()
    for word in query.lower().split():
        if (start := text.rfind(word)) >= 0:
            found += range(start, start + len(word))
            continue
        at = len(text)
        for letter in reversed(word):
            if (at := text.rfind(letter, 0, at)) < 0:
                return None
            found.append(at)
    return sorted(set(found))


def ranked(query: str, texts: Sequence[str], paths: bool) -> Sequence[int]:
    """The index of each text that matches, those with whole words first.

    Ties keep their order, except among `paths`, where a match in the file's own name comes first.
    """
    words = query.lower().split()

    def cost(match: tuple[int, list[int]]) -> tuple[int, ...]:
        text, found = texts[match[0]], match[1]
        is_whole = all(word in text.lower() for word in words)
        pieces = 0 if is_whole else sum(at - 1 not in found for at in found)
        if not (paths and found):
            return (pieces,)
        name = text.rfind("/") + 1
        return pieces, found[-1] < name, name not in found, len(text) - name, len(text)

    indexes: Sequence[int] = range(len(texts))
    if not words:
        return indexes
    if len(texts) > MOST_RANKED:
        whole = indexes
        for word in words:
            whole = [index for index in whole if word in texts[index].lower()]
        if paths:
            whole = sorted(whole, key=lambda index: len(texts[index]) - texts[index].rfind("/"))
        indexes = whole[:MOST_RANKED] or _with_letters(words, texts)
    matches = ((index, matched_letters(query, texts[index])) for index in indexes)
    best = sorted(((index, found) for index, found in matches if found is not None), key=cost)
    return [index for index, _ in best]


def _with_letters(words: list[str], texts: Sequence[str]) -> list[int]:
    """The indexes of the first `MOST_RANKED` texts that have each word's letters in order."""
    in_order = ("".join(f"[^{one}]*+{one}" for one in map(re.escape, word)) for word in words)
    pattern = re.compile("".join(f"(?={letters})" for letters in in_order))
    found = (index for index, text in enumerate(texts) if pattern.match(text.lower()))
    return list(islice(found, MOST_RANKED))


@dataclass
class LazyList(Sequence[T]):
    """What `make` gives for each of `values`. An entry is made only when it is asked for."""

    make: Callable[[Any], T]
    values: Sequence[Any]

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> Any:
        return self.make(self.values[index])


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

    def __init__(self, title: str, options: Sequence[Option[T]], paths: bool = False) -> None:
        super().__init__(title)
        self._options, self._paths = options, paths
        self._input = line_input("", "type to narrow")
        self._list = ItemList()
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        hints = [("↑↓", "move"), ("enter", "choose"), ("esc", "close")]
        yield self.frame(hints, self._input, self._list)

    def on_mount(self) -> None:
        self.set_focus(self._input)
        self._narrow("")

    def add(self, options: Sequence[Option[T]]) -> None:
        """Appends options that were found after the list opened."""
        self._options = [*self._options, *options]
        if self.is_mounted and self.is_attached:
            self._narrow(None)

    @property
    def accepts_enter(self) -> bool:
        """Tells the key router whether Enter will close the list, so that keys wait for that."""
        return self._list.current is not None

    def on_input_changed(self) -> None:
        self._narrow("")

    def on_input_submitted(self) -> None:
        if self._list.current:
            self._choose(self._list.current)

    def on_item_list_opened(self, event: ItemList.Opened) -> None:
        self._choose(event.item)

    def action_move(self, step: int) -> None:
        self._list.action_move(step)

    def action_page(self, step: int) -> None:
        self._list.action_page(step)

    def _narrow(self, start_at: str | None) -> None:
        typed, options = self._input.value.strip(), self._options
        indexes: Sequence[int] = range(len(options))
        if typed:
            self._options = options = list(options)
            for option in options:
                if not option.words:
                    [row] = option.draw()
                    option.words = f"{row.lead.plain} {row.text.plain}"
            indexes = ranked(typed, [option.words for option in options], self._paths)
        items = LazyList(lambda at: Item(str(at), partial(options[at].draw, typed)), indexes)
        self._list.styles.height = min(max(len(items), 1) + 1, self.app.size.height * 3 // 5)
        self._list.show(items or [remark("Nothing matches." if typed else "Looking…")], start_at)

    def _choose(self, item: Item) -> None:
        self.finish(self._options[int(item.key or 0)].value)
