"""Asks for one line of text."""

from textual.app import ComposeResult
from textual.widgets import Input

from rennet_tui.review.text import one_line
from rennet_tui.ui.screens.dialog import Dialog


class Prompt(Dialog[str]):
    DEFAULT_CSS = "Prompt { align: center bottom; }"
    closing_keys = ("escape", "enter")

    def __init__(self, title: str, text: str = "", placeholder: str = "") -> None:
        super().__init__()
        self._heading = title
        self._input = Input(one_line(text), one_line(placeholder))
        self._input.cursor_blink = False

    def compose(self) -> ComposeResult:
        yield self.frame(self._heading, [("enter", "done"), ("esc", "cancel")], self._input)

    def on_mount(self) -> None:
        self.set_focus(self._input)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.finish(event.value)
