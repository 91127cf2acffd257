"""What a turn is expected to cost. The budget, the live total and the plan all count this way."""

from rennet_tui.review.bounds import size
from rennet_tui.review.settings import ModelSpec
from rennet_tui.review.usage import BYTES_PER_TOKEN, Spend, Tokens
from rennet_tui.seats.prices import price
from rennet_tui.seats.request import Request, head_of

SMALLEST_CACHED = 512
"""Tokens. The API caches no shorter prefix."""


def first_input(request: Request, *, warm: bool = False, warm_head: bool = False) -> Tokens:
    """A first turn's input as it will be billed.

    `warm` says that the cache holds the whole shared prefix, and `warm_head` only what comes
    before the packet, as it does for a second shard.
    """
    head = size(head_of(request)) // BYTES_PER_TOKEN
    packet = size(request.packet) // BYTES_PER_TOKEN
    cached = _cacheable(head + packet if request.shares_packet else head)
    read = cached if warm else _cacheable(head) if warm_head else 0
    sent = head + packet + size(request.task) // BYTES_PER_TOKEN
    return Tokens(input=sent - cached, cache_read=read, cache_creation=cached - read)


def next_input(last: Tokens, results: str) -> Tokens:
    """The input of the turn that follows `last` with these tool results."""
    fresh = last.input + last.output + size(results) // BYTES_PER_TOKEN
    return Tokens(cache_read=last.cache_read + last.cache_creation, cache_creation=fresh)


def with_answer(tokens: Tokens) -> Tokens:
    """Adds an allowance for thinking and the answer, which grow slowly with the input."""
    return tokens.but(output=max(tokens.output, min(1_500 + tokens.sent // 50, 8_000)))


def estimate(
    spec: ModelSpec, request: Request, *, warm: bool = False, warm_head: bool = False
) -> Spend:
    """The first turn of this request, answer included."""
    return price(spec, with_answer(first_input(request, warm=warm, warm_head=warm_head)))


def _cacheable(tokens: int) -> int:
    return tokens if tokens >= SMALLEST_CACHED else 0
