"""The change is the branch's own work: which base is chosen, and why."""

import subprocess

import pytest

from rennet_tui.review.errors import RennetError
from tests.changes.captured import captured, paths, rows


def chosen(**options):
    change = captured(**options).change
    return paths(change), change.base_name, change.base_reason


def stopped(repo, *words):
    """Runs a git command that stops at a conflict."""
    assert subprocess.run(["git", *words], cwd=repo.path, capture_output=True).returncode


@pytest.fixture
def cloned(repo, tmp_path):
    """`main`, with one commit, as it is on `origin`."""
    repo.commit({"a.py": "a\n"})
    add_remote(repo, "origin")
    repo.git("branch", "-qu", "origin/main")
    return repo


def add_remote(repo, name, default="main"):
    folder = repo.path.with_name(f"{name}.git")
    repo.git("clone", "-q", "--bare", "--single-branch", "-b", default, ".", folder)
    repo.git("remote", "add", name, folder)
    repo.git("fetch", "-q", name)
    repo.git("remote", "set-head", name, default)


def work_from(repo, *start):
    repo.git("switch", "-qc", "work", *start)
    repo.commit({"work.py": "w\n"})


@pytest.mark.parametrize("remote", ["upstream", "company"])
def test_a_stale_fork_gives_way_to_the_remote_that_the_branch_came_from(cloned, remote):
    cloned.commit({"landed.py": "l\n"})
    add_remote(cloned, remote)
    work_from(cloned, "--no-track", f"{remote}/main")
    cloned.git("push", "-qu", "origin", "work")
    assert chosen() == (["work.py"], f"{remote}/main", f"the default branch of {remote}")


def test_the_local_default_branch_counts_only_where_it_is_nearer(cloned):
    work_from(cloned)
    cloned.git("switch", "-q", "main")
    cloned.commit({"unpushed.py": "u\n"})
    assert chosen()[:2] == (["unpushed.py"], "origin/main")
    cloned.git("switch", "-q", "work")
    assert chosen() == (["work.py"], "origin/main", "the default branch of origin")
    cloned.git("rebase", "-q", "main")
    assert chosen() == (["work.py"], "main", "the local default branch")
    cloned.git("branch", "-f", "main", "work")
    assert chosen()[:2] == (["unpushed.py", "work.py"], "origin/main")


@pytest.mark.parametrize(
    "setting",
    [
        ("config", "branch.work.gh-merge-base", "part1"),
        ("config", "branch.work.vscode-merge-base", "origin/part1"),
        ("config", "git-town-branch.work.parent", "part1"),
        ("branch", "-qu", "part1"),
        ("branch", "-qu", "origin/part1"),
    ],
)
def test_a_stacked_branch_is_taken_against_its_parent(cloned, setting):
    cloned.git("switch", "-qc", "part1")
    cloned.commit({"part1.py": "p\n"})
    cloned.git("push", "-q", "origin", "part1")
    work_from(cloned)
    assert chosen()[0] == ["part1.py", "work.py"]
    cloned.git(*setting)
    assert chosen()[:2] == (["work.py"], setting[-1])


def test_a_parent_that_has_landed_or_gone_gives_way_to_the_default_branch(cloned):
    cloned.git("branch", "part1")
    cloned.commit({"landed.py": "l\n"})
    cloned.git("push", "-q")
    work_from(cloned)
    cloned.git("config", "branch.work.gh-merge-base", "part1")
    assert chosen() == (["work.py"], "origin/main", "the default branch of origin")
    cloned.git("branch", "-D", "part1")
    assert "its parent part1 is not in this clone" in chosen()[2]


@pytest.mark.parametrize("pushed", ["origin work", "origin work:me/topic", "deploy work:main"])
def test_the_branchs_own_pushed_copy_is_never_its_base(cloned, pushed):
    add_remote(cloned, "deploy")
    work_from(cloned)
    cloned.git("push", "-qu", *pushed.split())
    cloned.commit({"more.py": "m\n"})
    assert chosen()[:2] == (["more.py", "work.py"], "origin/main")


def test_nor_is_it_where_a_fork_has_made_it_the_default(cloned):
    work_from(cloned)
    add_remote(cloned, "fork", default="work")
    cloned.commit({"more.py": "m\n"})
    assert chosen()[:2] == (["more.py", "work.py"], "origin/main")


def test_a_colleagues_branch_under_another_name_is_not_an_empty_change(cloned):
    work_from(cloned)
    cloned.git("push", "-q", "origin", "work:theirs")
    cloned.git("switch", "-qc", "reading", "origin/theirs")
    assert chosen()[:2] == (["work.py"], "origin/main")
    cloned.write({"fix.py": "f\n"})
    assert chosen() == (["fix.py"], "origin/theirs", "the branch that it tracks")


