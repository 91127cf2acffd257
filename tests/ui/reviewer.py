"""Drives the real app as a user does: keys in, the screen's text out."""

import asyncio
import functools
import time
from contextlib import asynccontextmanager

from textual import events
from textual.binding import Binding

from rennet_tui.engine.settings.config_file import load_settings
from rennet_tui.engine.targets.loader import ReviewLoader
from rennet_tui.review.change import Target
from rennet_tui.ui.app import RennetApp
from rennet_tui.ui.diff.view import DiffView

WIDE, NARROW = (160, 48), (80, 24)
PATIENCE_SECONDS = 30


def app_for(target=None, **options):
    loader = ReviewLoader(target or Target(), load_settings(**options))
    return RennetApp(loader.preview(), loader.session)


def synchronous(test):
    return functools.wraps(test)(lambda *args, **kwargs: asyncio.run(test(*args, **kwargs)))


class Reviewer:
    def __init__(self, pilot):
        self.pilot, self.app, self.ui = pilot, pilot.app, pilot.app.ui

    @property
    def review(self):
        return self.ui.review

    @property
    def place(self):
        selection = self.ui.panes.diff.selection
        return selection.path, selection.line

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def press(self, *keys):
        for key in keys:
            self._send(key)
            await self._handled()

    async def type(self, text):
        """All at once, as a quick typist or a paste without brackets does."""
        for character in text:
            self._send(character)
        await self._handled()

    async def until(self, holds):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not holds():
            assert time.monotonic() < deadline, self.screen
            await self.pilot.pause(0.02)

    async def sees(self, *texts):
        await self.until(lambda: all(map(self.screen.__contains__, texts)))

    async def sees_no(self, text):
        await self.until(lambda: text not in self.screen)

    async def settled(self):
        """The run has ended, and the redraw that its last event asked for has been made."""
        await self.until(self._is_idle)
        await self.until(lambda: not self.ui.redraw_due)
        await self._handled()

    async def coloured(self):
        """The diff colours its code, and finds moved blocks, after it has been drawn."""
        await self.until(lambda: not self.ui.redraw_due)
        await self.pilot.pause()
        for screen in self.app.screen_stack:
            for diff in screen.query(DiffView):
                await diff.decorated()
        await self.pilot.pause()

    async def search(self, words):
        await self.type(f"/{words}")
        await self.press("enter")
        await self.sees_no("Search the change")

    async def command(self, words):
        await self.type(f":{words}")
        await self.press("enter")
        await self.sees_no("─ Commands")

    def _is_idle(self):
        review = self.review
        return review.run.outcome if review.run else review.id and review.latest.settled

    async def _handled(self):
        await self.pilot.pause(0)
        await self.until(lambda: self.app.held_keys is None)

    def _send(self, key):
        name = {" ": "space", ",": "comma"}.get(key, key)
        name = next(iter(Binding.make_bindings([(name, "")]))).key
        self.app.post_message(events.Key(name, key if len(key) == 1 else None))


@asynccontextmanager
async def reviewing(target=None, size=WIDE, wait=True, **options):
    """With `wait`, the first run has ended."""
    async with app_for(target, **options).run_test(size=size) as pilot:
        user = Reviewer(pilot)
        if wait:
            await user.settled()
        yield user
