"""Runs engine work away from the UI thread, and brings its result back."""

from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from rennet_tui.engine.background import Background
from rennet_tui.review.errors import RennetError

T = TypeVar("T")


class Work:
    """What is running for one open review. `deliver` runs a function on the UI thread."""

    def __init__(self, background: Background, deliver: Callable[[Callable[[], object]], object]):
        self._background = background
        self._deliver = deliver
        self._running: set[Future[Any]] = set()

    def start(self, work: Coroutine[Any, Any, T], then: Callable[[T], object]) -> Future[T]:
        """The work's exception is raised on the UI thread, in place of calling `then`."""

        def finish() -> None:
            if future in self._running:
                self._running.remove(future)
                if not future.cancelled():
                    then(future.result())

        future = self._background.start(work)
        self._running.add(future)
        future.add_done_callback(lambda _: self._deliver(finish))
        return future

    def cancel(self) -> None:
        running, self._running = self._running, set()
        for future in running:
            future.cancel()


async def caught(work: Callable[[], Awaitable[T]]) -> T | RennetError:
    """A refusal comes back as a value, for a screen that waits and has to act on it."""
    try:
        return await work()
    except RennetError as error:
        return error
