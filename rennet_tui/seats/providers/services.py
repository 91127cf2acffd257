"""The hosted services besides Anthropic's own: what each needs, and whether it is set up here."""

import os
from dataclasses import dataclass
from importlib.util import find_spec

from rennet_tui.review.settings import DEFAULT_MODEL, ProviderName
from rennet_tui.seats.request import NoModelError


def install_remedy(extra: str) -> str:
    return f"In Rennet's clone, run: pip install '.[{extra}]'"


@dataclass(frozen=True)
class Service:
    """A hosted service that needs one of Rennet's extras."""

    provider: ProviderName
    extra: str
    module: str
    """A module that the extra installs, by which Rennet knows that it is there."""
    variables: tuple[str, ...]
    """Any one of these in the environment shows that the user has an account."""
    suggested_model: str

    @property
    def variable(self) -> str | None:
        """The first of `variables` that is set."""
        return next((name for name in self.variables if os.environ.get(name)), None)

    def check_extra(self) -> None:
        try:
            found = find_spec(self.module)
        except ModuleNotFoundError:  # of its parent package
            found = None
        if not found:
            cause = f"{self.provider}: models need Rennet's extra for them."
            raise NoModelError(cause, install_remedy(self.extra))


OPENAI = Service("openai", "openai", "openai", ("OPENAI_API_KEY",), "gpt-6.2-sol")
GEMINI = Service("gemini", "openai", "openai", ("GEMINI_API_KEY",), "gemini-3.8-flash")
OPENROUTER = Service(
    "openrouter", "openai", "openai", ("OPENROUTER_API_KEY",), "anthropic/claude-sonnet-5.6"
)
BEDROCK = Service(
    "bedrock",
    "bedrock",
    "boto3",
    ("AWS_BEARER_TOKEN_BEDROCK", "AWS_PROFILE", "AWS_ACCESS_KEY_ID"),
    f"global.anthropic.{DEFAULT_MODEL}",
)
VERTEX = Service("vertex", "vertex", "google.auth", ("ANTHROPIC_VERTEX_PROJECT_ID",), DEFAULT_MODEL)
SERVICES = (OPENAI, GEMINI, OPENROUTER, BEDROCK, VERTEX)


def offered_models() -> list[str]:
    """A model for each service that has credentials here. None is used until it is chosen."""
    # Another service's models have other names than OpenAI's.
    elsewhere = [OPENAI] if os.environ.get("OPENAI_BASE_URL") else []
    found = [one for one in SERVICES if one.variable and one not in elsewhere]
    return [f"{one.provider}:{one.suggested_model}" for one in found]
