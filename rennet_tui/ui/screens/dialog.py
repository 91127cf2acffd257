"""The base of every screen that opens over the review, and the simplest one: a one-line prompt."""

from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input

from rennet_tui.review.text import one_line
from rennet_tui.ui.frames import BatchedScreen
from rennet_tui.ui.rows import line
from rennet_tui.ui.widgets.lines import hints

T = TypeVar("T")


class Dialog(ModalScreen[T], BatchedScreen[T]):
    """A titled frame that gives a result of type `T`. Escape closes it with no result."""

    DEFAULT_CSS = """
    Dialog { align: center middle; background: transparent; }
    Dialog > Vertical { width: 100%; height: auto; border: round $primary; background: $background;
        border-title-color: $foreground; border-title-style: bold; border-subtitle-align: left; }
    Dialog Input, Dialog Input:focus, Dialog TextArea, Dialog TextArea:focus {
        border: none; padding: 0 1; background: $background; background-tint: transparent; }
    Dialog Input { height: 1; }
    """
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close")]
    TAKES_TEXT = True
    """Tells the key router that keys here are typing, which Enter or Escape ends."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.heading = title

    def frame(self, keys: list[tuple[str, str]], *parts: Widget) -> Vertical:
        """A border round `parts`, with the title above, and below it each key with its word."""
        frame = Vertical(*parts)
        frame.border_title, frame.border_subtitle = line(self.heading), hints(*keys)
        return frame

    def action_close(self) -> None:
        self.finish(None)

    def finish(self, result: T | None) -> None:
        """Closes with a result. It is safe to call twice, as a key typed ahead may do."""
        if self.is_active:
            self.dismiss(result)


def line_input(text: str, placeholder: str) -> Input:
    """A field for one line. It neither blinks nor validates, as both would repaint it."""
    field = Input(one_line(text), one_line(placeholder), validate_on=())
    field.cursor_blink = False
    return field


class Prompt(Dialog[str]):
    """Asks for one line of text."""

    DEFAULT_CSS = "Prompt { align: center bottom; }"

    def __init__(self, title: str, text: str = "", placeholder: str = "") -> None:
        super().__init__(title)
        self._input = line_input(text, placeholder)

    def compose(self) -> ComposeResult:
        yield self.frame([("enter", "done"), ("esc", "cancel")], self._input)

    def on_mount(self) -> None:
        self.set_focus(self._input)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.finish(event.value)
