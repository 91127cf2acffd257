import pytest

from rennet_tui.review.anchors import follow, line_anchor
from rennet_tui.review.change import Change

BEFORE = "def a():\n    x()\n    return 1\n\ndef b():\n    y()\n    return 1"


def numbered(text):
    return dict(enumerate(text.split("\n"), 1))


@pytest.mark.parametrize(
    ("line", "after", "lands", "lost"),
    [
        (7, "import z\n\n" + BEFORE, 9, False),
        (7, BEFORE.replace("\n", "\r\n"), 7, False),
        (7, BEFORE.replace("    ", "\t"), 7, False),
        (3, "def b():\n    y()\n    return 1\n\ndef a():\n    x()\n    return 1", 7, False),
        (6, "moved()\nalone()\n\ny()", 4, False),
        (6, "import z\n" + BEFORE.replace("y()", "y(1)"), 7, True),
        (7, "def a():\n    x()\n    return 1", 3, True),
    ],
    ids=["shifted", "crlf", "indented", "swapped", "moved", "edited", "only its twin is left"],
)
def test_an_anchor_stays_on_its_code_or_is_marked(line, after, lands, lost):
    anchor = line_anchor(Change(), numbered(BEFORE), "a.py", line)
    followed = follow(anchor, Change(), "a.py", numbered(after))
    assert (followed.line, followed.lost) == (lands, lost)


def test_a_range_keeps_its_length():
    anchor = line_anchor(Change(), numbered(BEFORE), "a.py", 5, 7)
    assert follow(anchor, Change(), "b.py", numbered("\n" + BEFORE)).place == "b.py:6-8"
