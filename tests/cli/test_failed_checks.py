"""A pull request's checks, and the one turn that says why some failed."""

from tests.pulls import AFTER
from tests.replies import item, job_of, label_of, seats
from tests.servers.messages import task_of

REVIEW = ("review", "--pr", "7", "--format", "json")
KEY = "ghp_" + "a1B2c3D4e5F6" * 3


def log(*lines):
    noise = [f"installing package {n}" for n in range(5000)]
    rows = [*noise, *lines, "##[error]Process completed with exit code 1.", "Post job cleanup."]
    return "".join(f"2026-01-01T00:00:00.0000000Z {row}\r\n" for row in rows)


def diagnosing(server):
    return [request for request in server.requests if job_of(request) == "other"]


def causes(ran):
    checks = ran.json["pull"]["checks"]
    return {c["name"]: c["diagnosis"]["cause"] if c["diagnosis"] else c["state"] for c in checks}


def test_green_and_running_checks_cost_no_turn(rennet, forge, server):
    forge.open_pull(AFTER)
    forge.check("tests", "success", log())
    forge.check("lint", None)
    forge.statuses.append({"id": 1, "context": "docs", "state": "success"})
    server.reply = seats()

    assert causes(rennet(*REVIEW)) == {"lint": "running", "docs": "passed", "tests": "passed"}
    assert not diagnosing(server) and not forge.asked("logs")


def test_failed_checks_share_one_bounded_masked_turn_that_is_not_paid_twice(rennet, forge, server):
    forge.open_pull(AFTER)
    for name in ("tests (3.11)", "tests (3.12)"):
        forge.check(name, "failure", log(f"\x1b[31mretry.py:40: limit is 0\x1b[0m with {KEY}"))
    forge.check("upload", "timed_out", summary="The registry did not answer")
    forge.check("silent", "failure")
    server.reply = seats(
        other=lambda request: [
            item("caused", "The limit became 0", label_of(request, "limit = 0")),
            item("environment", "The registry was down"),
        ]
    )

    first = rennet(*REVIEW)
    again = rennet(*REVIEW)

    [task] = map(task_of, diagnosing(server))
    assert task.count("retry.py:40: limit is 0 with") == 1 and len(task.encode()) < 4500
    assert not any(text in task for text in (KEY, "\x1b", "2026-01", "Post job"))
    assert causes(first) == causes(again)
    assert causes(first) == {
        "silent": "unclear",
        "tests (3.11)": "caused",
        "tests (3.12)": "caused",
        "upload": "environment",
    }
    assert again.json["pull"]["checks"][1]["diagnosis"]["citations"][0]["line"] == 40
    assert "Caused by this change: The limit became 0" in rennet("show").out


def test_blame_with_no_hunk_is_unclear_and_a_failed_turn_is_tried_again(rennet, forge, server):
    forge.open_pull(AFTER)
    forge.check("tests", "failure", log("boom"))
    server.reply = seats(other=[item("caused", "Probably this change")])
    forge.fail("outage", "logs")

    failed = rennet(*REVIEW)
    assert causes(failed) == {"tests": "failed"} and "diagnosis" in failed.json["pull"]["troubles"]

    mended = rennet(*REVIEW)
    assert causes(mended) == {"tests": "unclear"} and not mended.json["pull"]["troubles"]


def test_with_no_model_states_show_and_no_log_is_fetched(rennet, forge):
    forge.open_pull(AFTER)
    forge.check("tests", "failure", log("boom"))

    assert causes(rennet(*REVIEW, "--model", "none")) == {"tests": "failed"}
    assert not forge.asked("logs")
