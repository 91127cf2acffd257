"""The base classes of the hosted providers, and the `anthropic` provider."""

import asyncio
import os
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, get_args
from urllib.parse import quote

from rennet_tui.review.settings import Effort, Settings
from rennet_tui.seats.providers.agents import AGENTS
from rennet_tui.seats.providers.base import CallContext, ModelFacts, not_an_agent
from rennet_tui.seats.providers.faults import Endpoint, bad_credentials
from rennet_tui.seats.providers.loading import import_sdk, in_background, result_of
from rennet_tui.seats.providers.messages import Conversation, first_body, sendable, stream_messages
from rennet_tui.seats.providers.services import offered_models
from rennet_tui.seats.providers.stream import Json
from rennet_tui.seats.request import NoCredentialsError, NoModelError, Request

if TYPE_CHECKING:
    import httpx2
    from openai import AsyncOpenAI

    from rennet_tui.seats.providers.messages import Client

ClientT = TypeVar("ClientT", bound="Client | AsyncOpenAI")

SAFE_WINDOW = 200_000
"""Tokens assumed where the models endpoint does not answer. Every Claude model holds as many."""
SAFE_OUTPUT = 32_000
MOST_OUTPUT = 64_000
"""The highest `max_tokens` sent. Thinking counts toward it; only what is used is billed."""
CONNECT_SECONDS = 5
EFFORTS: tuple[Effort, ...] = get_args(Effort)
KEY_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
PLAIN_HEADERS = ("host", "accept", "content-type", "content-length", "user-agent")


def key_variable() -> str | None:
    return next((name for name in KEY_VARIABLES if os.environ.get(name)), None)


def _may_have_profile() -> bool:
    """A quick guess at whether a sign-in profile exists, which avoids the SDK's slow import."""
    named = any(name.startswith("ANTHROPIC_") for name in os.environ)
    return named or os.name == "nt" or Path("~/.config/anthropic").expanduser().exists()


def check_key(key: str, variable: str | None) -> None:
    if not (key.isascii() and key.isprintable()) or key != key.strip():
        raise NoModelError(f"{variable} holds a stray character. Set it again.")


def plain_http_client(key: str = "", *, proxies: bool) -> "httpx2.AsyncClient":
    """An HTTP client for using one company's SDK with another's server.

    An SDK adds headers from the environment, such as ANTHROPIC_CUSTOM_HEADERS, which may hold
    secrets. This client drops them all, and sends only `key`.
    """
    import httpx2

    async def strip(request: httpx2.Request) -> None:
        for name in [name for name in request.headers if name not in PLAIN_HEADERS]:
            del request.headers[name]
        if key:
            request.headers["authorization"] = f"Bearer {key}"

    return httpx2.AsyncClient(trust_env=proxies, event_hooks={"request": [strip]})


def _no_credentials() -> NoCredentialsError:
    agents = " or ".join(agent.provider for agent in AGENTS if agent.installed)
    found = [*offered_models(), *([f"{agents} (installed)"] if agents else [])]
    others = " or ".join(found) or "claude-code, codex, openai:NAME or local:NAME"
    return NoCredentialsError(f"No model: set ANTHROPIC_API_KEY, or use --model {others}.")


class HostedApi(ABC, Generic[ClientT]):
    """A provider on a service's own SDK, which is imported and set up in the background."""

    url_variable: str
    """The environment variable that moves the service to another address."""

    def __init__(self, settings: Settings) -> None:
        self._stall_seconds = settings.stall_seconds
        self._asking = asyncio.Lock()
        self._connection = in_background(self._connect_to_url)

    async def endpoint(self) -> Endpoint:
        return (await result_of(self._connection))[1]

    async def work(self, order: str, folder: Path, call_context: CallContext) -> str:
        raise not_an_agent(call_context.spec)

    async def close(self) -> None:
        if self._connection.done() and not self._connection.exception():
            await self._connection.result()[0].close()

    @abstractmethod
    def _connect(self) -> tuple[ClientT, Endpoint]:
        """Creates the SDK's client, on a thread. Raises NoModelError if it is not set up."""

    def _connect_to_url(self) -> tuple[ClientT, Endpoint]:
        import httpx2

        try:
            return self._connect()
        except httpx2.InvalidURL:
            raise NoModelError(f"{self.url_variable} is not a URL. Mend it or unset it.") from None

    def _client_options(self, stall_seconds: float) -> dict[str, Any]:
        """A client's timeouts. Its retries are off, as their waits cannot be shown or stopped."""
        import httpx2

        return {"max_retries": 0, "timeout": httpx2.Timeout(stall_seconds, connect=CONNECT_SECONDS)}


