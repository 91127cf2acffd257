"""`rennet plan`, `usage`, `list` and `delete`."""

import time

from rennet_tui.cli.arguments import USAGE_GROUPINGS
from tests.replies import job_of, packet_of
from tests.servers.messages import task_of

JSON = ("--format", "json")


def test_a_plan_calls_no_model_and_shows_what_a_review_then_sends(changed, server, rennet):
    changed.commit({"uv.lock": "version = 1\n"})

    plan = rennet("plan", "--show-prompts", *JSON).json
    text = rennet("plan", "--show-prompts").out

    assert (server.requests, rennet("list", *JSON).json["reviews"]) == ([], [])
    assert plan["left_out"] == [{"path": "uv.lock", "rule": "lock file"}]
    assert plan["estimate"]["total_tokens"] == sum(seat["total_tokens"] for seat in plan["seats"])
    assert "packet" not in rennet("plan", *JSON).json["seats"][0]
    assert "uv.lock   lock file" in text and "Estimate: ~" in text

    rennet("review")
    sent = next(request for request in server.requests if job_of(request) == "flagged")
    planned = next(seat for seat in plan["seats"] if seat["job"] == "flagged")
    assert (planned["packet"], planned["task"]) == (packet_of(sent), task_of(sent))
    assert text.count(planned["packet"]) == 1
    assert "Nothing would be sent" in rennet("plan").out


def test_every_breakdown_adds_up_to_what_was_served(flawed, server, rennet):
    first = rennet("review", *JSON).json
    rennet("review", "--fresh", "--", "queue/retry.py", "queue/limits.py")

    usage = rennet("usage", *JSON).json

    assert usage["total"]["total_tokens"] == server.tokens_served
    for by in USAGE_GROUPINGS:
        assert sum(row["total_tokens"] for row in usage[f"by_{by}"]) == server.tokens_served
    assert len(usage["by_review"]) == 2 and 0 < usage["total"]["cache_hit_rate"] < 1
    one = rennet("usage", "--review", first["review_id"], "--by", "seat", *JSON).json
    assert (one["total"], "by_day" in one) == (first["usage"], False)
    assert "verifier" in (text := rennet("usage").out) and "and saved" in text


def test_a_turn_that_ended_without_usage_is_shown_as_a_floor(changed, server, rennet):
    assert rennet("usage").out == "No tokens have been spent.\n"
    server.fail("cut", 1)

    assert "flagged: retrying" in rennet("review").err

    text = rennet("usage", "--by", "seat").out
    assert "In all: ≥" in text and "1 turn ended without final usage" in text


def test_reviews_are_listed_newest_first_and_deleted_by_id_age_or_all(changed, monkeypatch, rennet):
    def review(*words):
        return rennet("review", *words, "--model", "none", *JSON).json["review_id"]

    def listed():
        return [one["review_id"] for one in rennet("list", *JSON).json["reviews"]]

    then = time.time() - 40 * 86_400
    with monkeypatch.context() as earlier:
        earlier.setattr(time, "time", lambda: then)
        old = review("main..change")
    middle, new = review("HEAD"), review()
    assert listed() == [new, middle, old]
    assert f"\n{new}  " in rennet("list").out

    assert (rennet("delete", new, "unknown").code, len(listed())) == (2, 3)
    assert rennet("delete", "--older-than", "30", *JSON).json["deleted"] == [old]
    assert rennet("delete", new).out == "Deleted 1 review; 1 left.\n"
    assert (rennet("show", "--review", new).code, listed()) == (2, [middle])
    rennet("delete", "--all")
    assert rennet("list").out.startswith("No stored reviews.")
