"""What a provider must do, and what it is given to do it with: one seat's turns and tools."""

import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from rennet_tui.changes.credentials import mask
from rennet_tui.review.settings import Effort, Job, ModelSpec, Settings
from rennet_tui.review.text import one_line
from rennet_tui.review.usage import Tokens, TurnKind
from rennet_tui.seats.collector import Collector, OpenTurn
from rennet_tui.seats.estimates import first_input
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.request import NoModelError, Request, SeatError, head_of

ACTIVITY_WIDTH = 200


class UnknownModelError(NoModelError):
    """The provider works, but has no model of this name."""


class Provider(Protocol):
    """Constructing one raises NoModelError where it plainly cannot work."""

    async def window(self, model: str) -> int: ...

    async def run(self, request: Request, sitting: "Sitting") -> str: ...

    async def work(self, order: str, folder: Path, sitting: "Sitting") -> str: ...

    async def close(self) -> None: ...


@dataclass
class Sitting:
    """One seat at work on one request."""

    job: Job
    spec: ModelSpec
    effort: Effort | None
    settings: Settings
    collector: Collector
    warm_until: dict[Hashable, float]
    """When each prefix leaves the provider's cache, on the monotonic clock. Shared by all seats."""
    check_provider: Callable[[], None]
    """Raises what stopped another seat of this provider."""
    say: Callable[[str], None]
    kind: TurnKind = "draft"
    on_begin: Callable[[], None] | None = None
    on_text: Callable[[str], None] | None = None
    _opened_at: float = field(default=0, init=False)

    async def first_turn(self, request: Request) -> OpenTurn:
        def expected() -> Tokens:
            now = time.monotonic()
            head, whole = (
                self.warm_until.get(key, 0) > now
                for key in prefixes(self.spec, self.effort, request)
            )
            return first_input(request, warm=whole, warm_head=head)

        self.check_provider()
        await self.collector.admit(self.spec, expected, self.settings.budget)
        self.check_provider()
        return self.open(self.kind, expected())

    async def tool_turn(self, expected: Tokens) -> OpenTurn:
        await self.collector.admit(self.spec, lambda: expected, self.settings.budget)
        return self.open("tool", expected)

    def open(self, kind: TurnKind, expected: Tokens) -> OpenTurn:
        """Counts a turn without admitting it: a coding agent starts its own."""
        self._opened_at = time.monotonic()
        self.say("thinking")
        return self.collector.open(self.job, kind, self.spec, expected)

    def begin(self, request: Request) -> None:
        """A response has begun, so its prefix can be read from the cache."""
        until = self._opened_at + self.settings.cache_seconds
        self.warm_until.update(dict.fromkeys(prefixes(self.spec, self.effort, request), until))
        if self.on_begin:
            self.on_begin()

    def show(self, text: str) -> None:
        if self.on_text and text:
            self.on_text(text)

    def say_call(self, name: str, arguments: Mapping[str, Any]) -> None:
        subject = next((value for value in arguments.values() if isinstance(value, str)), "")
        self.say(one_line(mask(f"{name} {subject}")[:ACTIVITY_WIDTH]).strip())

    async def call(self, request: Request, name: str, arguments: Any) -> str:
        tool = next((tool for tool in request.tools if tool.name == name), None)
        if tool is None or not isinstance(arguments, Mapping):
            return prompt("wrong-tool-call")
        self.say_call(name, arguments)
        return await tool.call(arguments)


def prefixes(spec: ModelSpec, effort: Effort | None, request: Request) -> tuple[Hashable, Hashable]:
    """The cache's keys for what comes before the packet, and for all that seats share."""
    head = hash((spec, effort, head_of(request)))
    return head, hash((head, request.packet)) if request.shares_packet else head


def not_an_agent(spec: ModelSpec) -> SeatError:
    return SeatError(f"{spec} is a model, not a coding agent. Use --worker builtin.")


def closing_note(request: Request, tool_turns: int) -> str:
    """What follows the results of this turn of tool calls. A seat that goes on past it fails."""
    if tool_turns > request.tool_turns + 1:
        raise SeatError(f"The model kept calling tools after {request.tool_turns} turns of them.")
    return prompt("answer-now") if tool_turns >= request.tool_turns else ""
