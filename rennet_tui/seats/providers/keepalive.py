"""Keeps a seat's prompt in the provider's cache during a response that outlasts the cache.

Each read renews the cache, and costs a tenth of the prompt. Without one, the seat's next turn or
the verifier would pay to write the whole prompt again.
"""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager, suppress

from rennet_tui.review.usage import Tokens
from rennet_tui.seats.providers.base import VERDICT_JOBS, CallContext
from rennet_tui.seats.providers.stream import Json, tokens_of
from rennet_tui.seats.request import Request
from rennet_tui.seats.usage.collector import OpenTurn

RENEW_AFTER = 0.8
"""The share of the cache's lifetime after which it is renewed."""
MOST_RENEWALS = 6
"""The most renewals during one response. Twelve would cost as much as a new cache write."""


@asynccontextmanager
async def cache_kept_alive(
    send: Callable[[Json], AsyncGenerator[Json, None]],
    body: Json,
    request: Request,
    call_context: CallContext,
    turn: OpenTurn,
) -> AsyncIterator[None]:
    """While the block runs, repeats the turn's request now and then, for an answer of one token."""

    async def renew(cached: int) -> None:
        expected = Tokens(cache_read=cached, input=turn.tokens.input)
        renewal = await call_context.admit(
            lambda: expected, most_output=1, least_output=1, later_kind="keepalive"
        )
        with renewal:
            async with aclosing(send(body | {"max_tokens": 1})) as events:
                usage = (await anext(events))["message"]["usage"]
            renewal.report(tokens_of(usage, Tokens()).replace(output=1), final=True)
            call_context.begin(request)

    async def keep_alive() -> None:
        with suppress(Exception):  # the seat does not depend on it, and only loses the saving
            for _ in range(MOST_RENEWALS):
                await asyncio.sleep(call_context.settings.cache_seconds * RENEW_AFTER)
                if cached := turn.tokens.cache_read + turn.tokens.cache_creation:
                    await renew(cached)

    is_read_again = request.expects_calls or call_context.job in VERDICT_JOBS
    if not is_read_again or call_context.spec.provider not in ("anthropic", "bedrock", "vertex"):
        yield
        return
    task = asyncio.create_task(keep_alive())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
