"""`rennet review --pr`, with the real gh and a real bare repository."""

import os
import shutil

import pytest

from rennet_tui.engine.settings.config_file import load_settings
from rennet_tui.engine.targets.loader import ReviewLoader, recapture
from rennet_tui.engine.targets.recapture import has_moved
from rennet_tui.review.change import Target
from rennet_tui.review.reading import HunksViewed
from tests.pulls import AFTER, EDITS, source
from tests.replies import bug, item, label_of, labels_in, seats
from tests.repos import Repo
from tests.servers.github import WEB

OFFLINE = ("--model", "none", "--format", "json")


def opening(spec="7"):
    return ReviewLoader(Target(kind="pull", spec=spec), load_settings())


def test_the_diff_is_ready_after_one_request_and_the_rest_does_not_repeat_it(forge):
    forge.open_pull(AFTER, body="Fixes #3")
    forge.issues[3] = {"title": "Timers leak", "body": "They must stop."}
    opened = opening()

    assert opened.preview().change.files
    assert forge.requests == ["GET /repos/octo/widgets/pulls/7"]
    intent = opened.session().review.latest.change.intent

    assert forge.requests[1:] == ["GET /repos/octo/widgets/issues/3"]
    assert [said.source for said in intent[:2]] == ["pull request #7", "issue #3"]


def test_a_push_and_a_force_push_cost_the_difference_and_keep_marks_and_asks(rennet, forge, server):
    forge.open_pull(AFTER)
    forge.comment("retry.py", 40, "Why zero?")
    server.reply = seats()
    rennet("review", "--pr", "7")
    rennet("ask", "add", "retry.py:40", "Not zero")
    session = opening().session()
    viewed = tuple(session.review.latest.change.by_hunk)
    session.emit(HunksViewed(hunks=viewed))

    server.requests.clear()
    forge.push({"new.py": "fresh = True\n"})
    assert rennet("review", "--pr", "7", "--format", "json").json["generation"] == 2
    assert {len(labels_in(request)) for request in server.requests} == {1}
    assert all(label_of(request, "fresh") for request in server.requests)

    server.requests.clear()
    forge.commit_to_main({"retry.py": "import os\n" + source()})
    forge.push({}, rebase=True)
    rebased = rennet("review", "--pr", "7", "--format", "json").json
    assert (rebased["generation"], server.requests) == (3, [])
    assert rebased["asks"][0]["line"] == rebased["pull"]["threads"][0]["line"] == 41
    review = session.refresh()
    assert review.reading.viewed == set(viewed) <= review.latest.change.by_hunk.keys()


def test_an_edited_description_clears_what_design_held_against_the_old_one(rennet, forge, server):
    forge.open_pull(AFTER, body="Only renames things")
    server.reply = seats(design=[item("mismatch", "It does more than rename", "h1")])
    assert "more than rename" in rennet("review", "--pr", "7").out
    forge.pulls[7]["body"] = "Changes the limit"
    server.reply = seats(design=[item("met", "The limit is changed", "h1")])
    again = rennet("review", "--pr", "7").out
    assert "The limit is changed" in again and "more than rename" not in again


def test_a_round_keeps_the_pull_requests_intent_and_a_push_brings_the_review_back(
    rennet, forge, repo, server
):
    head = forge.open_pull(AFTER, title="Stop the timers")
    forge.comment("retry.py", 40, "Why zero?")
    server.reply = seats()
    rennet("review", "--pr", "7")
    repo.git("switch", "-qc", "local", head)
    rennet("review", "--pr", "7")
    rennet("ask", "add", "retry.py:40", "Not zero")
    rennet("round", "--worker-command", "(echo import os; cat retry.py) > t; mv t retry.py")

    followed = rennet("review", "--pr", "7", "--format", "json").json
    assert (followed["generation"], followed["uncommitted"]) == (2, True)
    assert followed["title"].startswith("#7") and followed["pull"]["threads"][0]["line"] == 41

    server.requests.clear()
    pushed = forge.push({"retry.py": source(**EDITS, line_55="fresh = True")})
    back = rennet("review", "--pr", "7", "--format", "json").json
    assert (back["generation"], back["head"], back["uncommitted"]) == (3, pushed, False)
    assert back["asks"][0]["line"] == 40
    assert not any(label_of(request, "timers.add") for request in server.requests)
    assert rennet("review", "--pr", "7", "--format", "json").json["generation"] == 3


