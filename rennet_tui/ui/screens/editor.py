"""The multi-line editor for asks, questions, replies and work orders."""

from collections.abc import Callable

from textual import events
from textual.app import ComposeResult
from textual.message import Message
from textual.widgets import Static, TextArea

from rennet_tui.review.text import visible
from rennet_tui.ui.rows import line
from rennet_tui.ui.screens.dialog import Dialog
from rennet_tui.ui.themes import MUTED

NEW_LINE_KEYS = ("ctrl+j", "shift+enter", "alt+enter")


class Editor(Dialog[str]):
    """Gives the text on Enter. `typed` is called with it after each edit, and must be quick."""

    DEFAULT_CSS = """
    Editor { align: center bottom; }
    /* Beside a fixed height, Textual sizes the frame as if the text had no max-height. */
    Editor Static { height: auto; max-height: 1; padding: 0 1; }
    Editor TextArea { height: auto; min-height: 4; max-height: 60vh; }
    """

    def __init__(
        self, title: str, text: str, typed: Callable[[str], object], quote: str = ""
    ) -> None:
        """`quote` is a line of code to show above the text."""
        super().__init__(title)
        self._typed, self._quote = typed, quote
        self._area = EditorArea(visible(text), highlight_cursor_line=False)
        self._area.cursor_blink = False

    def compose(self) -> ComposeResult:
        hints = [("enter", "save"), ("ctrl+j", "new line"), ("esc", "keep for later")]
        quote = [Static(line(f"│ {self._quote}", MUTED))] if self._quote else []
        yield self.frame(hints, *quote, self._area)

    def on_mount(self) -> None:
        self.set_focus(self._area)
        self._area.move_cursor(self._area.document.end)

    def on_text_area_changed(self) -> None:
        if self.is_active:
            self._typed(self._area.text)

    def on_editor_area_submitted(self) -> None:
        self.finish(self._area.text)

    def action_close(self) -> None:
        if self._area.history.undo_stack:
            self.on_text_area_changed()
        super().action_close()


class EditorArea(TextArea):
    class Submitted(Message):
        """The user pressed Enter."""

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter":
            self.post_message(self.Submitted())
        elif event.key in NEW_LINE_KEYS:
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        else:
            return
        event.prevent_default()
        event.stop()

    def on_paste(self, event: events.Paste) -> None:
        event.text = visible(event.text.replace("\r\n", "\n").replace("\r", "\n"))
