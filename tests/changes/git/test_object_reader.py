"""Git's answers are reused, and its reader kept running, only while they are still right."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from rennet_tui.changes.diff.git_diff import file_diffs
from rennet_tui.changes.git import object_reader, reused_output
from rennet_tui.changes.git.objects import empty_tree, list_tree, read_blobs, top_names
from rennet_tui.changes.git.repository import GitError, Repository, settings_and_refs_read_once
from rennet_tui.changes.git.reused_output import reused_git, reused_stream
from rennet_tui.changes.intent import commit_messages
from tests.repos import Repo


def read(repository, *names):
    return [content for _, _, content in read_blobs(repository, names)]


def commits_in(repository, name):
    return int(reused_git(repository, "rev-list", "--count", name, about=[name]))


@pytest.fixture
def started(monkeypatch):
    """The processes that are started from here on."""
    processes, start = [], subprocess.Popen

    def recorded(*args, **options):
        processes.append(start(*args, **options))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", recorded)
    return processes


def test_one_git_answers_many_reads_and_sees_new_commits(repo, started):
    repo.commit({"a": "1\n"})
    repository = Repository.find(repo.path)
    assert read(repository, "HEAD:a", "HEAD:no such file", "HEAD") == [b"1\n"]
    assert list(list_tree(repository, "HEAD")) == ["a"]
    repo.commit({"a": "2\n", "b c": ""})
    started.clear()
    assert read(repository, "HEAD:a", "HEAD:b c") == [b"2\n", b""]
    assert top_names(repository, "HEAD") == ["a", "b c"]
    assert not started
    assert (
        list(list_tree(repository, "HEAD")) == list(list_tree(repository, "HEAD")) == ["a", "b c"]
    )
    assert len(started) == 1


def test_each_thread_gets_its_own_answers_whether_it_reads_few_or_many(repo):
    files = {f"f{n}": f"{n}\n".encode() * n for n in range(2 * object_reader.FEW_OBJECTS)}
    repo.commit(files)
    repository, names = Repository.find(repo.path), [f"HEAD:{path}" for path in files]
    with ThreadPoolExecutor(4) as threads:
        singly = list(threads.map(lambda name: read(repository, name)[0], names))
    assert singly == read(repository, *names) == list(files.values())


def test_a_reader_that_was_killed_is_replaced_and_damage_is_an_error(repo, started):
    repo.commit({"a": os.urandom(5000)})
    repository = Repository.find(repo.path)
    [(_, blob, content)] = read_blobs(repository, ["HEAD:a"])
    psutil.Process(started[-1].pid).kill()
    assert read(repository, blob) == [content]
    stored = repository.objects / blob[:2] / blob[2:]
    stored.chmod(0o600)
    stored.write_bytes(stored.read_bytes()[:2000])
    with pytest.raises(GitError, match="cat-file failed"):
        read(repository, blob)


def test_a_replaced_or_pruned_commit_is_seen_at_once(repo):
    first = repo.commit({"a": "1\n"}, "First")
    second = repo.commit({"a": None, "b": "2\n"}, "Second")
    repository = Repository.find(repo.path)

    def seen():
        messages = [said.text for said in commit_messages(repository, None, second)]
        return list(list_tree(repository, second)), messages

    assert seen() == (["b"], ["First", "Second"])
    repo.git("replace", second, first)
    assert seen() == (["a"], ["First"])
    repo.git("replace", "-d", second)
    assert seen() == (["b"], ["First", "Second"])
    repo.git("reset", "-q", "--hard", first)
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("prune")
    with pytest.raises(GitError):
        list_tree(repository, second)


def test_history_follows_a_moved_ref_and_a_deepened_clone(repo, tmp_path):
    repo.commit({}, "First")
    repository = Repository.find(repo.path)
    assert commits_in(repository, "HEAD") == 1
    head = repo.commit({}, "Second")
    assert commits_in(repository, "HEAD") == 2
    repo.git("clone", "-q", "--depth=1", f"file://{repo.path}", tmp_path / "clone")
    clone = Repository.find(tmp_path / "clone")
    assert commits_in(clone, head) == 1
    repo.git("-C", clone.root, "fetch", "-q", "--unshallow")
    assert commits_in(clone, head) == 2


def test_settings_are_read_again_after_the_block_that_reads_them_once(repo):
    repository = Repository.find(repo.path)
    with settings_and_refs_read_once():
        assert repository.config(r"^branch\.") == {}
        repo.git("config", "Branch.Topic.Remote", "origin")
        assert repository.config(r"^branch\.") == {}
    assert repository.config(r"^branch\.") == {"branch.Topic.remote": "origin"}


@pytest.mark.parametrize("hash_name", ["sha1", "sha256"])
def test_trees_are_read_under_either_hash(tmp_path, monkeypatch, hash_name):
    monkeypatch.setenv("GIT_DEFAULT_HASH", hash_name)
    repo = Repo(tmp_path)
    repo.commit({"1 a\nb": "", "folder/inner": "x", "z": "y"})
    repository = Repository.find(repo.path)
    assert repository.hash_name == hash_name
    assert top_names(repository, "HEAD") == ["1 a\nb", "folder", "z"]
    assert empty_tree(repository) == repo.git("hash-object", "-t", "tree", os.devnull)


def test_a_diff_is_made_once_unless_the_user_has_attributes(repo, started):
    old, new = repo.commit({"a": "1\n"}), repo.commit({"a": "2\n"})
    repository = Repository.find(repo.path)
    [first] = file_diffs(repository, old, new)
    started.clear()
    assert list(file_diffs(repository, old, new)) == [first] and not started
    repo.write({".git/info/attributes": "a -diff\n"})
    assert [diff.binary for diff in (first, *file_diffs(repository, old, new))] == [False, True]


@pytest.mark.parametrize("cut", ["by the reader", "by the limit"])
def test_part_of_an_output_never_stands_for_the_whole(repo, monkeypatch, cut):
    content = b"x" * 300_000
    commit = repo.commit({"a": content})
    repository, args = Repository.find(repo.path), ("cat-file", "blob", f"{commit}:a")
    if cut == "by the limit":
        monkeypatch.setattr(reused_output, "OUTPUT_BYTES", 1000)
    with reused_stream(repository, *args, about=[commit]) as output:
        output.read(10 if cut == "by the reader" else -1)
    assert reused_git(repository, *args, about=[commit]) == content


def test_head_is_what_git_says_wherever_it_is_kept(repo, tmp_path):
    repository = Repository.find(repo.path)
    assert repository.commit_id("HEAD") is None
    first, second = repo.commit({}), repo.commit({})
    assert repository.commit_id("HEAD") == second
    repo.git("worktree", "add", "-qb", "other", tmp_path / "other", first)
    assert Repository.find(tmp_path / "other").commit_id("HEAD") == first
    repo.git("pack-refs", "--all")
    assert repository.commit_id("HEAD") == second
    repo.git("switch", "-q", "--detach", first)
    assert repository.commit_id("HEAD") == first
