"""Builds one response from the Messages API's stream events, counting it as it comes."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from rennet_tui.review.bounds import size
from rennet_tui.review.usage import Tokens
from rennet_tui.seats.collector import OpenTurn
from rennet_tui.seats.request import CutOffError, SeatError, TooLongError

Json = dict[str, Any]

USAGE_FIELDS = {
    "input": "input_tokens",
    "output": "output_tokens",
    "cache_read": "cache_read_input_tokens",
    "cache_creation": "cache_creation_input_tokens",
}
DELTA_FIELDS = ("text", "thinking", "signature", "partial_json")


def tokens_of(usage: Mapping[str, Any] | None, before: Tokens) -> Tokens:
    """Counts are cumulative, and one that is missing or null stays as it was."""
    given = {kind: (usage or {}).get(name) for kind, name in USAGE_FIELDS.items()}
    return before.but(**{kind: n for kind, n in given.items() if isinstance(n, int) and n >= 0})


def check_ending(stop_reason: str | None) -> None:
    """Names an ending that leaves no usable answer."""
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
    def __init__(self, turn: OpenTurn, say: Callable[[str], None]) -> None:
        self._turn = turn
        self._say = say
        self._blocks: dict[int, Json] = {}
        self.stop_reason: str | None = None

    def take(self, event: Json) -> None:
        match event.get("type"):
            case "message_start":
                self._turn.report(tokens_of(event["message"].get("usage"), Tokens()))
            case "content_block_start":
                block = self._blocks[event["index"]] = dict(event["content_block"])
                if block["type"] == "text":
                    self._say("writing")
            case "content_block_delta":
                block = self._blocks.setdefault(event["index"], {"type": "text"})
                for name in DELTA_FIELDS:
                    if piece := event["delta"].get(name):
                        block[name] = (block.get(name) or "") + piece
                        self._turn.grow(0 if name == "signature" else size(piece))
            case "message_delta":
                self.stop_reason = event["delta"].get("stop_reason")
                usage = event.get("usage") or {}
                counted = usage.get("output_tokens") is not None
                self._turn.report(tokens_of(usage, self._turn.tokens), final=counted)

    def text(self, answer_tool: str | None = None) -> str:
        """The answer so far: the arguments of `answer_tool` if it was called, or else the text."""
        for block in self._blocks.values():
            if block["type"] == "tool_use" and block["name"] == answer_tool:
                whole = json.dumps(block["input"]) if block.get("input") else ""
                return str(block.get("partial_json") or whole)
        return "".join(b.get("text", "") for b in self._blocks.values() if b["type"] == "text")

    def content(self) -> list[Json]:
        """The blocks as they go back in a tool loop. The API refuses an empty text."""
        blocks = [dict(block) for block in self._blocks.values()]
        for block in blocks:
            if arguments := block.pop("partial_json", ""):
                try:
                    block["input"] = json.loads(arguments)
                except ValueError:
                    block["input"] = {}
        return [b for b in blocks if b["type"] != "text" or b.get("text", "").strip()]

    def calls(self) -> list[Json]:
        return [block for block in self.content() if block["type"] == "tool_use"]
