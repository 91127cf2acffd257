"""The providers on OpenAI's SDK: `openai` (also for any compatible URL), `gemini`, `openrouter`."""

import asyncio
import hashlib
import os
import re
from collections.abc import AsyncGenerator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from rennet_tui.review.settings import ModelSpec, Settings
from rennet_tui.seats.providers import chat, responses
from rennet_tui.seats.providers.api import (
    CONNECT_SECONDS,
    EFFORTS,
    HostedApi,
    check_key,
    plain_http_client,
)
from rennet_tui.seats.providers.base import CallContext, ModelFacts
from rennet_tui.seats.providers.faults import Endpoint
from rennet_tui.seats.providers.loading import import_sdk, result_of
from rennet_tui.seats.providers.messages import (
    ANSWER_TOOL,
    BREAKPOINT,
    Conversation,
    first_body,
    sendable,
)
from rennet_tui.seats.providers.services import GEMINI, OPENAI, OPENROUTER
from rennet_tui.seats.providers.stream import Json
from rennet_tui.seats.request import NoModelError, Request
from rennet_tui.seats.retries import NO_PINGS_FACTOR
from rennet_tui.seats.usage.prices import listed_window

if TYPE_CHECKING:
    from openai import AsyncOpenAI, AsyncStream

SAFE_WINDOW = 128_000
"""Tokens assumed where neither the service nor the price list gives a model's window."""
SAFE_OUTPUT = 16_000
"""The most tokens that one turn may write under a budget. With none, the service's limit holds."""
WINDOW_FIELDS = ("max_model_len", "context_length", "context_window", "n_ctx")
"""The fields of `/models` in which vLLM, OpenRouter, llama.cpp and others give a model's window."""
OPENAI_MODEL = re.compile(r"(?:.*/)?(?:gpt-(\d+)(?:\.(\d+))?|o\d)")
OPENAI_HOSTS = ("api.openai.com", ".openai.azure.com")
FIRST_REASONING_GPT = (5, 0)
FIRST_GPT_WITH_BREAKPOINTS = (5, 6)
"""From this version on, a prefix is found in the cache only where a breakpoint marks its end."""


