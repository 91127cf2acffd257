"""The request that a seat is sent, and the errors that any provider may raise for it."""

import json
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from rennet_tui.changes.secrets.credentials import mask
from rennet_tui.review.errors import IncompleteError

_FILE_DIFF = re.compile(r"(?m)^(=== (.+?)(?: \(.*\))?\n)((?:[-+ @\\].*(?:\n|\Z))+)")
"""Matches one file's header and hunks in a packet."""


@dataclass(frozen=True)
class Tool:
    """A function that a model may call."""

    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON schema of the arguments."""
    call: Callable[[Mapping[str, Any]], Awaitable[str]]
    """Runs the tool and returns text of bounded size. A bad call returns its error as text."""


@dataclass(frozen=True)
class Request:
    """All that one seat is sent. Requests that differ only in `task` share a cached prefix."""

    system: str
    packet: str
    """The diff and its context. Empty for a job that needs no diff."""
    task: str
    schema: dict[str, Any] | None
    """The JSON schema that the answer must fit. None for free text."""
    tools: Sequence[Tool] = ()
    tool_turns: int = 8
    """After this many turns of tool calls, the seat is told to answer with what it has."""
    shares_packet: bool = True
    """Whether another seat will read this packet, which makes it worth a cache write."""
    expects_calls: bool = False
    """Whether a second turn is likely, which makes the task worth a cache write too."""
    on_restart: Callable[[], None] = lambda: None
    """To call before the conversation starts over, since tools omit what they have returned."""

    def __post_init__(self) -> None:
        """Masks secrets. Every call to a model is a Request, so none can skip this."""
        for name in ("system", "packet", "task"):
            object.__setattr__(self, name, mask_prompt(getattr(self, name)))

    @cached_property
    def head(self) -> str:
        """The part that comes before the packet: the schema, tools and system text."""
        parts = [self.schema] if self.schema else []
        return "".join([*map(compact, [*parts, *tool_definitions(self)]), self.system])


@lru_cache(maxsize=64)  # every seat's request repeats the packet
def mask_prompt(text: str) -> str:
    """Masks secrets in a prompt. Each diff in it is masked by the rules for its file's type."""
    parts, done = [], 0
    for found in _FILE_DIFF.finditer(text):
        header, path, hunks = found.groups()
        rows = hunks.split("\n")
        masked = mask("\n".join([row[1:] for row in rows]), path).split("\n")
        diff = "\n".join([row[:1] + line for row, line in zip(rows, masked, strict=True)])
        parts += [mask(text[done : found.start()]), header, diff]
        done = found.end()
    return "".join([*parts, mask(text[done:])])


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def tool_definitions(request: Request) -> list[dict[str, Any]]:
    return [
        {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
        for tool in request.tools
    ]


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
        """When the limit resets, in seconds since the epoch."""


class TooLongError(SeatError):
    """The prompt is over the model's window."""


class CutOffError(SeatError):
    """The answer reached the output limit before it ended."""


class BudgetError(SeatError):
    """The turn could have passed `--budget`, so it did not start."""
