"""What tokens cost, from the offline price list."""

import os
import re
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import JOBS, ModelSpec, Settings
from rennet_tui.review.usage import Spend, Tokens

SELLERS = {
    "anthropic": "anthropic",
    "bedrock": "aws",
    "vertex": "google",
    "openai": "openai",
    "gemini": "google",
    "openrouter": "openrouter",
}
"""The price list's name for each metered provider."""
CLAUDE_NAME = re.compile(r"(?:.*[/.])?(claude-.+?)(?:-v\d+(?::\d+)?|[@:\[].*)?", re.IGNORECASE)
"""A model's own name inside one such as `anthropic/claude-…` or `us.anthropic.claude-…-v1:0`."""
GPT_NAME = re.compile(r"(?:.*/)?((?:gpt-|o)\d.*)")


class PriceEntry(NamedTuple):
    """A model's entry in the price list."""

    name: str
    seller: str
    window: int | None


def price(spec: ModelSpec, tokens: Tokens) -> Spend:
    """The tokens with their cost. The cost is None unless the model is a priced one of an API."""
    if not (entry := _find_entry(spec, os.environ.get("OPENAI_BASE_URL", ""))):
        return Spend(tokens=tokens)
    sent, output = tokens.sent, tokens.output
    usd = _list_price(entry, sent, output, tokens.cache_read, tokens.cache_creation)
    return Spend(tokens=tokens, usd=usd, saved_usd=_list_price(entry, sent, output, 0, 0) - usd)


def listed_window(spec: ModelSpec) -> int | None:
    entry = _find_entry(spec, os.environ.get("OPENAI_BASE_URL", ""))
    return entry.window if entry else None


def dollars(spec: ModelSpec, tokens: Tokens) -> Decimal:
    """The cost that counts against a budget, which is zero for a model with no price."""
    return price(spec, tokens).usd or Decimal()


def check_budget(settings: Settings) -> None:
    """Refuses a budget that could not be kept, because a model on the council has no price."""
    if settings.budget is None:
        return
    for spec in dict.fromkeys(settings.member(job)[0] for job in JOBS):
        if spec.provider != "none" and price(spec, Tokens()).usd is None:
            raise RennetError(
                f"A budget needs a price, and {spec} has none. "
                "Leave out the budget, or choose a priced model of an API."
            )


@lru_cache(maxsize=64)
def _find_entry(spec: ModelSpec, openai_url: str) -> PriceEntry | None:
    """Finds a model in its service's price list, or else in its maker's, as for a gateway."""
    if spec.provider not in SELLERS:
        return None
    from genai_prices import Usage, calc_price

    places: list[tuple[str, dict[str, Any]]] = []
    if spec.provider == "openai" and openai_url:
        places.append((spec.name, {"provider_api_url": openai_url}))
    else:
        places.append((spec.name, {"provider_id": SELLERS[spec.provider]}))
    if claude := CLAUDE_NAME.fullmatch(spec.name):
        places.append((claude[1], {"provider_id": "anthropic"}))
    elif gpt := GPT_NAME.fullmatch(spec.name):
        places.append((gpt[1], {"provider_id": "openai"}))
    for name, seller in places:
        with suppress(LookupError):
            found = calc_price(Usage(), name, **seller)
            return PriceEntry(name, found.provider.id, found.model.context_window)
    return None


@lru_cache(maxsize=4096)
def _list_price(model: PriceEntry, sent: int, output: int, read: int, written: int) -> Decimal:
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=sent, output_tokens=output, cache_read_tokens=read, cache_write_tokens=written
    )
    return calc_price(usage, model.name, provider_id=model.seller).total_price
