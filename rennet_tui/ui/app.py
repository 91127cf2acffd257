"""The Textual app, which wires the parts together and routes each key."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import ClassVar

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widget import Widget

from rennet_tui.engine import api
from rennet_tui.review.preview import Preview
from rennet_tui.ui.controller import ReviewController
from rennet_tui.ui.keys import ACTIONS, WORK_WHILE_OPENING
from rennet_tui.ui.review_screen import ReviewScreen
from rennet_tui.ui.themes import THEMES

PATIENCE_SECONDS = 1
"""The longest that a key waits for the review to open, or for the messages of the key before."""
CLOSING_POLL_SECONDS = 0.005
MOST_CLOSING_POLLS = 100
FOLLOW_POLL_SECONDS = 0.25
IDLE_SECONDS = 5
"""After this long without a key, the agent's new review may take the place of the one shown."""


class RennetApp(App[Exception]):
    """Its result is the error that ended it, or None.

    Textual would deliver a key before the one before has had its effect: the first letters of an
    ask would run as commands, and the key after Enter would go into the editor that is closing.
    So the app runs bindings itself, one at a time, and holds keys while a dialog closes.
    """

    TITLE = "rennet"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", priority=True)]
    CSS = """
    * { scrollbar-size-vertical: 1; scrollbar-size-horizontal: 0; scrollbar-color: $border-blurred;
        scrollbar-background: $background; }
    """

    def __init__(self, preview: Preview, open_review: Callable[[], api.Session]) -> None:
        super().__init__()
        self.animation_level = "none"
        for theme in THEMES.values():
            self.register_theme(theme)
        self.theme = THEMES[preview.settings.theme].name
        self.ui = ReviewController(self, preview, open_review)
        self.held_keys: list[events.Key] | None = None
        """Keys typed while a dialog is closing. None at any other time."""
        self.last_key_at = -float("inf")
        self._followed = ("", 0)
        """The review and generation that the agent last asked for, once it has been on screen."""

    def get_default_screen(self) -> ReviewScreen:
        return ReviewScreen(self.ui)

    def on_mount(self) -> None:
        if self.ui.keys.overrides:
            self.set_keymap(self.ui.keys.overrides)
        self.set_interval(FOLLOW_POLL_SECONDS, self._follow_the_agent)
        self.app_resume_signal.subscribe(self, lambda _: self.refresh(layout=True))  # after `fg`

    def _follow_the_agent(self) -> None:
        """Moves on, once, to the generation that an agent asked for, while the user is away."""
        review = self.ui.review
        wanted = (review.id, review.agent.reviewed) if review.id else self._followed
        if wanted == self._followed or wanted[1] != len(review.generations):
            return
        state = self.ui.state
        if not state.is_latest:
            if state.dialog_open or time.monotonic() - self.last_key_at < IDLE_SECONDS:
                return
            self.ui.show_generation()
            self.ui.say("This is the agent's newer code.")
            if review.rounds and review.rounds[-1].generation == state.generation_number:
                self.ui.update(unread_round=len(review.rounds))  # it fetched the asks itself
        self._followed = wanted

    def on_unmount(self) -> None:
        self.ui.close()

    def _handle_exception(self, error: Exception) -> None:
        """Replaces Textual's traceback, which prints every local variable, API keys included."""
        super()._handle_exception(error)
        self._exit_renderables.clear()
        self.exit(self._exception)

    def uses_alt(self) -> bool:
        """True while text is being typed, or if the user has bound a key with Alt."""
        is_typing = any(getattr(screen, "TAKES_TEXT", False) for screen in self.screen_stack[-1:])
        return is_typing or any("alt+" in keys for keys in self.ui.keys.overrides.values())

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            self.last_key_at = time.monotonic()
            await self._route(event)
        else:
            await super().on_event(event)

    async def _route(self, event: events.Key) -> None:
        await self.ui.screens_mounted()
        if self.held_keys is not None:
            return self.held_keys.append(event)
        screen, focused, key = self.screen, self.focused, event.key
        takes_text = getattr(screen, "TAKES_TEXT", False)
        handled = False
        if takes_text and key == "enter":
            await _messages_handled(focused or screen)  # a list narrows by the letters before it
            if not getattr(screen, "accepts_enter", True):
                return None
        if screen.is_modal and (key == "escape" or (takes_text and key == "enter")):
            self.held_keys = []
            await self._release_keys(screen, MOST_CLOSING_POLLS)
        elif takes_text and not event.is_printable:
            await _messages_handled(focused or screen)  # so that Backspace follows its letters
            handled = await self._press_in_dialog(key)
        elif not takes_text:
            self.ui.say("")
            handled = await (self._press_in_dialog if screen.is_modal else self._press)(key)
        return await (_messages_handled(focused or screen) if handled else super().on_event(event))

    async def _press(self, key: str) -> bool:
        """Runs a key on the review screen. False if nothing is bound to it."""
        ui, name = self.ui, self.ui.keys.name_for(key)
        ui.panes.diff.remember_screen()
        if name not in ACTIONS and (active := self.active_bindings.get(key)):
            done = await self.run_action(active.binding.action, active.node)
            if not done and key in ui.keys.keys["open"] and ui.panes.subject:
                ui.panes.open_element(ui.panes.subject)  # Enter on a note in the diff
            return True
        if name in ACTIONS and name not in WORK_WHILE_OPENING and not ui.opened.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(ui.opened.wait(), PATIENCE_SECONDS)
        if name:
            ui.perform(name)
        return name is not None

    async def _press_in_dialog(self, key: str) -> bool:
        """False if no binding took the key, or if the first passed it on with `SkipAction`."""
        if (active := self.active_bindings.get(key)) is None:
            return False
        done = True
        with self.ui.showing_errors():
            done = await self.run_action(active.binding.action, active.node)
        if isinstance(active.node, Screen):
            self.ui.redraw()
        return done

    async def _release_keys(self, closing: Screen[object], polls: int) -> None:
        """Routes the held keys once the screen has closed, or has shown that it will not."""
        if self.screen is closing and polls:
            self.set_timer(CLOSING_POLL_SECONDS, lambda: self._release_keys(closing, polls - 1))
        else:
            self.call_next(self._route_held_keys)  # behind the callback with the screen's result

    async def _route_held_keys(self) -> None:
        held, self.held_keys = self.held_keys or [], None
        for event in held:
            await self._route(event)


async def _messages_handled(widget: Widget) -> None:
    """Waits while the messages that a key caused bubble from this widget up to its screen."""
    for node in widget.ancestors_with_self:
        handled = asyncio.Event()
        if isinstance(node, Widget) and node.message_queue_size and node.call_later(handled.set):
            with suppress(TimeoutError):
                await asyncio.wait_for(handled.wait(), PATIENCE_SECONDS)
