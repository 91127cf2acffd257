"""Tries a turn again after a temporary fault, with a wait that shows and can be cancelled."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from rennet_tui.review.wording.runs import reset_time
from rennet_tui.seats.request import LimitError, SeatError

BACKOFF = (0.5, 1.0, 2.0, 4.0, 7.0)
"""Seconds before each further try, unless the provider names a wait."""
PATIENCE = 15.0
"""Seconds that one turn may wait in all, besides its waits for a per-minute limit."""
MINUTE_LIMIT = 65.0
"""Seconds. A limit that resets this soon is sat out. A longer one becomes the limited state."""
UNNAMED_LIMIT = 60.0
"""Seconds assumed for a limit that gives no reset time."""
NO_PINGS_FACTOR = 5
"""Times `stall_seconds`, for an agent, or a local server that is reading a prompt."""

T = TypeVar("T")


class RetryableError(Exception):
    """A fault that another try may not meet. `last` is what it becomes once the tries run out."""

    def __init__(
        self, reason: str, last: SeatError, *, wait: float | None = None, retries: int | None = None
    ) -> None:
        super().__init__(reason)
        self.last = last
        self.wait = wait
        self.retries = retries
        """How often this fault is worth another try. None for as often as `BACKOFF` allows."""


def limit_error(who: str, until: float | None, said: str = "") -> LimitError:
    """`said` is the provider's own message, which is shown where it names no reset time."""
    if not until:
        why = f" ({said})" if said else ""
        message = f"The usage limit of {who} was reached{why}. It gave no reset time."
        return LimitError(message, time.time() + UNNAMED_LIMIT)
    return LimitError(f"The usage limit of {who} was reached. It {reset_time(until)}.", until)


def stall_error(who: str, seconds: float) -> RetryableError:
    last = SeatError(f"The response stalled: {who} sent nothing for {seconds:g} s.")
    return RetryableError("stalled", last, retries=1)


async def retrying(
    attempt: Callable[[], Awaitable[T]], on_retry: Callable[[str, float], None]
) -> T:
    """`on_retry` is given the reason for each further try, and the seconds until it starts."""
    met: list[str] = []
    waited = 0.0
    while True:
        try:
            return await attempt()
        except RetryableError as fault:
            worn = fault.retries is not None and met.count(str(fault)) >= fault.retries
            if worn or len(met) >= len(BACKOFF):
                raise fault.last from None
            wait = BACKOFF[len(met)] if fault.wait is None else fault.wait
            if not (isinstance(fault.last, LimitError) and wait <= MINUTE_LIMIT):
                waited += wait
            if waited > PATIENCE:
                raise fault.last from None
            met.append(str(fault))
        on_retry(met[-1], wait)
        await asyncio.sleep(wait)
