import json
from contextlib import suppress
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rennet_tui.seats.replies.schema import (
    Item,
    Kind,
    as_written,
    output_schema,
    parse_reply,
    prose_so_far,
)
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


BOARD = json.dumps({"items": [{"id": "1", "kind": "note", "title": "Use ```json {} ``` here"}]})


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{BOARD}\n```",
        f"Here it is:\r\n```\r\n{BOARD}\r\n```\r\nDone.",
        f"```JSON {BOARD}```",
    ],
)
def test_json_in_a_code_fence_is_read(text):
    assert parse_reply(text) == parse_reply(BOARD)


def test_two_fenced_answers_are_not_chosen_between():
    with pytest.raises(SeatError, match="garbage"):
        parse_reply(f'```json\n{BOARD}\n```\nand an empty one:\n```json\n{{"items": []}}\n```')


def test_letter_case_and_what_a_rare_kind_holds_in_its_text_are_understood():
    written = [
        {"kind": "Open", "title": "Keep it?", "text": "Keep it."},
        {"kind": "duplicate", "title": "The same", "text": "B2"},
        {"kind": "bug", "title": "It fails", "severity": "High"},
    ]
    choice, twin, bug = parse_reply(json.dumps({"items": written})).items
    assert (choice.fix, choice.text, twin.refs, bug.severity) == ("Keep it.", "", ("B2",), "high")


def test_every_kind_has_one_shape_with_no_optional_field_and_a_short_one_last():
    shapes = output_schema()["properties"]["items"]["items"]["anyOf"]
    kinds = [kind for shape in shapes for kind in shape["properties"]["kind"]["enum"]]
    assert sorted(kinds) == sorted(get_args(Kind))
    for shape in shapes:
        assert shape["required"] == list(shape["properties"])
        assert shape["required"][-1] == "id"
