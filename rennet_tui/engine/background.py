"""Runs the engine's coroutines on a thread of their own, and blocking calls on further threads."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any, TypeVar, TypeVarTuple

from rennet_tui.seats.providers.loading import in_background

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

CLOSE_SECONDS = 0.6
_exit_delays: set[Future[Any]] = set()


class Background:
    """A thread that runs the engine's coroutines, so that the caller's stays free to draw."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._serve, name="rennet-worker", daemon=True).start()

    def start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Runs a coroutine on this thread. Cancelling the future that is returned cancels it."""
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def close(self) -> None:
        """Cancels all work, and gives it a moment to store how it ended.

        Work that is `uninterrupted`, or inside `delaying_exit`, gets as long as it takes.
        """
        closing = self.start(_cancel_others())
        closing.add_done_callback(lambda _: self._loop.call_soon_threadsafe(self._loop.stop))
        wait([closing], timeout=CLOSE_SECONDS)
        while not closing.done() and (unfinished := _exit_delays.copy()):
            wait(unfinished)
            wait([closing], timeout=CLOSE_SECONDS)

    def _serve(self) -> None:
        self._loop.run_forever()
        self._loop.close()


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, which in Python 3.11 spends seconds on the `repr` of a large result."""
    results = []

    async def run() -> None:
        results.append(await work)

    asyncio.run(run())
    return results[0]


async def run_in_thread(blocking: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, except that quitting does not wait for the call to end."""
    return await asyncio.wrap_future(in_background(blocking))


async def uninterrupted(blocking: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Runs, on a thread, a call that must not stop halfway. Stop and quitting wait for it."""
    with delaying_exit():
        result, cancelled = asyncio.wrap_future(in_background(lambda: blocking(*arguments))), None
        while not result.done():
            try:
                await asyncio.wait([result])
            except asyncio.CancelledError as error:
                cancelled = error
    if cancelled:
        raise cancelled from result.exception()
    return result.result()


@contextmanager
def delaying_exit() -> Iterator[None]:
    """Quitting cancels the block, but then waits for it to clean up, however long that takes."""
    left = Future[None]()
    _exit_delays.add(left)
    try:
        yield
    finally:
        _exit_delays.discard(left)
        left.set_result(None)


async def _cancel_others() -> None:
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)
