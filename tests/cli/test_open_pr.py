"""`rennet open-pr` pushes to a real bare repository."""

import pytest

from tests.pulls import AFTER
from tests.replies import item, label_of, seats


@pytest.fixture
def branch(rennet, forge, repo):
    repo.git("switch", "-qc", "fix")
    repo.commit(AFTER, "Stop the timers\n\nFixes #3")
    rennet("review", "--model", "none")
    return repo


def refs(forge):
    return forge.git("for-each-ref", "--format=%(refname)", "refs/heads", "refs/tags").split()


def test_a_dry_run_drafts_from_the_boards_with_no_turn_and_sends_nothing(
    rennet, forge, branch, server
):
    server.reply = seats(
        design=lambda r: [item("value", "Timers stop", label_of(r, "timers"), text="Ask @octocat")],
        sequence=lambda r: [item("step", "The timer", label_of(r, "timers"), label_of(r, "limit"))],
    )
    rennet("review")
    turns = len(server.requests)

    [request] = rennet("open-pr", "--dry-run", "--format", "json").json["requests"]

    sent = request["body"]
    assert (sent["title"], sent["head"], sent["base"]) == ("Timers stop", "fix", "main")
    assert "1. **The timer** (`retry.py`)" in sent["body"]
    assert "octocat" in sent["body"] and "@octocat" not in sent["body"]
    assert len(server.requests) == turns
    assert not forge.asked("POST") and refs(forge) == ["refs/heads/main"]


def test_a_push_is_never_forced(rennet, forge, branch):
    branch.git("push", "-q", "origin", "fix")
    theirs = forge.git("rev-parse", "fix")
    branch.git("commit", "-q", "--amend", "-m", "Reworded")
    branch.git("config", "remote.origin.push", "+refs/heads/*:refs/heads/*")

    assert "never forces a push" in rennet("open-pr").complaint
    assert forge.git("rev-parse", "fix") == theirs and not forge.pulls
    branch.git("push", "-q", "origin", "fix")
    assert forge.git("rev-parse", "fix") != theirs


def test_uncommitted_changes_are_named_and_stop_it_until_they_are_committed(rennet, forge, branch):
    branch.write({"other.py": "edited = True\n", "new file.txt": "new\n"})

    ran = rennet("open-pr")
    assert ran.code == 2 and "other.py, new file.txt" in ran.complaint
    assert refs(forge) == ["refs/heads/main"]

    branch.commit({}, "Add the rest")
    assert rennet("open-pr").code == 0 and "Add the rest" in forge.pulls[1]["body"]


def test_the_default_branch_is_never_pushed(rennet, forge, repo):
    before = forge.git("rev-parse", "main")
    repo.commit(AFTER)
    rennet("review", "--model", "none")

    assert "main is the base branch" in rennet("open-pr").complaint
    assert forge.git("rev-parse", "main") == before


def test_a_stacked_branch_is_proposed_to_its_parent_once_that_is_pushed(rennet, forge, branch):
    def base():
        rennet("review", "--model", "none")
        [request] = rennet("open-pr", "--dry-run", "--format", "json").json["requests"]
        return request["body"]["base"]

    branch.git("switch", "-qc", "part2", "--track", "fix")
    branch.git("config", "remote.pushDefault", "origin")
    branch.commit({"part2.py": "two\n"})
    assert base() == "main"
    branch.git("push", "-q", "origin", "fix")
    assert base() == "fix"


@pytest.mark.parametrize(("folder", "runs"), [(".git/hooks", True), (".husky", False)])
def test_the_users_own_hook_can_stop_a_push_and_one_in_the_tree_is_not_run(
    rennet, forge, branch, folder, runs
):
    branch.write({f"{folder}/pre-push": "#!/bin/sh\necho Found a secret >&2; exit 1\n"})
    (branch.path / folder / "pre-push").chmod(0o755)
    branch.commit({})
    branch.git("config", "core.hooksPath", folder)
    assert ("Could not push fix: Found a secret" in rennet("open-pr").err) == runs
    assert ("refs/heads/fix" in refs(forge)) != runs
