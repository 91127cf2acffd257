"""The Textual app. It only wires: the screen, the theme, the keys and the way out."""

from typing import ClassVar

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType

from rennet_tui.engine.background import Background
from rennet_tui.engine.opening import Opening
from rennet_tui.engine.session import Session
from rennet_tui.ui.review_screen import ReviewScreen
from rennet_tui.ui.routing import Router
from rennet_tui.ui.themes import THEMES


class RennetApp(App[Exception]):
    """It ends with the error that it could not go on after, or with None."""

    TITLE = "rennet"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", priority=True)]
    CSS = """
    * { scrollbar-size-vertical: 1; scrollbar-size-horizontal: 0; scrollbar-color: $border-blurred;
        scrollbar-background: $background; }
    """

    def __init__(self, source: Opening | Session) -> None:
        super().__init__()
        self.animation_level = "none"
        for theme in THEMES.values():
            self.register_theme(theme)
        self.theme = THEMES[source.settings.theme].name
        self.background = Background()
        self.reviewing = ReviewScreen(source, self.background)
        self.desk = self.reviewing.desk
        self.router = Router(self.reviewing, super().on_event)

    def get_default_screen(self) -> ReviewScreen:
        return self.reviewing

    def on_mount(self) -> None:
        if self.desk.keys.keymap:
            self.set_keymap(self.desk.keys.keymap)

    def on_unmount(self) -> None:
        self.background.close()
        self.desk.close()

    def _handle_exception(self, error: Exception) -> None:
        """Textual would print a traceback with every local, and those may hold a key."""
        super()._handle_exception(error)
        self._exit_renderables.clear()
        self.exit(self._exception)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            await self.router.route(event)
        else:
            await super().on_event(event)
