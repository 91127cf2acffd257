"""The base of every screen that opens over the review."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple, TypeVar, cast

from textual import events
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


class Offered(NamedTuple):
    action: str
    """An action's id, for whichever keys the user gave it, or a single character."""
    word: str
    """Empty to leave it out of the hints."""
    handler: Callable[[], object] | None
    """None for a hint alone."""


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

    def offered(self) -> Sequence[Offered]:
        return ()

    def hinted(self) -> list[tuple[str, str]]:
        shown = [(self._labels(each), each.word) for each in self.offered() if each.word]
        return [(labels[0], word) for labels, word in shown if labels]

    async def press(self, event: events.Key) -> bool:
        """Finishes the key at once, so that the next goes to whatever this one has opened."""
        if not (offered := self.offered()):
            return False
        self.desk.screen.tell("")
        for each in offered:
            if each.handler and {event.key, event.character} & set(self._labels(each)):
                self.desk.attempt(each.handler)
                return True
        if active := self.active_bindings.get(event.key):
            await self.app.run_action(active.binding.action, active.node)
        return active is not None

    def _labels(self, each: Offered) -> list[str]:
        return [each.action] if len(each.action) == 1 else self.desk.keys.labels(each.action)

    def action_close(self) -> None:
        self.finish(None)

    def finish(self, result: T | None) -> None:
        """A key that was typed ahead may try to close it a second time."""
        if self.is_active:
            self.dismiss(result)
