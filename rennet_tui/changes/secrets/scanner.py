"""Finds secrets in text with the rule set of Betterleaks.

The library is given text alone: no path or configuration, and it is never asked to validate a key.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from importlib.util import find_spec
from string import ascii_letters, digits
from typing import NamedTuple

from rennet_tui.review.pacing import paced

LONG_VALUE = 16
"""A random secret of at least this many characters is masked wherever it occurs in the text."""
_WORD_BYTES = (ascii_letters + digits + "_.~+-").encode()
_AS_X = bytes(ord("x" if byte in _WORD_BYTES else " ") for byte in range(256))
_LONG_RUN = re.compile(b"x" * LONG_VALUE + b"x*")
_REST_OF_TOKEN = re.compile(r"[\w-]{1,200}", re.ASCII)
"""Matches the rest of a token that is longer than its rule expects."""
_RANDOM = re.compile("[0-9]|[A-Z]{2}[a-z]|[A-Za-z]{30}")
_SYLLABLE = re.compile("[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_ESCAPES = (re.compile(r"\\[nrt]"), re.compile("%[23][0-9A-Fa-f]"))
_ALLOW_COMMENT = "leaks:allow"
_NOT_BY_SHAPE = ("generic-", "curl-")
"""The id prefixes of rules that judge a value by the words around it, and not by its format."""


class Leak(NamedTuple):
    """Where a secret is in the text, and the id of the rule that found it."""

    start: int
    end: int
    rule: str
    has_shape: bool
    """Whether the value has the format of a known service's token, whatever is around it."""


class _Match(NamedTuple):
    """One result from the scanning library."""

    rule: str
    value: str
    context: str
    """All that the rule matched, the value included."""


def find_leaks(text: str) -> Iterator[Leak]:
    # Many rules want a quote or a space after a token, so each long word is also scanned alone.
    alone = filter(_may_be_token, dict.fromkeys(_long_words(text)))
    for match in dict.fromkeys(_scan(text, "\n".join(alone))):
        if match.rule == "private-key":  # `credentials` finds these, even with no BEGIN or END line
            continue
        has_shape = _has_shape(match.value)
        for start in _places(text, match):
            end = start + len(match.value)
            rest = _REST_OF_TOKEN.match(text, end) if has_shape else None
            yield Leak(start, rest.end() if rest else end, match.rule, has_shape)


def random_words(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each word that may be a token, by its looks. Needs no slow library."""
    for word in filter(_is_jumbled, dict.fromkeys(_long_words(text))):
        yield from ((start, start + len(word)) for start in _all(text, word))


def _is_jumbled(word: str) -> bool:
    """Whether it switches between letter cases and digits more often than a name does."""
    return _may_be_token(word) and len(word) < 3 * len(_SYLLABLE.findall(word))


def _long_words(text: str) -> Iterator[str]:
    for escape in _ESCAPES:
        text = escape.sub(" ", text)
    # Searching a copy for a run of one letter is several times faster than a character class.
    runs = _LONG_RUN.finditer(text.encode("ascii", "replace").translate(_AS_X))
    return (text[run.start() : run.end()].strip(".") for run in paced(runs))


def _may_be_token(word: str) -> bool:
    return len(word) >= LONG_VALUE and bool(_RANDOM.search(word))


@lru_cache(maxsize=1024)
def _has_shape(value: str) -> bool:
    matches = _scan(value, value) if len(value) >= LONG_VALUE else []
    return any(not match.rule.startswith(_NOT_BY_SHAPE) for match in matches)


def _places(text: str, match: _Match) -> Iterator[int]:
    """Where to mask a match: everywhere if it is random, and else only in its matched context."""
    is_random = _may_be_token(match.value)
    if is_random or match.value not in match.context:
        return _all(text, match.value)
    in_url = match.context.find(f":{match.value}@") + 1
    offset = in_url or match.context.rindex(match.value)
    return (at + offset for at in _all(text, match.context))


def _all(text: str, part: str) -> Iterator[int]:
    at = text.find(part) if part else -1
    while at >= 0:
        yield at
        at = text.find(part, at + len(part))


def _scan(text: str, words: str) -> list[_Match]:
    if _has_fast_binding():
        import betterleaks

        found = betterleaks.scan_string(_scannable(f"{text}\n\0\n{words}"))
        return [_Match(f.rule_id, f.secret, f.match.full) for f in found]
    if not words:
        return []
    import pybetterleaks

    # This fallback for Pythons without `betterleaks` is slow, so it scans only the long words.
    result = pybetterleaks.scan_text(
        _scannable(words), validation=False, redact=False, raise_on_error=True
    )
    return [_Match(f.rule_id, f.secret, f.match) for f in result.findings]


@lru_cache(maxsize=1)
def _has_fast_binding() -> bool:
    return find_spec("betterleaks") is not None


def _scannable(text: str) -> str:
    """Removes NULs, which end a scan, and `leaks:allow` comments, which would exempt a line."""
    text = text.replace("\0", ";").replace(_ALLOW_COMMENT, "leaks allow")
    return text.encode("utf-8", "replace").decode()
