"""The review on screen: lays out its parts, keeps them up to date, and routes keys to actions."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from textual.app import ComposeResult
from textual.message import Message
from textual.screen import Screen
from textual.signal import Signal

from rennet_tui.engine.background import Background, aside
from rennet_tui.engine.opening import Opening
from rennet_tui.engine.session import Session
from rennet_tui.review.errors import RennetError
from rennet_tui.review.state import Review
from rennet_tui.ui.desk import Desk
from rennet_tui.ui.features import FEATURES
from rennet_tui.ui.keys import Keys
from rennet_tui.ui.widgets.banners import Banners
from rennet_tui.ui.widgets.header import Header, Tabs
from rennet_tui.ui.widgets.panes import Panes, widget_bindings
from rennet_tui.ui.widgets.status import Hints, Status
from rennet_tui.ui.work import caught

OPENING_PATIENCE_SECONDS = 1
FRAME_SECONDS = 0.08
"""The least time between two redraws for events, however fast seats stream."""


class ReviewScreen(Screen[None]):
    AUTO_FOCUS = "DiffView"

    class Changed(Message):
        """The review has changed. It carries nothing, so one stands for any number."""

        def can_replace(self, message: Message) -> bool:
            return isinstance(message, ReviewScreen.Changed)

    def __init__(self, source: Opening | Session, background: Background) -> None:
        super().__init__()
        self._source = source
        actions = [action for feature in FEATURES for action in feature.actions]
        keys = Keys(actions, widget_bindings(), source.settings.keys)
        preview = source.preview() if isinstance(source, Opening) else source.review.but(id="")
        self.desk = desk = Desk(self, preview, source.settings, keys, background)
        self.features = FEATURES
        self.updated: Signal[Review] = Signal(self, "updated")
        """Published after each update, for screens that follow the review."""
        self.panes = Panes(desk)
        self._lines = (Header(desk), Tabs(desk), Banners(desk), Status(desk), Hints(desk))
        self._mounting: list[Callable[[], Any]] = []
        self._update_due = False

    def compose(self) -> ComposeResult:
        yield from (*self._lines[:3], self.panes, *self._lines[3:])

    def on_mount(self) -> None:
        self.update()
        self.call_after_refresh(self._open)

    def on_screen_resume(self) -> None:
        self.update_lines()

    def on_review_screen_changed(self) -> None:
        if not self._update_due:
            self._update_due = True
            self.set_timer(FRAME_SECONDS, self.update)

    def update(self) -> None:
        self._update_due = False
        self.panes.update()
        self.update_lines()
        self.updated.publish(self.desk.review)

    def update_lines(self) -> None:
        for part in self._lines:
            part.update()

    def tell(self, text: str, error: bool = False) -> None:
        """On every screen that has a line for it."""
        for screen in self.app.screen_stack:
            for child in screen.children:
                if isinstance(child, Hints):
                    child.tell(text, error)

    def present(self, screen: Screen[Any], closed: Callable[[Any], None]) -> None:
        self._mounting.append(self.app.push_screen(screen, closed))

    async def press(self, key: str) -> bool:
        """False if nothing is bound to the key."""
        self.tell("")
        if action := self.desk.keys.action_for(key):
            await self.perform(action.id)
        elif active := self.active_bindings.get(key):
            done = await self.app.run_action(active.binding.action, active.node)
            if not done and key in self.desk.keys.of("open") and self.desk.subject:
                self.panes.open_element(self.desk.subject)
        elif name := self.desk.keys.binding_for(key):
            await self.perform(name)
        else:
            return False
        return True

    async def mounted_dialogs(self) -> None:
        """Until then, a screen that was just opened has nothing to give keys to."""
        while self._mounting:
            await self._mounting.pop()()

    async def perform(self, name: str) -> None:
        if (action := self.desk.keys.actions.get(name)) is None:
            return await self._perform_binding(name)
        if action.stored and not self.desk.opened.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self.desk.opened.wait(), OPENING_PATIENCE_SECONDS)
        if action.stored and not self.desk.opened.is_set():
            return self.tell("The review is still opening. Try again in a moment.")
        return self.desk.attempt(lambda: action.handler(self.desk))

    async def _perform_binding(self, name: str) -> None:
        """A widget's own action: that of the pane with the keys, or else the diff's."""
        for widget in (self.focused or self.panes.diff, self.panes.diff):
            for binding in self.desk.keys.bindings[name]:
                if binding in widget.BINDINGS:
                    self.panes.focus_diff(widget is self.panes.diff)
                    await widget.run_action(binding.action)
                    return

    def _open(self) -> None:
        source = self._source

        def session() -> Session:
            return source.session() if isinstance(source, Opening) else source

        def opened(result: Session | RennetError) -> None:
            if isinstance(result, Session):
                self.desk.adopt(result)
            else:
                self.app.exit(result)

        self.desk.run(caught(lambda: aside(session)), opened)
