"""Dollars for tokens."""

from decimal import Decimal

import pytest

from rennet_tui.review.settings import parse_model
from rennet_tui.review.usage import Spend, Tokens
from rennet_tui.seats.usage.prices import price


@pytest.mark.parametrize(
    ("kind", "usd", "saved"),
    [
        ("input", "0.2", "0"),
        ("output", "1", "0"),
        ("cache_read", "0.01", "0.19"),
        ("cache_creation", "0.25", "-0.05"),
    ],
)
def test_each_kind_has_its_own_price(kind, usd, saved):
    spend = price(parse_model("claude-sonnet-5-6"), Tokens(**{kind: 100_000}))

    assert (spend.usd, spend.saved_usd) == (Decimal(usd), Decimal(saved))


@pytest.mark.parametrize(
    "model", ["an-unknown-model", "team/claude-sonnet-9", "local:claude-sonnet-5-6", "codex"]
)
def test_an_unknown_or_unmetered_model_has_no_price_rather_than_a_price_of_nothing(model):
    assert price(parse_model(model), Tokens(input=5)) == Spend(tokens=Tokens(input=5))


@pytest.mark.parametrize(
    "name",
    [
        "anthropic/claude-sonnet-5.6",
        "vertex_ai/claude-sonnet-5-6@default",
        "bedrock/us.anthropic.claude-sonnet-5-6-v1:0",
        "global.anthropic.claude-sonnet-5-6",
        "claude-sonnet-5-6[1m]",
    ],
)
def test_a_gateways_name_for_a_known_model_has_that_models_price(name):
    assert price(parse_model(f"anthropic:{name}"), Tokens(input=100_000)).usd == Decimal("0.2")
