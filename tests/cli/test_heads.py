"""A change keeps its own review and asks wherever HEAD goes, and takes no other's."""

import shutil
import subprocess

import pytest

from rennet_tui.engine.stored import open_stored
from rennet_tui.engine.targets.loader import recapture
from rennet_tui.engine.targets.review_ids import ReviewFinder
from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import Settings

needs_jj = pytest.mark.skipif(not shutil.which("jj"), reason="needs jj")


@pytest.fixture
def asks(rennet):
    """Reviews the target. Gives its asks, after adding one on `new`."""

    def review(*target, new=None):
        reviewed = rennet("review", "--model", "none", "--format", "json", *target).json
        if new:
            assert rennet("ask", "add", new, f"About {new}").code == 0
        return [ask["path"] for ask in reviewed["asks"] if not ask["lost"]]

    return review


@pytest.fixture
def detached(repo, asks):
    """One commit on a detached HEAD, reviewed, with an ask."""
    repo.commit({"a.py": "a\n"})
    repo.git("switch", "-q", "--detach")
    repo.commit({"one.py": "one\nfirst\n"})
    asks(new="one.py:1")
    return repo


@pytest.mark.parametrize("other", ["two.py", "one.py"])
def test_two_detached_changes_have_a_review_each(detached, asks, rennet, other):
    first, opened = detached.git("rev-parse", "HEAD"), open_stored(None, Settings())
    detached.git("switch", "-q", "--detach", "main")
    detached.commit({other: "two\n"})
    assert "No review has been made" in rennet("ask", "list").complaint
    with pytest.raises(RennetError, match="another change"):
        recapture(opened)
    assert asks() == []
    assert "About" not in rennet("ask", "list").out
    detached.git("switch", "-q", "--detach", first)
    assert "About one.py" in rennet("ask", "list").out
    assert asks() == ["one.py"]


def test_detached_work_keeps_its_review_as_it_grows_and_gets_a_branch(detached, asks):
    detached.write({"more.py": "m\n"})
    assert asks() == ["one.py"]
    detached.commit({"one.py": "one\nsecond\n"})
    assert asks() == ["one.py"]
    detached.write({"one.py": "one\nthird\n", "more.py": "n\n"})
    detached.git("commit", "-qa", "--amend", "--no-edit")
    recapture(open_stored(None, Settings()))
    assert asks() == ["one.py"]
    detached.git("switch", "-qc", "named")
    assert asks() == ["one.py"]
    detached.commit({"one.py": "one\nfourth\n"})
    assert asks() == ["one.py"]
    detached.git("switch", "-qc", "unrelated", "main")
    assert asks() == []


def test_a_renamed_branch_keeps_its_review_and_frees_its_name(repo, asks, rennet):
    repo.change({"a.py": "a\n"}, {"one.py": "one\n"})
    asks(new="one.py:1")
    repo.git("branch", "-m", "better")
    repo.git("branch", "-m", "best")
    assert "About one.py" in rennet("ask", "list").out
    assert asks() == ["one.py"]
    repo.git("switch", "-qc", "change")
    assert asks() == []
    repo.git("switch", "-q", "best")
    assert asks() == ["one.py"]


def test_uncommitted_work_takes_its_review_along_to_a_new_branch(repo, asks, rennet):
    repo.commit({"a.py": "a\n"})
    repo.write({"one.py": "one\n"})
    asks(new="one.py:1")
    repo.git("switch", "-qc", "work")
    repo.commit({"more.py": "more\n"})
    assert asks() == ["one.py"]
    repo.git("switch", "-qc", "stacked")
    assert asks() == []
    repo.git("switch", "-q", "main")
    repo.write({"next.py": "next\n"})
    asks()
    assert "About" not in rennet("ask", "list").out


def test_an_open_round_stays_with_its_branch(repo, asks, rennet):
    repo.commit({"a.py": "a\n"})
    repo.write({"one.py": "one\n"})
    asks(new="one.py:1")
    assert rennet("round", "--worker", "manual").code == 3
    repo.git("switch", "-qc", "work")
    assert asks() == []


def test_a_new_branch_with_a_deleted_ones_name_has_its_own_review(repo, asks, rennet):
    repo.change({"a.py": "a\n"}, {"one.py": "one\n"})
    asks(new="a.py:1")
    repo.git("reset", "-q", "--hard", "main")
    repo.commit({"rewritten.py": "r\n"})
    assert asks() == ["a.py"]
    repo.git("switch", "-q", "main")
    repo.git("branch", "-qD", "change")
    repo.git("switch", "-qc", "change")
    repo.commit({"two.py": "two\n"})
    assert asks(new="two.py:1") == []
    repo.commit({"three.py": "three\n"})
    assert asks() == ["two.py"]


