"""The `local` provider: llama.cpp, Ollama, LM Studio or vLLM, through Chat Completions.

Anthropic's SDK carries the requests, so that a local model needs no extra.
"""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rennet_tui.review.settings import Settings
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.providers.api import CONNECT_SECONDS, SAFE_OUTPUT, plain_http_client
from rennet_tui.seats.providers.base import CallContext, ModelFacts, not_an_agent
from rennet_tui.seats.providers.chat import chat_body, message_events
from rennet_tui.seats.providers.faults import Endpoint
from rennet_tui.seats.providers.loading import import_sdk, in_background, result_of
from rennet_tui.seats.providers.local_server import (
    START_REMEDY,
    LocalModel,
    LocalServer,
    find_server,
)
from rennet_tui.seats.providers.messages import (
    ANSWER_TOOL,
    Conversation,
    first_body,
    open_stream,
)
from rennet_tui.seats.providers.stream import Json
from rennet_tui.seats.request import Request, compact
from rennet_tui.seats.retries import NO_PINGS_FACTOR

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic

SMALLEST_WINDOW = 4096
"""Tokens assumed where a server does not say. It is the least that Ollama gives a model."""


class Local:
    """Finds the server on first use, and runs one seat at a time on it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._stall_seconds = settings.stall_seconds * NO_PINGS_FACTOR
        self._found: tuple[LocalServer, AsyncAnthropic] | None = None
        self._models: dict[str, LocalModel] = {}
        self._finding = asyncio.Lock()
        # Seats that run together share one window in llama.cpp, and miss each other's cache.
        self._one_at_a_time = asyncio.Lock()

    async def describe(self, model: str) -> ModelFacts:
        found = await self._model(model)
        window = found.window or self._settings.window or SMALLEST_WINDOW
        return ModelFacts(window, found.remote_host)

    async def run(self, request: Request, call_context: CallContext) -> str:
        server, client = await self._server()
        import anthropic

        name, model = call_context.spec.name, await self._model(call_context.spec.name)
        window = (await self.describe(name)).window
        call_context.remote_host = model.remote_host
        most = min(window // 4, SAFE_OUTPUT)
        endpoint = Endpoint(
            sdk=anthropic,
            url=server.url,
            stall_seconds=self._stall_seconds,
            key_remedy="Rennet sends a local server no key: start it without one.",
            down_remedy=START_REMEDY,
        )
        # Under an output format a local model can call no tool, so the answer is a tool too.
        by_tool = model.calls_tools and bool(request.schema)
        asked = request if model.calls_tools else _without_tools(request)
        body = first_body(asked, name, most, by_tool=by_tool)
        if by_tool:
            body["tool_choice"] = {"type": "any"}
        send = partial(_stream_chat, client)
        answer_tool = ANSWER_TOOL if by_tool else None
        conversation = Conversation(
            endpoint, send, request, call_context, body, answer_tool, window
        )
        if self._one_at_a_time.locked():
            call_context.say("waiting for the local server")
        async with self._one_at_a_time:
            return await conversation.answer()

    async def work(self, order: str, folder: Path, call_context: CallContext) -> str:
        raise not_an_agent(call_context.spec)

    async def close(self) -> None:
        if self._found:
            await self._found[1].close()

    async def _model(self, name: str) -> LocalModel:
        server, _ = await self._server()
        async with self._finding:
            if name not in self._models:
                self._models[name] = await result_of(in_background(partial(server.model, name)))
        return self._models[name]

    async def _server(self) -> tuple[LocalServer, "AsyncAnthropic"]:
        async with self._finding:
            if self._found is None:
                self._found = await result_of(in_background(self._connect))
            return self._found

    def _connect(self) -> tuple[LocalServer, "AsyncAnthropic"]:
        server = find_server(self._settings.local_url)
        import_sdk("anthropic")
        import anthropic

        return server, anthropic.AsyncAnthropic(
            api_key="none",
            base_url=server.url,
            max_retries=0,
            timeout=anthropic.Timeout(self._stall_seconds, connect=CONNECT_SECONDS),
            http_client=plain_http_client(proxies=False),
        )


def _without_tools(request: Request) -> Request:
    """For a model that cannot call tools. The server enforces the schema but does not show it."""
    told = prompt("answer-without-tools", schema=compact(request.schema)) if request.schema else ""
    return replace(request, tools=(), system="\n\n".join(filter(None, [request.system, told])))


async def _stream_chat(client: "AsyncAnthropic", body: Json) -> AsyncGenerator[Json, None]:
    async with await open_stream(client, "/v1/chat/completions", chat_body(body)) as stream:
        events = stream.raw_events(stream.response)
        async for event in message_events(e.json() async for e in events if e.data[:1] == "{"):
            yield event
