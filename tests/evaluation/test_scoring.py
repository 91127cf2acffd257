"""Rebuilding a regression from a clone, reviewing it, and working out the whole bill."""

import pytest

from tests.evaluation.__main__ import evaluate, parser
from tests.evaluation.cases import OUR_CASES, Case, read_cases, rebuild
from tests.evaluation.scoring import means
from tests.evaluation.table import report
from tests.replies import bug, item, seats
from tests.repos import Repo


@pytest.fixture
def case(repo):
    """Four commits: a base, an earlier one, the cause and its fix."""
    for files in ({"a.py": "a = 1\n"}, {"b.py": "b = 1\n" * 100}, {"a.py": "a = -1\n"}):
        repo.commit(files)
    cause = repo.git("rev-parse", "HEAD")
    repo.commit({"a.py": "a = 2\n"})
    fix = repo.git("rev-parse", "HEAD")
    return Case(name="one", repository=str(repo.path), cause=cause, fix=fix, bug="It is negative.")


@pytest.mark.parametrize(("least_bytes", "changed"), [(0, ["a.py"]), (500, ["a.py", "b.py"])])
def test_a_case_is_two_commits_without_the_fix(repo, tmp_path, case, least_bytes, changed):
    rebuild(case.replace(least_bytes=least_bytes), repo.path, tmp_path / "case")
    built = Repo(tmp_path / "case")
    assert built.git("diff", "--name-only", "main..change").split() == changed
    assert built.git("rev-list", "--count", "--all") == "2"
    assert (built.path / "a.py").read_text() == "a = -1\n"


def test_the_whole_bill_is_what_was_served_and_findings_are_listed(tmp_path, case, server):
    fields = case.replace(least_bytes=500).model_dump()
    (tmp_path / "cases.toml").write_text(
        "[[case]]\n" + "".join(f"{name} = {value!r}\n" for name, value in fields.items())
    )
    server.reply = seats(
        flagged=[bug("Negative", "h1"), bug("Repeated", "h2")],
        verifier=[item("refuted", "Harmless", id="B2")],
    )
    words = ["--cases", f"{tmp_path}/cases.toml", "--clones", f"{tmp_path}/clones"]
    [row] = evaluate(parser().parse_args([*words, "--", "--boards", "flagged"]))

    weights = {"input": 1, "cache_creation_input": 1.25, "cache_read_input": 0.05, "output": 5}
    served = sum(usage[f"{k}_tokens"] * n for usage in server.usages for k, n in weights.items())
    assert row["complete"] and row["bill"] == pytest.approx(served)
    assert set(row["bill_by_seat"]) == {"flagged", "verifier"}
    listed = "one: It is negative.\n  * Negative\n  - Repeated (refuted)\n"
    assert listed in report([row], means([row]))


def test_our_halves_are_alike():
    for half in ("tune", "report"):
        sizes = sorted(case.least_bytes for case in read_cases(OUR_CASES) if case.half == half)
        assert sizes == [0] * 20 + [250_000] * 4
