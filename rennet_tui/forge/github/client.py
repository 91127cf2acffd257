"""Runs `gh api`, and sends a token only to a host that the user has set gh up for."""

import os
import re
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from types import MappingProxyType

from rennet_tui.forge.client import Client, Finished, Response
from rennet_tui.forge.protocol import (
    ForgeError,
    RateLimitError,
    RefusedCommitError,
    RefusedPlaceError,
)
from rennet_tui.review.errors import RennetError

PUBLIC_HOST = "github.com"
SIGN_IN_EXIT = 4
RAW = "--allow-escape-sequences"
"""A recent gh needs this to print a coloured log, even into a pipe. An older one refuses it."""


def is_default_host(hostname: str) -> bool:
    """Whether a token in the environment is meant for this host."""
    return hostname in (PUBLIC_HOST, os.environ.get("GH_HOST", "").lower())


class Gh(Client):
    """Calls GitHub's API through `gh`. With no `host`, gh uses its default one."""

    forge, program, download = "GitHub", "gh", "https://cli.github.com"
    quiet = MappingProxyType(
        {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"}
        | {"TCELL_MINIMIZE": "1"}  # or gh spends half of each start on a table of character widths
        | dict.fromkeys(["GH_FORCE_TTY", "GH_DEBUG"])
    )
    token_variables = ("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")

    def __init__(self, folder: Path, host: str | None = None) -> None:
        self._folder, self._host = folder, host

    def credential_helper(self) -> str:
        return f"!{self._credential_command(self._withheld)}"

    @cached_property
    def _withheld(self) -> Sequence[str]:
        """The variables that gh must not see. Refuses a host that it has no sign-in for."""
        if self._host is None or is_default_host(self._host):
            return ()
        if not self.output("auth", "token", "--hostname", self._host, unset=self.token_variables):
            raise self.unknown_host(self._host, "GH_HOST")
        return self.token_variables

    @classmethod
    def _default_sign_in(cls) -> tuple[str, bool]:
        return os.environ.get("GH_HOST") or PUBLIC_HOST, bool(cls.output("auth", "token"))

    def _api(self, path: str, method: str, body: object) -> Finished:
        words = ["api", "--include", "--method", method, path]
        words += ["--hostname", self._host] if self._host else []
        words += ["--input", "-"] if body is not None else []
        ran = self.run(*words, folder=self._folder, body=body, unset=self._withheld)
        if ran.returncode and RAW.encode() in ran.stderr and method == "GET":
            return self.run(*words, RAW, folder=self._folder, unset=self._withheld)
        return ran

    @property
    def _sign_in_remedy(self) -> str:
        host = f" --hostname {self._host}" if self._host not in (None, PUBLIC_HOST) else ""
        return f"Run `gh auth login{host}`, or set GH_TOKEN."

    def _unreached(self, ran: Finished) -> RennetError:
        if b"unable to expand placeholder" in ran.stderr or b"git remotes" in ran.stderr:
            return RennetError(
                "No remote of this checkout is on a host that you are signed in to. "
                "`rennet doctor` shows how to sign in. Or give the pull request's URL."
            )
        if ran.returncode == SIGN_IN_EXIT:
            return ForgeError(f"gh is not signed in. {self._sign_in_remedy}")
        return super()._unreached(ran)

    def _rate_limit(self, response: Response, reason: str) -> RateLimitError | None:
        """The error for a rate limit, if this is one. Some are recognisable only by their text."""
        headers = response.headers
        reset = headers.get("x-ratelimit-reset", "")
        is_used_up = response.status in (403, 429) and headers.get("x-ratelimit-remaining") == "0"
        if is_used_up and reset.isdigit() and "retry-after" not in headers:
            when = time.strftime("at %H:%M", time.localtime(int(reset)))
            return self._limited(max(int(reset) - time.time(), 0), when)
        limit = super()._rate_limit(response, reason)
        if not limit and re.search("(?i)rate limit|submitted too quickly", reason):
            return self._limited(60, "in a minute")
        return limit

    def _refused(self, path: str, status: int, reason: str) -> ForgeError | None:
        """The error for a refused commit or line. Both have status 422, so the text decides."""
        if status == 422 and re.search("(?i)commit", reason):
            return RefusedCommitError(f"GitHub refused: {reason}.")
        if status == 422 and re.search("(?i)line|diff|path|thread", reason):
            return RefusedPlaceError(f"GitHub refused: {reason}.")
        return None
