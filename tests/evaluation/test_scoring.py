"""Planting a bug in a real repository, and scoring findings against it."""

import pytest

from rennet_tui.review.errors import RennetError
from tests.evaluation.cases import OUR_CASES, Case, Edit, Place, plant, read_cases
from tests.evaluation.scoring import USAGE, score, total
from tests.evaluation.table import text_lines

CLEAN = Case(package="queue", old="1", new="2")
PLANTED = CLEAN.replace(
    new="3",
    bug="The guard is gone.",
    edits=(Edit(path="a.py", find="a20 = 1\n", replace=""),),
    places=(Place(path="caller.py", text="a30 ="),),
    elsewhere=True,
)
CODE = "".join(f"a{number} = 1\n" for number in range(1, 41))


@pytest.fixture
def near(repo):
    """The release adds ten lines at the top, so the guard was at 20 and would be at 30."""
    repo.change({"a.py": CODE, "caller.py": CODE}, {"a.py": "new = 0\n" * 10 + CODE})
    return plant(PLANTED, repo.path)


def finding(path, line, end_line=None, side="new", **fields):
    cite = {"path": path, "line": line, "end_line": end_line, "side": side}
    return {"kind": "bug", "title": f"At {line}", "blocks": False, "citations": [cite]} | fields


def review(*standing, folded=(), status="ready", usd=0.25):
    board = {"status": status, "elements": standing, "folded": folded}
    return {"boards": {"flagged": board}, "review_usage": dict.fromkeys(USAGE, 10) | {"usd": usd}}


def test_the_edit_is_amended_into_the_release(repo, near):
    assert "-a20 = 1" in repo.git("diff", "main..change")
    assert repo.git("rev-list", "--count", "main..change") == "1"
    assert repo.git("status", "--porcelain") == repo.git("reflog") == ""


def test_a_hit_cites_near_the_fault_or_its_caller(near):
    hits = [
        finding("a.py", 27),
        finding("a.py", 33),
        finding("a.py", 20, 40),
        finding("a.py", 20, side="old"),
        finding("caller.py", 30),
    ]
    misses = [
        finding("a.py", 26),
        finding("a.py", 34),
        finding("a.py", None),
        finding("a.py", 30, side="old"),
        finding("b.py", 30),
    ]
    row = score(PLANTED, review(*hits, *misses, finding("a.py", 30, kind="note")), near)
    assert [one["hit"] for one in row["findings"]] == [True] * 5 + [False] * 5


def test_totals_keep_refuted_findings_and_clean_cases_apart(near):
    folded = [finding("a.py", 30, ruling={"outcome": one}) for one in ("refuted", "duplicate")]
    rows = [
        score(PLANTED.replace(elsewhere=False), review(finding("a.py", 30)), near),
        score(PLANTED, review(folded=folded), near),
        score(CLEAN, review(finding("a.py", 30, blocks=True, title="False\x1b alarm")), set()),
    ]
    text = list(text_lines(rows, total(rows)))
    assert text[4].split() == ["total", "1/2", "50%", "1/2", "50%", "0", "30", "$0.750"]
    assert text[6:8] == [
        "Standing: precision 1/2 50%, recall 1/2 50%, caller/twin recall 0/1 0%, "
        "blocking on clean cases 1",
        "Before verifier: precision 2/3 67%, recall 2/2 100%, caller/twin recall 1/1 100%, "
        "blocking on clean cases 1",
    ]
    assert text[text.index("Not hits:") + 1] == "  queue-2 (blocks): False␛ alarm"


def test_a_failed_review_is_named_and_its_unknown_price_is_not_zero():
    totals = total([score(CLEAN, review(status="failed", usd=None), set())])
    assert (totals["incomplete"], totals["usage"]["usd"]) == (["queue-2"], None)
    assert totals["standing"]["precision"]["share"] is None


def test_text_that_is_there_twice_is_refused(repo, near):
    with pytest.raises(RennetError, match="10 times"):
        plant(PLANTED.replace(edits=(Edit(path="a.py", find="new =", replace=""),)), repo.path)


def test_our_halves_are_alike():
    for half in ("tune", "report"):
        kinds = [(bool(c.bug), c.elsewhere) for c in read_cases(OUR_CASES) if c.half == half]
        assert sorted(kinds) == [(False, False)] * 5 + [(True, False)] * 8 + [(True, True)] * 4
