"""What holds on every forge, through its real client: opening, reading, posting and proposing."""

import json
import re

import pytest

from rennet_tui.engine.pulls import posting
from tests.pulls import AFTER, EDITS, source
from tests.replies import bug, item, job_of, label_of, packet_of, seats
from tests.servers.forge import TOKEN
from tests.servers.messages import task_of

pytestmark = pytest.mark.parametrize("forge", ["github", "gitlab"], indirect=True)

OFFLINE = ("--model", "none", "--format", "json")
KEY = "ghp_" + "a1B2c3D4e5F6" * 3
LIVE = re.compile(r"@\w|!\[|(?<!\\)<img|[!#]12|^/merge", re.MULTILINE)
HOSTILE = "Ask @all about !12 or #12 ![x](https://example.invalid/x.png) <img src=x>\n/merge\n"


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(posting, "sleep", lambda seconds: None)


@pytest.fixture
def asked(rennet, forge):
    """A reviewed pull request, with one ask inside its diff."""
    forge.open_pull(AFTER)
    rennet("review", "--pr", "7", "--model", "none")
    rennet("ask", "add", "retry.py:10", "Cancel it, @maintainer")
    return forge


@pytest.fixture
def branch(rennet, forge, repo):
    repo.git("switch", "-qc", "fix")
    repo.commit(AFTER, "Stop the timers\n\nFixes #3")
    rennet("review", "--model", "none")
    return repo


def states(rennet):
    return [ask["state"] for ask in rennet("ask", "list", "--format", "json").json["asks"]]


def inline(forge):
    return [(c.get("start_line"), c["line"], c["side"], c["body"]) for c in forge.comments]


def outside_objects(repo):
    files = (path for path in repo.path.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if "objects" not in path.parts}


def test_a_forks_pull_request_is_diffed_from_the_merge_base_and_only_objects_are_written(
    rennet, forge, repo
):
    forge.open_pull(AFTER)
    forge.commit_to_main({"later.py": "x = 1\n"})
    forge.pulls[7]["base"]["sha"] = forge.git("rev-parse", "main")
    forge.git("tag", "v1", "main")
    repo.git(
        "config", "--add", "remote.origin.fetch", f"+{forge.head_ref.format('*')}:refs/remotes/pr/*"
    )
    repo.write({"retry.py": "my own unsaved work\n"})
    before = outside_objects(repo)

    ran = rennet("review", "--pr", "7", *OFFLINE)

    assert [file["path"] for file in ran.json["files"]] == ["retry.py"]
    assert ran.json["title"] in ("#7 contributor:topic-7 ← main", "!7 topic-7 ← main")
    assert outside_objects(repo) == before
    repo.git("fetch", "-q")
    assert outside_objects(repo) != before


def test_a_url_opens_the_same_review_and_needs_no_remote_of_that_repository(
    rennet, forge, repo, monkeypatch
):
    forge.open_pull(AFTER)
    repo.git("remote", "set-url", "origin", f"https://{forge.host}/someone/else.git")

    by_url = rennet("review", f"{forge.web.title()}/{forge.pull_path}/7/diffs#r12", *OFFLINE)
    repo.git("remote", "set-url", "origin", f"git@{forge.host}:{forge.repository}.git")
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "none")  # a second fetch would fail
    by_number = rennet("review", "--pr", forge.reference, *OFFLINE)

    assert by_url.json["review_id"] == by_number.json["review_id"]
    assert by_number.json["generation"] == 1
    missing = rennet("review", "--pr", "8", *OFFLINE)
    assert missing.code == 2 and re.search(
        "no (pull request #|merge request !)8", missing.complaint
    )


def test_a_token_goes_to_no_host_that_only_a_url_names(rennet, forge, monkeypatch):
    forge.open_pull(AFTER)
    host_variable, token_variable = forge.other_host("other.example.test")
    monkeypatch.setenv(token_variable, TOKEN)
    url = f"https://other.example.test/{forge.repository}/{forge.pull_path}/8"

    refused = rennet("review", url, *OFFLINE)
    assert refused.code == 3 and "not signed in to other.example.test" in refused.complaint
    assert not forge.requests

    monkeypatch.setenv(host_variable, "other.example.test")
    rennet("review", url, *OFFLINE)
    assert forge.tokens == [TOKEN]


