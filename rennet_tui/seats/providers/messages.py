"""Runs a seat on any model API: lays out its request, streams its turns and runs its tool loop.

Requests and events have the form of Anthropic's Messages API. `chat` and `responses` translate.
"""

import asyncio
import json
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from rennet_tui.review.bounds import size
from rennet_tui.review.settings import Effort
from rennet_tui.review.usage import Tokens
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.providers.base import CallContext, closing_note
from rennet_tui.seats.providers.faults import Endpoint, broken, fault_of, never_billed
from rennet_tui.seats.providers.keepalive import cache_kept_alive
from rennet_tui.seats.providers.stream import Json, Response, UnreadableError, check_ending
from rennet_tui.seats.request import (
    BudgetError,
    CutOffError,
    Request,
    SeatError,
    TooLongError,
    compact,
    tool_definitions,
)
from rennet_tui.seats.retries import RetryableError, retrying, stall_error
from rennet_tui.seats.usage.collector import OpenTurn
from rennet_tui.seats.usage.estimates import most_tokens, next_input

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic, AsyncAnthropicBedrock, AsyncAnthropicVertex, AsyncStream

    Client = AsyncAnthropic | AsyncAnthropicBedrock | AsyncAnthropicVertex

ANSWER_TOOL = "answer"
BREAKPOINT = {"cache_control": {"type": "ephemeral"}}
OPEN_BYTES_PER_TOKEN = 3
"""A low figure for the bytes of code in one token of an open-weight model."""


def first_body(
    request: Request,
    model: str,
    max_tokens: int,
    *,
    effort: Effort | None = None,
    by_tool: bool = False,
) -> Json:
    """The body of a seat's first request. Up to the packet's end, all seats on a change share it.

    With `by_tool`, the schema goes as the arguments of `ANSWER_TOOL`, not as the output format.
    """

    def text(content: str, *, cached: bool) -> list[Json]:
        mark = BREAKPOINT if cached else {}
        return [{"type": "text", "text": content, **mark}] if content.strip() else []

    task, tools = request.task, tool_definitions(request)
    output: Json = {"effort": effort} if effort else {}
    if by_tool:
        task += f"\n\n{prompt('answer-by-tool')}"
        tools.append({"name": ANSWER_TOOL, "input_schema": request.schema})
    elif request.schema:
        output["format"] = {"type": "json_schema", "schema": request.schema}
    blocks = text(request.packet, cached=request.shares_packet)
    blocks += text(task, cached=request.expects_calls)
    prefix = {"tools": tools, "system": text(request.system, cached=True), "output_config": output}
    return {
        "model": model,
        "max_tokens": max_tokens,
        **{name: part for name, part in prefix.items() if part},
        "messages": [{"role": "user", "content": blocks}],
        "stream": True,
    }


def sendable(body: Json) -> Json:
    """A copy of the body in which bytes that are not UTF-8, as in a file name, become `?`."""
    copy: Json = json.loads(compact(body).encode(errors="replace"))
    return copy


async def open_stream(client: "Client", path: str, body: Json) -> "AsyncStream[Json]":
    """Posts a streaming request. Its events are plain dicts, far cheaper than the SDK's types."""
    from anthropic import AsyncStream

    return await client.post(
        path, body=sendable(body), cast_to=object, stream=True, stream_cls=AsyncStream[Json]
    )


async def stream_messages(client: "Client", body: Json) -> AsyncGenerator[Json, None]:
    async with await open_stream(client, "/v1/messages", body) as events:
        async for event in events:
            yield event


