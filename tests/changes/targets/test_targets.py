"""Which change each target means, and which review it belongs to."""

import pytest

from rennet_tui.changes.capture import capture
from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.targets import candidates
from rennet_tui.changes.targets.parsing import parse_target
from rennet_tui.review.change import Target
from rennet_tui.review.errors import RennetError
from tests.changes.captured import captured, paths, rows
from tests.repos import Repo


@pytest.fixture
def diverged(repo):
    repo.change({"a.py": "a\n", "src/b.py": "b\n"}, {"a.py": "A\n"}, "Shout\n\nIt was too quiet.")
    repo.git("switch", "-q", "main")
    repo.commit({"later.py": "x\n"})
    repo.git("switch", "-q", "change")
    return repo


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (None, ["a.py"]),
        ("main...change", ["a.py"]),
        ("main...", ["a.py"]),
        ("main..change", ["a.py", "later.py"]),
        ("HEAD", ["a.py"]),
        ("main", ["later.py"]),
        ("main~1", ["a.py", "src/b.py"]),
    ],
)
def test_targets_read_as_git_reads_them(diverged, spec, expected):
    assert paths(captured(spec).change) == expected


def test_the_default_target_adds_uncommitted_work_and_keeps_its_key(diverged):
    clean = captured()
    diverged.write({"src/b.py": "B\n", "new.py": "n\n", "x.log": "x\n", ".gitignore": "*.log\n"})
    dirty = captured()
    assert paths(dirty.change) == [".gitignore", "a.py", "new.py", "src/b.py"]
    assert (clean.change.uncommitted, dirty.change.uncommitted) == (False, True)
    assert dirty.change.title == "change ← main"
    assert [said.text for said in dirty.change.intent] == ["Shout\n\nIt was too quiet."]
    assert clean.key == dirty.key != captured(base="main~1").key


def test_a_clean_default_branch_means_its_last_commit(repo):
    repo.commit({"a": "1\n"})
    repo.commit({"b": "2\n"})
    clean = captured()
    repo.write({"a": "3\n"})
    dirty = captured()
    assert (paths(clean.change), paths(dirty.change)) == (["b"], ["a"])
    assert clean.key == dirty.key
    assert dirty.change.intent == ()


def test_staged_leaves_out_the_working_tree(diverged):
    diverged.write({"a.py": "staged\n"})
    diverged.git("add", "a.py")
    diverged.write({"a.py": "unstaged\n", "new.py": "n\n"})
    result = captured(staged=True)
    assert [rows(file) for file in result.change.files] == [["-A", "+staged"]]
    assert result.tree.lines("a.py") == {1: "staged"}


def test_a_worktree_target_takes_no_merge_base(diverged):
    diverged.write({"new.py": "n\n"})
    result = capture(Target(kind="worktree", base="main"), Repository.find(diverged.path))
    assert paths(result.change) == ["a.py", "later.py", "new.py"]


def test_keys_follow_names_and_tell_branches_apart(diverged):
    specs = ("change", "main..change", "HEAD", "HEAD~1..")
    before = [captured(spec).key for spec in specs]
    commit = diverged.commit({"c": "c\n"})
    assert [captured(spec).key for spec in specs] == before
    assert captured(commit).key == captured(commit[:8]).key
    diverged.git("switch", "-qc", "other")
    same = [captured(spec).key == key for spec, key in zip(specs, before, strict=True)]
    assert same == [True, True, False, False]


@pytest.mark.parametrize("name", ["master", "trunk", "stable-line"])
def test_the_default_branch_need_not_be_main(tmp_path, monkeypatch, name):
    repo = Repo(tmp_path / "other", name).change({"a": "1\n"}, {"b": "2\n"})
    repo.commit({"c": "3\n"})
    monkeypatch.chdir(repo.path)
    change = captured().change
    assert (paths(change), change.base_name) == (["b", "c"], name)


def test_origin_head_comes_first(diverged):
    diverged.git("update-ref", "refs/remotes/origin/next", "change")
    diverged.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/next")
    diverged.commit({"c": "c\n"})
    change = captured().change
    assert (paths(change), change.base_name) == (["c"], "origin/next")


def test_no_commit_yet(repo):
    assert captured().change.files == ()
    repo.write({"a.py": "a\n"})
    result = captured()
    assert (paths(result.change), result.change.base) == (["a.py"], None)
    assert result.tree.search("a") == [("a.py", 1, "a")]


