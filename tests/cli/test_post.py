"""`rennet post`, beyond what the contract tests show for every forge."""

import subprocess
import sys

import pytest

from rennet_tui.forge import client
from tests.pulls import AFTER, EDITS, source


@pytest.fixture
def asked(rennet, forge):
    """A reviewed pull request, with one ask inside its diff."""
    forge.open_pull(AFTER)
    rennet("review", "--pr", "7", "--model", "none")
    rennet("ask", "add", "retry.py:10", "Cancel it, @maintainer")
    return forge


def states(rennet):
    return [ask["state"] for ask in rennet("ask", "list", "--format", "json").json["asks"]]


def inline(forge):
    return [(c.get("start_line"), c["line"], c["side"], c["body"]) for c in forge.comments]


def test_a_rename_is_paired_as_on_the_forge_where_the_review_is_narrowed(rennet, forge):
    forge.open_pull({"retry.py": None, "moved.py": AFTER["retry.py"]})
    rennet("review", "--pr", "7", "--model", "none", "--", "moved.py")
    rennet("ask", "add", "moved.py:10", "Changed")
    rennet("ask", "add", "moved.py:25", "Only renamed")
    rennet("ask", "add", "retry.py:40", "--old", "By its old name")

    assert rennet("post").code == 0

    assert [(c["path"], c["line"]) for c in forge.comments] == [("moved.py", 10), ("moved.py", 40)]


@pytest.mark.parametrize("fault", ["lost", "hang"])
def test_a_post_whose_answer_is_lost_is_found_at_once(rennet, asked, monkeypatch, fault):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 3 if fault == "hang" else 60)
    asked.fail(fault, "POST")

    assert rennet("post").code == 0
    assert len(asked.reviews) == 1 and states(rennet) == ["posted"]


def test_two_processes_leave_one_review_and_one_reply(rennet, asked):
    thread = asked.comment("retry.py", 40, "Why zero?")
    rennet("threads")
    rennet("reply", thread["id"], "I wondered too.")
    released = asked.hold("GET /user")
    command = [sys.executable, "-c", "from rennet_tui.cli.main import main; main()", "post"]
    both = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    while len(asked.asked("GET /user")) < 2 and all(one.poll() is None for one in both):
        released.wait(0.02)
    released.set()

    said = sorted(one.communicate()[0].split(":")[0] for one in both)

    assert said == ["Already posted", "Posted"] and len(asked.asked("POST")) == 2


def test_another_store_does_not_repeat_a_review_but_another_person_may(
    rennet, asked, monkeypatch, tmp_path
):
    for store, viewer in (("a", None), ("b", None), ("c", "reviewer"), ("d", "colleague")):
        monkeypatch.setenv("RENNET_HOME", str(tmp_path / store))
        asked.viewer = viewer
        rennet("review", "--pr", "7", "--model", "none")
        assert rennet("post", "--approve").code == 0

    posters = [review["user"]["login"] for review in asked.reviews]
    assert posters == ["github-actions[bot]", "reviewer", "colleague"]


def test_an_edit_of_a_reply_does_not_come_back_in_a_later_one(rennet, asked, monkeypatch):
    thread = asked.comment("retry.py", 40, "Why zero?")
    monkeypatch.setenv("VISUAL", "perl -pi -e 's/^Done./Done, but for the timer./'")
    for options in (["--edit"], []):
        rennet("threads")
        rennet("reply", thread["id"], "Done.")
        rennet("post", *options)

    replies = [c["body"] for c in asked.comments if "in_reply_to_id" in c]
    assert replies == ["Done, but for the timer.", "Done."]


def test_a_reply_to_a_thread_that_was_deleted_is_said_to_be_left_out(rennet, asked):
    thread = asked.comment("retry.py", 40, "Why zero?")
    rennet("threads")
    rennet("reply", thread["id"], "I wondered too.")
    asked.comments.clear()

    ran = rennet("post")

    assert f"its thread, #{thread['id']}, has been deleted" in ran.err
    assert len(asked.asked("POST")) == 1


def test_an_ask_that_is_posted_cannot_be_edited(rennet, asked):
    assert rennet("ask", "edit", "A1", "Stop it").code == 0
    rennet("post")

    assert "A1 is already posted" in rennet("ask", "edit", "A1", "Never sent").complaint
    assert "Never sent" not in rennet("ask", "list").out


def test_a_commit_that_a_force_push_dropped_is_refused_with_the_remedy(rennet, asked):
    asked.commit_to_main({"later.py": "x = 1\n"})
    asked.push({}, rebase=True)

    assert "review it again first: rennet --pr 7" in rennet("post").complaint
    rennet("review", "--pr", "7", "--model", "none")

    assert rennet("post").code == 0 and len(asked.reviews) == 1


def test_a_branch_review_posts_to_its_pull_request_and_local_code_moves_to_the_body(
    rennet, forge, repo
):
    repo.git("switch", "-qc", "fix/a&b")
    repo.commit(AFTER)
    rennet("review", "--model", "none")
    assert "has no open pull request" in rennet("post").complaint
    repo.git("push", "-q", "origin", "fix/a&b")
    forge.list_pull(7, "octo:fix/a&b", "Mine", author="reviewer")
    repo.commit({"retry.py": "import os\n" + source(**EDITS)})
    repo.write({"retry.py": "import os\n" + source(**EDITS, line_11="secret_plan = 1")})
    rennet("review", "--model", "none")
    rennet("ask", "add", "retry.py:41", "Pushed, one line up")
    rennet("ask", "add", "retry.py:12", "Only here")

    assert "your own pull request" in rennet("post", "--approve").complaint
    ran = rennet("post")

    assert "not all pushed" in ran.err and forge.reviews[0]["commit_id"] == forge.head()
    assert inline(forge) == [(None, 40, "RIGHT", "Pushed, one line up")]
    assert "`retry.py:12` (code that is not pushed)" in forge.reviews[0]["body"]
    assert "secret_plan" not in forge.reviews[0]["body"]


def test_the_editor_changes_what_goes_out_and_its_text_outlasts_a_failure(
    rennet, asked, monkeypatch
):
    rennet("ask", "add", "retry.py:40", "Not zero")
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", "perl -pi -e 's/Cancel it/Stop it/; s/^Not zero//; s/\\n/\\r\\n/'")
    asked.fail("limit", "POST")

    assert rennet("post", "--edit").code == 3
    rennet("post")

    assert inline(asked) == [(None, 10, "RIGHT", "Stop it, @maintainer")]
    assert states(rennet) == ["posted", "staged"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [("forbidden", "No permission"), ("outage", "status 502"), ("pending", "pending review")],
)
def test_a_refused_post_is_a_clear_line_and_keeps_the_asks(rennet, asked, fault, words):
    if fault == "pending":
        asked.reviews.append({"pull": 7, "state": "PENDING", "user": {"login": "reviewer"}})
    else:
        asked.fail(fault, "POST")

    ran = rennet("post")

    assert ran.code == 3 and words in ran.complaint and states(rennet) == ["staged"]
    asked.reviews.clear()
    assert rennet("post", "--no-inline").code == 0
    assert not asked.comments and "Cancel it" in asked.reviews[0]["body"]
