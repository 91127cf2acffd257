"""Sends each key to the screen that it was meant for, however fast keys are typed."""

from collections.abc import Awaitable, Callable

from textual import events
from textual.screen import Screen

from rennet_tui.ui.review_screen import ReviewScreen

LOOK_SECONDS = 0.005
MOST_LOOKS = 100


class Router:
    """Textual routes a key before the last one has had its effect.

    The first letters of an ask would then run as commands, and the key after Enter would go into
    the editor that is closing. Here the keys of the review and of pages are finished one at a time,
    and keys that follow a closing key are held until that screen has gone.
    """

    def __init__(self, review: ReviewScreen, forward: Callable[[events.Key], Awaitable[None]]):
        self._review = review
        self._forward = forward
        self.held: list[events.Key] | None = None

    async def route(self, event: events.Key) -> None:
        await self._review.mounted_dialogs()
        screen = self._review.app.screen
        if self.held is not None:
            self.held.append(event)
        elif screen is self._review:
            if not await self._review.press(event.key):
                await self._forward(event)
        elif _closes(screen, event.key):
            self.held = []
            await self._release(screen, MOST_LOOKS)
            await self._forward(event)
        elif not (hasattr(screen, "press") and await screen.press(event)):
            await self._forward(event)

    async def _release(self, closing: Screen[object], looks: int) -> None:
        app = self._review.app
        if app.screen is closing and looks:
            app.set_timer(LOOK_SECONDS, lambda: self._release(closing, looks - 1))
            return
        held, self.held = self.held or [], None
        for event in held:
            await self.route(event)


def _closes(screen: Screen[object], key: str) -> bool:
    return key in getattr(screen, "closing_keys", ("enter", "escape"))
