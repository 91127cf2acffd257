"""Bills a request's input as a provider's prompt cache would."""

import hashlib
import json
import time
from dataclasses import dataclass, field
from itertools import accumulate

BYTES_PER_TOKEN = 2.5
"""What the current Claude tokenizer comes to."""
SMALLEST_ENTRY = 512 * BYTES_PER_TOKEN
PAGE_BYTES = int(128 * BYTES_PER_TOKEN)
LOOK_BACK = 20
"""Blocks before a breakpoint at which an entry is still found."""
READ_RATE = 0.05
WRITE_RATES = {"5m": 1.25, "1h": 2.0}


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def size(text):
    return len(text.encode("utf-8", "replace"))


@dataclass
class Block:
    text: str
    context: object = None
    """What else must match for the cache to hit. It costs no bytes."""
    mark: str | None = None
    """The lifetime of a breakpoint on this block."""


@dataclass
class Bill:
    """One request's input, in bytes."""

    uncached: int
    written: int
    read: int
    billed: float
    """Uncached bytes, plus written and read ones at their rates."""
    entries: dict = field(default_factory=dict, repr=False)


class Cache:
    """Keeps a prefix only where a breakpoint marks its end."""

    def __init__(self):
        self._lapses = {}

    def bill(self, blocks):
        ends = list(accumulate(size(block.text) for block in blocks))
        digest, keys = hashlib.sha256(), []
        for block in blocks:
            digest.update(json.dumps([block.context, block.text]).encode())
            keys.append(digest.digest())
        marks = [at for at, block in enumerate(blocks) if block.mark and ends[at] >= SMALLEST_ENTRY]
        now = time.monotonic()
        hits = [
            ends[at]
            for mark in marks
            for at in range(max(mark - LOOK_BACK, 0), mark + 1)
            if self._lapses.get(keys[at], 0) > now
        ]
        read = covered = max(hits, default=0)
        writes = 0.0
        for mark in marks:
            if ends[mark] > covered:
                writes += (ends[mark] - covered) * WRITE_RATES[blocks[mark].mark]
                covered = ends[mark]
        uncached = ends[-1] - covered
        entries = {keys[mark]: blocks[mark].mark for mark in marks}
        return Bill(uncached, covered - read, read, uncached + writes + read * READ_RATE, entries)

    def keep(self, bill, since, ttl):
        """Makes a request's entries readable. `ttl` seconds stand for five minutes."""
        for key, lifetime in bill.entries.items():
            self._lapses[key] = since + ttl * (12 if lifetime == "1h" else 1)

    def clear(self):
        self._lapses.clear()


class AutomaticCache(Cache):
    """Caches a request with no breakpoint as vLLM, Gemini and GPT before 5.6 do.

    The prompt is one text, in pages of equal size. Leading pages that an earlier request also had
    are read, wherever its messages end, and writing costs nothing extra.
    """

    def bill(self, blocks):
        if any(block.mark for block in blocks):
            return super().bill(blocks)
        prompt = "".join(block.text for block in blocks).encode("utf-8", "replace")
        digest, keys = hashlib.sha256(json.dumps(blocks[0].context).encode()), {}
        for end in range(PAGE_BYTES, len(prompt) + 1, PAGE_BYTES):
            digest.update(prompt[end - PAGE_BYTES : end])
            if end >= 2 * SMALLEST_ENTRY:
                keys[digest.digest()] = end
        now = time.monotonic()
        read = max((end for key, end in keys.items() if self._lapses.get(key, 0) > now), default=0)
        uncached = len(prompt) - read
        return Bill(uncached, 0, read, uncached + read * READ_RATE, dict.fromkeys(keys, "5m"))
