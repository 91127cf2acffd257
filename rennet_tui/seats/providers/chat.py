"""Translates between the Messages API, which the tool loop speaks, and Chat Completions."""

from collections.abc import AsyncGenerator, AsyncIterable, Iterator

from rennet_tui.seats.providers.stream import Json, StreamError, UnreadableError
from rennet_tui.seats.request import compact

STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal"}
FAILED_ENDINGS = ("error", "aborted", "insufficient_system_resource")
"""The finish reasons with which OpenRouter and DeepSeek end a response that broke off."""
REASONING_FIELDS = ("reasoning_content", "reasoning")
"""A model's thinking comes in the first from DeepSeek and llama.cpp, and the second from others."""
REASONING_TEXTS = ("text", "summary", "signature")
"""The fields of one of OpenRouter's `reasoning_details` that arrive in pieces."""


def chat_body(
    body: Json, cache_mark: Json | None = None, limit_field: str | None = "max_tokens"
) -> Json:
    """Turns a Messages request into a Chat Completions request.

    `cache_mark` holds the fields that replace `cache_control` on a block, if the model takes any.
    `limit_field` is the service's name for `max_tokens`, or None to send no limit.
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
    chat = {"model": body["model"], "messages": messages}
    chat |= {"stream": True, "stream_options": {"include_usage": True}}
    if limit_field:
        chat[limit_field] = body["max_tokens"]
    if "tools" in body:
        chat["tools"] = [{"type": "function", "function": function_of(t)} for t in body["tools"]]
    if "tool_choice" in body:
        chat["tool_choice"] = "required"
    output = body.get("output_config", {})
    if "format" in output:
        named = {"name": "answer", "schema": output["format"]["schema"], "strict": True}
        chat["response_format"] = {"type": "json_schema", "json_schema": named}
    if effort := output.get("effort"):
        chat["reasoning_effort"] = effort
    return chat


async def message_events(chunks: AsyncIterable[object]) -> AsyncGenerator[Json, None]:
    """Turns a Chat Completions stream into the Messages API's events."""
    blocks, begun = _Blocks(), False
    ending, usage = None, None
    async for chunk in chunks:
        if not isinstance(chunk, dict):
            raise UnreadableError
        if error := chunk.get("error"):
            raise StreamError(error if isinstance(error, dict) else {"message": error})
        if not begun:
            begun = True
            yield {"type": "message_start", "message": {"model": chunk.get("model")}}
        usage = chunk.get("usage") or usage
        for choice in _objects(chunk.get("choices")):
            ending = choice.get("finish_reason") or ending
            for event in blocks.events(_object(choice.get("delta"))):
                yield event
    if ending and ending not in FAILED_ENDINGS:
        for event in blocks.last_events():
            yield event
        reason = "refusal" if blocks.refused else STOP_REASONS.get(ending, "end_turn")
        delta = {"stop_reason": reason}
        yield {"type": "message_delta", "delta": delta, "usage": message_usage(usage)}


class _Blocks:
    """Numbers a chat response's thinking, text and tool calls as content blocks."""

    def __init__(self) -> None:
        self._indexes: dict[object, int] = {}
        self._calls: dict[object, str] = {}
        """The id of the call that is arriving at each of the chat stream's indexes."""
        self._details: list[Json] = []
        """OpenRouter's `reasoning_details`, which hold the signatures of a model's thinking."""
        self.refused = False

    def events(self, delta: Json) -> Iterator[Json]:
        """The Messages events for one chunk's `delta`."""
        self.refused |= bool(delta.get("refusal"))
        if field := next((name for name in REASONING_FIELDS if delta.get(name)), None):
            start: Json = {"type": "thinking", "field": field}
            yield from self._add("thinking", start, {"thinking": delta[field]})
        for detail in _objects(delta.get("reasoning_details")):
            self._add_detail(detail)
        if piece := delta.get("content"):
            yield from self._add("text", {"type": "text"}, {"text": piece})
        for call in _objects(delta.get("tool_calls")):
            # Only a call's first piece has its id and name. Gemini gives every call the same
            # index, and may leave the id empty.
            at, function = call.get("index"), _object(call.get("function"))
            continued = None if function.get("name") else self._calls.get(at)
            key = call.get("id") or continued or f"call_{len(self._indexes)}"
            self._calls[at] = key
            start = {"type": "tool_use", "id": key, "name": function.get("name"), "input": {}}
            start["extra_content"] = call.get("extra_content")
            yield from self._add(key, start, {"partial_json": function.get("arguments")})

    def last_events(self) -> Iterator[Json]:
        """The events for what is complete only once the stream has ended."""
        if self._details:
            yield from self._add("details", {"type": "details", "details": self._details}, {})

    def _add_detail(self, piece: Json) -> None:
        """Joins a piece to the detail that it continues, since a signature is for a whole text."""
        last = self._details[-1] if self._details else {}
        same = all(piece.get(name) == last.get(name) for name in ("type", "index"))
        if not (last and same) or "data" in piece:
            self._details.append(dict(piece))
            return
        for name in REASONING_TEXTS:
            if piece.get(name):
                last[name] = f"{last.get(name) or ''}{piece[name]}"

    def _add(self, key: str, start: Json, delta: Json) -> Iterator[Json]:
        if key not in self._indexes:
            at = self._indexes[key] = len(self._indexes)
            yield {"type": "content_block_start", "index": at, "content_block": start}
        yield {"type": "content_block_delta", "index": self._indexes[key], "delta": delta}


def _assistant_message(blocks: list[Json]) -> Json:
    """An earlier response as it goes back in a tool loop, with all that the service attached.

    DeepSeek refuses it without its thinking, Gemini without each call's `extra_content`, and
    OpenRouter needs its `reasoning_details`.
    """
    calls = []
    for call in _of_type(blocks, "tool_use"):
        function = {"name": call["name"], "arguments": compact(call["input"])}
        extra = {"extra_content": call["extra_content"]} if call["extra_content"] else {}
        calls.append({"id": call["id"], "type": "function", "function": function, **extra})
    text = "".join(block["text"] for block in _of_type(blocks, "text"))
    message = {"role": "assistant", "content": text or None, "tool_calls": calls}
    if details := _of_type(blocks, "details"):
        message["reasoning_details"] = details[0]["details"]
    elif thinking := _of_type(blocks, "thinking"):
        message[thinking[0]["field"]] = thinking[0]["thinking"]
    return message


def function_of(tool: Json) -> Json:
    """Turns a Messages tool definition into OpenAI's definition of a function."""
    described = {name: tool[name] for name in ("name", "description") if name in tool}
    return described | {"parameters": tool["input_schema"]}


def message_usage(usage: object) -> Json:
    """Turns chat usage, whose input includes cached tokens, into usage that counts them apart."""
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
