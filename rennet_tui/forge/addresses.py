"""Parses the URL of a git remote or of a pull request into a host and a repository."""

import re
from typing import NamedTuple

_PATH = r"[\w.-]+(?:/[\w.-]+?)+?"
_REMOTE = re.compile(
    r"(?:https?://(?:[^@/]*@)?(?P<web>[\w.-]+(?::\d+)?)/"
    r"|\w+://(?:[^@/]*@)?(?P<ssh>[\w.-]+)(?::\d+)?/"
    r"|(?:[^@/]*@)?(?P<scp>[\w.-]+):/?)"
    rf"(?P<repository>{_PATH})(?:\.git)?/?"
)


class Address(NamedTuple):
    """Where a repository is."""

    host: str
    """In lower case, with the port of a web address if it has one."""
    repository: str
    """`owner/name`, or a longer path on a forge that has nested groups."""

    @property
    def hostname(self) -> str:
        return self.host.partition(":")[0]


def parse_pull_url(url: str, pull_path: str) -> tuple[Address, int] | None:
    """The repository and number in a pull request's URL. Any tab or comment may follow them.

    `pull_path` is a pattern for what a forge puts between the two.
    """
    pattern = (
        rf"https?://(?:www\.)?([\w.-]+(?::\d+)?)/({_PATH}){pull_path}0*([1-9]\d{{0,9}})"
        r"(?:[/?#.].*)?"
    )
    found = re.fullmatch(pattern, url, re.IGNORECASE | re.ASCII)
    return (Address(found[1].lower(), found[2]), int(found[3])) if found else None


def parse_remote(url: str) -> Address | None:
    """The repository in a remote's URL. None for a local path, or a URL without `owner/name`."""
    if not (found := _REMOTE.fullmatch(url)):
        return None
    return Address((found["web"] or found["ssh"] or found["scp"]).lower(), found["repository"])
