"""Runs engine work away from the UI thread, and brings its result or its error back."""

import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from functools import cached_property
from typing import Any, TypeVar

from rennet_tui.engine import api
from rennet_tui.review.errors import RennetError

T = TypeVar("T")


class Jobs:
    """The background work of the open review. `on_ui_thread` schedules a function there."""

    def __init__(self, on_ui_thread: Callable[[Callable[[], object]], object]) -> None:
        self._on_ui_thread = on_ui_thread
        self._running: set[Future[Any]] = set()

    @cached_property
    def _background(self) -> "api.Background":
        """Started by the first job, which comes after the first frame."""
        return api.Background()

    def start(
        self,
        work: Callable[[], Awaitable[T]],
        then: Callable[[T], object],
        failed: Callable[[RennetError], object],
    ) -> None:
        """Runs `work` on the worker thread, then one of the callbacks on the UI thread."""

        async def outcome() -> T | RennetError:
            try:
                return await work()
            except Exception as error:
                return showable(error)

        def finish() -> None:
            if future in self._running and not future.cancelled():
                result = future.result()
                self._running.remove(future)
                failed(result) if isinstance(result, RennetError) else then(result)

        future = self._background.start(outcome())
        self._running.add(future)
        future.add_done_callback(lambda _: self._on_ui_thread(finish))

    def cancel(self) -> None:
        """Cancels every job. Their callbacks are never called."""
        running, self._running = self._running, set()
        for future in running:
            future.cancel()

    def close(self) -> None:
        """Also waits for work that must not stop halfway, such as an undo."""
        self._running = set()
        self._background.close()


class Autosave:
    """Holds the latest unsaved edit of a text, so that typing never waits for the store."""

    def __init__(self) -> None:
        self._unsaved: list[Callable[[], object]] = []
        self._saving = threading.Lock()

    def put(self, save: Callable[[], object]) -> None:
        """Replaces any save that has not begun."""
        self._unsaved[:] = [save]

    def flush(self) -> None:
        """Returns once the latest edit is stored. Any thread may call it."""
        with self._saving:
            if self._unsaved:
                self._unsaved.pop()()


def showable(error: Exception) -> RennetError:
    """The error as a line for the user. An unexpected one is logged, and the line says where."""
    return error if isinstance(error, RennetError) else api.record_crash(error)
