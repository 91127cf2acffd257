"""The `Provider` protocol, and the context through which a provider reports usage and progress."""

import math
import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from rennet_tui.changes.secrets.credentials import mask
from rennet_tui.review.bounds import size
from rennet_tui.review.settings import Effort, Job, ModelSpec, Settings
from rennet_tui.review.state import ActivityKind
from rennet_tui.review.text import one_line
from rennet_tui.review.usage import Tokens, TurnKind
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.request import NoModelError, Request, SeatError
from rennet_tui.seats.usage.budget import TurnSize, highest_cost
from rennet_tui.seats.usage.collector import Collector, OpenTurn
from rennet_tui.seats.usage.estimates import (
    first_input,
    most_tokens,
    output_allowance,
    request_size,
)
from rennet_tui.seats.usage.prices import dollars

ACTIVITY_WIDTH = 200
RESULTS_BYTES = 300_000
"""The most that tool results may add to a seat's conversation. A worker has no limit."""
RESULTS_TOKENS = 2_000
"""The tokens that one turn's tool results are expected to add."""
VERDICT_JOBS: tuple[Job, ...] = ("flagged", "verifier")
"""The jobs that the verdict depends on. When the budget is short, they spend it first."""


class ModelFacts(NamedTuple):
    """What a provider knows of one of its models."""

    window: int
    """The model's context window, in tokens."""
    remote_host: str = ""
    """Where a local server sends the requests for a model that it does not run itself."""


class UnknownModelError(NoModelError):
    """The provider works, but has no model of this name."""


class Provider(Protocol):
    """A way to reach models. Its constructor raises NoModelError if it plainly cannot work."""

    async def describe(self, model: str) -> ModelFacts: ...

    async def run(self, request: Request, call_context: "CallContext") -> str: ...

    async def work(self, order: str, folder: Path, call_context: "CallContext") -> str: ...

    async def close(self) -> None: ...


