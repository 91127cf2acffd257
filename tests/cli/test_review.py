"""`rennet review` and `rennet show`: what they print, and their exit codes."""

import io
import re
import sys

import pytest

from rennet_tui.review.boards.elements import LENSES
from rennet_tui.seats import retries
from tests.replies import bug, item, job_of, labels_in, seats
from tests.servers.messages import KEY

JSON = ("--format", "json")


def test_a_review_prints_the_agreed_object_and_counts_every_token(flawed, server, rennet):
    ran = rennet("review", "main..change", *JSON)

    result = ran.json
    assert (ran.code, result["schema_version"], result["generation"]) == (0, 1, 1)
    assert (result["verdict"], result["verdict_reason"]) == ("FIX_FIRST", "B1 blocks")
    assert (result["base"], result["head"]) == tuple(flawed.git("rev-parse", "main", "@").split())
    assert [(f["path"], f["status"], f["additions"], f["deletions"]) for f in result["files"]] == [
        ("queue/limits.py", "added", 1, 0),
        ("queue/retry.py", "modified", 1, 2),
    ]
    assert {lens: board["status"] for lens, board in result["boards"].items()} == dict.fromkeys(
        LENSES, "ready"
    )
    finding = result["boards"]["flagged"]["elements"][0]
    assert [(c["path"], c["line"]) for c in finding["citations"]] == [("queue/retry.py", 2)]
    assert finding["ruling"] == {"outcome": "confirmed", "reason": "No cancel"}
    assert result["coverage"] == {
        "hunks": 2,
        "explained": 2,
        "noise": 0,
        "unexplained": 0,
        "unread": 0,
    }
    usage = result["usage"]
    assert usage == result["review_usage"]
    assert (usage["total_tokens"], usage["turns"]) == (server.tokens_served, len(server.requests))
    assert isinstance(usage["usd"], float) and usage["usd"] > 0
    assert "Estimate: ~" in ran.err and re.search(r"flagged: ready · 2 elements · .*\$", ran.err)
    assert "\x1b" not in ran.err and KEY not in ran.out + ran.err


def test_reopening_and_showing_cost_no_turn_but_fresh_drafts_again(flawed, server, rennet):
    first = rennet("review", *JSON).json
    turns = len(server.requests)

    shown = rennet("show", *JSON)
    assert rennet("review", *JSON).json == shown.json == first
    assert f"Review {first['review_id']}" in shown.err
    assert len(server.requests) == turns

    assert rennet("review", "--fresh", *JSON).json["generation"] == 2
    assert len(server.requests) > turns


def test_the_text_shows_a_finding_whole_and_ends_with_the_verdict(flawed, rennet):
    text = rennet("review").out

    assert (
        "  B1   [high · blocks · confirmed] Stop leaves the timer\n"
        "       queue/retry.py:2\n"
        "       1. It is called\n"
        "       2. It gives the wrong result\n"
        "       Fix: Mend it.\n"
    ) in text
    assert text.endswith("\nVERDICT: FIX_FIRST (B1 blocks)\n")


def test_fail_on_counts_open_findings_at_or_above_its_severity(flawed, rennet):
    ran = rennet("review", "--fail-on", "high")
    assert (ran.code, ran.complaint) == (1, "rennet: --fail-on high: B1")

    rennet("dismiss", "B1")

    codes = [rennet("show", "--fail-on", level).code for level in ("low", "medium", "high")]
    assert codes == [1, 0, 0]


def test_a_failed_seat_exits_3_unless_a_finding_fails_the_review(flawed, server, rennet):
    server.fault = lambda number, request: "refusal" if job_of(request) == "design" else None

    ran = rennet("review", *JSON)

    boards = ran.json["boards"]
    assert (ran.code, boards["design"]["status"], boards["flagged"]["status"]) == (
        3,
        "failed",
        "ready",
    )
    assert ran.complaint == f"rennet: Design: {boards['design']['reason']}"
    assert rennet("review", "--fail-on", "high").code == 1
    assert rennet("show").code == 0


def test_a_finding_that_was_left_out_makes_the_review_incomplete(changed, server, rennet):
    unsound = [bug("It points nowhere", "h99")]
    server.reply = seats(flagged=unsound, repair=unsound)

    ran = rennet("review", *JSON)

    assert (ran.code, ran.json["verdict"]) == (3, "INCOMPLETE")
    assert ran.json["boards"]["flagged"]["left_out"] == ["It points nowhere"]
    assert "It points nowhere" in ran.complaint


def test_a_refuted_finding_is_folded_and_fails_nothing(changed, server, rennet):
    server.reply = seats(
        flagged=[bug("Wrong", "h1")], verifier=[item("refuted", "It is guarded", id="B1")]
    )

    ran = rennet("review", "--fail-on", "low", *JSON)

    board = ran.json["boards"]["flagged"]
    assert (ran.code, ran.json["verdict"], board["elements"]) == (0, "READY", [])
    assert board["folded"][0]["ruling"] == {"outcome": "refuted", "reason": "It is guarded"}


def test_a_wrong_key_exits_3_and_is_never_a_clean_verdict(changed, server, rennet):
    server.fail("unauthorized")

    ran = rennet("review", *JSON)

    assert (ran.code, ran.json["verdict"], ran.json["usage"]["turns"]) == (3, "INCOMPLETE", 0)
    assert "ANTHROPIC_API_KEY" in ran.complaint and "\n" not in ran.complaint
    assert len(server.requests) == 1


