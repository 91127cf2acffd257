"""Translates between the Messages API, which the tool loop speaks, and OpenAI's Responses API.

OpenAI's current models cannot both reason and call tools over Chat Completions.
"""

from collections.abc import AsyncGenerator, AsyncIterable, Iterator

from rennet_tui.seats.providers.chat import function_of, message_usage
from rennet_tui.seats.providers.stream import Json, StreamError, UnreadableError
from rennet_tui.seats.request import compact

DELTA_FIELDS = {
    "response.output_text.delta": "text",
    "response.function_call_arguments.delta": "partial_json",
}
"""For each event that carries a piece of the answer, the Messages API's name for that piece."""
STOP_REASONS = {"max_output_tokens": "max_tokens", "content_filter": "refusal"}


def responses_body(body: Json, cache_mark: Json | None) -> Json:
    """Turns a Messages request into a Responses request, which OpenAI is told not to store.

    `cache_mark` holds the fields that replace `cache_control` on a block, if the model takes any.
    """

    def part(block: Json, field: str = "text") -> Json:
        mark = cache_mark if "cache_control" in block else None
        return {"type": "input_text", "text": block[field], **(mark or {})}

    def items(role: str, blocks: list[Json]) -> Iterator[Json]:
        for block in blocks:
            if role == "assistant":
                yield _assistant_item(block)
            elif block["type"] == "tool_result":
                call_id, output = block["tool_use_id"], [part(block, "content")]
                yield {"type": "function_call_output", "call_id": call_id, "output": output}
        if role != "assistant" and (texts := [part(b) for b in blocks if b["type"] == "text"]):
            yield {"role": role, "content": texts}

    messages = [{"role": "developer", "content": body.get("system", [])}, *body["messages"]]
    request = {
        "model": body["model"],
        "input": [item for one in messages for item in items(one["role"], one["content"])],
        "tools": [
            {"type": "function", "strict": False, **function_of(tool)}
            for tool in body.get("tools", ())
        ],
        "stream": True,
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }
    output = body.get("output_config", {})
    if "format" in output:
        request["text"] = {"format": output["format"] | {"name": "answer", "strict": True}}
    if "effort" in output:
        request["reasoning"] = {"effort": output["effort"]}
    return request


async def message_events(chunks: AsyncIterable[object]) -> AsyncGenerator[Json, None]:
    """Turns a Responses stream into the Messages API's events."""
    opening: list[Json] = []
    refused = False
    async for event in chunks:
        match event:
            case {"type": "response.created", "response": dict(response)}:
                # Held back until there is output. Only then is the prompt in the cache, and other
                # seats start when they see this event.
                opening = [{"type": "message_start", "message": {"model": response.get("model")}}]
            case {"type": "response.failed", "response": {"error": dict(error)}}:
                raise StreamError(error)
            case {"type": "error", **error}:
                raise StreamError(error)
            case {"type": "response.refusal.delta"}:
                refused = True
            case {"type": str()}:
                assert isinstance(event, dict)
                for translated in _events_of(event, refused=refused):
                    while opening:
                        yield opening.pop()
                    yield translated
            case _:
                raise UnreadableError


def _events_of(event: Json, *, refused: bool) -> Iterator[Json]:
    start = {"type": "content_block_start", "index": event.get("output_index")}
    match event["type"], event:
        case "response.output_item.added", {"item": {"type": "message", **item}}:
            yield start | {"content_block": {"type": "text", "phase": item.get("phase")}}
        case "response.output_item.added", {"item": {"type": "function_call", **item}}:
            call = {"id": item.get("call_id"), "name": item.get("name"), "input": {}}
            yield start | {"content_block": {"type": "tool_use", **call}}
        case _, {"item": {"type": "reasoning", **item}}:  # the finished item replaces the added one
            kept = {name: item.get(name) for name in ("summary", "encrypted_content")}
            yield start | {"content_block": {"type": "reasoning", **kept}}
        case kind, {"delta": str(piece)} if kind in DELTA_FIELDS:
            yield start | {"type": "content_block_delta", "delta": {DELTA_FIELDS[kind]: piece}}
        case "response.completed", {"response": dict(response)}:
            yield _last_event(response, "refusal" if refused else "end_turn")
        case "response.incomplete", {"response": {"incomplete_details": dict(details)} as response}:
            # Any other reason leaves no stop reason, so the turn is tried again.
            yield _last_event(dict(response), STOP_REASONS.get(details.get("reason", "")))


def _last_event(response: Json, stop_reason: str | None) -> Json:
    usage = response.get("usage") or {}
    in_chat_terms = {
        "prompt_tokens": usage.get("input_tokens"),
        "completion_tokens": usage.get("output_tokens"),
        "prompt_tokens_details": usage.get("input_tokens_details"),
    }
    delta = {"stop_reason": stop_reason}
    return {"type": "message_delta", "delta": delta, "usage": message_usage(in_chat_terms)}


def _assistant_item(block: Json) -> Json:
    """One block of an earlier response, as it goes back in a tool loop."""
    if block["type"] == "tool_use":
        call = {"call_id": block["id"], "name": block["name"], "arguments": compact(block["input"])}
        return {"type": "function_call", **call}
    if block["type"] == "text":
        phase = {"phase": block["phase"]} if block.get("phase") else {}
        return {"role": "assistant", "content": block["text"], **phase}
    return block
