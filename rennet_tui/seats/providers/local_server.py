"""Finds a local model server, and asks it for its models and their context windows."""

import re
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from rennet_tui.seats.providers.faults import address_of
from rennet_tui.seats.request import NoModelError

if TYPE_CHECKING:
    from ssl import SSLContext

USUAL_URLS = {
    "llama-server": "http://127.0.0.1:8080",
    "ollama": "http://127.0.0.1:11434",
    "lms": "http://127.0.0.1:1234",
    "vllm": "http://127.0.0.1:8000",
}
"""Where each program listens unless it is told otherwise, in the order in which they are tried."""
START_REMEDY = "Start llama-server, ollama, LM Studio or vLLM, or set local_url."
ASK_SECONDS = 2.0
LOAD_SECONDS = 300.0
CLOUD_TAG = re.compile(r":(.*-)?cloud$", re.IGNORECASE)
"""Ollama passes a model with such a tag on to its cloud, whether or not it was pulled."""
CLOUD_HOST = "https://ollama.com"


@dataclass(frozen=True)
class LocalModel:
    """What a local server says of one of its models."""

    window: int | None
    """The tokens that the server gave the model, often far fewer than it could take, if known."""
    calls_tools: bool
    remote_host: str = ""
    """Where Ollama sends the requests for one of its cloud models."""


@dataclass(frozen=True)
class LocalServer:
    """A running server. Each program reports a model's real window in a place of its own."""

    url: str
    models: dict[str, dict[str, Any]]
    """The entries of `/v1/models`, by name."""

    def model(self, name: str) -> LocalModel:
        """Describes a model. Ollama and LM Studio load it for this, if they have not yet."""
        return self._vllm(name) or self._llama(name) or self._lm_studio(name) or self._ollama(name)

    def _vllm(self, name: str) -> LocalModel | None:
        window = self.models.get(name, {}).get("max_model_len")
        return LocalModel(window, calls_tools=True) if isinstance(window, int) else None

    def _llama(self, name: str) -> LocalModel | None:
        properties = _ask(self.url, f"/props?model={quote(name)}", seconds=LOAD_SECONDS)
        match properties:
            case {"default_generation_settings": {"n_ctx": int(tokens)}} if tokens > 0:
                abilities = properties.get("chat_template_caps") or {}
                return LocalModel(tokens, abilities.get("supports_tools", True))
        return None

    def _lm_studio(self, name: str, *, may_load: bool = True) -> LocalModel | None:
        for model in _ask(self.url, "/api/v1/models").get("models") or ():
            loaded = {one["id"]: one["config"] for one in model.get("loaded_instances") or ()}
            if name not in (model.get("key"), *loaded):
                continue
            if not loaded and may_load:
                _ask(self.url, "/api/v1/models/load", {"model": name}, seconds=LOAD_SECONDS)
                return self._lm_studio(name, may_load=False)
            config: dict[str, int] = loaded.get(name) or next(iter(loaded.values()), {})
            calls_tools = (model.get("capabilities") or {}).get("trained_for_tool_use", True)
            return LocalModel(config.get("context_length"), calls_tools)
        return None

    def _ollama(self, name: str) -> LocalModel:
        shown = _ask(self.url, "/api/show", {"model": name}, seconds=LOAD_SECONDS)
        calls_tools = "tools" in (shown.get("capabilities") or ["tools"])
        if host := _remote_host(name, shown):
            # A cloud model is never loaded here, and always has its full window.
            facts = shown.get("model_info") or {}
            window = facts.get(f"{facts.get('general.architecture')}.context_length")
            return LocalModel(window, calls_tools, host)
        # Ollama settles a model's window when it loads it, which a call with no prompt does.
        _ask(self.url, "/api/generate", {"model": name}, seconds=LOAD_SECONDS)
        loaded = _ask(self.url, "/api/ps").get("models") or ()
        names = (name.lower(), f"{name.lower()}:latest")
        windows = (each.get("context_length") for each in loaded if each["name"].lower() in names)
        return LocalModel(next(windows, None), calls_tools)

    def cloud_models(self) -> set[str]:
        """The names among `models` that Ollama does not run on this machine."""
        listed = _ask(self.url, "/api/tags").get("models") or ()
        return {each["name"] for each in listed if _remote_host(each["name"], each)}


def find_server(local_url: str | None) -> LocalServer:
    """The first server that lists models. Any other program on a usual port is passed over."""
    urls = [local_url.rstrip("/").removesuffix("/v1")] if local_url else list(USUAL_URLS.values())
    if not urls[0].lower().startswith(("http://", "https://")):
        raise NoModelError("local_url must begin with http:// or https://.")
    for url in urls:
        listing = _ask(url, "/v1/models")
        if listing.get("object") == "list":
            return LocalServer(url, {model["id"]: model for model in listing.get("data") or ()})
    places = " or ".join(map(address_of, urls))
    raise NoModelError(f"No model server is ready at {places}.", START_REMEDY)


def _ask(
    url: str, path: str, body: dict[str, str] | None = None, *, seconds: float = ASK_SECONDS
) -> dict[str, Any]:
    """A GET, or with `body` a POST, that uses no proxy. Returns its JSON, or {} if it fails."""
    import httpx2

    method = "POST" if body else "GET"
    try:
        response = httpx2.request(
            method, url + path, json=body, timeout=seconds, trust_env=False, verify=_certificates()
        )
        answer = response.raise_for_status().json()
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError):
        return {}
    return answer if isinstance(answer, dict) else {}


@cache
def _certificates() -> "SSLContext":
    """The system's certificates, which take longer to load than a local server does to answer."""
    import httpx2

    return httpx2.create_ssl_context(trust_env=False)


def _remote_host(name: str, details: dict[str, Any]) -> str:
    return address_of(details.get("remote_host") or (CLOUD_HOST if CLOUD_TAG.search(name) else ""))