class MessagesApi(HostedApi["Client"]):
    """A provider of Claude through the Messages API: Anthropic itself, Bedrock or Vertex."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._models: dict[str, Json] = {}

    async def describe(self, model: str) -> ModelFacts:
        return ModelFacts(_number(await self._model(model), "max_input_tokens") or SAFE_WINDOW)

    async def run(self, request: Request, call_context: CallContext) -> str:
        client, endpoint = await result_of(self._connection)
        model = await self._model(call_context.spec.name)
        most = min(_number(model, "max_tokens") or SAFE_OUTPUT, MOST_OUTPUT)
        effort = _effort_taken(model, call_context.effort)
        body = first_body(request, call_context.spec.name, most, effort=effort)
        pays_for_packet = not (request.shares_packet and all(call_context.has_cached(request)))
        if call_context.settings.budget and pays_for_packet:
            asked = {k: part for k, part in body.items() if k not in ("max_tokens", "stream")}
            count = await self._ask("post", "/v1/messages/count_tokens", body=sendable(asked))
            call_context.counted_input = _number(count, "input_tokens")
        send = partial(stream_messages, client)
        return await Conversation(endpoint, send, request, call_context, body).answer()

    async def _model(self, name: str) -> Json:
        """A model's limits and capabilities, or {} if the service has no models endpoint."""
        async with self._asking:
            if name not in self._models:
                self._models[name] = await self._ask("get", f"/v1/models/{quote(name, safe='')}")
        return self._models[name]

    async def _ask(self, method: str, path: str, **options: object) -> Json:
        """Calls an optional endpoint, and returns its JSON, or {} on any failure."""
        client, endpoint = await result_of(self._connection)
        with suppress(endpoint.sdk.AnthropicError, ValueError, *endpoint.errors):
            found = await getattr(client, method)(
                path, cast_to=object, options={"timeout": CONNECT_SECONDS}, **options
            )
            if isinstance(found, dict):
                return found
        return {}


class Api(MessagesApi):
    """Anthropic's own API, or the gateway that ANTHROPIC_BASE_URL names."""

    url_variable = "ANTHROPIC_BASE_URL"

    def __init__(self, settings: Settings) -> None:
        if not key_variable() and not _may_have_profile():
            raise _no_credentials()
        super().__init__(settings)
        if not key_variable():
            self._connection.result()

    def _connect(self) -> tuple["Client", Endpoint]:
        anthropic = import_sdk("anthropic")
        try:
            client = anthropic.AsyncAnthropic(**self._client_options(self._stall_seconds))
        except anthropic.AnthropicError as error:
            raise bad_credentials(error) from None
        key = client.api_key or client.auth_token or ""
        if not key and not client.credentials:
            raise _no_credentials()
        check_key(key, key_variable())
        return client, Endpoint(
            sdk=anthropic,
            url=str(client.base_url),
            stall_seconds=self._stall_seconds,
            key_remedy=f"Check {key_variable() or 'your Anthropic profile'}.",
            down_remedy="Check the network and ANTHROPIC_BASE_URL.",
            secret=key,
            credential_errors=(anthropic.AnthropicError,),
        )


def _effort_taken(model: Json, effort: Effort | None) -> Effort | None:
    """The highest level up to `effort` that the model supports, or `effort` if that is unknown."""
    match model:
        case {"capabilities": {"effort": dict(levels)}} if effort:
            taken = [level for level in EFFORTS if (levels.get(level) or {}).get("supported")]
            lower = [level for level in taken if EFFORTS.index(level) <= EFFORTS.index(effort)]
            return lower[-1] if lower and levels.get("supported") else None
    return effort


def _number(answer: Json, name: str) -> int | None:
    return value if isinstance(value := answer.get(name), int) and value > 0 else None
