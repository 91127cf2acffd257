"""Reads which repository and pull request a URL, a number or a remote names."""

import re
from typing import NamedTuple

from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import one_line

_PULL = re.compile(
    r"(?:https?://(?:www\.)?(?P<host>[\w.-]+)(?::\d+)?/(?P<repository>[\w.-]+/[\w.-]+)/pulls?/|#?)"
    r"0*(?P<number>[1-9]\d{0,9})(?(host)(?:[/?#.].*)?)",
    re.IGNORECASE | re.ASCII,
)
_REMOTE = re.compile(
    r"(?:\w+://(?:[^@/]*@)?(?P<host>[\w.-]+)(?::\d+)?/|(?:[^@/]*@)?(?P<scp>[\w.-]+):/?)"
    r"(?P<repository>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


class Address(NamedTuple):
    host: str
    repository: str
    """`owner/name`."""

    @property
    def owner(self) -> str:
        return self.repository.partition("/")[0]


def parse_pull(spec: str) -> tuple[Address | None, int]:
    """A number, or a pull request's URL with whatever tab or comment follows it."""
    if not (found := _PULL.fullmatch(spec.strip())):
        raise RennetError(
            f"{one_line(spec)} is not a pull request. "
            "Give its number, or a URL such as https://github.com/OWNER/NAME/pull/7."
        )
    address = Address(found["host"].lower(), found["repository"]) if found["host"] else None
    return address, int(found["number"])


def parse_remote(url: str) -> Address | None:
    """None for a path, or for any URL that does not end in `owner/name`."""
    found = _REMOTE.fullmatch(url)
    return Address((found["host"] or found["scp"]).lower(), found["repository"]) if found else None
