"""Runs `gh api`, which brings the user's sign-in, and words its failures."""

import json
import os
import re
import subprocess
import time
from pathlib import Path
from typing import Any, NamedTuple

from rennet_tui.forge.protocol import (
    ForgeError,
    MissingError,
    RateLimitError,
    RefusedCommitError,
    RefusedPlaceError,
    UnansweredError,
)
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import one_line

SECONDS = 60.0
PAGE_SIZE = 100
REASON_CHARACTERS = 300
SIGN_IN_EXIT = 4
RAW = "--allow-escape-sequences"
"""A recent gh asks for this to print a coloured log, even into a pipe. An older one refuses it."""
UNSET = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG")
"""These would put colour or a trace in what gh prints."""


class ForbiddenError(ForgeError):
    """The token lacks a permission."""


class Response(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except ValueError:
            raise UnansweredError("GitHub's answer was cut off or not JSON. Try again.") from None


class Gh:
    def __init__(self, folder: Path, host: str | None = None) -> None:
        self._folder = folder
        self._host = host

    def call(self, path: str, method: str = "GET", body: object = None, *options: str) -> Response:
        words = ["gh", "api", "--include", *options, "--method", method, path]
        words += ["--hostname", self._host] if self._host else []
        words += ["--input", "-"] if body is not None else []
        inherited = {name: value for name, value in os.environ.items() if name not in UNSET}
        try:
            ran = subprocess.run(
                words,
                cwd=self._folder if self._folder.is_dir() else None,
                env={**inherited, "GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"},
                input=b"" if body is None else json.dumps(body).encode(),
                capture_output=True,
                timeout=SECONDS,
            )
        except OSError:
            raise ForgeError(
                "Pull requests need GitHub's gh, which is not installed. "
                "Install it from https://cli.github.com and run `gh auth login`."
            ) from None
        except subprocess.TimeoutExpired:
            raise UnansweredError(f"GitHub did not answer in {SECONDS:.0f} s. Try again.") from None
        if ran.returncode and RAW.encode() in ran.stderr and method == "GET" and not options:
            return self.call(path, method, body, RAW)
        response = _response(ran.stdout)
        if response is None or (ran.returncode and response.status < 300):
            raise self._unreached(ran.returncode, ran.stderr.decode(errors="replace"))
        if response.status >= 300:
            raise self._refusal(response)
        return response

    def pages(self, path: str, key: str | None = None, most: int | None = None) -> list[Any]:
        """Every item of a list, or those of its first `most` pages. `key` holds them in a page."""
        items: list[Any] = []
        number = 0
        while number != most:
            number += 1
            query = f"{'&' if '?' in path else '?'}per_page={PAGE_SIZE}&page={number}"
            response = self.call(path + query)
            items += response.json()[key] if key else response.json()
            if 'rel="next"' not in response.headers.get("link", ""):
                break
        return items

    @property
    def _sign_in(self) -> str:
        host = f" --hostname {self._host}" if self._host not in (None, "github.com") else ""
        return f"Run `gh auth login{host}`, or set GH_TOKEN."

    def _unreached(self, exit_code: int, complaint: str) -> RennetError:
        if "unable to expand placeholder" in complaint or "git remotes" in complaint:
            return RennetError(
                "No remote of this checkout is on a GitHub host that gh knows. "
                "Add one, set GH_REPO=OWNER/NAME, or give the pull request's URL."
            )
        if exit_code == SIGN_IN_EXIT:
            return ForgeError(f"gh is not signed in. {self._sign_in}")
        reason = _short(complaint.strip().partition("\n")[0])
        return UnansweredError(f"Could not reach GitHub: {reason}. Check the network and retry.")

    def _refusal(self, response: Response) -> RennetError:
        status, reason = response.status, _reason(response)
        if limit := _limit(response, reason):
            return limit
        if status == 401:
            return ForgeError(f"GitHub rejected gh's sign-in: {reason}. {self._sign_in}")
        if status == 403:
            return ForbiddenError(
                f"No permission on GitHub: {reason}. Check the token with `gh auth status`."
            )
        if status in (404, 410):
            return MissingError(
                "GitHub has no such repository or item, or this sign-in has no permission for it. "
                "Check with `gh auth status`."
            )
        if status >= 500:
            return UnansweredError(f"GitHub failed with status {status}. Try again.")
        return _refusal_type(reason)(f"GitHub refused: {reason}.")


def _refusal_type(reason: str) -> type[ForgeError]:
    """GitHub gives these faults one status and no code, so only its own text tells them apart."""
    if re.search("commit", reason, re.IGNORECASE):
        return RefusedCommitError
    if re.search("line|diff|path|thread", reason, re.IGNORECASE):
        return RefusedPlaceError
    return ForgeError


def _response(printed: bytes) -> Response | None:
    head, *rest = re.split(rb"\r?\n\r?\n", printed, maxsplit=1)
    first, *rows = head.decode(errors="replace").splitlines() or [""]
    if not (status := re.match(r"HTTP/\S+ (\d+)", first)):
        return None
    pairs = (row.partition(":") for row in rows)
    headers = {name.lower(): value.strip() for name, _, value in pairs}
    return Response(int(status[1]), headers, b"".join(rest))


def _reason(response: Response) -> str:
    try:
        told = json.loads(response.body)
        details = [
            (error.get("message") or f"{error.get('field')} is {error.get('code')}")
            if isinstance(error, dict)
            else str(error)
            for error in told.get("errors", ())
        ]
        return _short("; ".join(details) or told["message"])
    except (ValueError, KeyError, AttributeError):
        return f"status {response.status}"


def _limit(response: Response, reason: str) -> RateLimitError | None:
    """The error for a rate limit. For some of them, only GitHub's own text says that it is one."""
    status, headers = response.status, response.headers
    after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    if status in (403, 429) and after.isdigit():
        seconds, when = float(after), f"in {after} s"
    elif status in (403, 429) and headers.get("x-ratelimit-remaining") == "0" and reset.isdigit():
        seconds = max(int(reset) - time.time(), 0)
        when = time.strftime("at %H:%M", time.localtime(int(reset)))
    elif status == 429 or re.search("(?i)rate limit|submitted too quickly", reason):
        seconds, when = 60, "in a minute"
    else:
        return None
    error = RateLimitError(f"GitHub's rate limit was reached. Try again {when}.")
    error.seconds = seconds
    return error


def _short(reason: str) -> str:
    return one_line(reason)[:REASON_CHARACTERS].rstrip(".")
