"""Calls a forge's API through its official command-line client, which holds the user's sign-in."""

import json
import os
import re
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from rennet_tui.forge.protocol import (
    ClientStatus,
    ForbiddenError,
    ForgeError,
    NotFoundError,
    RateLimitError,
    UnansweredError,
)
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import one_line

TIMEOUT_SECONDS = 60.0
PAGE_SIZE = 100
REASON_CHARACTERS = 300
UNSET = ("CLICOLOR_FORCE", "DEBUG")
"""These variables would put colour or a trace in what a client prints."""

Finished = subprocess.CompletedProcess[bytes]


class Response(NamedTuple):
    status: int
    headers: dict[str, str]
    """With their names in lower case."""
    body: bytes


class Client(ABC):
    """Runs `PROGRAM api`, and turns each failure into an error with a remedy."""

    forge: ClassVar[str]
    program: ClassVar[str]
    download: ClassVar[str]
    quiet: ClassVar[Mapping[str, str | None]]
    """Variables that turn off prompts, update checks and traces. None unsets one."""
    token_variables: ClassVar[Sequence[str]]
    """The client may send a token in one of these to whichever host it is asked to call."""

    @abstractmethod
    def _api(self, path: str, method: str, body: object) -> Finished:
        """Runs the client once. It must print the status line and headers before the body."""

    @abstractmethod
    def _refused(self, path: str, status: int, reason: str) -> ForgeError | None:
        """The error for a refusal that has a meaning of its own on this forge."""

    @property
    @abstractmethod
    def _sign_in_remedy(self) -> str: ...

    @classmethod
    @abstractmethod
    def _default_sign_in(cls) -> tuple[str, bool]:
        """The default host, and whether there is a token for it. It must not use the network."""

    def call(self, path: str, method: str = "GET", body: object = None) -> Response:
        ran = self._api(path, method, body)
        response = _parse_response(ran.stdout)
        # For errors in a GraphQL answer, the status is 200 and the client's exit code is not 0.
        if response is None or (ran.returncode and response.status < 300 and path != "graphql"):
            raise self._unreached(ran)
        if response.status >= 300:
            raise self._error(path, response)
        return response

    def json(self, path: str, method: str = "GET", body: object = None) -> Any:
        response = self.call(path, method, body)
        answer = self._decode(response)
        if path == "graphql" and answer.get("errors"):
            raise ForgeError(f"{self.forge} refused: {_reason(response)}.")
        return answer

    def pages(self, path: str, key: str | None = None, most: int | None = None) -> list[Any]:
        """Fetches a paged list, up to `most` pages. `key` names the field that holds the items."""
        items: list[Any] = []
        number = 0
        while number != most:
            number += 1
            query = f"{'&' if '?' in path else '?'}per_page={PAGE_SIZE}&page={number}"
            response = self.call(path + query)
            items += self._decode(response)[key] if key else self._decode(response)
            if 'rel="next"' not in response.headers.get("link", ""):
                break
        return items

    @classmethod
    def status(cls) -> ClientStatus:
        try:
            version = one_line(cls.output("--version").partition("\n")[0])
        except ForgeError:
            remedy = f"Install {cls.program} to review on {cls.forge}."
            return ClientStatus(cls.program, False, "not found", remedy)
        host, has_token = cls._default_sign_in()
        if has_token:
            return ClientStatus(cls.program, True, f"{version}, signed in to {host}")
        remedy = f"Run: {cls.program} auth login"
        return ClientStatus(cls.program, False, f"{version}, not signed in to {host}", remedy)

    @classmethod
    def run(
        cls,
        *words: str,
        folder: Path | None = None,
        body: object = None,
        unset: Collection[str] = (),
        variables: Mapping[str, str] | None = None,
    ) -> Finished:
        """Runs the client program with these arguments, and returns the finished process.

        With no `folder` it runs outside any checkout, so that none can configure it.
        """
        changed = {**dict.fromkeys([*UNSET, *unset]), **cls.quiet, **(variables or {})}
        environment = {**os.environ, **changed}
        try:
            return subprocess.run(
                [cls.program, *words],
                cwd=folder if folder and folder.is_dir() else os.sep,
                env={name: value for name, value in environment.items() if value is not None},
                input=b"" if body is None else json.dumps(body).encode(),
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
            )
        except OSError:
            raise ForgeError(
                f"{cls.forge} needs {cls.program}, which is not installed. "
                f"Install it from {cls.download} and run `{cls.program} auth login`."
            ) from None
        except subprocess.TimeoutExpired:
            late = f"{cls.forge} did not answer in {TIMEOUT_SECONDS:.0f} s. Try again."
            raise UnansweredError(late) from None

    @classmethod
    def output(cls, *words: str, unset: Collection[str] = ()) -> str:
        """What a command prints. Empty if it fails."""
        ran = cls.run(*words, unset=unset)
        return "" if ran.returncode else ran.stdout.decode(errors="replace").strip()

    @classmethod
    def _credential_command(cls, unset: Collection[str]) -> str:
        """The shell command by which git gets the client's token."""
        words = ["env", *(f"-u {name}" for name in unset)]
        words += [f"{name}={value}" for name, value in cls.quiet.items() if value]
        return f"{' '.join(words)} {cls.program} auth git-credential"

    @classmethod
    def unknown_host(cls, host: str, host_variable: str) -> ForgeError:
        return ForgeError(
            f"{cls.program} is not signed in to {host}, so nothing was sent there. If you trust "
            f"it, run `{cls.program} auth login --hostname {host}`, or set {host_variable}={host}."
        )

    def _decode(self, response: Response) -> Any:
        try:
            return json.loads(response.body)
        except ValueError:
            cut_off = f"{self.forge}'s answer was cut off or not JSON. Try again."
            raise UnansweredError(cut_off) from None

    def _unreached(self, ran: Finished) -> RennetError:
        reason = _shortened(" ".join(ran.stderr.decode(errors="replace").split()))
        return UnansweredError(
            f"Could not reach {self.forge}: {reason}. Check the network and retry."
        )

    def _rate_limit(self, response: Response, reason: str) -> RateLimitError | None:
        after = response.headers.get("retry-after", "")
        if response.status in (403, 429) and after.isdigit():
            return self._limited(float(after), f"in {after} s")
        return self._limited(60, "in a minute") if response.status == 429 else None

    def _limited(self, seconds: float, when: str) -> RateLimitError:
        error = RateLimitError(f"{self.forge}'s rate limit was reached. Try again {when}.")
        error.seconds = seconds
        return error

    def _error(self, path: str, response: Response) -> RennetError:
        forge, program = self.forge, self.program
        status, reason = response.status, _reason(response)
        if error := self._rate_limit(response, reason) or self._refused(path, status, reason):
            return error
        if status == 401:
            remedy = self._sign_in_remedy
            return ForgeError(f"{forge} rejected {program}'s sign-in: {reason}. {remedy}")
        if status == 403:
            return ForbiddenError(
                f"No permission on {forge}: {reason}. Check the token with `{program} auth status`."
            )
        if status in (404, 410):
            return NotFoundError(
                f"{forge} has no such repository or item, or this sign-in has no permission for "
                f"it. Check with `{program} auth status`."
            )
        if status >= 500:
            return UnansweredError(f"{forge} failed with status {status}. Try again.")
        return ForgeError(f"{forge} refused: {reason}.")


def _parse_response(printed: bytes) -> Response | None:
    head, *rest = re.split(rb"\r?\n\r?\n", printed, maxsplit=1)
    first, *rows = head.decode(errors="replace").splitlines() or [""]
    if not (status := re.match(r"HTTP/\S+ (\d+)", first)):
        return None
    pairs = (row.partition(":") for row in rows)
    headers = {name.lower(): value.strip() for name, _, value in pairs}
    return Response(int(status[1]), headers, b"".join(rest))


def _reason(response: Response) -> str:
    """The forge's own explanation of a refusal."""
    try:
        answer = json.loads(response.body)
        details = answer.get("errors") or answer.get("message") or answer["error"]
    except (ValueError, KeyError, AttributeError):
        return f"status {response.status}"
    reasons = [
        (one.get("message") or json.dumps(one)) if isinstance(one, dict) else str(one)
        for one in (details if isinstance(details, list) else [details])
    ]
    return _shortened("; ".join(reasons))


def _shortened(reason: str) -> str:
    return one_line(reason)[:REASON_CHARACTERS].rstrip(".")
