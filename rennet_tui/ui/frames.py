"""The base of every screen. It draws one frame for each key, however many steps the key takes.

Left alone, Textual paints after each step: opening a dialog paints the whole terminal four or
five times. It has no public way to change that, so this module overrides private methods.
"""

import asyncio
import time
from typing import Any, TypeVar

from textual import events
from textual.geometry import Region
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget

T = TypeVar("T")

LONGEST_WAIT_SECONDS = 0.05
"""A frame is drawn after this long even if messages keep coming, as they do during a paste."""


class BatchedScreen(Screen[T]):
    """Puts off painting until no message is left to handle and the layout has stopped changing.

    If its background is transparent, it shows the lines that the screen below has already drawn.
    """

    paint_at_once = False
    """Makes the next frame skip the wait. For a screen that its first layout already gets right."""
    _frame_due: float | None = None
    """The latest time to draw the frame that is waiting. None if none is."""
    _backdrop: list[Strip] | None = None

    def _on_screen_resume(self, event: events.ScreenResume) -> None:
        event.refresh_styles = False  # they were applied on mounting, and on each change of theme

    def on_unmount(self) -> None:
        self._backdrop = None

    def _extend_compose(self, widgets: list[Widget]) -> None:
        """Leaves out Textual's tooltip and toasts, which Rennet never shows."""

    def render_lines(self, crop: Region) -> list[Strip]:
        below = self._screen_below()
        if below is None or below._compositor.size != self._compositor.size:
            return super().render_lines(crop)
        if self._backdrop is None:
            self._backdrop = below._compositor.render_strips()
        return [strip.crop(crop.x, crop.right) for strip in self._backdrop[crop.y : crop.bottom]]

    def _compositor_refresh(self) -> None:
        """Textual calls this to paint. Here it only asks the top screen for a frame."""
        if self.paint_at_once:
            self.paint_at_once = False
            super()._compositor_refresh()
            return
        self._dirty_widgets.clear()
        screens, damaged = self._visible_screens(), self._compositor._dirty_regions
        if self not in screens:
            return
        top = screens[-1]
        if top is not self and damaged:
            for above in screens[screens.index(self) + 1 :]:
                above._backdrop = None
            if top._compositor.size == self._compositor.size:  # or it is about to be painted whole
                top._compositor._dirty_regions |= damaged
            damaged.clear()
        if top._frame_due is None:
            top._frame_due = time.monotonic() + LONGEST_WAIT_SECONDS
            asyncio.get_running_loop().call_soon(top._draw_when_idle)

    async def _invoke_and_clear_callbacks(self) -> None:
        """Keeps what `call_after_refresh` was given until the frame has really been drawn."""
        if self._frame_due is None:
            await super()._invoke_and_clear_callbacks()

    def _draw_when_idle(self) -> None:
        loop: Any = asyncio.get_running_loop()
        try:
            may_wait = self.is_active and time.monotonic() < (self._frame_due or 0)
            is_busy = self.app._batch_count or (may_wait and loop._ready)
            if is_busy or (self._lay_out() and may_wait):
                loop.call_soon(self._draw_when_idle)
                return
            self._frame_due = None
            if self.is_active and self.is_running:
                super()._compositor_refresh()
            self.check_idle()
        except Exception as error:
            self.app._handle_exception(error)

    def _lay_out(self) -> bool:
        """Brings the layout and the regions to paint up to date. False if they already were."""
        stale = [screen for screen in self._visible_screens() if screen._is_stale()]
        for screen in stale:
            screen._on_timer_update()
        return bool(stale)

    def _is_stale(self) -> bool:
        needs = self._layout_required, self._scroll_required, self._repaint_required
        return any(needs) or bool(self._dirty_widgets)

    def _visible_screens(self) -> list["BatchedScreen[Any]"]:
        """The top screen and those that show through it, the lowest first."""
        screens: list[BatchedScreen[Any]] = []
        for screen in reversed(self.app.screen_stack):
            if isinstance(screen, BatchedScreen):
                screens.insert(0, screen)
            if screen.styles.background.a:
                break
        return screens

    def _screen_below(self) -> "BatchedScreen[Any] | None":
        screens = self._visible_screens()
        return screens[screens.index(self) - 1] if self in screens[1:] else None
