"""Builds one response from the Messages API's stream events, counting it as it comes."""

import json
from collections.abc import Callable
from typing import Any

from rennet_tui.review.bounds import size
from rennet_tui.review.usage import Tokens
from rennet_tui.seats.request import CutOffError, SeatError, TooLongError
from rennet_tui.seats.usage.collector import OpenTurn

Json = dict[str, Any]

USAGE_FIELDS = {
    "input": "input_tokens",
    "output": "output_tokens",
    "cache_read": "cache_read_input_tokens",
    "cache_creation": "cache_creation_input_tokens",
}
DELTA_FIELDS = ("text", "thinking", "signature", "partial_json")
READ_EVENTS = ("message_start", "content_block_start", "content_block_delta", "message_delta")


class UnreadableError(Exception):
    """A stream holds an event that does not have the API's documented form."""


class StreamError(Exception):
    """An error that a service sent inside a stream. It has the attributes of an SDK's errors."""

    def __init__(self, body: dict[Any, Any]) -> None:
        self.body = body
        self.message = str(body.get("message") or "")
        self.code = str(body.get("code") or "")
        self.type = body.get("type")


def tokens_of(usage: object, before: Tokens) -> Tokens:
    """Updates `before` with an event's cumulative counts. One that is missing stays as it was."""
    if not isinstance(usage, dict):
        return before
    given = {kind: usage.get(name) for kind, name in USAGE_FIELDS.items()}
    return before.replace(**{kind: n for kind, n in given.items() if isinstance(n, int) and n >= 0})


def check_ending(stop_reason: str | None) -> None:
    """Raises the matching error if this stop reason leaves no usable answer."""
    match stop_reason:
        case "refusal":
            raise SeatError("The model refused to answer. Try another with --model.")
        case "max_tokens":
            raise CutOffError("The answer was cut off at the model's output limit (max_tokens).")
        case "model_context_window_exceeded":
            raise TooLongError("The prompt and its answer are too long for the model's window.")
        case "schema_enforcement_failed":
            raise SeatError("The model could not keep to the schema (schema_enforcement_failed).")


class Response:
    """One streamed response: its content blocks so far, and why it stopped."""

    def __init__(self, turn: OpenTurn, say: Callable[[str], None]) -> None:
        self._turn = turn
        self._say = say
        self._blocks: dict[int, Json] = {}
        self.stop_reason: str | None = None

    def take(self, event: object) -> None:
        """Adds one stream event to the response, and reports its tokens to the turn."""
        match event:
            case {"type": "message_start", "message": dict(message)}:
                self._turn.report(tokens_of(message.get("usage"), Tokens()))
            case {"type": "content_block_start", "index": int(at), "content_block": dict(block)}:
                self._start(at, block)
            case {"type": "content_block_delta", "index": int(at), "delta": dict(delta)}:
                block = self._blocks.setdefault(at, {"type": "text"})
                for name in DELTA_FIELDS:
                    if isinstance(piece := delta.get(name), str):
                        block[name] = (block.get(name) or "") + piece
                        self._turn.grow(0 if name == "signature" else size(piece))
            case {"type": "message_delta", "delta": dict(delta), **rest}:
                self.stop_reason = delta.get("stop_reason")
                usage = rest.get("usage")
                counted = isinstance(usage, dict) and usage.get("output_tokens") is not None
                self._turn.report(tokens_of(usage, self._turn.tokens), final=counted)
            case {"type": str(kind)} if kind not in READ_EVENTS:
                pass
            case _:
                raise UnreadableError

    def text(self, answer_tool: str | None = None) -> str:
        """The answer so far: the arguments of `answer_tool` if it was called, or the last text."""
        for block in self._blocks.values():
            if block["type"] == "tool_use" and block["name"] == answer_tool:
                whole = json.dumps(block["input"]) if block.get("input") else ""
                return str(block.get("partial_json") or whole)
        return next((b["text"] for b in reversed(self._blocks.values()) if _has_text(b)), "")

    def content(self) -> list[Json]:
        """The blocks as they go back in a tool loop. The API refuses an empty text."""
        blocks = [dict(block) for block in self._blocks.values()]
        for block in blocks:
            if arguments := block.pop("partial_json", ""):
                try:
                    block["input"] = json.loads(arguments)
                except ValueError:
                    block["input"] = {}
        return [b for b in blocks if b["type"] != "text" or _has_text(b)]

    def calls(self) -> list[Json]:
        return [block for block in self.content() if block["type"] == "tool_use"]

    def _start(self, at: int, block: Json) -> None:
        required = ("type", "id", "name") if block.get("type") == "tool_use" else ("type",)
        if not all(isinstance(block.get(name), str) for name in required):
            raise UnreadableError
        self._blocks[at] = dict(block)
        if block["type"] == "text":
            self._say("writing")


def _has_text(block: Json) -> bool:
    return block["type"] == "text" and bool((block.get("text") or "").strip())
