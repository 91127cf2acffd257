"""Undo leaves alone what a merge or a pull brought in."""

import pytest

from rennet_tui.engine.api import delete_reviews
from rennet_tui.review.errors import RennetError
from tests.reviews import QUEUE, QUEUE_CHANGE, opened
from tests.rounds import MEND, ask, on_disk, redo, set_aside, undo, work

LONG = "".join(f"line {n}\n" for n in range(20))
THEIRS = {"theirs.py": "t = 1\n", "old.py": None, "long.txt": LONG.replace("line 1\n", "theirs\n")}
EDIT_LONG = "sed 's/line 18/worker/' long.txt > ../t; cat ../t > long.txt"


@pytest.fixture
def session(repo):
    """`main` has moved on since `change` left it, and `ahead` is `change` with the same commit."""
    repo.change(QUEUE | {"long.txt": LONG, "old.py": "o = 1\n"}, QUEUE_CHANGE)
    for start in (["-c", "ahead"], ["main"]):
        repo.git("switch", "-q", *start)
        repo.commit(THEIRS)
    repo.git("switch", "-q", "change")
    made = opened(model="none")
    ask(made)
    return made


@pytest.mark.parametrize(
    "merge",
    [
        "git merge -q main -m Merge",
        "git pull -q --ff-only . ahead",
        "git pull -q --rebase . main",
        "git merge -q --no-commit main",
        "git merge -q --no-commit main; git commit -qm Merge",
        "git merge -q main -m Merge; rm -r .git/logs",
    ],
)
def test_only_the_workers_edits_go_even_within_one_file(session, repo, merge):
    work(session, f"{merge}; {MEND}; {EDIT_LONG}; echo new > new.py")
    after = on_disk(repo.path)

    done = undo(session)

    assert repo.git("diff", "main", "--name-only") == "queue/names.py\nqueue/retry.py"
    assert (repo.path / "queue/retry.py").read_text() == QUEUE_CHANGE["queue/retry.py"]
    assert set(done.merged) == THEIRS.keys()
    assert done.set_aside == ("long.txt", "new.py", "queue/retry.py")
    redo(session)
    assert on_disk(repo.path) == after


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_users_own_edit_and_the_merge_both_outlast_the_workers_commit(session, repo, line_end):
    repo.git("config", "core.autocrlf", str(line_end != "\n"))
    repo.write({"long.txt": LONG.replace("line 9", "mine").replace("\n", line_end)})
    work(session, f"{EDIT_LONG}; git commit -qam Mend; git merge -q main -m Merge")

    undo(session)

    expected = THEIRS["long.txt"].replace("line 9", "mine").replace("\n", line_end)
    assert (repo.path / "long.txt").read_bytes() == expected.encode()
    assert (repo.path / "theirs.py").read_bytes() == f"t = 1{line_end}".encode()


def test_a_merge_after_the_round_outlasts_a_forced_undo(session, repo):
    work(session, EDIT_LONG)
    repo.commit({})
    repo.git("merge", "-q", "main", "-m", "Merge")

    assert b"worker" in set_aside(undo(session, force=True))["long.txt"]
    assert (repo.path / "long.txt").read_text() == THEIRS["long.txt"]


def test_a_pull_on_another_branch_is_no_merge_into_this_one(session, repo):
    before = on_disk(repo.path)
    elsewhere = "git switch -qc other; git merge -q main -m Merge; git switch -q change"
    work(session, f"{EDIT_LONG}; git commit -qam Mend; {elsewhere}")

    undo(session)

    assert on_disk(repo.path) == before


def test_a_file_whose_earlier_lines_conflict_with_the_merge_is_left_and_named(session, repo):
    repo.write({"long.txt": LONG.replace("line 1\n", "mine\n")})
    work(session, f"git checkout -q .; git merge -q main -m Merge; {MEND}")

    with pytest.raises(RennetError, match=r"long\.txt cannot be restored"):
        undo(session)

    assert undo(session, force=True).left == ("long.txt",)
    assert repo.git("status", "-s") == ""
    kept = {file.name: file for file in delete_reviews([session.review.id], session.settings)}
    assert "mine" in kept["long.txt"].read_text()


def test_not_even_a_forced_undo_runs_in_the_middle_of_a_rebase(session, repo):
    work(session, "git rebase -q --exec false main; touch new.py")
    with pytest.raises(RennetError, match="a rebase is in progress"):
        undo(session, force=True)
    repo.git("rebase", "--continue")
    assert undo(session).set_aside == ("new.py",)
