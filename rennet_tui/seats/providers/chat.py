"""Translates between the Messages API, which the tool loop speaks, and Chat Completions."""

from collections.abc import AsyncGenerator, AsyncIterable, Iterator

from rennet_tui.seats.providers.stream import Json, UnreadableError
from rennet_tui.seats.request import compact

STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal"}


def chat_body(body: Json, cache_mark: Json | None = None) -> Json:
    """A Messages request as a chat request.

    `cache_mark` is what the service takes in place of `cache_control`, if anything.
    """

    def content(blocks: list[Json], field: str = "text") -> str | list[Json]:
        if cache_mark is None:  # not every server takes a list of parts
            return "\n\n".join(block[field] for block in blocks)
        return [
            {
                "type": "text",
                "text": block[field],
                **(cache_mark if "cache_control" in block else {}),
            }
            for block in blocks
        ]

    messages = [{"role": "system", "content": content(body["system"])}] if "system" in body else []
    for message in body["messages"]:
        blocks = message["content"]
        if message["role"] == "assistant":
            messages.append(_assistant_message(blocks))
            continue
        for result in _of_type(blocks, "tool_result"):
            answer = content([result], "content")
            messages.append(
                {"role": "tool", "tool_call_id": result["tool_use_id"], "content": answer}
            )
        if texts := _of_type(blocks, "text"):
            messages.append({"role": "user", "content": content(texts)})
    chat = {name: body[name] for name in ("model", "max_tokens", "stream")}
    chat |= {"messages": messages, "stream_options": {"include_usage": True}}
    if "tools" in body:
        chat["tools"] = [{"type": "function", "function": _function(t)} for t in body["tools"]]
    output = body.get("output_config", {})
    if "format" in output:
        named = {"name": "answer", "schema": output["format"]["schema"], "strict": True}
        chat["response_format"] = {"type": "json_schema", "json_schema": named}
    if effort := output.get("effort"):
        chat["reasoning_effort"] = "xhigh" if effort == "max" else effort
    return chat


async def message_events(chunks: AsyncIterable[object]) -> AsyncGenerator[Json, None]:
    """A chat stream as the Messages API's events."""
    blocks, begun = _Blocks(), False
    ending, usage = None, None
    async for chunk in chunks:
        if not isinstance(chunk, dict):
            raise UnreadableError
        if not begun:
            begun = True
            yield {"type": "message_start", "message": {"model": chunk.get("model")}}
        usage = chunk.get("usage") or usage
        for choice in _objects(chunk.get("choices")):
            ending = choice.get("finish_reason") or ending
            for event in blocks.events(_object(choice.get("delta"))):
                yield event
    if ending and ending != "error":
        reason = "refusal" if blocks.refused else STOP_REASONS.get(ending, "end_turn")
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": _usage(usage)}


class _Blocks:
    """Numbers a chat response's thinking, text and tool calls as content blocks."""

    def __init__(self) -> None:
        self._indexes: dict[object, int] = {}
        self._calls: dict[object, str] = {}
        """The id of the call that is arriving at each of the chat stream's indexes."""
        self.refused = False

    def events(self, delta: Json) -> Iterator[Json]:
        self.refused |= bool(delta.get("refusal"))
        for kind, field in (("thinking", "reasoning_content"), ("text", "content")):
            if piece := delta.get(field):
                yield from self._add(kind, {"type": kind}, {kind: piece})
        for call in _objects(delta.get("tool_calls")):
            # Only a call's first piece has its id, and Gemini gives every call the same index.
            at, function = call.get("index"), _object(call.get("function"))
            key = call.get("id") or self._calls.get(at) or f"call_{len(self._indexes)}"
            self._calls[at] = key
            start: Json = {"type": "tool_use", "id": key, "name": function.get("name"), "input": {}}
            start["extra_content"] = call.get("extra_content")
            yield from self._add(key, start, {"partial_json": function.get("arguments")})

    def _add(self, key: str, start: Json, delta: Json) -> Iterator[Json]:
        if key not in self._indexes:
            at = self._indexes[key] = len(self._indexes)
            yield {"type": "content_block_start", "index": at, "content_block": start}
        yield {"type": "content_block_delta", "index": self._indexes[key], "delta": delta}


def _assistant_message(blocks: list[Json]) -> Json:
    """DeepSeek wants its thinking back in a tool loop, and Gemini each call's `extra_content`."""
    calls = []
    for call in _of_type(blocks, "tool_use"):
        function = {"name": call["name"], "arguments": compact(call["input"])}
        extra = {"extra_content": call["extra_content"]} if call["extra_content"] else {}
        calls.append({"id": call["id"], "type": "function", "function": function, **extra})
    text = "".join(block["text"] for block in _of_type(blocks, "text"))
    message = {"role": "assistant", "content": text or None, "tool_calls": calls}
    if thinking := _of_type(blocks, "thinking"):
        message["reasoning_content"] = thinking[0]["thinking"]
    return message


def _function(tool: Json) -> Json:
    described = {name: tool[name] for name in ("name", "description") if name in tool}
    return described | {"parameters": tool["input_schema"]}


def _usage(usage: object) -> Json:
    """A chat service's count of the input includes what was cached, and the Messages API's not."""
    match usage:
        case {"prompt_tokens": int(sent), "completion_tokens": int(output)}:
            rest = _object(usage)
            details = _object(rest.get("prompt_tokens_details"))
            read = details.get("cached_tokens") or rest.get("prompt_cache_hit_tokens") or 0
            written = details.get("cache_write_tokens") or 0
            return {
                "input_tokens": max(sent - read - written, 0),
                "cache_read_input_tokens": read,
                "cache_creation_input_tokens": written,
                # Gemini counts thinking in the total alone.
                "output_tokens": max(output, (rest.get("total_tokens") or 0) - sent),
            }
    return {}


def _of_type(blocks: list[Json], kind: str) -> list[Json]:
    return [block for block in blocks if block["type"] == kind]


def _object(value: object) -> Json:
    if value is not None and not isinstance(value, dict):
        raise UnreadableError
    return value or {}


def _objects(value: object) -> list[Json]:
    if value is not None and not isinstance(value, list):
        raise UnreadableError
    return [_object(each) for each in value or ()]
