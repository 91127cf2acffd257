"""Keeps spending under `--budget`. Before a turn starts, it reserves the most that it can cost."""

import asyncio
import math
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
    """The size in tokens of a turn that wants to start."""

    most_input: int
    """The most input tokens that it can have, cached or not."""
    least_output: int
    """If the budget cannot pay for this many output tokens, the turn does not start."""
    most_output: int
    """The model's own limit on output tokens."""


def highest_cost(spec: ModelSpec, input_tokens: int, output_tokens: int) -> Decimal:
    """What a turn costs if none of its input is cached. A provider may drop its cache any time."""
    written = math.ceil(input_tokens * INPUT_MARGIN)
    return dollars(spec, Tokens(cache_creation=written, output=output_tokens))


class Budget:
    """The dollars that finished turns have spent, and those that running turns have reserved."""

    def __init__(self) -> None:
        self.spent = Decimal()
        """Dollars that count against the budget so far."""
        self.verdict_seats = 0
        """How many running seats the verdict depends on. When money is short, they go first."""
        self._reserved: dict[str, Decimal] = {}
        self._changed = asyncio.Event()

    async def admit(
        self, limit: Decimal, spec: ModelSpec, need: Callable[[], TurnSize], *, goes_first: bool
    ) -> tuple[int, Decimal]:
        """Waits until a turn fits the budget, and returns its output limit and its highest cost.

        The caller must `reserve` that cost before its next await. A turn without ample room waits
        until it is alone, and may then have all that is left. If that is too little, this raises
        BudgetError.
        """
        while True:
            most_input, least, most = need()
            least, ample = min(least, most), min(least * OUTPUT_HEADROOM, most)
            sent = highest_cost(spec, most_input, 0)
            per_token = highest_cost(spec, most_input, 1) - sent
            if not per_token:
                return most, Decimal()  # an unpriced second opinion or worker is outside the budget
            if (room := int((self.free(limit) - sent) / per_token)) >= ample:
                output = min(most, max(ample, room // SHARE_DIVISOR))
                return output, sent + output * per_token
            if not any(self._reserved.values()) and (goes_first or not self.verdict_seats):
                if room < least:
                    needed = short_dollars(sent + least * per_token, "~")
                    raise BudgetError(
                        f"The budget of ${limit} could be passed: {short_dollars(self.spent)} is "
                        f"spent and this turn may need {needed}. Run again with a larger --budget."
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
