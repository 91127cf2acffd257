"""Says what a failed request to a model's API means, and whether to try it again."""

import math
import re
import time
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from rennet_tui.review.text import one_line
from rennet_tui.seats.providers.base import UnknownModelError
from rennet_tui.seats.providers.stream import StreamError
from rennet_tui.seats.request import NoModelError, SeatError, TooLongError
from rennet_tui.seats.retries import RetryableError, limit_error, stall_error

TOO_LONG = re.compile(
    r"(prompt|input) is too long|maximum context length|input token count.* exceeds"
    r"|exceeds? .*context (size|window|limit|length)",
    re.IGNORECASE,
)
"""How services word a prompt that is over the window, since few give it an error code."""
QUOTED_WIDTH = 300
SPEND_CAPS = (
    "enforced_spend_limit_reached",
    "contract_spend_limit_reached",
    "linked_organization_spend_limit_reached",
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "api_key_spend_limit_exceeded",
)
STATUS_OF_EVENT = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "context_length_exceeded": 413,
    "overloaded_error": 529,
    "validationException": 400,
    "throttlingException": 429,
}
"""The HTTP status that each kind of error inside a stream stands for."""


@dataclass(frozen=True)
class Endpoint:
    """A service that requests go to, and what to tell the user when they fail."""

    sdk: ModuleType
    """`anthropic` or `openai`, whose errors have the same names and meanings."""
    url: str = field(repr=False)
    stall_seconds: float
    key_remedy: str
    down_remedy: str
    secret: str = field(default="", repr=False)
    credential_errors: tuple[type[Exception], ...] = ()
    """The exceptions that the client raises when it cannot get or refresh its credentials."""

    @property
    def errors(self) -> tuple[type[Exception], ...]:
        return self.sdk.APIError, StreamError, *self.credential_errors

    @property
    def address(self) -> str:
        return address_of(self.url)


def address_of(url: str) -> str:
    """The URL without a password or a query."""
    return one_line(re.sub(r"(?<=//)[^/]*@|[?#].*", "", url)).rstrip("/")


def quoted(text: str, *secrets: str) -> str:
    """A provider's message for showing: one short line, without any key that it echoes."""
    for secret in filter(None, secrets):
        text = text.replace(secret, "[key]")
    return one_line(" ".join(text.split()))[:QUOTED_WIDTH].rstrip(".")


def broken(
    reason: str, endpoint: Endpoint, *, detail: str = "", wait: float | None = None
) -> RetryableError:
    """The error for a temporary failure of the service, after which the turn is tried again."""
    why = f"{reason} ({detail})" if detail else reason
    last = SeatError(f"No answer from {endpoint.address}: {why}. Try again later.")
    return RetryableError(reason, last, wait=wait)


def bad_credentials(error: Exception, secret: str = "") -> NoModelError:
    return NoModelError(f"The credentials do not work: {quoted(str(error), secret)}.")


def never_billed(error: Exception, endpoint: Endpoint) -> bool:
    """Whether a request failed before the model began on it, so that it cost nothing."""
    if isinstance(error, endpoint.sdk.APIStatusError):
        return bool(error.status_code != 200)
    return _unreachable(error) or not isinstance(error, (endpoint.sdk.APIError, StreamError))


def fault_of(error: Exception, endpoint: Endpoint, model: str) -> Exception:
    """Turns an SDK's exception into Rennet's: a RetryableError if trying again may help."""
    sdk = endpoint.sdk
    if _unreachable(error):
        down = NoModelError(f"Nothing answers at {endpoint.address}. {endpoint.down_remedy}")
        return RetryableError("no connection", down, retries=2)
    if isinstance(error, sdk.APITimeoutError):
        return stall_error(endpoint.address, endpoint.stall_seconds)
    if isinstance(error, sdk.APIConnectionError):
        return broken("connection dropped", endpoint)
    if isinstance(error, (sdk.APIError, StreamError)):
        return _refusal(error, endpoint, model)
    return bad_credentials(error, endpoint.secret)


def _unreachable(error: Exception) -> bool:
    import httpx2

    never_sent = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.UnsupportedProtocol)
    return isinstance(error.__cause__, (*never_sent, httpx2.ProxyError))


def _refusal(error: Any, endpoint: Endpoint, model: str) -> Exception:
    """Classifies an error that the service sent, as an HTTP status or inside a stream."""
    response, address = getattr(error, "response", None), endpoint.address
    code = getattr(error, "error_code", None) or getattr(error, "code", None) or ""
    status = response.status_code if response else 200
    if status == 200:
        named = STATUS_OF_EVENT.get(code) or STATUS_OF_EVENT.get(str(getattr(error, "type", "")))
        status = int(code) if code.isdecimal() else named or 500
    said = quoted(_message_in(error.body) or error.message, endpoint.secret)
    wait = _seconds(response.headers.get("retry-after")) if response else None
    if code in SPEND_CAPS:
        return NoModelError(f"The account's spend limit was reached: {said}.")
    if status == 413 or TOO_LONG.search(said):
        return TooLongError(f"The prompt is too long for {model}: {said}.")
    if status == 401:
        return NoModelError(f"The key was rejected by {address}. {endpoint.key_remedy}")
    if status in (402, 403):
        return NoModelError(f"Access was denied by {address}: {said}.")
    if status == 404:
        return UnknownModelError(f"{address} has no model '{model}'. Choose another with --model.")
    if status == 429:
        limit = limit_error(model, None if wait is None else time.time() + wait, said)
        return RetryableError("rate limited", limit, wait=wait)
    if status in (503, 529):
        return broken("overloaded", endpoint, wait=wait)
    if status >= 500 or status in (408, 409):
        return broken(f"server error {status}", endpoint, detail=said, wait=wait)
    return SeatError(f"The request was refused by {address}: {said}.")


def _message_in(body: object) -> str:
    match body:
        case {"message": str(message)}:
            return message
        case {"error": inner} | [inner]:
            return _message_in(inner)
    return ""


def _seconds(header: str | None) -> float | None:
    try:
        seconds = float(header or "")
    except ValueError:
        return None
    return max(seconds, 0) if math.isfinite(seconds) else None
