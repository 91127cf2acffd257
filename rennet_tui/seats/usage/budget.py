"""Keeps spending under `--budget`. Before a turn starts, it reserves the most that it can cost."""

import asyncio
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from rennet_tui.review.settings import ModelSpec
from rennet_tui.review.usage import Tokens, short_dollars
from rennet_tui.seats.request import BudgetError
from rennet_tui.seats.usage.prices import dollars

INPUT_MARGIN = Decimal("1.1")
"""Input is reserved at this multiple of its estimate, until the provider has counted it."""
OUTPUT_HEADROOM = 5
"""To run beside other turns, a turn must afford this many times its expected output."""
SHARE_DIVISOR = 4
"""A turn may reserve the free money divided by this, if that is more than its headroom."""


class TurnSize(NamedTuple):
    """The size of a turn that wants to start: its input, and the range of its output tokens."""

    input: Tokens
    least_output: int
    """If the budget cannot pay for this many output tokens, the turn does not start."""
    most_output: int
    """The model's own limit on output tokens."""


class Budget:
    """The dollars that finished turns have spent, and those that running turns have reserved."""

    def __init__(self) -> None:
        self.spent = Decimal()
        """Dollars that count against the budget so far."""
        self.verdict_seats = 0
        """How many running seats the verdict depends on. When money is short, they go first."""
        self.misses_cache: set[ModelSpec] = set()
        """Models that have billed in full an input that should have been cached."""
        self._reserved: dict[str, Decimal] = {}
        self._changed = asyncio.Event()

    async def admit(
        self, limit: Decimal, spec: ModelSpec, need: Callable[[], TurnSize], *, goes_first: bool
    ) -> tuple[int, Decimal]:
        """Waits until a turn fits the budget, and returns its output limit and its highest cost.

        The caller must `reserve` that cost before its next await. To run beside other turns, a turn
        must fit even if its cached prefix has expired. Otherwise it waits until it is alone, and
        may then have all that is left. If that is too little, this raises BudgetError.
        """
        while True:
            tokens, least, most = need()
            least, ample = min(least, most), min(least * OUTPUT_HEADROOM, most)
            free = self.free(limit)
            uncached = dollars(spec, Tokens(cache_creation=tokens.sent)) * INPUT_MARGIN
            per_token = dollars(spec, tokens.replace(output=1)) - dollars(
                spec, tokens.replace(output=0)
            )
            if not per_token:
                return most, Decimal()  # an unpriced second opinion or worker is outside the budget
            if (room := int((free - uncached) / per_token)) >= ample:
                output = min(most, max(ample, room // SHARE_DIVISOR))
                return output, uncached + output * per_token
            if not any(self._reserved.values()) and (goes_first or not self.verdict_seats):
                sent = dollars(spec, tokens) * INPUT_MARGIN
                sent = uncached if spec in self.misses_cache else sent
                if (room := int((free - sent) / per_token)) < least:
                    raise BudgetError(
                        f"The budget of ${limit} would be passed: {short_dollars(self.spent)} is "
                        f"spent and this turn needs {short_dollars(sent + least * per_token, '~')}"
                        ". Run again with a larger --budget."
                    )
                return min(room, most), sent + min(room, most) * per_token
            await self._changed.wait()

    def free(self, limit: Decimal) -> Decimal:
        """The dollars neither spent nor reserved. Negative if a turn's input was underestimated."""
        return limit - self.spent - sum(self._reserved.values())

    def reserve(self, turn_id: str, usd: Decimal) -> None:
        self._reserved[turn_id] = usd
        self.wake()

    def charge(self, turn_id: str, usd: Decimal) -> None:
        """Replaces a finished turn's reservation with what the turn really cost."""
        self._reserved.pop(turn_id, None)
        self.spent += usd
        self.wake()

    def wake(self) -> None:
        """Makes the turns that wait in `admit` check again whether they fit."""
        self._changed.set()
        self._changed = asyncio.Event()
