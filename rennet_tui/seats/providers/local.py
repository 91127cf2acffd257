"""The `local` provider: llama.cpp or Ollama, through the Messages API that both serve."""

import asyncio
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rennet_tui.review.settings import Settings
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.providers.api import CONNECT_SECONDS, SAFE_OUTPUT
from rennet_tui.seats.providers.chat import chat_body, chat_events
from rennet_tui.seats.providers.faults import Endpoint
from rennet_tui.seats.providers.loading import import_sdk, in_background, result_of
from rennet_tui.seats.providers.local_server import (
    START_REMEDY,
    LocalModel,
    LocalServer,
    find_server,
)
from rennet_tui.seats.providers.messages import Conversation, first_body
from rennet_tui.seats.providers.stream import Json
from rennet_tui.seats.request import Request
from rennet_tui.seats.retries import NO_PINGS_FACTOR
from rennet_tui.seats.sitting import ModelFacts, Sitting, not_an_agent

if TYPE_CHECKING:
    import httpx2
    from anthropic import AsyncAnthropic

ANSWER_TOOL = "answer"
SMALLEST_WINDOW = 4096
"""Tokens assumed where a server does not say. It is the least that Ollama gives a model."""
SENT_HEADERS = ("host", "accept", "content-type", "content-length", "anthropic-version")
"""All others are dropped, since the SDK adds ANTHROPIC_CUSTOM_HEADERS, which may hold a key."""


class Local:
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

    async def run(self, request: Request, sitting: Sitting) -> str:
        server, client = await self._server()
        name, model = sitting.spec.name, await self._model(sitting.spec.name)
        window = (await self.describe(name)).window
        sitting.remote_host = model.remote_host
        most = min(window // 4, SAFE_OUTPUT)
        endpoint = Endpoint(
            url=server.url,
            stall_seconds=self._stall_seconds,
            key_remedy="Rennet sends a local server no key: start it without one.",
            down_remedy=START_REMEDY,
        )
        talk = partial(Conversation, client, endpoint, request, sitting, window=window)
        if not model.calls_tools:
            conversation = talk(chat_body(request, name, most), send=chat_events)
        elif request.schema:
            conversation = talk(_by_tool(request, name, most), answer_tool=ANSWER_TOOL)
        else:
            conversation = talk(first_body(request, name, most))
        if self._one_at_a_time.locked():
            sitting.say("waiting for the local server")
        async with self._one_at_a_time:
            return await conversation.answer()

    async def work(self, order: str, folder: Path, sitting: Sitting) -> str:
        raise not_an_agent(sitting.spec)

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
        import httpx2

        return server, anthropic.AsyncAnthropic(
            api_key="none",
            base_url=server.url,
            max_retries=0,
            timeout=anthropic.Timeout(self._stall_seconds, connect=CONNECT_SECONDS),
            http_client=httpx2.AsyncClient(trust_env=False, event_hooks={"request": [_strip]}),
        )


def _by_tool(request: Request, model: str, max_tokens: int) -> Json:
    """Both servers ignore an output format, so the schema goes as the arguments of a tool."""
    asked = replace(request, task=f"{request.task}\n\n{prompt('answer-by-tool')}")
    body = first_body(asked, model, max_tokens)
    answer = {"name": ANSWER_TOOL, "input_schema": request.schema}
    return body | {"tools": [*body.get("tools", ()), answer], "tool_choice": {"type": "any"}}


async def _strip(request: "httpx2.Request") -> None:
    for name in [name for name in request.headers if name not in SENT_HEADERS]:
        del request.headers[name]
