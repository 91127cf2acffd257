"""How the verdict counts sensitive surfaces, and which tags an element shows."""

import pytest

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards.elements import LENSES, Board, Element
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.boards.verdict import verdict_of
from rennet_tui.review.change import Change
from rennet_tui.review.wording.elements import element_tags


def element(kind, origin="model", path="auth.py", **fields):
    cited = (Anchor(path=path),)
    return Element(id=origin, kind=kind, title="t", origin=origin, citations=cited, **fields)


@pytest.mark.parametrize(("path", "count"), [("auth.py", "1 sensitive"), ("pay.py", "2 sensitive")])
def test_a_surface_that_a_rule_and_a_model_both_name_counts_once(path, count):
    surfaces = (element("sensitive", "rule"), element("sensitive", path=path))
    boards = dict.fromkeys(LENSES, Board()) | {"flagged": Board(status="ready", elements=surfaces)}
    verdict = verdict_of(Generation(number=1, change=Change(), boards=boards), ())
    assert verdict.words == "Needs a human" and verdict.reason.startswith(count)


@pytest.mark.parametrize(("age", "tag"), [("new", "new"), ("carried", None)])
def test_only_what_is_new_or_reworked_is_tagged_with_its_age(age, tag):
    assert element_tags(element("bug", age=age), show_age=True).get("age") == tag
