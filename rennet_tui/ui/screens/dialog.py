"""The base of every screen that opens over the review."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar, TypeVar, cast

from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget

from rennet_tui.ui.rows import line
from rennet_tui.ui.widgets.lines import hint

if TYPE_CHECKING:
    from rennet_tui.ui.app import RennetApp
    from rennet_tui.ui.desk import Desk

T = TypeVar("T")


class Dialog(ModalScreen[T]):
    """A titled frame with key hints in its foot. Escape closes it with no result."""

    DEFAULT_CSS = """
    Dialog { align: center middle; background: transparent; }
    Dialog > Vertical { width: 100%; height: auto; border: round $primary; background: $background;
        border-title-color: $foreground; border-title-style: bold; border-subtitle-align: left; }
    Dialog Input, Dialog Input:focus, Dialog TextArea, Dialog TextArea:focus {
        border: none; padding: 0 1; background: $background; background-tint: transparent; }
    Dialog Input { height: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close")]

    closing_keys: tuple[str, ...] = ("escape",)

    @property
    def desk(self) -> Desk:
        return cast("RennetApp", self.app).desk

    def frame(self, title: str, hints: Iterable[tuple[str, str]], *parts: Widget) -> Vertical:
        frame = Vertical(*parts)
        frame.border_title = line(title)
        frame.border_subtitle = Content("  ").join(hint(key, word) for key, word in hints)
        return frame

    def action_close(self) -> None:
        self.finish(None)

    def finish(self, result: T | None) -> None:
        """A key that was typed ahead may try to close it a second time."""
        if self.is_active:
            self.dismiss(result)
