from decimal import Decimal

import pytest
from pydantic import ValidationError

from rennet_tui.review.state import Review, fold
from rennet_tui.review.usage import Spend, Tokens, Turn, UsageUpdated, total


def turn(tokens, usd, state="reported", id="t", estimate=None):
    spend = Spend(tokens=Tokens(input=tokens), usd=usd and Decimal(usd))
    return Turn(
        id=id,
        job="flagged",
        model="m",
        generation=1,
        at=0,
        state=state,
        spend=spend,
        estimate=estimate,
    )


GUESS = Spend(tokens=Tokens(input=2000), usd=Decimal("0.05"))


@pytest.mark.parametrize(
    ("turns", "label"),
    [
        ([], ""),
        ([turn(12_345, "0.42")], "12.3K tokens · $0.42"),
        ([turn(999, "0.009")], "999 tokens · <$0.01"),
        ([turn(999_999, "1234.5")], "1.0M tokens · $1,234.50"),
        ([turn(1000, "0.42"), turn(1000, None)], "2.0K tokens"),
        ([turn(1000, "0.42"), turn(5, "0", "running", estimate=GUESS)], "~3.0K tokens · ~$0.47"),
        ([turn(1000, "0.42"), turn(500, "0.01", "unreported")], "≥1.5K tokens · ≥$0.43"),
        ([turn(0, "0", "rejected")], ""),
    ],
)
def test_the_usage_line(turns, label):
    assert total(turns).label == label


def test_a_later_event_replaces_the_earlier_one_of_its_turn():
    review = Review(id="r")
    for update in (turn(10, None), turn(30, None), turn(5, None, id="other")):
        review = fold(review, UsageUpdated(turn=update))
    assert (review.usage().tokens.total, review.usage().turns) == (35, 2)


def test_a_negative_count_is_refused():
    assert Tokens(output=0).total == 0
    with pytest.raises(ValidationError):
        Tokens(output=-1)
