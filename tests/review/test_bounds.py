from hypothesis import given
from hypothesis import strategies as st

from rennet_tui.review.bounds import bound, bound_text, size


@given(st.lists(st.text(max_size=30), max_size=20), st.integers(60, 400))
def test_whole_units_in_order_within_the_limit_and_the_rest_counted(units, limit):
    text, kept = bound(units, limit=limit, noun="rows", remedy="read from {next}")
    assert size(text) <= limit
    if size("\n".join(units)) <= limit:
        assert (text, kept) == ("\n".join(units), len(units))
    else:
        note = f"[{len(units) - kept} more rows left out; read from {kept + 1}]"
        assert text == "\n".join([*units[:kept], note])


def test_omitted_units_are_named():
    cut = bound(["a" * 30, "b" * 30, "c" * 30], limit=70, noun="hunks", names=["h1", "h2", "h3"])
    assert cut.text == "a" * 30 + "\n[2 more hunks left out: h2 h3]"


def test_one_long_line_of_prose_is_cut_at_a_word():
    assert bound_text("word " * 100, limit=40) == "word word word [98 more words left out]"