@pytest.mark.parametrize("command", ["merge", "rebase", "cherry-pick"])
def test_a_conflict_in_progress_keeps_the_review_and_its_asks(repo, asks, rennet, command):
    repo.change({"a.py": "a\n"}, {"a.py": "mine\n"}).commit({"later.py": "later\n"})
    asks(new="a.py:1")
    asks(new="later.py:1")
    repo.git("switch", "-q", "main")
    repo.commit({"a.py": "theirs\n"})
    repo.git("switch", "-q", "change")
    assert subprocess.run(["git", command, "main"], capture_output=True).returncode
    assert "About a.py" in rennet("ask", "list").out
    assert "a.py" in asks()
    repo.write({"a.py": "mine\ntheirs\n"})
    repo.git("add", "a.py")
    repo.git("-c", "core.editor=true", command, "--continue")
    assert asks() == ["a.py", "later.py"]


def test_part_of_a_rebase_is_not_ready(changed, server, rennet):
    changed.commit({"later.py": "later\n"})
    changed.git("-c", "sequence.editor=perl -pi -e 's/^pick/edit/'", "rebase", "-qi", "main")
    reviewed = rennet("review", "--format", "json").json
    assert reviewed["verdict"] == "INCOMPLETE"
    assert "1 commit left" in reviewed["verdict_reason"]
    assert rennet("show", "--fail-on", "high").code == 3
    assert "rebase" in rennet("open-pr").complaint
    changed.git("rebase", "--abort")
    assert rennet("review", "--format", "json").json["verdict"] == "READY"


def test_the_base_is_named_with_its_reason(changed, rennet):
    reviewed = rennet("review", "--model", "none", "--format", "json").json
    assert (reviewed["base_name"], reviewed["base_reason"]) == ("main", "the local default branch")
    assert "\nBase: main, the local default branch\n" in rennet("show").out
    assert "the local default branch" in rennet("show", "--format", "markdown").out


def test_once_head_moves_what_is_staged_is_a_new_review(repo, asks):
    repo.commit({"a.py": "a\n"})
    for number, expected in enumerate([[], ["a.py"]]):
        repo.write({"a.py": f"a\n{number}\n"})
        repo.git("add", "-A")
        assert asks("--staged", new=None if expected else "a.py:1") == expected
    opened = open_stored(None, Settings())
    repo.commit({})
    repo.write({"a.py": "a\nnext\n"})
    repo.git("add", "-A")
    with pytest.raises(RennetError, match="another change"):
        recapture(opened)
    assert asks("--staged") == []


@pytest.mark.parametrize("target", [(), ("--staged",)])
def test_a_review_stored_under_its_targets_name_alone_is_found(repo, asks, monkeypatch, target):
    """That is how release 0.1.0 stored them."""
    repo.commit({"a.py": "a\n"})
    repo.git("switch", "-q", "--detach")
    repo.write({"a.py": "b\n"})
    repo.git("add", "-A")
    with monkeypatch.context() as older:
        older.setattr(f"{ReviewFinder.__module__}.follows_head", lambda target: False)
        asks(*target, new="a.py:1")
    assert asks(*target) == ["a.py"]


@pytest.fixture
def jj(repo):
    def run(*words):
        who = ("--config", "user.name=Test", "--config", "user.email=test@example.invalid")
        done = subprocess.run(["jj", *who, *words], capture_output=True, text=True, check=True)
        return done.stdout

    repo.commit({"a.py": "a\nkept\n"})
    run("git", "init", "--colocate")
    return run


@needs_jj
def test_each_jj_change_has_its_own_review_through_every_rewrite(repo, jj, asks, rennet):
    repo.write({"a.py": "first\nkept\n"})
    first = jj("log", "--no-graph", "-r", "@", "-T", "change_id")
    asks(new="a.py:2")
    jj("new", "main")
    repo.write({"a.py": "second\nkept\n"})
    assert asks() == []
    jj("edit", first)
    operations = jj("op", "log", "--no-graph", "-T", "id")
    assert asks() == ["a.py"]
    assert jj("op", "log", "--no-graph", "-T", "id") == operations
    jj("commit", "-m", "First")
    repo.write({"a.py": "rewritten\nkept\n"})
    jj("squash")
    assert asks() == ["a.py"]
    assert [f["path"] for f in rennet("show", "--format", "json").json["files"]] == ["a.py"]


@pytest.mark.parametrize("tracked", [False, True])
def test_jj_is_not_run_on_settings_that_came_with_the_change(
    detached, asks, tmp_path, monkeypatch, tracked
):
    program = tmp_path / "bin/jj"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\ntouch {tmp_path / 'ran'}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")
    (detached.commit if tracked else detached.write)({".jj/repo/config.toml": ""})
    assert asks() == ["one.py"]
    assert (tmp_path / "ran").exists() != tracked
