"""A pull request's checks, and the one turn that says why some failed."""

from tests.pulls import AFTER
from tests.replies import item, job_of, seats

REVIEW = ("review", "--pr", "7", "--format", "json")


def diagnosing(server):
    return [request for request in server.requests if job_of(request) == "other"]


def causes(ran):
    checks = ran.json["pull"]["checks"]
    return {c["name"]: c["diagnosis"]["cause"] if c["diagnosis"] else c["state"] for c in checks}


def test_green_and_running_checks_cost_no_turn(rennet, forge, server):
    forge.open_pull(AFTER)
    forge.check("tests", "success", forge.job_log())
    forge.check("lint", None)
    forge.statuses.append({"id": 1, "context": "docs", "state": "success"})
    server.reply = seats()

    assert causes(rennet(*REVIEW)) == {"lint": "running", "docs": "passed", "tests": "passed"}
    assert not diagnosing(server) and not forge.asked("logs")


def test_blame_with_no_hunk_is_unclear_and_a_failed_turn_is_tried_again(rennet, forge, server):
    forge.open_pull(AFTER)
    forge.check("tests", "failure", forge.job_log("boom"))
    server.reply = seats(other=[item("caused", "Probably this change")])
    forge.fail("outage", "logs")

    failed = rennet(*REVIEW)
    assert causes(failed) == {"tests": "failed"} and "diagnosis" in failed.json["pull"]["troubles"]

    mended = rennet(*REVIEW)
    assert causes(mended) == {"tests": "unclear"} and not mended.json["pull"]["troubles"]


def test_with_no_model_states_show_and_no_log_is_fetched(rennet, forge):
    forge.open_pull(AFTER)
    forge.check("tests", "failure", forge.job_log("boom"))

    assert causes(rennet(*REVIEW, "--model", "none")) == {"tests": "failed"}
    assert not forge.asked("logs")