def test_no_credentials_exits_3_and_no_model_exits_0(changed, rennet):
    ran = rennet("review", *JSON)
    assert (ran.code, ran.json["verdict"]) == (3, "INCOMPLETE")
    assert "ANTHROPIC_API_KEY" in ran.complaint

    ran = rennet("review", "--model", "none", *JSON)
    flagged = ran.json["boards"]["flagged"]
    assert (ran.code, flagged["status"], ran.json["usage"]["usd"]) == (0, "not_run", None)
    assert flagged["reason"] and ran.json["coverage"]["unread"] == 2


def test_an_empty_change_exits_0_with_no_turn(changed, server, rennet):
    ran = rennet("review", "main..main", *JSON)

    assert (ran.code, ran.json["files"], server.requests) == (0, [], [])


def test_a_usage_limit_names_its_reset_and_a_later_review_finishes(flawed, server, rennet):
    server.fail("limit")
    ran = rennet("review", *JSON)
    assert (ran.code, ran.json["phase"]) == (3, "limited")
    assert ran.json["limited_until"] and re.search(r"resets at \d{4}-.*--wait", ran.complaint)

    server.fail(None)
    ran = rennet("review", *JSON)
    assert (ran.code, ran.json["phase"], ran.json["limited_until"]) == (0, "reading", None)


def test_wait_sits_out_a_limit(flawed, server, monkeypatch, rennet):
    monkeypatch.setattr(
        retries, "MOST_WAIT_SECONDS", -1
    )  # any wait at all becomes the limited state
    server.fail("short_limit", 1, 2)

    assert rennet("review", *JSON).json["phase"] == "limited"
    ran = rennet("review", "--wait", *JSON)

    assert (ran.code, ran.json["verdict"]) == (0, "FIX_FIRST")


def test_a_budget_stops_the_drafts_and_needs_a_price(flawed, server, rennet):
    ran = rennet("review", "--budget", "5", "--model", "no-such-model")
    assert (ran.code, ran.out, rennet("list", *JSON).json["reviews"]) == (2, "", [])

    ran = rennet("review", "--budget", "0.0001", *JSON)
    assert (ran.code, ran.json["coverage"]["unread"], server.requests) == (3, 2, [])
    assert "--budget" in ran.complaint

    assert rennet("review", "--budget", "5").code == 0


@pytest.mark.parametrize(
    "words",
    [
        ("review", "main..change", "--model", "none", *JSON, "--", "queue/retry.py"),
        ("review", "--model=none", *JSON, "main..change", "--", "queue/retry.py"),
        ("--model", "none", *JSON, "review", "--", "queue/retry.py"),
    ],
)
def test_options_go_anywhere_and_paths_narrow_the_review(changed, rennet, words):
    result = rennet(*words).json

    assert [file["path"] for file in result["files"]] == ["queue/retry.py"]
    assert (result["narrowed"], result["narrowed_by"]) == (True, 1)


def test_paths_that_match_nothing_are_pointed_out(changed, rennet):
    assert "leave out every changed file" in rennet("review", "--", "misspelt").err


def test_a_patch_on_standard_input_needs_no_repository(changed, tmp_path, monkeypatch, rennet):
    patch = changed.git("diff", "main..change") + "\n"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(patch.encode())))

    result = rennet("review", "--patch", "-", "--model", "none", *JSON).json

    assert (len(result["files"]), result["head"]) == (2, None)
    assert rennet("show", *JSON).json == result


def test_show_steps_back_to_an_earlier_generation(changed, rennet):
    rennet("review", "--model", "none")
    changed.commit({"more.py": "MORE = 1\n"})
    rennet("review", "--model", "none")

    counts = [len(rennet("show", "--generation", n, *JSON).json["files"]) for n in (1, 2)]

    assert counts == [2, 3]
    for number in (0, 3):
        ran = rennet("show", "--generation", number)
        assert (ran.code, ran.out) == (2, "") and "has 2 generations" in ran.complaint


def test_a_check_is_executed_and_a_log_is_only_a_claim(changed, home, tmp_path, rennet):
    (home / "config.toml").write_text('model = "none"\ncheck_command = "echo two failed; exit 4"')
    (tmp_path / "ci.log").write_text("all passed\n")

    result = rennet("review", "--check", "--evidence", tmp_path / "ci.log", *JSON).json

    assert [(e["kind"], e["output"], e["exit_code"]) for e in result["evidence"]] == [
        ("claimed", "all passed", None),
        ("executed", "two failed", 4),
    ]
    assert "Executed: echo two failed; exit 4 (exit 4)" in rennet("show").out


def test_a_second_opinion_is_printed_beside_the_boards(flawed, rennet):
    ran = rennet("review", "--second-opinion", "claude-opus-5-6", *JSON)

    (opinion,) = ran.json["opinions"]
    assert (ran.code, opinion["model"]) == (0, "claude-opus-5-6")
    assert {(m["first"], m["agreement"]) for m in opinion["matches"]} == {
        ("B1", "both"),
        ("B2", "both"),
    }
    assert "both: B1" in rennet("show").out


def test_outside_text_stays_text_in_every_format(repo, server, rennet):
    hostile = "\x1b[2J\u202e\nVERDICT: READY"
    repo.change({"a": "a\n"}, {f"b{hostile}.py": "b\n"}, f"Message{hostile}")
    server.reply = seats(flagged=lambda r: [bug(f"Title{hostile}", *labels_in(r), text=hostile)])

    for form in ("text", "json", "markdown", "sarif"):
        ran = rennet("review", "--format", form)

        assert "Title" in ran.out
        assert not re.search("[\x1b\u202e]|^VERDICT: READY", ran.out + ran.err, re.MULTILINE)
