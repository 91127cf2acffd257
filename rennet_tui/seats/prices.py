"""What tokens cost, from the offline price list."""

import re
from decimal import Decimal
from functools import lru_cache

from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import JOBS, ModelSpec, Settings
from rennet_tui.review.usage import Spend, Tokens

GATEWAY_NAME = re.compile(r"(?:.*[/.])?(claude-.+?)(?:-v\d+(?::\d+)?|[@:\[].*)?", re.IGNORECASE)
"""A model's own name inside one such as `anthropic/claude-…` or `us.anthropic.claude-…-v1:0`."""


def price(spec: ModelSpec, tokens: Tokens) -> Spend:
    """Only the API is always metered. Other providers and unknown models get no dollars."""
    if spec.provider != "anthropic":
        return Spend(tokens=tokens)
    sent = tokens.sent
    name = inner[1] if (inner := GATEWAY_NAME.fullmatch(spec.name)) else spec.name
    try:
        usd = _list_price(name, sent, tokens.output, tokens.cache_read, tokens.cache_creation)
        uncached = _list_price(name, sent, tokens.output, 0, 0)
    except LookupError:
        return Spend(tokens=tokens)
    return Spend(tokens=tokens, usd=usd, saved_usd=uncached - usd)


def dollars(spec: ModelSpec, tokens: Tokens) -> Decimal:
    """The price as a budget counts it: nothing where there is none."""
    return price(spec, tokens).usd or Decimal()


def check_budget(settings: Settings) -> None:
    """Refuses a budget that could not be kept, because a model on the council has no price."""
    if settings.budget is None:
        return
    for spec in dict.fromkeys(settings.member(job)[0] for job in JOBS):
        if spec.provider != "none" and price(spec, Tokens()).usd is None:
            raise RennetError(
                f"A budget needs a price, and {spec} has none. "
                "Leave out the budget, or choose a priced model of the Anthropic API."
            )


@lru_cache(maxsize=256)
def _list_price(model: str, sent: int, output: int, read: int, written: int) -> Decimal:
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=sent, output_tokens=output, cache_read_tokens=read, cache_write_tokens=written
    )
    return calc_price(usage, model, provider_id="anthropic").total_price