def test_an_open_review_learns_of_a_push_and_moves_on_when_asked(rennet, forge):
    forge.open_pull(AFTER)
    session = opening().session()
    assert not has_moved(session)

    pushed = forge.push({"new.py": "fresh = True\n"})
    rennet("threads")
    session.refresh()
    assert has_moved(session)
    recapture(session)

    assert session.review.latest.change.head == session.review.pull.head == pushed
    assert not has_moved(session)


def test_a_finding_is_marked_only_where_a_thread_on_its_lines_says_the_same(rennet, forge, server):
    forge.open_pull(AFTER)
    same = forge.comment("retry.py", 11, "This timer is never cancelled on stop.")
    forge.comment("retry.py", 40, "Could you rename it?")
    forge.comment("retry.py", 9, "A limit of zero disables retries")
    server.reply = seats(
        flagged=lambda request: [
            bug("Stop does not cancel the timer", f"{label_of(request, 'timers')} timers.add"),
            bug("A limit of zero disables retries", f"{label_of(request, 'limit')} limit = 0"),
        ]
    )

    findings = rennet("review", "--pr", "7", "--format", "json").json["boards"]["flagged"]

    assert [one.get("thread") for one in findings["elements"]] == [f"#{same['id']}", None]
    assert "may make B1" in rennet("show").out
    preview = rennet("post", "--findings", "--dry-run")
    assert "Stop does not cancel the timer" in preview.out
    assert "B1 may repeat a thread" in preview.out + preview.err


@pytest.mark.parametrize(
    ("trouble", "code", "words"),
    [
        ("no gh", 3, "gh, which is not installed"),
        ("no token", 3, "gh is not signed in. Run `gh auth login`"),
        ("wrong token", 3, "rejected gh's sign-in: Bad credentials"),
        ("no remote", 2, "No remote of this checkout is on a host that you"),
        ("no commits", 3, "Could not fetch pull request #7"),
        ("forbidden", 3, "No permission on GitHub"),
        ("limit", 3, "rate limit was reached. Try again at "),
        ("secondary", 3, "Try again in 45 s"),
        ("seven", 2, "seven is not a pull request"),
    ],
)
def test_each_trouble_is_one_clear_line(rennet, forge, monkeypatch, tmp_path, trouble, code, words):
    match trouble:
        case "no gh":
            (tmp_path / "git").symlink_to(shutil.which("git"))
            monkeypatch.setenv("PATH", os.fspath(tmp_path))
        case "no token":
            monkeypatch.delenv("GH_TOKEN")
        case "wrong token":
            monkeypatch.setenv("GH_TOKEN", "another-dummy")
        case "no remote":
            monkeypatch.delenv("GH_REPO")
            monkeypatch.chdir(Repo(tmp_path / "alone").path)
        case "no commits":
            forge.open_pull(AFTER)
            monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "none")
        case "forbidden" | "limit" | "secondary":
            forge.fail(trouble, "pulls/7")

    ran = rennet("review", "--pr", trouble if trouble == "seven" else "7", *OFFLINE)

    assert ran.code == code and words in ran.complaint and "\n" not in ran.complaint


def test_a_partial_clone_fetches_the_commits_and_then_their_files_at_once(
    rennet, forge, repo, tmp_path, monkeypatch
):
    forge.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", f"{WEB}.git", tmp_path / "partial")
    forge.open_pull({f"new{n}.py": f"n = {n}\n" for n in range(9)})
    monkeypatch.chdir(tmp_path / "partial")
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))

    assert len(rennet("review", "--pr", "7", *OFFLINE).json["files"]) == 9
    assert (tmp_path / "trace").read_bytes().count(b"built-in: git upload-pack") == 2
