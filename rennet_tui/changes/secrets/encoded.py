"""Finds text that is written in base64, so that the secrets in it can be masked."""

import re
from base64 import urlsafe_b64decode
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate

from rennet_tui.changes.secrets.literals import Span

# Four characters encode three bytes. If those are plain text, the first three have few choices.
_FIRST, _SECOND = "[CDI-Za-f]", "[A-HQ-Xg-nw-z0-3]"
_THIRD, _FOURTH = "[ABEFIJMNQRUVYZcdghklopstwx014589]", r"[\w+/-]"
_GROUP = _FIRST + _SECOND + _THIRD + _FOURTH
_SHORT_GROUP = f"{_FIRST}(?:{_SECOND}[AEIMQUYcgkosw048]|[AQgw])"
_LINE_BREAK = r"(?:(?=[\r\n\\])(?<=[\w+/-]{40})(?:\r?\n[ \t]*|\\n))?"
_ENCODED_TEXT = re.compile(
    rf"{_GROUP}{_GROUP}(?={_GROUP}|{_SHORT_GROUP}=)(?:{_LINE_BREAK}{_GROUP})*+"
    rf"(?:{_LINE_BREAK}{_SHORT_GROUP}(?:=+|(?![\w+/-])))?",
    re.ASCII,
)
_GROUPS = re.compile(r"(?<!\\)[\w+/-]{2,4}=*")
_SEPARATOR = "\n\n"
_LOGIN = re.compile(r"[\w.@+\\-]{0,64}:(?!//)[!-~][ -~]{2,200}\n?")
_PLAIN_LOGIN = re.compile(r"[a-z][\w.@+-]+:(?![\da-f-]+$)[^\s:]{6,}")
"""A login that needs no hint. APIs encode ids such as `User:1042` too, which do not match."""
_LOGIN_HINT = re.compile(r"(?i)basic|auth(?!ors?(?![a-z]))|login|cred")
_ID_NAME = re.compile(r"(?:(?<![A-Za-z])(?:id|ID)|[a-z]I[dD]|[cC]ursor)\W{1,6}$")
"""Matches the name just before a value that is an id, even if a login is mentioned nearby."""
_KIND_SECRET = re.compile(r"""kind\W{1,6}Secret\b""")


def encoded_spans(text: str) -> tuple[Span, ...]:
    """Where the text has base64 of eight or more bytes of ASCII, on one line or wrapped."""
    return tuple(found.span() for found in _ENCODED_TEXT.finditer(text))


class Decoded:
    """The encoded parts of a text, decoded and joined as one `text` to search for secrets."""

    def __init__(self, source: str, spans: Sequence[Span]) -> None:
        self._source, self._spans = source, spans
        self._parts = [_decoded(source[start:end]) for start, end in spans]
        self._starts = [0, *accumulate(len(part) + len(_SEPARATOR) for part in self._parts)]
        self._groups: dict[int, list[Span]] = {}
        self.text = _SEPARATOR.join(self._parts)

    def sources_of(self, start: int, end: int) -> Iterator[Span]:
        """The characters that encode this span of `text`, for each part that it touches."""
        for index in range(bisect(self._starts, start) - 1, bisect(self._starts, end - 1)):
            if index not in self._groups:
                found = _GROUPS.finditer(self._source, *self._spans[index])
                self._groups[index] = [group.span() for group in found]
            groups, offset = self._groups[index], self._starts[index]
            if touched := groups[max(start - offset, 0) // 3 : (end - 1 - offset) // 3 + 1]:
                yield touched[0][0], touched[-1][1]

    def passwords(self) -> Iterator[Span]:
        """The encoded parts that are a `user:password` pair, or a value of a Kubernetes Secret."""
        source, has_manifest = self._source, _KIND_SECRET.search(self._source)
        for (start, end), part in zip(self._spans, self._parts, strict=True):
            before = source[max(start - 80, 0) : start]
            if before[-1:].isalnum() or source[end : end + 1].isalnum():
                continue  # part of a longer word, which is base64 only by chance
            is_value = has_manifest and re.search(r"""[:=] *["']?$""", before)
            is_login = _LOGIN.fullmatch(part) and (
                _PLAIN_LOGIN.fullmatch(part)
                or (_LOGIN_HINT.search(before) and not _ID_NAME.search(before))
            )
            if is_login or (is_value and part.rstrip().isprintable()):
                yield start, end


def _decoded(encoded: str) -> str:
    digits = re.sub(r"\\n|[\s=]", "", encoded)
    return urlsafe_b64decode(f"{digits}==").decode("ascii")