@dataclass
class CallContext:
    """What a provider gets for one request: it opens turns, runs tools and shows progress here."""

    job: Job
    spec: ModelSpec
    effort: Effort | None
    settings: Settings
    collector: Collector
    warm_until: dict[Hashable, float]
    """When each prefix leaves the provider's cache, on the monotonic clock. Shared by all seats."""
    check_provider: Callable[[], None]
    """Raises the error with which this provider refused another seat, if there is one."""
    on_activity: Callable[[str, ActivityKind], None]
    kind: TurnKind = "draft"
    on_begin: Callable[[], None] | None = None
    on_text: Callable[[str], None] | None = None
    counted_input: int | None = None
    """The first turn's input tokens, where the provider has counted them in advance."""
    remote_host: str = ""
    """The host where a `local:` model really runs, if elsewhere. It is shown as a warning."""
    _opened_at: float = field(default=0, init=False)
    _results_bytes: int = field(default=0, init=False)

    @property
    def token_size(self) -> float:
        """The bytes in one of this model's tokens."""
        return self.collector.token_sizes.of(self.spec)

    def has_cached(self, request: Request) -> tuple[bool, bool]:
        """Whether the provider has cached the request's head, and whether its packet too."""
        now = time.monotonic()
        head, whole = prefixes(self.spec, self.effort, request)
        return self.warm_until.get(head, 0) > now, self.warm_until.get(whole, 0) > now

    def first_input(self, request: Request) -> Tokens:
        """Estimates the input of a request's first turn, given what the cache holds now."""
        head, whole = self.has_cached(request)
        counted = self.counted_input
        token_size = request_size(request) / counted if counted else self.token_size
        return first_input(request, token_size, warm=whole, warm_head=head)

    async def admit(
        self,
        expected: Callable[[], Tokens],
        *,
        most_output: int | None = None,
        least_output: int = 0,
        most_input: int = 0,
        first: Request | None = None,
        later_kind: TurnKind = "tool",
    ) -> OpenTurn:
        """Waits until a turn fits the budget, and opens it. The budget may lower its output limit.

        `expected` estimates its input, and `most_input` is a higher count if that may be dense.
        `most_output` is None for a coding agent, whose output Rennet cannot limit. `first` is the
        request if this is its first turn, and otherwise None.
        """

        def need() -> TurnSize:
            tokens = expected()
            least = least_output or output_allowance(tokens, self.effort)
            return TurnSize(max(tokens.sent, most_input), least, most_output or least)

        if first:
            self.check_provider()
        output, usd = most_output, Decimal()
        if limit := self.settings.budget:
            if first and not self.counted_input:
                most_input = sum(map(most_tokens, (first.head, first.packet, first.task)))
            goes_first = self.job in VERDICT_JOBS
            output, usd = await self.collector.budget.admit(
                limit, self.spec, need, goes_first=goes_first
            )
        if first:
            self.check_provider()
        kind, sent_bytes = (self.kind, request_size(first)) if first else (later_kind, 0)
        turn = self.open(kind, expected(), sent_bytes)
        turn.output_limit = most_output and output
        turn.reserve(usd)
        return turn

    def affords_turn_after(self, turn: OpenTurn) -> bool:
        """Whether the budget would still have room for the next turn, if this one called tools."""
        if not (limit := self.settings.budget):
            return True
        expected = turn.expected
        left = limit - self.collector.budget.spent - dollars(self.spec, expected)
        return highest_cost(self.spec, expected.total + RESULTS_TOKENS, expected.output) <= left

    def open(self, kind: TurnKind, expected: Tokens, sent_bytes: int = 0) -> OpenTurn:
        """Starts counting a turn without a budget check, as for one that a coding agent began."""
        self._opened_at = time.monotonic()
        self.say("thinking")
        expected = expected.replace(output=output_allowance(expected, self.effort))
        return self.collector.open(self.job, kind, self.spec, expected, sent_bytes)

    def begin(self, request: Request) -> None:
        """Records that a response has begun, so other seats can read its prefix from the cache."""
        until = self._opened_at + self.settings.cache_seconds
        self.warm_until.update(dict.fromkeys(prefixes(self.spec, self.effort, request), until))
        if self.on_begin:
            self.on_begin()

    def show(self, text: str) -> None:
        """Passes on the answer so far, for a screen that shows it as it arrives."""
        if self.on_text and text:
            self.on_text(text)

    def say(self, text: str) -> None:
        """Shows a status, such as that the seat is thinking, writing or waiting."""
        if self.remote_host:
            self.on_activity(not_local(self.spec, self.remote_host), "warning")
        else:
            self.on_activity(text, "status")

    def say_retry(self, reason: str, wait: float | None = None) -> None:
        when = "" if wait is None else f" in {math.ceil(wait)} s"
        self.on_activity(f"retrying{when}: {reason}", "warning")

    def say_call(self, name: str, arguments: Mapping[str, Any]) -> None:
        subject = next((value for value in arguments.values() if isinstance(value, str)), "")
        self.on_activity(one_line(mask(f"{name} {subject}")[:ACTIVITY_WIDTH]).strip(), "tool")

    async def call(self, request: Request, name: str, arguments: Any) -> str:
        """Runs a tool that the model called. Returns its result, or why it was not run."""
        tool = next((tool for tool in request.tools if tool.name == name), None)
        if tool is None or not isinstance(arguments, Mapping):
            return prompt("wrong-tool-call")
        if self.has_room(request):
            self.say_call(name, arguments)
            result = await tool.call(arguments)
            if self.has_room(request):  # calls that ran at the same time may have used it up
                self._results_bytes += size(result)
                return result
        return prompt("tool-results-full")

    def has_room(self, request: Request) -> bool:
        """Whether the seat may be given more tool results."""
        return request.schema is None or self._results_bytes < RESULTS_BYTES


def prefixes(spec: ModelSpec, effort: Effort | None, request: Request) -> tuple[Hashable, Hashable]:
    """Cache keys for a request's head (all before the packet), and for its whole shared prefix."""
    head = hash((spec, effort, request.head))
    return head, hash((head, request.packet)) if request.shares_packet else head


def not_local(spec: ModelSpec, host: str) -> str:
    return f"{spec} is not local: Ollama sends the code to {host}"


def not_an_agent(spec: ModelSpec) -> SeatError:
    return SeatError(f"{spec} is a model, not a coding agent. Use --worker builtin.")


def closing_note(request: Request, tool_turns: int) -> str:
    """Text to add to tool results once the seat must answer. Raises if it keeps calling tools."""
    if tool_turns > request.tool_turns + 1:
        raise SeatError(f"The model kept calling tools after {request.tool_turns} turns of them.")
    return prompt("answer-now") if tool_turns >= request.tool_turns else ""
