"""Usage broken down each way."""

from datetime import datetime
from decimal import Decimal

import pytest

from rennet_tui.review.usage import Spend, Tokens, Turn
from rennet_tui.review.usage_report import GROUPINGS, breakdown


def turn(tokens, usd="0.01", day=1, **fields):
    spend = Spend(tokens=Tokens(input=tokens), usd=usd and Decimal(usd))
    usual = {"job": "flagged", "model": "a", "generation": 1, "state": "reported"}
    return Turn(id="t", at=datetime(2026, 3, day, 23).timestamp(), spend=spend, **usual | fields)


ENTRIES = [
    ("one", turn(100, round=10, day=9)),
    ("one", turn(20, round=2, kind="repair", state="unreported")),
    ("two", turn(300, job="design", model="local:b", usd=None)),
    ("two", turn(0, job="noise", state="rejected")),
]


@pytest.mark.parametrize("by", GROUPINGS)
def test_every_breakdown_sums_to_the_same_total(by):
    rows = breakdown(ENTRIES, by)

    assert sum(row.usage.tokens.total for row in rows) == 420
    assert sum(row.usage.turns for row in rows) == 3


@pytest.mark.parametrize(
    ("by", "names"),
    [
        ("review", ["two", "one"]),
        ("round", ["0", "2", "10"]),
        ("seat", ["design", "flagged"]),
        ("kind", ["draft", "repair"]),
        ("model", ["local:b", "a"]),
        ("day", ["2026-03-01", "2026-03-09"]),
    ],
)
def test_rounds_and_days_are_in_order_and_the_rest_by_size(by, names):
    assert [row.name for row in breakdown(ENTRIES, by)] == names


def test_an_unpriced_or_unreported_turn_marks_only_its_own_row():
    labels = {row.name: row.usage.label for row in breakdown(ENTRIES, "model")}

    assert labels == {"local:b": "300 tokens", "a": "≥120 tokens · ≥$0.02"}