def test_design_gets_the_title_body_and_own_issues_masked_and_bounded(rennet, forge, server):
    padding = "\n".join(f"filler line {n}" for n in range(3000))
    issue = f"{forge.web}/{'-/' if forge.program == 'glab' else ''}issues/3"
    body = f"<!-- a hint -->Uses {KEY}.\r\nCloses {issue}, fixes octo/private#4"
    forge.open_pull(AFTER, title="Stop the timers", body=body)
    forge.issues[3] = {"title": "Timers leak", "body": f"Token {KEY}\n{padding}"}
    server.reply = seats()

    assert rennet("review", "--pr", "7").code == 0

    packet = packet_of(next(r for r in server.requests if job_of(r) == "design"))
    assert "Stop the timers" in packet and "Timers leak" in packet
    assert KEY not in packet and "a hint" not in packet and "filler line 400" not in packet
    assert not forge.asked("issues/4")


def test_threads_are_paged_and_follow_their_code_and_resolved_ones_are_folded(rennet, forge):
    forge.open_pull(AFTER)
    first = forge.comment("retry.py", 10, "Who cancels this?")
    forge.comment("retry.py", 40, "The old value was right", side="LEFT")
    forge.comment("retry.py", 40, "Why zero?")["line"] = None
    forge.reply(first, "Nobody")
    forge.comments += [first | {"id": n, "user": None} for n in range(2000, 2100)]
    forge.comments[-1] |= {"resolved": True, "body": "Long settled"}
    forge.push({"retry.py": "import os\n" + source(**EDITS | {"line_40": "limit = 3"})})

    threads = rennet("review", "--pr", "7", *OFFLINE).json["pull"]["threads"]

    places = [(t["side"], t["line"], t["lost"], len(t["comments"])) for t in threads[:2]]
    assert places == [("new", 11, False, 2), ("old", 40, False, 1)] and threads[2]["lost"]
    assert [thread["resolved"] for thread in threads] == [False] * 102 + [True]
    shown = rennet("show").out
    assert "#2099 retry.py:11 · resolved · 1 comment" in shown and "Long settled" not in shown
    assert "Long settled" in rennet("threads", "--resolved").out


def test_an_open_request_for_changes_needs_a_human_until_its_reviewer_approves(
    rennet, forge, server
):
    forge.open_pull(AFTER)
    for author, state in [
        ("ann", "APPROVED"),
        ("bo", "CHANGES_REQUESTED"),
        ("bo", "COMMENTED"),
        ("cy", "APPROVED"),
        ("cy", "DISMISSED"),
    ]:
        forge.review(author, state)
    server.reply = seats()

    ran = rennet("review", "--pr", "7", "--format", "json").json
    assert ran["verdict"] == "NEEDS_HUMAN" and ran["pull"]["approvals"] == [
        {"author": "ann", "stance": "approve"},
        {"author": "bo", "stance": "request-changes"},
    ]
    assert "changes requested by bo, approved by ann" in rennet("show").out

    forge.push({"new.py": "a = 1\n"})
    assert "NEEDS_HUMAN (bo requested changes)" in rennet("review", "--pr", "7").out
    forge.review("bo", "APPROVED")
    assert rennet("review", "--pr", "7", "--format", "json").json["verdict"] == "READY"


def test_a_part_that_cannot_be_read_is_said_and_does_not_spoil_the_review(rennet, forge):
    forge.open_pull(AFTER)
    forge.fail("secondary", "comments|discussions")

    ran = rennet("review", "--pr", "7", "--model", "none")

    unwrapped = " ".join(ran.out.split())
    assert ran.code == 0 and re.search("not get the threads: .* Try again in 45 s", unwrapped)
    assert "Could not get" not in rennet("threads").out


