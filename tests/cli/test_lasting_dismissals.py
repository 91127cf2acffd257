"""A dismissal holds in the repository's later reviews, and for the team once it is shared."""

import pytest

from tests.replies import bug, item, seats
from tests.reviews import request_for
from tests.servers.messages import task_of

FIND = {"db.py": "def find(name):\n    log(name)\n    return run('like ' + name)\n"}
CITES = ("db.py:3 return run(", "REVIEW.md: Escape every")
FOUND = bug("Name allows wildcards", *CITES, severity="medium")
REASON = "Wildcards are *wanted* --> see @docs.md"
RULES = b"# Rules\r\n\r\nEscape every name."
GATE = ("review", "--fail-on", "low")


@pytest.fixture
def found(repo, server, rennet):
    repo.change({"REVIEW.md": RULES}, FIND)
    server.reply = seats(flagged=[FOUND])
    assert rennet(*GATE).code == 1


def another_branch(repo, files):
    repo.git("switch", "-qc", "later", "main")
    repo.commit(files)


@pytest.mark.parametrize(
    ("files", "finding", "is_told", "code"),
    [
        ({"db.py": "import os\n\n\n" + FIND["db.py"]}, FOUND, True, 0),
        (FIND, FOUND | {"severity": "high"}, True, 1),
        (FIND, FOUND | {"title": "The name is logged"}, True, 1),
        ({"db.py": FIND["db.py"].replace("log(name)", "name = ask()")}, FOUND, False, 1),
        (FIND | {"web.py": "def view(q):\n    return find(q)\n"}, FOUND, False, 1),
    ],
    ids=["the same", "graver", "another fault", "edited", "a new caller"],
)
def test_it_holds_only_for_that_finding_on_that_code(
    repo, server, rennet, found, files, finding, is_told, code
):
    rennet("dismiss", "B1", REASON)
    another_branch(repo, files)
    server.reply = seats(flagged=[finding])
    assert rennet(*GATE, "--fresh").code == code
    assert (REASON in task_of(request_for(server, "flagged"))) == is_told


def test_the_verifier_folds_a_rewording_into_it(repo, server, rennet, found):
    rennet("dismiss", "B1", REASON)
    another_branch(repo, FIND)
    same = item("duplicate", "The same", id="B2", refs=["B1"])
    server.reply = seats(flagged=[FOUND | {"title": "% matches all"}], verifier=[same])
    assert rennet(*GATE, "--fresh").code == 0


def test_withdrawing_it_brings_the_finding_back_everywhere(repo, server, rennet, found):
    rennet("dismiss", "B1", REASON)
    another_branch(repo, FIND)
    server.reply = seats()
    assert rennet(*GATE, "--fresh").code == 0
    [listed] = rennet("dismissals", "--format", "json").json["dismissals"]
    assert (listed["path"], listed["reason"], listed["shared"]) == ("db.py", REASON, False)
    assert rennet("dismissals", "--withdraw", "nothing").code == 2
    rennet("dismissals", "--withdraw", listed["id"].upper())
    assert rennet(*GATE).code == 1
    repo.git("switch", "-q", "change")
    assert rennet("show", "--fail-on", "low").code == 1


def test_a_shared_one_counts_for_others_once_it_is_merged(repo, server, rennet, found):
    assert "needs a reason" in rennet("dismiss", "B1", "--share").complaint
    for _ in range(2):
        rennet("dismiss", "B1", REASON, "--share")
    written = (repo.path / "REVIEW.md").read_bytes()
    assert written.startswith(RULES) and written.count(b"\n") == written.count(b"\r\n") == 7
    assert b"return run" not in written
    repo.commit({})
    shown = rennet(*GATE)
    assert shown.code == 0 and "NEEDS_HUMAN" in shown.out
    rennet("delete", "--all")
    assert rennet(*GATE).code == 1
    repo.git("switch", "-q", "main")
    repo.commit({"REVIEW.md": written})
    another_branch(repo, FIND)
    assert rennet(*GATE).code == 0
    request = request_for(server, "flagged")
    assert REASON in task_of(request) and "Wildcards" not in request["system"][0]["text"]
    rennet("dismiss", "B1", "--undo")
    assert rennet(*GATE).code == 1
    [listed] = rennet("dismissals", "--format", "json").json["dismissals"]
    rennet("dismissals", "--withdraw", listed["id"])
    assert b"Wildcards" not in (repo.path / "REVIEW.md").read_bytes()


def test_sharing_writes_through_no_link_that_leaves_the_checkout(repo, rennet, found, tmp_path):
    (outside := tmp_path / "notes.md").write_text("Mine")
    (repo.path / "REVIEW.md").unlink()
    (repo.path / "REVIEW.md").symlink_to(outside)
    assert rennet("dismiss", "B1", REASON, "--share").code == 2
    assert outside.read_text() == "Mine"


@pytest.mark.parametrize(("part", "code"), [("aB3dE5gH7jK9", 0), ("Zy8xW6vU4tS2", 1)])
def test_a_dismissed_token_stays_dismissed_and_another_does_not(repo, rennet, part, code):
    repo.change({"a.py": ""}, {"a.py": f"TOKEN = 'ghp_{'aB3dE5gH7jK9' * 3}'\n"})
    rennet("review", "--model", "none")
    rennet("dismiss", "B1", "A dummy")
    another_branch(repo, {"a.py": f"import os\nTOKEN = 'ghp_{part * 3}'\n"})
    assert rennet(*GATE, "--model", "none").code == code
