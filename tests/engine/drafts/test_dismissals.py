"""A dismissal covers one finding, at its severity, on the code that it is about."""

import pytest

from rennet_tui.cli.main import main
from rennet_tui.engine.api import dismiss_finding
from rennet_tui.review.boards.verdict import open_findings
from rennet_tui.review.change import Target
from tests.engine.test_lapsing import forget_what_conclusions_rest_on, rebase, review
from tests.replies import bug, item, seats
from tests.reviews import opened, verdict

FIND = "def find(name):\n    log(name)\n    return run('like ' + name)\n"
OTHER = "\n\ndef other():\n    return 1\n"
LOW = bug("Unescaped name allows wildcards", "db.py:3 return run(", severity="low", blocks=False)
HIGH = bug("Unescaped name allows injection", "db.py:3 return run(")
DUMMY, REAL = ("ghp_" + part * 3 for part in ("aB3dE5gH7jK9", "Zy8xW6vU4tS2"))


def standing(session):
    return [f.id for f in open_findings(session.review.latest, session.review.reading.dismissed)]


@pytest.fixture
def dismissed(repo, server):
    repo.change({"app.py": "app = 1\n"}, {"db.py": FIND + OTHER})
    server.reply = seats(flagged=[LOW])
    dismiss_finding(review(), "B1", "wildcards are wanted")
    server.reply = seats()


@pytest.mark.parametrize(
    ("files", "holds", "older_store"),
    [
        ({"db.py": "import os\n\n\n" + FIND + OTHER.replace("1", "2")}, True, True),
        ({"tests/test_db.py": "def test_it():\n    find('a')\n"}, True, False),
        ({"db.py": FIND.replace("log(name)", "name = ask()") + OTHER}, False, True),
        ({"web.py": "def view(request):\n    return find(request.q)\n"}, False, False),
    ],
    ids=["another function", "a test", "its function", "a new caller"],
)
def test_it_lapses_only_when_its_code_changes(
    repo, home, dismissed, capsys, files, holds, older_store
):
    if older_store:
        forget_what_conclusions_rest_on(home)
    repo.commit(files)
    assert standing(review()) == ([] if holds else ["B1"])
    main(["show"])
    assert ("You dismissed this on other code" in capsys.readouterr().out) != holds
    repo.git("reset", "-q", "--hard", "HEAD~1")
    rebase(repo, {"app.py": "app = 2\n"})
    assert review().review.reading.dismissed == {"B1": "wildcards are wanted"}


@pytest.mark.parametrize(
    ("graver", "fresh"), [(HIGH, True), (HIGH | {"title": LOW["title"], "id": "B1"}, False)]
)
def test_it_never_covers_a_graver_finding(repo, server, dismissed, graver, fresh):
    repo.commit({"more.py": "more = 1\n"})
    merge = item("duplicate", "One cause", id="B2", refs=["B1"])
    server.reply = seats(flagged=[graver], verifier=[merge])
    session = review(fresh=fresh)
    assert (standing(session), verdict(session)) == (["B2"], "FIX_FIRST")


def test_it_lapses_even_if_the_cited_line_was_already_rewritten(repo, dismissed):
    repo.commit({"db.py": FIND.replace("like ", "ilike ") + OTHER})
    dismiss_finding(review(), "B1")
    repo.commit({"more.py": "more = 1\n"})
    assert standing(review()) == []
    repo.commit({"db.py": FIND.replace("like ", "delete ") + OTHER})
    assert standing(review()) == ["B1"]


FILLER = "".join(f"v{n} = {n}\n" for n in range(40))
FIVE = "".join(f'T{n} = "{DUMMY}"\n' for n in range(5))
CONFLICT = "<<<<<<< HEAD\na = {}\n=======\na = 2\n>>>>>>> main\n"


@pytest.mark.parametrize(
    ("path", "first", "second"),
    [
        ("conf.py", f'TOKEN = "{DUMMY}"\n', f'TOKEN = "{REAL}"\n'),
        ("conf.py", FIVE + FILLER, FIVE + FILLER + f'PROD = "{REAL}"\n'),
        (".env", "DB_PASSWORD=changeme\n", "DB_PASSWORD=Vq8-production-Zr41\n"),
        ("site.p12", b"\0one", b"\0two"),
        (
            "conf.py",
            CONFLICT.format(1) * 3 + FILLER,
            CONFLICT.format(1) * 3 + FILLER + CONFLICT.format(3),
        ),
    ],
    ids=["another token", "a sixth token", "a value in .env", "a key store", "another conflict"],
)
def test_a_rules_finding_is_dismissed_for_those_values_alone(repo, path, first, second):
    repo.change({"conf.py": FILLER}, {path: first})
    dismiss_finding(review(model="none"), "B1")
    repo.commit({"more.py": "more = 1\n"})
    assert standing(review(model="none")) == []
    repo.commit({path: second})
    assert standing(review(model="none")) == ["B2"]


def test_a_credential_in_a_patch_is_dismissed_for_that_value_alone(repo, tmp_path):
    patch = tmp_path / "change.patch"

    def open_after(value):
        patch.write_text(f"--- /dev/null\n+++ b/.env\n@@ -0,0 +1 @@\n+DB_PASSWORD={value}\n")
        return opened(Target(kind="patch", spec=str(patch)), model="none")

    dismiss_finding(open_after("changeme"), "B1")
    assert standing(open_after("changeme")) == []
    assert standing(open_after("Vq8-production-Zr41")) == ["B2"]