class OpenAi(HostedApi["AsyncOpenAI"]):
    """Speaks the Responses API to OpenAI's reasoning models, and otherwise Chat Completions."""

    service = OPENAI
    url_variable = "OPENAI_BASE_URL"
    default_url = "https://api.openai.com/v1"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._listed: list[Json] | None = None
        self._refused_in_chat: set[str] = set()
        """Models for which OpenAI refused Chat Completions through a gateway."""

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
        if isinstance(meta := entry.get("meta"), dict):
            entry = entry | meta
        told = next((n for name in WINDOW_FIELDS if isinstance(n := entry.get(name), int)), 0)
        known = await asyncio.to_thread(listed_window, ModelSpec(self.service.provider, model))
        return ModelFacts(told or known or SAFE_WINDOW)

    async def run(self, request: Request, call_context: CallContext) -> str:
        client, endpoint = await result_of(self._connection)
        name, host = call_context.spec.name, client.base_url.host
        is_openai = bool(OPENAI_MODEL.match(name)) or host.endswith(OPENAI_HOSTS)
        is_openrouter = self.service is OPENROUTER or host == "openrouter.ai"
        # Many other services have no output format, or call no tool while they are given one.
        by_tool = bool(request.schema) and not is_openai
        most = min((await self.describe(name)).window // 4, SAFE_OUTPUT)
        effort = call_context.effort  # Gemini refuses a level above "high"
        effort = effort and min(
            effort, "xhigh" if is_openai or is_openrouter else "high", key=EFFORTS.index
        )
        body = first_body(request, name, most, effort=effort, by_tool=by_tool)
        if "gemini" in name and "tools" in body:
            body["tools"] = _without_type_lists(body["tools"])
        options = _cache_options(name, request) if is_openai or is_openrouter else {}
        limit_field = "max_completion_tokens" if is_openai else "max_tokens"
        send = partial(
            self._events, client, options, limit_field if call_context.settings.budget else None
        )
        answer_tool = ANSWER_TOOL if by_tool else None
        return await Conversation(endpoint, send, request, call_context, body, answer_tool).answer()

    async def _events(
        self, client: "AsyncOpenAI", options: Json, limit_field: str | None, body: Json
    ) -> AsyncGenerator[Json, None]:
        """Sends a Messages request in the API that its model needs, and translates the response.

        `limit_field` is the service's name for `max_tokens`, or None to send no limit.
        """
        from openai import BadRequestError

        model, mark = body["model"], _cache_mark(body["model"])
        is_direct = client.base_url.host.endswith(OPENAI_HOSTS)
        stream, translate = None, chat.message_events
        if model not in self._refused_in_chat and not (
            is_direct and _gpt_version(model) >= FIRST_REASONING_GPT
        ):
            sent = chat.chat_body(body, mark, limit_field) | options
            try:
                stream = await _post(client, "/chat/completions", sent)
            except BadRequestError as error:
                if error.param != "reasoning_effort" or not (is_direct or _gpt_version(model)):
                    raise
                self._refused_in_chat.add(model)
        if stream is None:
            limit = {"max_output_tokens": body["max_tokens"]} if limit_field else {}
            sent = responses.responses_body(body, mark) | options | limit
            stream, translate = await _post(client, "/responses", sent), responses.message_events
        async with stream:
            async for event in translate(stream):
                yield event

    def _connect(self) -> tuple["AsyncOpenAI", Endpoint]:
        self.service.check_extra()
        [key_variable] = self.service.variables
        key, url = os.environ.get(key_variable, ""), os.environ.get(self.url_variable)
        if not key and not url:
            cause = f"{self.service.provider}: models need a key."
            raise NoModelError(cause, f"Set {key_variable}.")
        check_key(key, key_variable)
        openai = import_sdk("openai")
        stall_seconds = self._stall_seconds * NO_PINGS_FACTOR  # it is silent while a model thinks
        # A server of the user's own may want no key, but the SDK insists on one.
        client = openai.AsyncOpenAI(
            api_key=key or "none",
            base_url=url or self.default_url,
            http_client=None if self.service is OPENAI else plain_http_client(key, proxies=True),
            **self._client_options(stall_seconds),
        )
        return client, Endpoint(
            sdk=openai,
            url=str(client.base_url),
            stall_seconds=stall_seconds,
            key_remedy=f"Check {key_variable}.",
            down_remedy=f"Check the network and {self.url_variable}.",
            secret=key,
        )


class Gemini(OpenAi):
    service = GEMINI
    url_variable = "GEMINI_BASE_URL"
    default_url = "https://generativelanguage.googleapis.com/v1beta/openai"


class OpenRouter(OpenAi):
    service = OPENROUTER
    url_variable = "OPENROUTER_BASE_URL"
    default_url = "https://openrouter.ai/api/v1"


async def _post(client: "AsyncOpenAI", path: str, body: Json) -> "AsyncStream[object]":
    from openai import AsyncStream

    return await client.post(
        path, body=sendable(body), cast_to=object, stream=True, stream_cls=AsyncStream[object]
    )


def _without_type_lists(schema: Any) -> Any:
    """Writes `"type": [A, B]` as `anyOf`, since a type in Gemini's own schemas is a single one."""
    match schema:
        case {"type": list(kinds), **rest}:
            return {"anyOf": [{"type": kind} for kind in kinds], **_without_type_lists(rest)}
        case dict():
            return {name: _without_type_lists(part) for name, part in schema.items()}
        case list():
            return [_without_type_lists(part) for part in schema]
    return schema


def _gpt_version(model: str) -> tuple[int, ...]:
    """(5, 6) for `gpt-5.6-sol`, and an empty tuple for a model that is not a GPT."""
    named = OPENAI_MODEL.match(model)
    return (int(named[1]), int(named[2] or 0)) if named and named[1] else ()


def _cache_mark(model: str) -> Json | None:
    """The fields that mark the end of a shared prefix. None for a model that caches by itself."""
    if _gpt_version(model) >= FIRST_GPT_WITH_BREAKPOINTS:
        return {"prompt_cache_breakpoint": {"mode": "explicit"}}
    return BREAKPOINT if "claude" in model.lower() else None


def _cache_options(model: str, request: Request) -> Json:
    """Gives all seats on a packet one cache key, so that they reach the machine that cached it."""
    prefix = request.head + request.packet
    options: Json = {
        "prompt_cache_key": hashlib.sha256(prefix.encode(errors="replace")).hexdigest()[:32]
    }
    if _gpt_version(model) >= FIRST_GPT_WITH_BREAKPOINTS:
        options["prompt_cache_options"] = {"mode": "explicit"}
    return options