def test_failed_checks_share_one_bounded_masked_turn_that_is_not_paid_twice(rennet, forge, server):
    forge.open_pull(AFTER)
    noise = [f"installing package {n}" for n in range(1000)]
    log = forge.job_log(*noise, f"\x1b[31mretry.py:40: limit is 0\x1b[0m with {KEY}")
    for name in ("tests (3.11)", "tests (3.12)"):
        forge.check(name, "failure", log)
    forge.check("upload", "timed_out", summary="The registry did not answer")
    forge.check("silent", "failure")
    forge.check("lint", None, log)
    server.reply = seats(
        other=lambda request: [
            item("caused", "The limit became 0", label_of(request, "limit = 0")),
            item("environment", "The registry was down"),
        ]
    )

    first, again = (rennet("review", "--pr", "7", "--format", "json").json for _ in range(2))

    [task] = (task_of(request) for request in server.requests if job_of(request) == "other")
    assert task.count("retry.py:40: limit is 0 with") == 1 and len(task.encode()) < 4500
    assert not re.search(f"{KEY}|\x1b|2026-01|Post job|section_|00O", task)
    checks = again["pull"]["checks"]
    assert first["pull"]["checks"] == checks
    assert {
        c["name"]: c["diagnosis"]["cause"] if c["diagnosis"] else c["state"] for c in checks
    } == {
        "silent": "unclear",
        "tests (3.11)": "caused",
        "tests (3.12)": "caused",
        "upload": "environment",
        "lint": "running",
    }
    assert checks[1]["diagnosis"]["citations"][0]["line"] == 40
    assert "Caused by this change: The limit became 0" in rennet("show").out


def test_asks_go_inline_as_typed_and_those_outside_the_diff_move_to_the_body(rennet, asked):
    rennet("ask", "add", "retry.py:39-41", "Like *this*:\n```suggestion\nlimit = 3\n``` Or less.")
    rennet("ask", "add", "retry.py:40", "--old", "Why did this go?")
    rennet("ask", "add", "retry.py:13", "The last line of context")
    rennet("ask", "add", "retry.py:14", "One past it\n```suggestion\nx = 1")
    rennet("ask", "add", "retry.py:12-38", "Across two hunks")
    rennet("ask", "add", "other.py:1", "Unchanged file")
    rennet("ask", "add", "retry.py", "Whole file")
    rennet("ask", "add", "retry.py:10", "Never mind")
    rennet("ask", "withdraw", "A9")

    dry = rennet("post", "--request-changes", "--body", "Close.", "--dry-run", "--format", "json")
    assert not asked.asked("POST") and "posted" not in states(rennet)
    ran = rennet("post", "--request-changes", "--body", "Close.")

    review, info = asked.reviews[-1], "suggestion:-2+0" if asked.program == "glab" else "suggestion"
    assert re.fullmatch(rf"Posted: {asked.pulls[7]['html_url']}#\S+{review['id']}\n", ran.out)
    assert asked.stances() == {"reviewer": "CHANGES_REQUESTED"}
    assert inline(asked) == [
        (None, 10, "RIGHT", "Cancel it, @maintainer"),
        (39, 41, "RIGHT", f"Like *this*:\n```{info}\nlimit = 3\n```\nOr less."),
        (None, 40, "LEFT", "Why did this go?"),
        (None, 13, "RIGHT", "The last line of context"),
    ]
    moved = "Close.\n\n`retry.py:14` (outside the diff):\n\nOne past it\n```\nx = 1\n```\n"
    assert review["body"].startswith(moved)
    assert all(place in review["body"] for place in ("retry.py:12-38", "other.py:1", "Whole file"))
    assert len(dry.json["requests"]) == len(asked.asked("POST"))
    assert dry.json["requests"][-1]["body"]["body"] == review["body"]
    assert states(rennet) == ["posted"] * 8 + ["withdrawn"]