@dataclass
class Conversation:
    """One seat's exchange with a model: turns and tool results, until the model answers."""

    endpoint: Endpoint
    send: Callable[[Json], AsyncGenerator[Json, None]]
    """Sends a request's body, and gives the response's events."""
    request: Request
    call_context: CallContext
    body: Json
    answer_tool: str | None = None
    """The tool whose arguments are the answer, on a server that has no output format."""
    window: int | None = None
    """The context window in tokens, for a server that would silently cut a longer prompt."""

    _most_output: int = field(init=False)
    _least_output: int = field(default=0, init=False)
    """Set once the budget has cut this turn's answer off, so that the next try has more room."""
    _tool_turns: int = field(default=0, init=False)
    _most_input: int = field(default=0, init=False)
    """Under a budget, a high estimate of the next turn's input, as tool results may be dense."""

    async def answer(self) -> str:
        """Runs turns until one calls no tool, and returns that turn's answer."""
        request, call_context = self.request, self.call_context
        self._most_output = self.body["max_tokens"]
        expected: Tokens | None = None
        marked = [b for b in self.body["messages"][0]["content"][-1:] if "cache_control" in b]
        length = size(compact(self.body)) // OPEN_BYTES_PER_TOKEN if self.window else 0
        while True:
            response, tokens = await self._turn_that_fits(expected, length)
            calls = response.calls()
            if not calls or any(call["name"] == self.answer_tool for call in calls):
                break
            # A seat with no room for more results is treated as if this were its last tool turn.
            self._tool_turns += 1
            texts = await self._results(calls, allowed=self._tool_turns <= request.tool_turns)
            if not call_context.has_room(request):
                self._tool_turns = max(self._tool_turns, request.tool_turns)
            note = closing_note(request, self._tool_turns)
            results: list[Json] = [
                {"type": "tool_result", "tool_use_id": call["id"], "content": text}
                for call, text in zip(calls, texts, strict=True)
            ]
            if note:
                # Inside a result, a model may ignore it as an injected instruction. It gets no
                # cache mark, as no later turn should read it.
                results.append({"type": "text", "text": note})
            else:
                # Keep the previous turn's breakpoint too: the cache looks back only 20 blocks.
                results[-1] |= BREAKPOINT
                marked.append(results[-1])
                if len(marked) > 2:
                    del marked.pop(0)["cache_control"]
            self.body["messages"] += [
                {"role": "assistant", "content": response.content()},
                {"role": "user", "content": results},
            ]
            added = size(compact(results))
            expected = next_input(tokens, round(added / call_context.token_size))
            length = tokens.total + added // OPEN_BYTES_PER_TOKEN
            if call_context.settings.budget:
                self._most_input = tokens.total + most_tokens("".join(texts))
        return response.text(self.answer_tool)

    async def _turn_that_fits(
        self, expected: Tokens | None, length: int
    ) -> tuple[Response, Tokens]:
        """Runs a turn. If tool results overflow the window, the seat answers without the latest.

        So TooLongError is raised only where the packet is too long, and splitting that can help.
        """
        messages, request = self.body["messages"], self.request
        emptied = False
        while True:
            self._least_output = 0
            try:
                self._check_length(0 if emptied else length)
                return await retrying(partial(self._turn, expected), self.call_context.say_retry)
            except TooLongError:
                if emptied:
                    del messages[-2:]
                if len(messages) == 1 or request.schema is None:
                    raise
            results = (block for block in messages[-1]["content"] if "tool_use_id" in block)
            messages[-1]["content"] = [
                *(result | {"content": prompt("tool-results-full")} for result in results),
                {"type": "text", "text": prompt("answer-now")},
            ]
            self._tool_turns = max(self._tool_turns, request.tool_turns)
            emptied = True

    def _check_length(self, tokens: int) -> None:
        if self.window and tokens >= self.window:
            raise TooLongError(
                f"The prompt is too long for {self.call_context.spec}: about {tokens:,} tokens, "
                f"in a window of {self.window:,}. Give the server a larger context."
            )

    async def _results(self, calls: list[Json], *, allowed: bool) -> list[str]:
        if not allowed:
            return [prompt("tool-not-run")] * len(calls)
        return await asyncio.gather(
            *(
                self.call_context.call(self.request, call["name"], call.get("input"))
                for call in calls
            )
        )

    async def _turn(self, expected: Tokens | None) -> tuple[Response, Tokens]:
        """One try at a turn. `expected` is its input, or None for the seat's first turn."""
        call_context = self.call_context
        turn = await call_context.admit(
            lambda: expected or call_context.first_input(self.request),
            most_output=self._most_output,
            least_output=self._least_output,
            most_input=self._most_input,
            first=None if expected else self.request,
        )
        with turn:
            if not call_context.affords_turn_after(turn):
                self._ask_for_answer()
            self.body["max_tokens"] = limit = turn.output_limit or self._most_output
            response = Response(turn, call_context.say)
            turn.on_pulse = lambda: call_context.show(response.text(self.answer_tool))
            async with cache_kept_alive(self.send, self.body, self.request, call_context, turn):
                await self._stream(turn, response)
        turn.on_pulse()
        # A prompt that was cut to fit is reported as one that fills the window.
        self._check_length(turn.tokens.sent + 1)
        try:
            check_ending(response.stop_reason)
        except SeatError as error:
            if response.stop_reason == "schema_enforcement_failed":
                raise RetryableError("answer off the schema", error, retries=2) from None
            if isinstance(error, CutOffError) and limit < self._most_output:
                self._least_output = 2 * limit
                raise RetryableError("answer needs more of the budget", error, wait=0) from None
            raise
        return response, turn.tokens

    def _ask_for_answer(self) -> None:
        """Tells a seat to answer now, unless it has been told so or has no tools to call."""
        request = self.request
        if not (request.schema and request.tools) or self._tool_turns >= request.tool_turns:
            return
        self._tool_turns = request.tool_turns
        blocks = self.body["messages"][-1]["content"]
        if blocks[-1]["type"] == "text":
            blocks[-1]["text"] += f"\n\n{prompt('answer-now')}"
        else:
            blocks.append({"type": "text", "text": prompt("answer-now")})

    async def _stream(self, turn: OpenTurn, response: Response) -> None:
        import httpx2

        try:
            async with aclosing(self.send(self.body)) as events:
                async for event in events:
                    response.take(event)
                    if event["type"] == "message_start":
                        self._begin(turn, event["message"].get("model"))
        except self.endpoint.errors as error:
            turn.rejected = never_billed(error, self.endpoint)
            raise fault_of(error, self.endpoint, self.call_context.spec.name) from None
        except httpx2.TimeoutException:
            raise stall_error(self.endpoint.address, self.endpoint.stall_seconds) from None
        except (httpx2.HTTPError, json.JSONDecodeError, UnicodeDecodeError, UnreadableError):
            raise broken("unreadable stream", self.endpoint) from None
        if response.stop_reason is None:
            raise broken("stream cut short", self.endpoint)

    def _begin(self, turn: OpenTurn, model: object) -> None:
        """Handles the start of a response, which names `model` as the one that answers."""
        call_context = self.call_context
        # A local server names the model's file, and a cloud leaves out the region that prices it.
        if (
            model
            and isinstance(model, str)
            and call_context.spec.provider in ("anthropic", "openai", "openrouter")
        ):
            turn.name_model(call_context.spec._replace(name=model))
        call_context.begin(self.request)
        # The response opens with the input's real count, which may leave less for the output.
        if (limit := call_context.settings.budget) and call_context.collector.budget.free(
            limit
        ) < 0:
            last = BudgetError("The input cost more than expected. Run with a larger --budget.")
            raise RetryableError("input above its estimate", last, wait=0)