def test_a_stale_branch_given_as_the_base_gives_way_to_its_upstream(cloned):
    cloned.commit({"landed.py": "l\n"})
    cloned.git("push", "-q")
    work_from(cloned)
    assert chosen(base="main") == (["work.py"], "main", "")
    cloned.git("branch", "-f", "--no-track", "main", "main~1")
    assert chosen(base="main")[:2] == (["work.py"], "origin/main")
    assert chosen(base="origin/main") == (["work.py"], "origin/main", "")
    assert chosen(base="HEAD") == ([], "HEAD", "")
    assert chosen(base="main~0")[0] == ["landed.py", "work.py"]
    cloned.git("branch", "-D", "main")
    assert chosen(base="main")[:2] == (["work.py"], "origin/main")


@pytest.mark.parametrize("options", [("--single-branch",), ("--depth=2",)])
def test_a_clone_without_the_base_says_so(repo, tmp_path, monkeypatch, options):
    repo.change({"a": "1\n"}, {"b": "2\n"}).commit({"c": "3\n"})
    repo.git("switch", "-q", "main")
    repo.git("clone", "-q", *options, "-b", "change", repo.path.as_uri(), tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    for place in ("--detach", "change"):
        repo.git("-C", tmp_path / "clone", "switch", "-q", place)
        with pytest.raises(RennetError, match="base branch is missing from this clone"):
            captured()
    assert paths(captured("HEAD").change) == ["c"]
    deepen = ["--unshallow"] if options == ("--depth=2",) else []
    repo.git("-C", tmp_path / "clone", "fetch", "-q", *deepen, "origin", "main:main")
    assert chosen()[:2] == (["b", "c"], "main")


@pytest.mark.parametrize("options", [(), ("--single-branch",)])
def test_what_a_cloned_checkout_was_on_is_not_the_default(repo, tmp_path, monkeypatch, options):
    repo.change({"a": "1\n"}, {"b": "2\n"}).commit({"c": "3\n"})
    repo.git("clone", "-q", *options, repo.path, tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    if options:
        with pytest.raises(RennetError, match="base branch is missing from this clone"):
            captured()
        repo.git("-C", tmp_path / "clone", "fetch", "-q", "origin", "main:main")
    assert chosen()[0] == ["b", "c"]


def test_a_default_branch_of_any_name_shows_its_last_commit(repo):
    repo.git("switch", "-qc", "next")
    repo.commit({"a": "1\n"})
    repo.commit({"b": "2\n"})
    add_remote(repo, "origin", default="next")
    assert chosen()[0] == ["b"]


@pytest.fixture
def conflicting(repo):
    repo.change({"a.py": "a\n"}, {"a.py": "mine\n"}).commit({"second.py": "s\n"})
    repo.git("switch", "-q", "main")
    repo.commit({"a.py": "theirs\n", "landed.py": "l\n"})
    repo.git("switch", "-q", "change")
    return repo


def test_a_merge_in_progress_leaves_out_what_it_brings_from_the_base(conflicting):
    stopped(conflicting, "merge", "main")
    change = captured().change
    assert paths(change) == ["a.py", "second.py"]
    assert "+<<<<<<< HEAD" in rows(change.files[0])


@pytest.mark.parametrize("backend", ["--merge", "--apply"])
def test_a_rebase_in_progress_is_still_its_branch_and_only_a_part(conflicting, backend):
    before = captured()
    stopped(conflicting, "rebase", backend, "main")
    during = captured()
    assert (during.key, during.change.title) == (before.key, "change ← main")
    assert paths(during.change) == ["a.py"]
    assert during.change.incomplete == "a rebase in progress has 1 commit left to apply"
    assert before.change.incomplete == ""


def test_refs_kept_in_a_reftable(cloned):
    work_from(cloned)
    if subprocess.run(["git", "refs", "migrate", "--ref-format=reftable"]).returncode:
        pytest.skip("needs a newer git")
    assert captured().change.title == "work ← origin/main"


@pytest.fixture
def developed(cloned):
    """`origin/develop` is checked out, and has a commit that `main` lacks."""
    cloned.git("switch", "-qc", "develop")
    cloned.commit({"developed.py": "d\n"})
    cloned.git("push", "-qu", "origin", "develop")
    return cloned


def test_a_branch_cut_from_develop_leaves_out_its_commits(developed):
    assert chosen()[:2] == (["developed.py"], "origin/main")
    developed.git("switch", "-qc", "empty")
    assert chosen()[:2] == ([], "origin/develop")
    work_from(developed)
    developed.git("push", "-qu", "origin", "work")
    assert chosen()[:2] == (["work.py"], "origin/develop")
    developed.git("switch", "-qc", "fix", "main")
    developed.commit({"fix.py": "f\n"})
    assert chosen()[:2] == (["fix.py"], "origin/main")


@pytest.mark.parametrize("start", ["main", "develop"])
@pytest.mark.parametrize("how", ["--no-ff", "--ff-only"])
def test_work_that_was_tried_out_on_staging_is_still_reviewed(developed, start, how):
    work_from(developed, start)
    developed.git("switch", "-qc", "staging", start)
    developed.git("merge", "-q", how, "-m", "Try it", "work")
    developed.git("push", "-q", "origin", "staging")
    developed.git("switch", "-q", "work")
    developed.commit({"more.py": "m\n"})
    assert chosen()[:2] == (["more.py", "work.py"], f"origin/{start}")
