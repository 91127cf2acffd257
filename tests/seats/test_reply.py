import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rennet_tui.seats.reply import Item, as_written, parse_reply, prose_so_far
from rennet_tui.seats.request import SeatError

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.sampled_from(["bug", "1"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=5,
)
written = st.lists(st.dictionaries(st.sampled_from(list(Item.model_fields)), values), max_size=4)


@given(written)
def test_no_item_is_lost_or_shares_an_id_whatever_its_fields_hold(items):
    parsed = parse_reply(json.dumps({"items": items})).items
    assert len({item.id for item in parsed}) == len(items)
    assert all(json.loads(as_written(item))["id"] == item.id for item in parsed)


@given(
    st.text() | values.map(json.dumps) | written.map(lambda i: json.dumps({"items": i})), st.data()
)
def test_any_text_cut_anywhere_is_items_or_garbage(text, data):
    cut = text[: data.draw(st.integers(0, len(text)))]
    assert isinstance(prose_so_far(cut), str)
    with suppress(SeatError):
        assert len(parse_reply(cut).items) == len(json.loads(cut)["items"])


@pytest.mark.parametrize(
    "text", ["", "Looks fine.", "{}", '{"items": 3}', '{"items": ["x"]}', "[" * 9999]
)
def test_what_is_not_a_list_of_items_is_never_an_empty_board(text):
    with pytest.raises(SeatError, match="garbage"):
        parse_reply(text)
