"""Keeps a budget as a ceiling: each turn sets aside its input and the most that it may write."""

import asyncio
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from rennet_tui.review.settings import ModelSpec
from rennet_tui.review.usage import Tokens, short_dollars
from rennet_tui.seats.request import BudgetError
from rennet_tui.seats.usage.prices import dollars

INPUT_MARGIN = Decimal("1.1")
"""An input that the provider has not counted yet is set aside at this multiple of its estimate."""
AMPLE = 5
"""Beside other turns, one starts only if it can write this many times its expected output."""
SHARE = 4
"""Beyond that, it takes one part in this many of the free money, and leaves the rest to others."""


class Need(NamedTuple):
    """What a turn asks of the budget."""

    input: Tokens
    least_output: int
    """With room for less than this, the turn is not worth starting."""
    most_output: int
    """The model's own limit."""


class Budget:
    def __init__(self) -> None:
        self.spent = Decimal()
        """Dollars that count against the budget so far."""
        self.verdict_seats = 0
        """Working seats that the verdict waits on. When money is short, others wait for them."""
        self.misses_cache: set[ModelSpec] = set()
        """Models that have billed in full an input that should have been cached."""
        self._reserved: dict[str, Decimal] = {}
        self._waiting: set[asyncio.Event] = set()

    async def admit(
        self, limit: Decimal, spec: ModelSpec, need: Callable[[], Need], *, goes_first: bool
    ) -> tuple[int, Decimal]:
        """Gives a turn its output limit, and the dollars to `reserve` before the next await.

        Beside other turns, it must fit even if its cached prefix is gone. Otherwise it waits
        until it is alone, and then may have all that is left.
        """
        while True:
            tokens, least, most = need()
            least, ample = min(least, most), min(least * AMPLE, most)
            free = self.free(limit)
            uncached = dollars(spec, Tokens(cache_creation=tokens.sent)) * INPUT_MARGIN
            per_token = dollars(spec, tokens.replace(output=1)) - dollars(
                spec, tokens.replace(output=0)
            )
            if not per_token:
                return most, Decimal()  # an unpriced second opinion or worker is outside the budget
            if (room := int((free - uncached) / per_token)) >= ample:
                output = min(most, max(ample, room // SHARE))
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
            await self._change()

    def free(self, limit: Decimal) -> Decimal:
        """What is neither spent nor set aside. Below zero, a turn's input was underestimated."""
        return limit - self.spent - sum(self._reserved.values())

    def reserve(self, turn_id: str, usd: Decimal) -> None:
        self._reserved[turn_id] = usd
        self.wake()

    def charge(self, turn_id: str, usd: Decimal) -> None:
        """A turn has ended: what it cost takes the place of what it set aside."""
        self._reserved.pop(turn_id, None)
        self.spent += usd
        self.wake()

    def wake(self) -> None:
        for waiter in self._waiting:
            waiter.set()

    async def _change(self) -> None:
        changed = asyncio.Event()
        self._waiting.add(changed)
        try:
            await changed.wait()
        finally:
            self._waiting.discard(changed)
