"""Jumps to a file by a few letters of its path."""

from collections.abc import Iterable
from heapq import nsmallest
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content, Span
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList

from rennet_tui.review.text import counted, one_line

LISTED = 50


def letters(query: str, path: str) -> list[int] | None:
    """Where each word's letters are in the path: together if they can be, and late in it."""
    path, found = path.lower(), list[int]()
    for word in query.lower().split():
        start = path.rfind(word)
        if start >= 0:
            found += range(start, start + len(word))
            continue
        at = len(path)
        for letter in reversed(word):
            at = path.rfind(letter, 0, at)
            if at < 0:
                return None
            found.append(at)
    return sorted(set(found))


def ranked(query: str, paths: Iterable[str]) -> list[tuple[str, list[int]]]:
    """The best matches: in the fewest pieces, then in the file's own name, then at its start."""

    def cost(match: tuple[str, list[int]]) -> tuple[int, ...]:
        path, found = match
        if not found:
            return ()
        name = path.rfind("/") + 1
        pieces = sum(at - 1 not in found for at in found)
        return pieces, found[-1] < name, name not in found, len(path) - name, len(path)

    matches = ((path, found) for path in paths if (found := letters(query, path)) is not None)
    return nsmallest(LISTED, matches, key=cost)


class JumpScreen(ModalScreen[str | None]):
    """Gives the chosen path, or None."""

    AUTO_FOCUS = "Input"
    DEFAULT_CSS = """
    JumpScreen {
        align: center top;
        & > Vertical {
            width: 90;
            max-width: 94%;
            height: auto;
            margin-top: 2;
            background: $surface;
            border: round $primary;
        }
        & Input, & Input:focus { border: none; height: 1; padding: 0 1; margin-bottom: 1; }
        & OptionList {
            border: none;
            height: auto;
            max-height: 60vh;
            background: $surface;
            text-wrap: nowrap;
            text-overflow: ellipsis;
            scrollbar-size-vertical: 1;
        }
        & .option-list--option-highlighted { text-style: reverse; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "Close", id="jump.close"),
        Binding("down,ctrl+n", "step(1)", "Next match", id="jump.down"),
        Binding("up", "step(-1)", "Previous match", id="jump.up"),
    ]

    def __init__(self, paths: Iterable[str]) -> None:
        super().__init__()
        self._paths = list(paths)
        self._matches: list[str] = []

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.border_title = "Go to file"
            box.border_subtitle = counted(len(self._paths), "file")
            yield Input(placeholder="A few letters of its path")
            yield OptionList()

    def on_mount(self) -> None:
        self.query_one(OptionList).can_focus = False
        self._list("")

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._list(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.query_one(OptionList).action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.dismiss(self._matches[event.option_index])

    def action_step(self, step: int) -> None:
        options = self.query_one(OptionList)
        if self._matches:
            options.highlighted = ((options.highlighted or 0) + step) % len(self._matches)

    def _list(self, query: str) -> None:
        options, matches = self.query_one(OptionList), ranked(query, self._paths)
        self._matches = [path for path, _ in matches]
        options.set_options(
            Content(one_line(path), [Span(at, at + 1, "bold underline") for at in found])
            for path, found in matches
        )
        if matches:
            options.highlighted = 0
        else:
            options.add_option(Content.styled("No file matches.", "dim")).disable_option_at_index(0)