def test_a_range_over_hunks_that_rennet_cut_stays_inline_in_a_renamed_or_new_file(rennet, forge):
    long = "".join(f"def f{n}():\n    return {n}\n\n" for n in range(300))
    forge.open_pull({"retry.py": None, "ré try*.py": AFTER["retry.py"], "long.py": long})
    reviewed = rennet("review", "--pr", "7", "--model", "none", "--format", "json")
    assert reviewed.json["coverage"]["hunks"] > 3
    rennet("ask", "add", "long.py:2-890", "Too long")
    rennet("ask", "add", "ré try*.py:10", "Changed")
    rennet("ask", "add", "ré try*.py:25", "Only renamed")

    assert rennet("post").code == 0

    assert inline(forge) == [(2, 890, "RIGHT", "Too long"), (None, 10, "RIGHT", "Changed")]


def test_posting_twice_changes_nothing_but_a_new_stance_is_a_new_post(rennet, asked):
    rennet("post", "--approve", "--body", "Fine.")
    sent = asked.asked("POST")
    assert rennet("post", "--approve", "--body", "Fine.").out.startswith("Already posted")
    assert rennet("post").out.startswith("Nothing is staged") and asked.asked("POST") == sent

    rennet("post", "--request-changes", "--body", "On second thoughts")
    rennet("post", "--approve")

    stances = [review["state"] for review in asked.reviews if review["state"] != "COMMENTED"]
    assert stances == ["APPROVED", "CHANGES_REQUESTED", "APPROVED"]


def test_everything_arrives_once_though_the_answer_to_each_write_is_lost(rennet, forge):
    forge.open_pull(AFTER)
    thread = forge.comment("retry.py", 40, "Why zero?")
    rennet("review", "--pr", "7", "--model", "none")
    rennet("ask", "add", "retry.py:10", "Cancel it")
    rennet("ask", "add", "retry.py:40", "Not zero")
    rennet("reply", thread["id"], "I wondered too.\n/close")
    forge.fail("outage", "POST")
    forge.fail("lost", "POST", times=9)

    tries = []
    while not tries or (tries[-1].code and len(tries) < 6):
        tries.append(rennet("post", "--approve", "--body", "Fine."))

    assert all("nothing is posted twice" in ran.complaint for ran in tries[:-1])
    assert "The review is posted; the replies are kept" in tries[-2].complaint
    bodies = [comment["body"].partition("\n")[0] for comment in forge.comments[1:]]
    assert bodies == ["Cancel it", "Not zero", "I wondered too."]
    assert [review["state"] for review in forge.reviews].count("APPROVED") == 1
    assert sum("Fine." in review["body"] for review in forge.reviews) == 1
    assert states(rennet) == ["posted"] * 2 and not tries[-1].code


def test_after_an_unanswered_post_only_what_is_new_goes_out(rennet, asked):
    asked.fail("lost", "POST")
    asked.fail("pass", asked.posted_list)
    asked.fail("outage", asked.posted_list)
    ran = rennet("post")
    assert ran.code == 3 and states(rennet) == ["staged"] and len(asked.comments) == 1

    rennet("ask", "add", "retry.py:40", "Not zero")
    rennet("post")

    assert [body for *_, body in inline(asked)] == ["Cancel it, @maintainer", "Not zero"]


def test_a_moved_head_is_said_and_the_reviewed_commit_is_used(rennet, asked):
    reviewed = asked.head()
    pushed = asked.push({"retry.py": "import os\n" * 20 + AFTER["retry.py"]})

    ran = rennet("post")

    assert f"The head has moved to {pushed[:7]}. This goes on {reviewed[:7]}" in ran.err
    assert asked.comments[0]["commit_id"] == reviewed and asked.comments[0]["line"] == 10


