"""Retries a turn after a temporary failure. The wait is shown, and can be cancelled."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from rennet_tui.review.wording.runs import reset_time
from rennet_tui.seats.request import LimitError, SeatError

BACKOFF = (0.5, 1.0, 2.0, 4.0, 7.0)
"""Seconds before each further try, unless the provider names a wait."""
MOST_WAIT_SECONDS = 15.0
"""The most seconds that one turn may wait in total, not counting waits for a per-minute limit."""
MINUTE_LIMIT = 65.0
"""A usage limit that resets within this many seconds is waited out. A longer one ends the run."""
DEFAULT_LIMIT_SECONDS = 60.0
"""How many seconds a usage limit is assumed to last if it gives no reset time."""
NO_PINGS_FACTOR = 5
"""Multiplies `stall_seconds` for providers that send no keep-alive pings while they work."""

T = TypeVar("T")


class RetryableError(Exception):
    """A failure that may not happen again. `last` is the error to raise once the tries run out."""

    def __init__(
        self, reason: str, last: SeatError, *, wait: float | None = None, retries: int | None = None
    ) -> None:
        super().__init__(reason)
        self.last = last
        self.wait = wait
        self.retries = retries
        """The most retries for this failure. None for as many as `BACKOFF` allows."""


def limit_error(who: str, until: float | None, said: str = "") -> LimitError:
    """The error for a usage limit. With no reset time, it quotes the provider's text, `said`."""
    if not until:
        why = f" ({said})" if said else ""
        message = f"The usage limit of {who} was reached{why}. It gave no reset time."
        return LimitError(message, time.time() + DEFAULT_LIMIT_SECONDS)
    return LimitError(f"The usage limit of {who} was reached. It {reset_time(until)}.", until)


def stall_error(who: str, seconds: float) -> RetryableError:
    last = SeatError(f"The response stalled: {who} sent nothing for {seconds:g} s.")
    return RetryableError("stalled", last, retries=1)


async def retrying(
    attempt: Callable[[], Awaitable[T]], on_retry: Callable[[str, float], None]
) -> T:
    """Calls `attempt` until it succeeds. `on_retry` gets each retry's reason and its wait."""
    reasons: list[str] = []
    waited = 0.0
    while True:
        try:
            return await attempt()
        except RetryableError as fault:
            is_used_up = fault.retries is not None and reasons.count(str(fault)) >= fault.retries
            if is_used_up or len(reasons) >= len(BACKOFF):
                raise fault.last from None
            wait = BACKOFF[len(reasons)] if fault.wait is None else fault.wait
            if not (isinstance(fault.last, LimitError) and wait <= MINUTE_LIMIT):
                waited += wait
            if waited > MOST_WAIT_SECONDS:
                raise fault.last from None
            reasons.append(str(fault))
        on_retry(reasons[-1], wait)
        await asyncio.sleep(wait)
