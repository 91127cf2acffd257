"""Counts the turns of a coding agent, which runs its own loop, and bounds a seat's tool calls."""

from functools import partial
from typing import Any, Self

from rennet_tui.review.usage import Tokens
from rennet_tui.seats.providers.base import CallContext, closing_note
from rennet_tui.seats.request import Request
from rennet_tui.seats.retries import NO_PINGS_FACTOR
from rennet_tui.seats.usage.collector import OpenTurn
from rennet_tui.seats.usage.estimates import next_input


class AgentTurns:
    """Follows an agent's turns as it reports them, and records the usage of each.

    With `worker`, the agent may take any number of turns and be silent for any time.
    """

    def __init__(
        self, call_context: CallContext, request: Request, *, worker: bool = False
    ) -> None:
        self.call_context = call_context
        self.request = request
        self.worker = worker
        self.open: OpenTurn | None = None
        self.asked = False
        """Whether the agent has been given its task. Until then, nothing can have been billed."""
        self.begun = False
        """Whether the open turn's response has begun."""
        self.counted = Tokens()
        self._answered = 0
        self._last = Tokens()

    async def __aenter__(self) -> Self:
        expected = partial(self.call_context.first_input, self.request)
        self.open = await self.call_context.admit(expected, first=self.request)
        self._first_input = self.open.expected
        return self

    async def __aexit__(self, *_: object) -> None:
        self.end(rejected=not self.asked)

    @property
    def silence(self) -> float | None:
        """How many seconds the agent may send nothing before it counts as stalled."""
        return None if self.worker else self.call_context.settings.stall_seconds * NO_PINGS_FACTOR

    def current(self) -> OpenTurn:
        """The running turn. If the last one has ended, this opens the next."""
        if self.open is None and self._answered:
            self.open = self.call_context.open("tool", next_input(self._last))
            if not self.worker:
                closing_note(self.request, self._answered)  # raises past the last tool turn
        self.open = self.open or self.call_context.open(self.call_context.kind, self._first_input)
        return self.open

    def begin(self) -> OpenTurn:
        """Records that the running turn's response has begun, and returns that turn."""
        turn = self.current()
        if not self.begun:
            self.begun = True
            self.call_context.begin(self.request)
        return turn

    def end(self, *, rejected: bool = False) -> None:
        """Ends the running turn, if any. `rejected` says that the service turned it away."""
        if turn := self.open:
            turn.rejected = rejected and not self.begun
            self.open, self.begun = None, False
            self.counted += turn.tokens
            if turn.final:
                self._answered, self._last = self._answered + 1, turn.tokens
            turn.end()

    async def call(self, name: str, arguments: Any) -> str:
        """Runs a tool for the agent. At the limit of tool turns, it is told to answer."""
        number = min(self._answered + self.begun, self.request.tool_turns + 1)
        note = closing_note(self.request, number)
        if number > self.request.tool_turns:
            return note
        text = await self.call_context.call(self.request, name, arguments)
        return f"{text}\n\n{note}" if note else text


def as_request(order: str) -> Request:
    """A work order as a request, which has no system text, packet or schema."""
    return Request(system="", packet="", task=order, schema=None, shares_packet=False)
