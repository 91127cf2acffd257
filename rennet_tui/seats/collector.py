"""The one collector: it admits each turn within the budget, and reports what the turn spends."""

import asyncio
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Self

from rennet_tui.review.errors import RennetError
from rennet_tui.review.model import Event
from rennet_tui.review.settings import ModelSpec
from rennet_tui.review.usage import (
    BYTES_PER_TOKEN,
    Tokens,
    Turn,
    TurnKind,
    UsageUpdated,
    short_dollars,
)
from rennet_tui.seats.estimates import with_answer
from rennet_tui.seats.prices import price
from rennet_tui.seats.request import BudgetError

PULSE_SECONDS = 0.1
"""The least time between two updates from one stream."""


class Collector:
    def __init__(
        self, emit: Callable[[Event], object], place: Callable[[], tuple[int, int]], spent: Decimal
    ) -> None:
        self.emit = emit
        self.place = place
        self.spent = spent
        self._running: set[OpenTurn] = set()
        self._waiting: set[asyncio.Event] = set()

    async def admit(
        self, spec: ModelSpec, expected: Callable[[], Tokens], budget: Decimal | None
    ) -> None:
        """Returns once a turn with this input fits the budget. Open it before the next await."""
        while budget is not None:
            own = price(spec, with_answer(expected())).usd or Decimal()
            if self.spent + own > budget:
                raise BudgetError(
                    f"The budget of ${budget} would be passed: {short_dollars(self.spent)} is "
                    f"spent and this turn needs {short_dollars(own, '~')}. "
                    "Run again with a larger --budget."
                )
            if self.spent + own + sum(turn.reserved() for turn in self._running) <= budget:
                return
            changed = asyncio.Event()
            self._waiting.add(changed)
            try:
                await changed.wait()
            finally:
                self._waiting.discard(changed)

    def open(self, job: str, kind: TurnKind, spec: ModelSpec, expected: Tokens) -> "OpenTurn":
        generation, round_ = self.place()
        turn = Turn(
            id=secrets.token_hex(8),
            job=job,
            kind=kind,
            model=str(spec),
            generation=generation,
            round=round_,
            at=time.time(),
        )
        opened = OpenTurn(self, turn, spec, expected)
        opened.publish()
        self._running.add(opened)
        return opened

    def close(self, turn: "OpenTurn", usd: Decimal | None) -> None:
        self._running.discard(turn)
        self.spent += usd or 0
        self.reconsider()

    def reconsider(self) -> None:
        for changed in self._waiting:
            changed.set()


class OpenTurn:
    """A running turn. Leaving it as a context, by whatever way, reports its end."""

    def __init__(self, collector: Collector, turn: Turn, spec: ModelSpec, expected: Tokens) -> None:
        self._collector = collector
        self._turn = turn
        self.expected = expected
        self._streamed = 0
        self._timer: asyncio.TimerHandle | None = None
        self.priced_as = spec
        self.tokens = Tokens()
        """What the provider has reported so far."""
        self.final = False
        self.rejected = False
        self.on_pulse: Callable[[], None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def name_model(self, shown: ModelSpec, priced_as: ModelSpec | None = None) -> None:
        """The model that the response names, which need not be the one that was asked for."""
        self._turn = self._turn.but(model=str(shown))
        self.priced_as = priced_as or shown

    def report(self, tokens: Tokens, *, final: bool = False) -> None:
        self.tokens, self.final = tokens, final
        if tokens.sent:
            self.expected = tokens
        self._collector.reconsider()
        self.grow(0)

    def grow(self, streamed_bytes: int) -> None:
        self._streamed += streamed_bytes
        if self._timer is None and self._turn.state == "running":
            self._timer = asyncio.get_running_loop().call_later(PULSE_SECONDS, self._pulse)

    def reserved(self) -> Decimal:
        return price(self.priced_as, with_answer(self._guess())).usd or Decimal()

    def end(self) -> None:
        if self._turn.state != "running":
            return
        if self._timer:
            self._timer.cancel()
        state = "rejected" if self.rejected else "reported" if self.final else "unreported"
        self._turn = self._turn.but(state=state)
        # A turn that never gave its count is not free: the budget takes the best guess.
        billed = self.tokens if self.final else self._guess()
        self._collector.close(self, None if self.rejected else price(self.priced_as, billed).usd)
        self.publish()

    def publish(self) -> None:
        running = self._turn.state == "running"
        turn = self._turn.but(
            spend=price(self.priced_as, self.tokens),
            estimate=price(self.priced_as, self._guess()) if running else None,
        )
        self._collector.emit(UsageUpdated(turn=turn))

    def _guess(self) -> Tokens:
        return self.expected.but(output=max(self.tokens.output, self._streamed // BYTES_PER_TOKEN))

    def _pulse(self) -> None:
        self._timer = None
        # A store that fails here fails again at the turn's end, where there is a caller to tell.
        with suppress(RennetError):
            self.publish()
            if self.on_pulse:
                self.on_pulse()