def test_a_posted_ask_and_its_thread_are_one_thing(rennet, asked, monkeypatch):
    monkeypatch.setenv("VISUAL", "perl -pi -e s/Cancel/Stop/")
    rennet("post", "--edit")
    [first] = asked.comments
    asked.reply(first, "Will do", "contributor")
    asked.comments.append(first | {"id": 3000, "user": {"login": "mimic"}})

    threads = rennet("threads", "--format", "json").json["pull"]["threads"]
    assert [thread["ask"] for thread in threads] == ["A1", None]
    assert rennet("ask", "list", "--format", "json").json["asks"][0]["thread"] == f"#{first['id']}"
    shown = rennet("show").out
    assert re.search(r"A1 +posted .*\n.*\n +Cancel it, @maintainer\n +contributor: Will do", shown)
    assert shown.count("Will do") == 1 and "<!--" not in shown + json.dumps(threads)

    rennet("reply", "a1", "Thanks")
    rennet("post")
    assert (asked.comments[-1]["in_reply_to_id"], asked.comments[-1]["body"]) == (
        first["id"],
        "Thanks",
    )


def test_findings_go_only_when_asked_for_once_and_a_models_words_stay_text(rennet, forge, server):
    forge.open_pull(AFTER)
    server.reply = seats(
        flagged=lambda request: [
            bug(
                HOSTILE, f"{label_of(request, 'timers')} timers.add", text="/merge", steps=[HOSTILE]
            ),
            bug("The limit is zero", f"{label_of(request, 'limit')} limit = 0", fix=HOSTILE),
        ]
    )
    assert LIVE.search(rennet("review", "--pr", "7").out)
    rennet("ask", "add", "--finding", "B2")
    rennet("ask", "edit", "A1", f"{HOSTILE}, or @maintainer")

    def live(comment):  # a line such as `/merge` is a command only on GitLab
        return [
            one for one in LIVE.findall(comment["body"]) if one[0] != "/" or forge.program == "glab"
        ]

    rennet("post")
    assert list(map(live, forge.comments)) == [["@m"]]
    for _ in range(2):
        rennet("post", "--findings")

    [_, finding] = forge.comments
    assert "all about" in finding["body"] and finding["line"] == 10 and not live(finding)


def test_only_this_branch_is_pushed_and_a_lost_answer_leaves_one_pull_request(
    rennet, forge, branch, monkeypatch
):
    branch.git("branch", "private")
    branch.git("tag", "-am", "Private", "v1")
    branch.git("config", "push.followTags", "true")
    branch.git("config", "remote.origin.push", "+refs/heads/*:refs/heads/*")
    monkeypatch.setenv("VISUAL", "perl -pi -e s/Stop/Cancel/")
    forge.fail("lost", "POST")

    assert rennet("open-pr", "--edit", "--draft").out.startswith("Opened: https://")
    assert rennet("open-pr").out.startswith("Already open")

    [pull] = forge.pulls.values()
    assert (pull["title"], pull["body"], pull["draft"]) == ("Cancel the timers", "Fixes #3", True)
    assert forge.git("for-each-ref", "--format=%(refname)", "refs/heads", "refs/tags").split() == [
        "refs/heads/fix",
        "refs/heads/main",
    ]


def test_a_branch_that_is_pushed_to_a_fork_is_proposed_from_there(rennet, forge, branch):
    branch.git("init", "-q", "--bare", forge.folder / "reviewer/widgets.git")
    branch.git("remote", "add", "mine", f"https://{forge.host}/reviewer/widgets.git")
    branch.git("config", "remote.pushDefault", "mine")

    assert rennet("open-pr", "--title", "From my fork").code == 0

    assert forge.pulls[1]["head"]["label"] == "reviewer:fix" and not forge.git(
        "branch", "--list", "fix"
    )


def test_the_template_of_the_base_is_filled_in(rennet, forge, repo):
    template = "## Summary\r\n<!-- Why? -->\r\n\r\n## Checklist\r\n- [ ] Tested\r\n"
    forge.commit_to_main({forge.template_path: template})
    repo.git("pull", "-q", "origin", "main")
    repo.git("switch", "-qc", "fix")
    repo.commit(AFTER | {forge.template_path: "The branch's own"}, "Stop the timers\n\nThey leak.")
    rennet("review", "--model", "none")

    assert rennet("open-pr").code == 0

    filled = "## Summary\n<!-- Why? -->\n\nThey leak.\n\n## Checklist\n- [ ] Tested"
    assert forge.pulls[1]["body"] == filled
