"""Partial clones, Git LFS, and paths that look like globs."""

import shutil
import subprocess

import pytest

from rennet_tui.changes.checkpoints.taking import take_checkpoint
from rennet_tui.changes.git import objects
from rennet_tui.changes.git.repository import Repository
from rennet_tui.review.errors import RennetError
from tests.changes.captured import captured, patched, paths, rows

LIBRARY = {f"lib/{n}/use.py": f"total({n})\n" for n in range(12)}
ATTRIBUTES = {f"lib/{n}/.gitattributes": f"*.x{n} -diff\n" for n in range(12)}


@pytest.fixture
def clone(repo, tmp_path, monkeypatch):
    """Makes a sparse partial clone that holds only `app/`. Gives a count of its later fetches."""
    edited = {path: f"{text}more()\n" for path, text in list(LIBRARY.items())[:8]}
    repo.change({"app/total.py": "def total(): ...\n", **LIBRARY, **ATTRIBUTES}, edited)
    repo.git("switch", "-q", "main")
    repo.git("config", "uploadpack.allowFilter", "true")
    folder, trace = tmp_path / "clone", tmp_path / "trace"

    def make(kind="blob:none"):
        repo.git("clone", "-q", "--sparse", f"--filter={kind}", repo.path.as_uri(), folder)
        repo.git("-C", folder, "sparse-checkout", "set", "app")
        repo.git("-C", folder, "config", "filter.unused.clean", "cat")
        (folder / "app/total.py").write_text("def total(x): ...\n")
        monkeypatch.chdir(folder)
        monkeypatch.setenv("GIT_TRACE", str(trace))
        return lambda: trace.read_bytes().count(b"built-in: git upload-pack")

    return make


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_is_searched_and_read_in_a_few_fetches(clone, kind, tmp_path):
    fetches = clone(kind)
    tree = captured().tree
    assert all(tree.read(path) == {1: text.strip()} for path, text in LIBRARY.items())
    assert len(tree.search(r"total\(")) == len(LIBRARY) + 1
    take_checkpoint(Repository.find(tmp_path / "clone"), tmp_path / "copies")
    assert 1 <= fetches() <= 3


def test_left_alone_git_fetches_file_by_file(clone):
    fetches = clone()
    asked = "".join(f"HEAD:{path}\n" for path in LIBRARY).encode()
    subprocess.run(["git", "cat-file", "--batch"], input=asked, capture_output=True, check=True)
    assert fetches() == len(LIBRARY)


def test_a_range_is_fetched_once_and_then_opens_with_no_remote(clone, repo):
    fetches = clone()
    first = captured("main..origin/change")
    assert len(dict(first.tree.blobs())) == 16
    assert fetches() == 2  # the changed files, then their folders' attributes
    shutil.rmtree(repo.path)
    assert captured("main..origin/change").change == first.change


def test_changed_files_that_cannot_be_fetched_are_an_error(clone, repo):
    clone()
    shutil.rmtree(repo.path)
    with pytest.raises(RennetError, match="partial clone lacks files"):
        captured("main..origin/change")


@pytest.mark.parametrize("obstacle", ["no remote", "too many files"])
def test_a_search_counts_the_files_that_it_could_not_fetch(clone, repo, monkeypatch, obstacle):
    clone()
    tree = captured().tree
    if obstacle == "no remote":
        shutil.rmtree(repo.path)
    else:
        monkeypatch.setattr(objects, "FETCHED_FILES", 5)
    assert [found.path for found in tree.search("total")] == ["app/total.py"]
    assert tree.unsearched == len(LIBRARY)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_lfs_files_stay_pointers_on_the_branch_that_starts_using_lfs(repo):
    repo.git("lfs", "install", "--skip-repo")
    repo.change({"a.py": "a\n"}, {".gitattributes": "*.csv filter=lfs -text\n", "old.csv": "1\n"})
    repo.write({"old.csv": "2\n" * 500, "new.csv": "3\n" * 500})
    before = sorted(repo.path.rglob("*"))
    change = captured().change
    for path in ("old.csv", "new.csv"):
        assert change.by_path[path].additions == 3
        assert rows(change.by_path[path])[-1] == "+size 1000"
    assert sorted(repo.path.rglob("*")) == before


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("app/[id]/page.tsx", ["app/[id]/page.tsx"]),
        ("app/[id]", ["app/[id]/page.tsx"]),
        ("app/[id]/*.tsx", ["app/[id]/page.tsx"]),
        ("app/[di]/page.tsx", ["app/i/page.tsx"]),
        ("[gone].ts", ["[gone].ts"]),
        (":!app/[id]", ["[gone].ts", "app/i/page.tsx", "g.ts"]),
    ],
)
def test_brackets_are_a_glob_unless_a_file_or_folder_has_that_name(repo, typed, expected):
    repo.commit({"[gone].ts": "gone\n"})
    repo.write({"[gone].ts": None, "g.ts": "g\n", "app/[id]/page.tsx": "a\n"})
    repo.write({"app/i/page.tsx": "b\n"})
    assert paths(captured(paths=[typed]).change) == expected
    repo.commit({})
    assert paths(captured("HEAD", paths=[typed]).change) == expected
    assert sorted(paths(patched(repo.git("show") + "\n", paths=[typed]).change)) == expected
