"""Work inside a submodule is part of the change."""

import pytest

from rennet_tui.changes.git import limits
from tests.changes.captured import captured, paths, rows
from tests.repos import Repo

LOCAL = ("-c", "protocol.file.allow=always")


@pytest.fixture
def nested(repo, tmp_path):
    """On a new branch, with the submodule `svc`, which has the submodule `deep`."""
    deep, service = Repo(tmp_path / "deep"), Repo(tmp_path / "service")
    deep.commit({"d.py": "d = 1\n"})
    service.git(*LOCAL, "submodule", "add", "-q", deep.path, "deep")
    service.commit({"s.py": "s = 1\n", ".gitignore": "*.log\n"})
    repo.git(*LOCAL, "submodule", "add", "-q", service.path, "svc")
    repo.git(*LOCAL, "submodule", "update", "-q", "--init", "--recursive")
    repo.git("config", "-f", ".gitmodules", "submodule.svc.ignore", "dirty")
    repo.commit({"top.py": "t\n"})
    repo.git("switch", "-qc", "work")
    return repo


def test_uncommitted_edits_are_read_searched_and_kept(nested, monkeypatch):
    monkeypatch.setattr(limits, "UNTRACKED_BYTES", 100)
    nested.write({"svc/x.log": "ignored\n"})
    assert captured().change.files == ()
    nested.write({"svc/s.py": "s = 1 / 0\n", "svc/deep/new.py": "n\n", "svc/big.py": "b\n" * 99})
    on_disk = {path: path.read_bytes() for path in nested.path.rglob("*") if path.is_file()}
    change, tree = captured()[:2]
    assert paths(change) == ["svc/big.py", "svc/deep/new.py", "svc/s.py"]
    assert change.uncommitted and change.by_path["svc/big.py"].withheld == "too large"
    assert rows(change.by_path["svc/s.py"]) == ["-s = 1", "+s = 1 / 0"]
    assert tree.search("/ 0") == [("svc/s.py", 1, "s = 1 / 0")]
    assert set(dict(tree.blobs()).values()) == {b"s = 1\n", b"s = 1 / 0\n", b"n\n"}
    assert {path: path.read_bytes() for path in nested.path.rglob("*") if path.is_file()} == on_disk
    narrowed = captured(paths=["svc/s.py"]).change
    assert (paths(narrowed), narrowed.narrowed_by) == (["svc/s.py"], 2)


def test_commits_are_read_until_the_submodules_remote_has_them(nested):
    nested.write({"svc/s.py": "s = 2\n"})
    nested.git("-C", "svc", "commit", "-qam", "Two")
    assert paths(captured().change) == ["svc", "svc/s.py"]
    nested.commit({})
    assert paths(captured("main..work").change) == ["svc", "svc/s.py"]
    nested.git("-C", "svc", "push", "-q", "origin", "HEAD:refs/heads/two")
    assert paths(captured().change) == ["svc"]


def test_a_repository_that_was_added_with_no_gitmodules(repo, monkeypatch):
    Repo(repo.path / "inner").commit({"i.py": "1\n"})
    repo.change({}, {}).write({"inner/i.py": "2\n"})
    assert paths(captured().change) == ["inner/i.py"]
    monkeypatch.setenv("GIT_DIR", ".git")  # as in a hook
    monkeypatch.setenv("GIT_INDEX_FILE", str(repo.path / ".git/index"))
    assert paths(captured().change) == ["inner/i.py"]
