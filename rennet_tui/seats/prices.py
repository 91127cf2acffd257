"""What tokens cost, from the offline price list."""

from decimal import Decimal
from functools import lru_cache

from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import JOBS, ModelSpec, Settings
from rennet_tui.review.usage import Spend, Tokens


def price(spec: ModelSpec, tokens: Tokens) -> Spend:
    """Only the API is always metered. Other providers and unknown models get no dollars."""
    if spec.provider != "anthropic":
        return Spend(tokens=tokens)
    sent = tokens.sent
    try:
        usd = _dollars(spec.name, sent, tokens.output, tokens.cache_read, tokens.cache_creation)
        uncached = _dollars(spec.name, sent, tokens.output, 0, 0)
    except LookupError:
        return Spend(tokens=tokens)
    return Spend(tokens=tokens, usd=usd, saved_usd=uncached - usd)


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
def _dollars(model: str, sent: int, output: int, read: int, written: int) -> Decimal:
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=sent, output_tokens=output, cache_read_tokens=read, cache_write_tokens=written
    )
    return calc_price(usage, model, provider_id="anthropic").total_price
