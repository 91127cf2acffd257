"""Runs `glab api`, and sends a token only to a host that the user has set glab up for."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from types import MappingProxyType
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from rennet_tui.forge.addresses import Address
from rennet_tui.forge.client import Client, Finished
from rennet_tui.forge.protocol import (
    ForbiddenError,
    ForgeError,
    RefusedCommitError,
    RefusedPlaceError,
)

PUBLIC_HOST = "gitlab.com"
DEFAULT_HOST_VARIABLES = ("GITLAB_API_HOST", "GITLAB_SUBFOLDER", "GLAB_ENABLE_CI_AUTOLOGIN")
"""Like a token in the environment, these describe the default host and must reach no other."""


class SignIn(NamedTuple):
    """How to make glab call one host."""

    host: str
    """The value for GITLAB_HOST. Unlike `--hostname`, that can hold a port or a path."""
    withheld: Sequence[str]
    """The variables that glab must not see."""


class Glab(Client):
    forge, program, download = "GitLab", "glab", "https://gitlab.com/gitlab-org/cli"
    quiet = MappingProxyType(
        {"GLAB_CHECK_UPDATE": "false", "GLAB_SEND_TELEMETRY": "false"}
        | dict.fromkeys(["GLAB_DEBUG", "GLAB_DEBUG_HTTP", "GITLAB_REPO", "GIT_DIR"])
    )
    token_variables = ("GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN", "JOB_TOKEN")

    def __init__(self, address: Address) -> None:
        self._address = address

    @classmethod
    def default_host(cls) -> str:
        """The host that a token in the environment is meant for. It may be a whole URL."""
        return os.environ.get("GITLAB_HOST") or cls.output("config", "get", "host") or PUBLIC_HOST

    @property
    def sign_in(self) -> SignIn:
        """How to call this repository's host. Refuses a host that glab is not signed in to."""
        return _sign_in(self._address.host, frozenset(os.environ.items()))

    def subfolder(self) -> str:
        """The path that GitLab is installed under, as in `example.com/gitlab`. Usually empty."""
        if self._address.host == PUBLIC_HOST:
            return ""
        return _subfolder(self.sign_in, frozenset(os.environ.items()))

    def credential_helper(self) -> str:
        """The git credential helper that supplies glab's token.

        glab gives no user name with some tokens. GitLab takes any name, but not an empty one.
        """
        command = self._credential_command(self.sign_in.withheld)
        return f"!f() {{ {command} \"$1\" | sed 's/^username=$/username=oauth2/'; }}; f"

    @classmethod
    def _default_sign_in(cls) -> tuple[str, bool]:
        host = _url(cls.default_host()).netloc
        return host, bool(cls.output("config", "get", "token", "--host", host))

    def _api(self, path: str, method: str, body: object) -> Finished:
        words = ["api", "--include", "--method", method, path]
        if body is not None:  # glab sets no content type for a body that it reads from a file
            words += ["--input", "-", "--header", "Content-Type: application/json"]
        return self.run(
            *words,
            body=body,
            unset=self.sign_in.withheld,
            variables={"GITLAB_HOST": self.sign_in.host},
        )

    @property
    def _sign_in_remedy(self) -> str:
        return f"Run `glab auth login --hostname {self._address.host}`, or set GITLAB_TOKEN."

    def _refused(self, path: str, status: int, reason: str) -> ForgeError | None:
        match path.rpartition("/")[2], status:
            case "approve", 401:
                return ForbiddenError(
                    "GitLab does not let you approve this merge request. Post a comment."
                )
            case "approve", 409:
                return RefusedCommitError(f"GitLab refused: {reason}.")
            case "discussions", 400:
                return RefusedPlaceError(f"GitLab refused: {reason}.")
        return None


@lru_cache(maxsize=8)
def _sign_in(host: str, environment: object) -> SignIn:
    """Works out how glab may call `host`, or refuses if it is not signed in there.

    Left alone, glab would send GITLAB_TOKEN, or a token that its settings give no host for, to any
    host. `environment` is only the cache's key: this starts glab up to four times.
    """
    default, hostname = Glab.default_host(), host.partition(":")[0]
    if _url(default).hostname == hostname:
        return SignIn(default, ())
    withheld = (*Glab.token_variables, *DEFAULT_HOST_VARIABLES)
    for name in dict.fromkeys([host, hostname]):
        token = Glab.output("config", "get", "token", "--host", name, unset=withheld)
        if token and token != Glab.output("config", "get", "token", unset=withheld):
            return SignIn(name, withheld)
    raise Glab.unknown_host(host, "GITLAB_HOST")


@lru_cache(maxsize=8)
def _subfolder(sign_in: SignIn, environment: object) -> str:
    url = _url(sign_in.host)
    words = ("config", "get", "subfolder", "--host", url.netloc)
    return (url.path.strip("/") or Glab.output(*words, unset=sign_in.withheld)).strip("/")


def _url(host: str) -> SplitResult:
    return urlsplit(host if re.match(r"\w+://", host) else f"//{host}")
