"""A seat on the Messages API: the request's layout, its streamed turns and the tool loop."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

from rennet_tui.review.bounds import size
from rennet_tui.review.usage import Tokens
from rennet_tui.seats.collector import OpenTurn
from rennet_tui.seats.estimates import next_input
from rennet_tui.seats.providers.faults import Endpoint, broken, fault_of, never_billed
from rennet_tui.seats.providers.stream import Json, Response, check_ending
from rennet_tui.seats.request import Request, TooLongError, compact, tool_definitions
from rennet_tui.seats.retries import retrying, stall_error
from rennet_tui.seats.shards import DENSE_BYTES_PER_TOKEN
from rennet_tui.seats.sitting import Sitting, closing_note

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic, AsyncStream

BREAKPOINT = {"cache_control": {"type": "ephemeral"}}


def first_body(request: Request, model: str, max_tokens: int) -> Json:
    """Everything up to the packet's breakpoint is the same for every seat on one change."""

    def text(content: str, *, cached: bool) -> list[Json]:
        mark = BREAKPOINT if cached else {}
        return [{"type": "text", "text": content, **mark}] if content.strip() else []

    blocks = text(request.packet, cached=request.shares_packet) + text(request.task, cached=False)
    prefix = {"tools": tool_definitions(request), "system": text(request.system, cached=True)}
    return {
        "model": model,
        "max_tokens": max_tokens,
        **{name: part for name, part in prefix.items() if part},
        "messages": [{"role": "user", "content": blocks}],
        "stream": True,
    }


async def open_stream(client: "AsyncAnthropic", path: str, body: Json) -> "AsyncStream[Json]":
    """Its events are plain dicts, which cost far less than the SDK's typed ones."""
    from anthropic import AsyncStream

    content = compact(body).encode(errors="replace")  # a file's name need not be UTF-8
    return await client.post(
        path, content=content, cast_to=object, stream=True, stream_cls=AsyncStream[Json]
    )


async def message_events(client: "AsyncAnthropic", body: Json) -> AsyncGenerator[Json, None]:
    async with await open_stream(client, "/v1/messages", body) as events:
        async for event in events:
            yield event


@dataclass
class Conversation:
    client: "AsyncAnthropic"
    endpoint: Endpoint
    request: Request
    sitting: Sitting
    body: Json
    answer_tool: str | None = None
    """The tool whose arguments are the answer, on a server that has no output format."""
    window: int | None = None
    """Tokens, for a server that would cut a longer prompt without a word."""
    send: Callable[["AsyncAnthropic", Json], AsyncGenerator[Json, None]] = message_events

    async def answer(self) -> str:
        request, sitting = self.request, self.sitting
        start = partial(sitting.first_turn, request)
        marked: list[Json] = []
        length = size(compact(self.body)) // DENSE_BYTES_PER_TOKEN if self.window else 0
        for number in count(1):
            self._check_length(length)
            response, tokens = await retrying(partial(self._turn, start), sitting.say)
            # A prompt that was cut to fit is reported as one that fills the window.
            self._check_length(tokens.sent + 1)
            check_ending(response.stop_reason)
            calls = response.calls()
            if not calls or any(call["name"] == self.answer_tool for call in calls):
                break
            note = closing_note(request, number)
            texts = await self._results(calls, note, allowed=number <= request.tool_turns)
            results: list[Json] = [
                {"type": "tool_result", "tool_use_id": call["id"], "content": text}
                for call, text in zip(calls, texts, strict=True)
            ]
            # The last mark but one stays, as the cache looks back only twenty blocks from a mark.
            # No later turn will read what follows the closing note, so it is not written.
            if not note:
                results[-1] |= BREAKPOINT
                marked.append(results[-1])
                if len(marked) > 2:
                    del marked.pop(0)["cache_control"]
            self.body["messages"] += [
                {"role": "assistant", "content": response.content()},
                {"role": "user", "content": results},
            ]
            start = partial(sitting.tool_turn, next_input(tokens, "".join(texts)))
            length = tokens.total + size("".join(texts)) // DENSE_BYTES_PER_TOKEN
        return response.text(self.answer_tool)

    def _check_length(self, tokens: int) -> None:
        if self.window and tokens >= self.window:
            raise TooLongError(
                f"The prompt is too long for {self.sitting.spec}: about {tokens:,} tokens, in a "
                f"window of {self.window:,}. Give the server a larger context."
            )

    async def _results(self, calls: list[Json], note: str, *, allowed: bool) -> list[str]:
        if not allowed:
            return [note] * len(calls)
        *texts, last = await asyncio.gather(
            *(self.sitting.call(self.request, call["name"], call.get("input")) for call in calls)
        )
        return [*texts, f"{last}\n\n{note}" if note else last]

    async def _turn(self, start: Callable[[], Awaitable[OpenTurn]]) -> tuple[Response, Tokens]:
        import anthropic
        import httpx2

        sitting = self.sitting
        with await start() as turn:
            response = Response(turn, sitting.say)
            turn.on_pulse = lambda: sitting.show(response.text(self.answer_tool))
            try:
                async with aclosing(self.send(self.client, self.body)) as events:
                    async for event in events:
                        response.take(event)
                        if event.get("type") == "message_start":
                            self._begin(turn, event["message"].get("model"))
            except anthropic.AnthropicError as error:
                turn.rejected = never_billed(error)
                raise fault_of(error, self.endpoint, sitting.spec.name) from None
            except httpx2.TimeoutException:
                raise stall_error(self.endpoint.address, self.endpoint.stall_seconds) from None
            except (httpx2.HTTPError, ValueError, KeyError, TypeError, AttributeError):
                raise broken("unreadable stream", self.endpoint) from None
            if response.stop_reason is None:
                raise broken("stream cut short", self.endpoint)
        turn.on_pulse()
        return response, turn.tokens

    def _begin(self, turn: OpenTurn, model: str | None) -> None:
        # A local server names the model's file, which says less than the user's own name for it.
        if model and self.sitting.spec.provider == "anthropic":
            turn.name_model(self.sitting.spec._replace(name=model))
        self.sitting.begin(self.request)
