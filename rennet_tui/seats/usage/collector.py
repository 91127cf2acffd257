"""Reports each turn's tokens and cost as events, and charges the cost to the budget."""

import asyncio
import secrets
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Self

from rennet_tui.review.errors import RennetError
from rennet_tui.review.model import Event
from rennet_tui.review.settings import ModelSpec
from rennet_tui.review.usage import Spend, Tokens, Turn, TurnKind, UsageUpdated
from rennet_tui.seats.usage.budget import Budget
from rennet_tui.seats.usage.estimates import TokenSizes
from rennet_tui.seats.usage.prices import dollars, price

PULSE_SECONDS = 0.1
"""The least time between two usage updates for one streaming turn."""


class Collector:
    """Counts the usage of all turns. `place` returns the current generation and round numbers."""

    def __init__(
        self,
        emit: Callable[[Event], object],
        place: Callable[[], tuple[int, int]],
        earlier: Iterable[Turn],
    ) -> None:
        self.emit = emit
        self.place = place
        self.budget = Budget()
        self.token_sizes = TokenSizes(earlier)

    def open(
        self, job: str, kind: TurnKind, spec: ModelSpec, expected: Tokens, sent_bytes: int = 0
    ) -> "OpenTurn":
        """Starts counting a turn. `expected` holds its estimated input and output tokens."""
        generation, round_ = self.place()
        turn = Turn(
            id=secrets.token_hex(8),
            job=job,
            kind=kind,
            model=str(spec),
            generation=generation,
            round=round_,
            at=time.time(),
            asked_of=str(spec),
            sent_bytes=sent_bytes,
        )
        opened = OpenTurn(self, turn, spec, expected)
        opened.publish()
        return opened


class OpenTurn:
    """The usage of a running turn. Leaving its `with` block, even by an error, reports its end."""

    def __init__(self, collector: Collector, turn: Turn, spec: ModelSpec, expected: Tokens) -> None:
        self._collector = collector
        self._turn = turn
        self._spec = spec
        self.expected = expected
        self._streamed = 0
        self._timer: asyncio.TimerHandle | None = None
        self.priced_as = spec
        self.output_limit: int | None = None
        """The most tokens that the turn may write. None where a coding agent decides that."""
        self.tokens = Tokens()
        """The tokens that the provider has reported so far."""
        self.final = False
        self.rejected = False
        self.on_pulse: Callable[[], None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def name_model(self, shown: ModelSpec, priced_as: ModelSpec | None = None) -> None:
        """Records the model that the response names, which may differ from the one requested."""
        self._turn = self._turn.replace(model=str(shown))
        named = priced_as or shown
        # A gateway may answer under a name of its own, which has no price.
        self.priced_as = self._spec if price(named, Tokens()).usd is None else named

    def reserve(self, usd: Decimal) -> None:
        self._collector.budget.reserve(self._turn.id, usd)

    def report(self, tokens: Tokens, *, final: bool = False) -> None:
        """Takes the provider's cumulative token count. With `final`, no later count will come."""
        if tokens.sent and not self.tokens.sent:
            self._learn_input_size(tokens)
        self.tokens, self.final = tokens, final
        if tokens.sent:
            self.expected = tokens.replace(output=self.expected.output)
        self.grow(0)

    def grow(self, streamed_bytes: int) -> None:
        """Counts newly streamed bytes toward the estimate, and schedules a usage update."""
        self._streamed += streamed_bytes
        if self._timer is None and self._turn.state == "running":
            self._timer = asyncio.get_running_loop().call_later(PULSE_SECONDS, self._send_update)

    def end(self) -> None:
        if self._turn.state != "running":
            return
        if self._timer:
            self._timer.cancel()
        state = "rejected" if self.rejected else "reported" if self.final else "unreported"
        self._turn = self._turn.replace(state=state)
        billed = self.tokens
        if not self.final:
            # With no final count, charge the estimate: thinking is billed but may not be streamed.
            output = max(self.expected.output, self._estimate().output)
            billed = self.expected.replace(output=min(output, self.output_limit or output))
        usd = Decimal() if self.rejected else dollars(self.priced_as, billed)
        self._collector.budget.charge(self._turn.id, usd)
        self.publish()

    def publish(self) -> None:
        running = self._turn.state == "running"
        turn = self._turn.replace(
            spend=price(self.priced_as, self.tokens),
            estimate=price(self.priced_as, self._estimate()) if running else None,
        )
        self._collector.emit(UsageUpdated(turn=turn))

    def _learn_input_size(self, tokens: Tokens) -> None:
        """Corrects later estimates and this turn's reservation by the provider's input count."""
        self._collector.token_sizes.learn(self._turn.replace(spend=Spend(tokens=tokens)))
        most = tokens.replace(output=self.output_limit or self.expected.output)
        self.reserve(dollars(self.priced_as, most))

    def _estimate(self) -> Tokens:
        streamed = int(self._streamed / self._collector.token_sizes.of(self._spec))
        return self.expected.replace(output=max(self.tokens.output, streamed))

    def _send_update(self) -> None:
        self._timer = None
        # A timer has no caller to raise to. If the store is failing, `end` will raise the error.
        with suppress(RennetError):
            self.publish()
            if self.on_pulse:
                self.on_pulse()
