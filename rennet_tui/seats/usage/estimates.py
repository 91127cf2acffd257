"""Estimates a turn's tokens before it runs, for the budget, the live total and `rennet plan`."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from rennet_tui.review.bounds import size
from rennet_tui.review.settings import Effort, ModelSpec
from rennet_tui.review.usage import BYTES_PER_TOKEN, Tokens, Turn
from rennet_tui.seats.request import Request

SMALLEST_CACHED = 512
"""The API does not cache a prefix of fewer tokens than this."""
THINKING: dict[Effort | None, int] = {
    "low": 500, "medium": 1_000, None: 1_500, "high": 1_500, "xhigh": 4_000, "max": 8_000,
}  # fmt: skip
"""By effort, the tokens expected for one turn's thinking, which is billed as output."""
SURE_TOKEN = re.compile(
    rb" ?[A-Z]?[b-df-hj-np-tv-xz]{0,2}[aeiouy]{1,2}[b-df-hj-np-tv-xz]{0,2}"  # a syllable
    rb"|\n? {2,8}| ?[!-/:-@\[-`{-~]|.",  # indentation, a punctuation mark, or any other byte
    re.DOTALL,
)
"""A piece of text so short and common that a tokenizer needs about one token for it at most."""
LETTER_RUN = re.compile(rb"[a-z]{16,}")
"""Letters that are too many for a word, such as an encoded name. Their syllables are rare ones."""


class TokenSizes:
    """How many bytes make a token for each model, going by the usage that it has reported."""

    def __init__(self, turns: Iterable[Turn] = ()) -> None:
        self._bytes: Counter[str] = Counter()
        self._tokens: Counter[str] = Counter()
        for turn in turns:
            self.learn(turn)

    def learn(self, turn: Turn) -> None:
        if turn.sent_bytes and turn.spend.tokens.sent:
            self._bytes[turn.asked_of] += turn.sent_bytes
            self._tokens[turn.asked_of] += turn.spend.tokens.sent

    def of(self, spec: ModelSpec) -> float:
        tokens = self._tokens[str(spec)]
        return self._bytes[str(spec)] / tokens if tokens else BYTES_PER_TOKEN


def request_size(request: Request) -> int:
    return size(request.head) + size(request.packet) + size(request.task)


@lru_cache(maxsize=16)
def most_tokens(text: str) -> int:
    """A high estimate of a text's tokens, which also holds for base64, numbers and other scripts.

    Such text has nearly a token a byte, where code has two or three bytes a token.
    """
    data = text.encode(errors="replace")
    return SURE_TOKEN.subn(b"", data)[1] + sum(map(len, LETTER_RUN.findall(data))) // 4


def first_input(
    request: Request, token_size: float, *, warm: bool = False, warm_head: bool = False
) -> Tokens:
    """Estimates the input of a request's first turn, at `token_size` bytes a token.

    `warm` says that the cache holds the whole shared prefix. `warm_head` says that it holds only
    what comes before the packet, as it does for a second shard.
    """
    head, packet, task = (
        round(size(text) / token_size) for text in (request.head, request.packet, request.task)
    )
    cached = _cacheable(head + packet if request.shares_packet else head)
    read = cached if warm else _cacheable(head) if warm_head else 0
    if request.expects_calls:
        cached = _cacheable(head + packet + task)
    return Tokens(
        input=head + packet + task - cached, cache_read=read, cache_creation=cached - read
    )


def next_input(last: Tokens, result_tokens: int = 0) -> Tokens:
    """Estimates the input of the turn after `last`, which adds the results of its tool calls."""
    fresh = last.input + last.output + result_tokens
    return Tokens(cache_read=last.cache_read + last.cache_creation, cache_creation=fresh)


def output_allowance(tokens: Tokens, effort: Effort | None) -> int:
    """Estimates a turn's output tokens: its thinking, and an answer that grows with the input."""
    return THINKING[effort] + min(500 + tokens.sent // 50, 8_000)


def _cacheable(tokens: int) -> int:
    return tokens if tokens >= SMALLEST_CACHED else 0