def test_a_detached_head(diverged):
    diverged.git("switch", "-q", "--detach")
    assert Repository.find(diverged.path).branch == ""
    assert paths(captured().change) == ["a.py"]


@pytest.mark.parametrize("bare", [False, True])
def test_a_linked_worktree(diverged, tmp_path, monkeypatch, bare):
    owner = str(tmp_path / "bare.git") if bare else "."
    if bare:
        diverged.git("clone", "-q", "--bare", ".", owner)
    diverged.git("-C", owner, "worktree", "add", "-qb", "side", str(tmp_path / "linked"), "change")
    monkeypatch.chdir(tmp_path / "linked")
    (tmp_path / "linked/new.py").write_text("n\n")
    assert paths(captured().change) == ["a.py", "new.py"]


def test_a_shallow_clone_names_the_fetch_that_mends_it(diverged, tmp_path, monkeypatch):
    clone = tmp_path / "shallow"
    diverged.git("clone", "-q", "--depth=1", "--no-single-branch", diverged.path.as_uri(), clone)
    monkeypatch.chdir(clone)
    with pytest.raises(RennetError, match=r"merge base .* `git fetch --unshallow`"):
        captured(base="origin/main")
    with pytest.raises(RennetError, match="git fetch --deepen"):
        captured("HEAD")
    diverged.git("-C", clone, "fetch", "-q", "--unshallow")
    assert paths(captured(base="origin/main").change) == ["a.py"]


def test_paths_are_relative_to_the_folder_they_were_typed_in(diverged, monkeypatch):
    diverged.write({"src/b.py": "B\n", "src/c.txt": "c\n", "top.txt": "t\n"})
    monkeypatch.chdir(diverged.path / "src")
    assert len(captured().change.files) == 4
    assert paths(captured(paths=["../a.py", "*.txt"]).change) == ["a.py", "src/c.txt"]
    assert paths(captured(paths=[".", ":!c.txt"]).change) == ["src/b.py"]
    with pytest.raises(RennetError, match="outside"):
        captured(paths=["../.."])
    target = parse_target(None, paths=["."])
    monkeypatch.chdir(diverged.path)
    change = capture(target, Repository.find(diverged.path)).change
    assert (paths(change), change.narrowed_by) == (["src/b.py", "src/c.txt"], 2)


@pytest.mark.parametrize("commit", [False, True])
def test_exclude_globs_read_as_in_gitignore(repo, commit):
    repo.commit({})
    names = ["a.snap", "x/b.snap", "docs/a/b.md", "x/docs/c.md", "x/build/d", "builder.py"]
    (repo.commit if commit else repo.write)(dict.fromkeys(names, "x\n"))
    change = captured(exclude=["**/*.snap", "docs/**", "build/"]).change
    assert (paths(change), change.narrowed_by) == (["builder.py", "x/docs/c.md"], 4)


def test_wrong_calls_name_their_cause(diverged, tmp_path):
    for spec in ("nope", "main..nope", "--output=x"):
        with pytest.raises(RennetError, match="Unknown ref"):
            captured(spec)
    with pytest.raises(RennetError, match="--patch FILE"):
        captured("a.py")
    with pytest.raises(RennetError, match="Give one"):
        parse_target("HEAD", staged=True)
    with pytest.raises(RennetError, match="not in a git checkout"):
        Repository.find(tmp_path)


def test_a_url_is_a_pull_request():
    assert parse_target("https://forge.invalid/o/r/pull/7").kind == "pull"
    assert parse_target(None, pr=7) == Target(kind="pull", spec="7")


def test_spec_files_are_part_of_the_intent(repo):
    files = ["docs/specs/retry.md", "PLAN.md", "README.md", "requirements.txt", "a.spec.ts"]
    repo.change({}, dict.fromkeys(files, "x\n"))
    sources = [said.source for said in captured().change.intent if not said.text]
    assert sources == ["PLAN.md", "docs/specs/retry.md"]


def test_refs_list_branches_and_commits(diverged):
    repository = Repository.find(diverged.path)
    assert {ref.name for ref in candidates.branches(repository)} == {"main", "change"}
    assert [ref.subject for ref in candidates.commits(repository)] == ["Shout", "Start"]
    assert [ref.subject for ref in candidates.commits(repository, "main...change")] == ["Shout"]
