"""The `openai` provider: OpenAI's Chat Completions, or any service that OPENAI_BASE_URL names."""

import asyncio
import hashlib
import os
import re
from collections.abc import AsyncGenerator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from rennet_tui.review.settings import ModelSpec, Settings
from rennet_tui.seats.providers.api import CONNECT_SECONDS, HostedApi, check_key
from rennet_tui.seats.providers.base import CallContext, ModelFacts
from rennet_tui.seats.providers.chat import chat_body, message_events
from rennet_tui.seats.providers.faults import Endpoint
from rennet_tui.seats.providers.loading import import_sdk, result_of
from rennet_tui.seats.providers.messages import ANSWER_TOOL, Conversation, first_body, sendable
from rennet_tui.seats.providers.services import OPENAI
from rennet_tui.seats.providers.stream import Json
from rennet_tui.seats.request import NoModelError, Request, head_of
from rennet_tui.seats.retries import NO_PINGS_FACTOR
from rennet_tui.seats.usage.prices import listed_window

if TYPE_CHECKING:
    from openai import AsyncOpenAI

SAFE_WINDOW = 128_000
SAFE_OUTPUT = 16_000
"""Tokens that a budget lets one turn write at most. With no budget, the service's limit holds."""
WINDOW_FIELDS = ("max_model_len", "context_length", "context_window")
"""Where vLLM, OpenRouter and others list a model's window."""
OPENAIS_OWN = re.compile(r"(?:.*/)?(?:gpt-(\d+)(?:\.(\d+))?|o\d)")
OPENAI_HOSTS = ("api.openai.com", ".openai.azure.com")
FIRST_WITH_BREAKPOINTS = (5, 6)
"""From this GPT on, a prefix is found in the cache only where a breakpoint marks its end."""


class OpenAi(HostedApi["AsyncOpenAI"]):
    url_variable = "OPENAI_BASE_URL"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._listed: list[Json] | None = None

    async def describe(self, model: str) -> ModelFacts:
        client, endpoint = await result_of(self._connection)
        async with self._asking:
            if self._listed is None:
                self._listed = []
                with suppress(endpoint.sdk.OpenAIError, ValueError):
                    match await client.get(
                        "/models", cast_to=object, options={"timeout": CONNECT_SECONDS}
                    ):
                        case {"data": list(models)}:
                            self._listed = [one for one in models if isinstance(one, dict)]
        entry = next((one for one in self._listed if one.get("id") == model), {})
        told = next((n for name in WINDOW_FIELDS if isinstance(n := entry.get(name), int)), 0)
        known = await asyncio.to_thread(listed_window, ModelSpec("openai", model))
        return ModelFacts(told or known or SAFE_WINDOW)

    async def run(self, request: Request, call_context: CallContext) -> str:
        client, endpoint = await result_of(self._connection)
        name = call_context.spec.name
        is_openais = bool(OPENAIS_OWN.match(name)) or client.base_url.host.endswith(OPENAI_HOSTS)
        # Many other services have no output format, or call no tool while they are given one.
        by_tool = bool(request.schema) and not is_openais
        most = min((await self.describe(name)).window // 4, SAFE_OUTPUT)
        body = first_body(request, name, most, effort=call_context.effort, by_tool=by_tool)
        options = _cache_options(name, request) if is_openais else {}
        limit_field = "max_completion_tokens" if is_openais else "max_tokens"
        send = partial(
            _events, client, options, limit_field if call_context.settings.budget else None
        )
        answer_tool = ANSWER_TOOL if by_tool else None
        return await Conversation(endpoint, send, request, call_context, body, answer_tool).answer()

    def _connect(self) -> tuple["AsyncOpenAI", Endpoint]:
        OPENAI.check_extra()
        key, url = os.environ.get("OPENAI_API_KEY", ""), os.environ.get("OPENAI_BASE_URL")
        if not key and not url:
            raise NoModelError("openai: models need a key.", "Set OPENAI_API_KEY.")
        check_key(key, "OPENAI_API_KEY")
        openai = import_sdk("openai")
        stall_seconds = self._stall_seconds * NO_PINGS_FACTOR  # it is silent while a model thinks
        # A server of the user's own may want no key, but the SDK insists on one.
        client = openai.AsyncOpenAI(
            api_key=key or "none",
            base_url=url or "https://api.openai.com/v1",
            **self._client_options(stall_seconds),
        )
        return client, Endpoint(
            sdk=openai,
            url=str(client.base_url),
            stall_seconds=stall_seconds,
            key_remedy="Check OPENAI_API_KEY.",
            down_remedy="Check the network and OPENAI_BASE_URL.",
            secret=key,
        )


async def _events(
    client: "AsyncOpenAI", options: Json, limit_field: str | None, body: Json
) -> AsyncGenerator[Json, None]:
    from openai import AsyncStream

    chat = chat_body(body, _cache_mark(body["model"])) | options
    limit = chat.pop("max_tokens")
    if limit_field:
        chat[limit_field] = limit
    async with await client.post(
        "/chat/completions",
        body=sendable(chat),
        cast_to=object,
        stream=True,
        stream_cls=AsyncStream[object],
    ) as chunks:
        async for event in message_events(chunks):
            yield event


def _takes_breakpoints(model: str) -> bool:
    named = OPENAIS_OWN.match(model)
    return bool(named and (int(named[1] or 0), int(named[2] or 0)) >= FIRST_WITH_BREAKPOINTS)


def _cache_mark(model: str) -> Json | None:
    """What marks the end of a shared prefix. None for a model that finds its prefixes itself."""
    if _takes_breakpoints(model):
        return {"prompt_cache_breakpoint": {"mode": "explicit"}}
    return {"cache_control": {"type": "ephemeral"}} if "claude" in model.lower() else None


def _cache_options(model: str, request: Request) -> Json:
    """One key for all seats on a packet sends them to the machine that has cached it."""
    prefix = head_of(request) + request.packet
    key = hashlib.sha256(prefix.encode(errors="replace")).hexdigest()[:32]
    marked_only = (
        {"prompt_cache_options": {"mode": "explicit"}} if _takes_breakpoints(model) else {}
    )
    return {"prompt_cache_key": key, **marked_only}
