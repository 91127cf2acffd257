"""The `anthropic` provider: the hosted Messages API, or whatever ANTHROPIC_BASE_URL names."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, get_args
from urllib.parse import quote

from rennet_tui.review.settings import Effort, Settings
from rennet_tui.seats.providers.agents import AGENTS
from rennet_tui.seats.providers.faults import Endpoint, quoted
from rennet_tui.seats.providers.loading import import_sdk, in_background, result_of
from rennet_tui.seats.providers.messages import Conversation, first_body
from rennet_tui.seats.providers.stream import Json
from rennet_tui.seats.request import NoCredentialsError, NoModelError, Request, compact
from rennet_tui.seats.sitting import ModelFacts, Sitting, not_an_agent

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic

SAFE_WINDOW = 200_000
"""Tokens assumed where the models endpoint does not answer. Every Claude model holds as many."""
SAFE_OUTPUT = 32_000
MOST_OUTPUT = 64_000
"""Tokens. Thinking counts toward the limit, and only what is written is billed."""
CONNECT_SECONDS = 5
EFFORTS: tuple[Effort, ...] = get_args(Effort)
KEY_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")


def key_variable() -> str | None:
    return next((name for name in KEY_VARIABLES if os.environ.get(name)), None)


def _may_have_profile() -> bool:
    """Only the SDK can tell for sure, but a first run should not wait for its import."""
    named = any(name.startswith("ANTHROPIC_") for name in os.environ)
    return named or os.name == "nt" or Path("~/.config/anthropic").expanduser().exists()


def _no_credentials() -> NoCredentialsError:
    found = " or ".join(agent.provider for agent in AGENTS if agent.installed)
    others = f"{found} (installed)" if found else "claude-code, codex or local:NAME"
    return NoCredentialsError(f"No model: set ANTHROPIC_API_KEY, or use --model {others}.")


class Api:
    def __init__(self, settings: Settings) -> None:
        self._stall_seconds = settings.stall_seconds
        self._models: dict[str, Json] = {}
        self._asking = asyncio.Lock()
        if not key_variable() and not _may_have_profile():
            raise _no_credentials()
        self._client = in_background(self._connect)
        if not key_variable():
            self._client.result()

    async def describe(self, model: str) -> ModelFacts:
        return ModelFacts(_number(await self._model(model), "max_input_tokens") or SAFE_WINDOW)

    async def run(self, request: Request, sitting: Sitting) -> str:
        client = await result_of(self._client)
        model = await self._model(sitting.spec.name)
        most = min(_number(model, "max_tokens") or SAFE_OUTPUT, MOST_OUTPUT)
        body = first_body(request, sitting.spec.name, most)
        schema = request.schema and {"type": "json_schema", "schema": request.schema}
        output = {"format": schema, "effort": _effort_taken(model, sitting.effort)}
        if given := {name: value for name, value in output.items() if value}:
            body["output_config"] = given
        pays_for_packet = not (request.shares_packet and all(sitting.has_cached(request)))
        if sitting.settings.budget and pays_for_packet:
            sitting.counted_input = await _count_tokens(client, body)
        return await Conversation(client, await self.endpoint(), request, sitting, body).answer()

    async def endpoint(self) -> Endpoint:
        client = await result_of(self._client)
        return Endpoint(
            url=str(client.base_url),
            stall_seconds=self._stall_seconds,
            key_remedy=f"Check {key_variable() or 'your Anthropic profile'}.",
            down_remedy="Check the network and ANTHROPIC_BASE_URL.",
            secret=client.api_key or client.auth_token or "",
        )

    async def work(self, order: str, folder: Path, sitting: Sitting) -> str:
        raise not_an_agent(sitting.spec)

    async def close(self) -> None:
        if self._client.done() and not self._client.exception():
            await self._client.result().close()

    async def _model(self, name: str) -> Json:
        """What the models endpoint says. Empty where it is missing, as behind many gateways."""
        client = await result_of(self._client)
        async with self._asking:
            if name not in self._models:
                self._models[name] = await _ask(client.get, f"/v1/models/{quote(name, safe='')}")
        return self._models[name]

    def _connect(self) -> "AsyncAnthropic":
        import_sdk("anthropic")
        import anthropic
        import httpx2

        timeout = anthropic.Timeout(self._stall_seconds, connect=CONNECT_SECONDS)
        try:
            client = anthropic.AsyncAnthropic(max_retries=0, timeout=timeout)
        except anthropic.AnthropicError as error:
            raise NoModelError(f"The credentials do not work: {quoted(str(error))}.") from None
        except httpx2.InvalidURL:
            raise NoModelError("ANTHROPIC_BASE_URL is not a URL. Mend it or unset it.") from None
        key = client.api_key or client.auth_token or ""
        if not key and not client.credentials:
            raise _no_credentials()
        if not (key.isascii() and key.isprintable()) or key != key.strip():
            raise NoModelError(f"{key_variable()} holds a stray character. Set it again.")
        return client


def _effort_taken(model: Json, effort: Effort | None) -> Effort | None:
    """The highest level up to `effort` that the model takes. `effort` itself where it is untold."""
    match model:
        case {"capabilities": {"effort": dict(levels)}} if effort:
            taken = [level for level in EFFORTS if (levels.get(level) or {}).get("supported")]
            lower = [level for level in taken if EFFORTS.index(level) <= EFFORTS.index(effort)]
            return lower[-1] if lower and levels.get("supported") else None
    return effort


async def _count_tokens(client: "AsyncAnthropic", body: Json) -> int | None:
    """A request's input, which the API counts for free. None where the server cannot."""
    asked = {name: part for name, part in body.items() if name not in ("max_tokens", "stream")}
    content = compact(asked).encode(errors="replace")
    answer = await _ask(client.post, "/v1/messages/count_tokens", content=content)
    return _number(answer, "input_tokens")


async def _ask(method: Callable[..., Awaitable[object]], path: str, **options: object) -> Json:
    """The answer of an endpoint that Rennet can do without, or else nothing."""
    import anthropic

    with suppress(anthropic.AnthropicError, ValueError):
        found = await method(path, cast_to=object, options={"timeout": CONNECT_SECONDS}, **options)
        if isinstance(found, dict):
            return found
    return {}


def _number(answer: Json, name: str) -> int | None:
    return value if isinstance(value := answer.get(name), int) and value > 0 else None
