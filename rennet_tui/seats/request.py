"""What a seat is asked, and the ways in which it can fail, whatever the provider."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rennet_tui.review.errors import IncompleteError
from rennet_tui.seats.masking import mask_prompt


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON schema of the arguments."""
    call: Callable[[Mapping[str, Any]], Awaitable[str]]
    """Gives bounded text. A wrong call gives a line that says so; it never raises."""


@dataclass(frozen=True)
class Request:
    """One ephemeral session. Seats that differ only in `task` share a cached prefix."""

    system: str
    packet: str
    """May be empty."""
    task: str
    schema: dict[str, Any] | None
    """The output format. None for free text."""
    tools: Sequence[Tool] = ()
    tool_turns: int = 8
    """After this many turns of tool calls, the seat is told to answer with what it has."""
    shares_packet: bool = True
    """Whether another seat will read this packet, which makes it worth a cache write."""

    def __post_init__(self) -> None:
        """No model is asked but through a request, so none sees a secret that got this far."""
        for name in ("system", "packet", "task"):
            object.__setattr__(self, name, mask_prompt(getattr(self, name)))


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def tool_definitions(request: Request) -> list[dict[str, Any]]:
    return [
        {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
        for tool in request.tools
    ]


def head_of(request: Request) -> str:
    """All that comes before the packet: the schema, the tools and the system text."""
    parts = [request.schema] if request.schema else []
    return "".join([*map(compact, [*parts, *tool_definitions(request)]), request.system])


class SeatError(IncompleteError):
    """A seat gave no usable answer. The message names why, and is shown on its board."""


class NoModelError(SeatError):
    """No seat of this provider can run: no credentials, a rejected key, no extra, no server."""


class NoCredentialsError(NoModelError):
    """The default model has no credentials, as on a first run."""


class LimitError(SeatError):
    """The provider's usage limit was reached."""

    def __init__(self, message: str, until: float) -> None:
        super().__init__(message)
        self.until = until
        """Seconds since the epoch when it resets."""


class TooLongError(SeatError):
    """The prompt is over the model's window."""


class CutOffError(SeatError):
    """The answer reached the output limit before it ended."""


class BudgetError(SeatError):
    """The turn could have passed `--budget`, so it did not start."""
