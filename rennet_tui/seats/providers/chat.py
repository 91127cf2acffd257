"""A local model that cannot call tools: the chat endpoint holds it to the schema by a grammar."""

from collections.abc import AsyncGenerator
from typing import TYPE_CHECKING

from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.providers.messages import open_stream
from rennet_tui.seats.providers.stream import Json, UnreadableError
from rennet_tui.seats.request import Request, compact

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic


def chat_body(request: Request, model: str, max_tokens: int) -> Json:
    body: Json = {"model": model, "max_tokens": max_tokens, "stream": True}
    system = request.system
    if request.schema:
        # A grammar limits what the model writes, but shows it nothing.
        system += f"\n\n{prompt('answer-without-tools', schema=compact(request.schema))}"
        named = {"name": "answer", "schema": request.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": named}
    messages = [
        {"role": "system", "content": system},
        {"role": "user", "content": f"{request.packet}\n\n{request.task}".lstrip("\n")},
    ]
    return body | {"messages": messages, "stream_options": {"include_usage": True}}


async def chat_events(client: "AsyncAnthropic", body: Json) -> AsyncGenerator[Json, None]:
    """The chat stream, as the Messages API's events."""
    ending, usage = None, None
    async with await open_stream(client, "/v1/chat/completions", body) as stream:
        yield {"type": "message_start", "message": {}}
        async for event in stream.raw_events(stream.response):
            match event.json() if event.data.startswith("{") else {}:
                case {"choices": [{"delta": dict(delta)} as choice]} as chunk:
                    ending = choice.get("finish_reason") or ending
                    piece = {"text": delta.get("content")}
                    yield {"type": "content_block_delta", "index": 0, "delta": piece}
                case {"choices": [_, *_]}:
                    raise UnreadableError
                case chunk:
                    pass
            usage = chunk.get("usage") or usage
    if ending:
        reason = "max_tokens" if ending == "length" else "end_turn"
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": _counts(usage)}


def _counts(usage: Json | None) -> Json:
    if not usage:
        return {}
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
    return {
        "input_tokens": (usage.get("prompt_tokens") or 0) - cached,
        "cache_read_input_tokens": cached,
        "output_tokens": usage.get("completion_tokens"),
    }
