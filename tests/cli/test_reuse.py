"""A change that was already read is not paid for again under another name."""

import shutil

import pytest

from rennet_tui.engine.stored import open_stored
from rennet_tui.review.settings import Settings
from tests.pulls import AFTER
from tests.replies import bug, item, job_of, seats
from tests.servers.messages import call, results_of

JSON = ("--format", "json")
RANGE = "main...change"
BOARDS = {"flagged", "sequence", "design", "decisions"}


def jobs(server):
    """The boards that were drafted since the last call."""
    drafted = {job_of(request) for request in server.requests}
    server.requests.clear()
    return drafted & BOARDS if drafted else None


def findings(review):
    return [(each["id"], each["title"]) for each in review["boards"]["flagged"]["elements"]]


def test_the_same_commits_as_a_range_cost_nothing_unless_fresh(flawed, server, rennet):
    branch = rennet("review", *JSON).json
    assert jobs(server) == BOARDS

    planned = rennet("plan", RANGE, *JSON).json
    assert not planned["seats"] and branch["review_id"] in planned["reused"]
    assert rennet("plan", RANGE, "--fresh", *JSON).json["seats"]
    again = rennet("review", RANGE, *JSON).json

    assert jobs(server) is None and again["review_id"] != branch["review_id"]
    assert (again["verdict"], findings(again)) == ("FIX_FIRST", findings(branch))
    assert f"Reused from review {branch['review_id']}" in rennet("show").out
    rennet("review", "HEAD", "--fresh")
    assert jobs(server) == BOARDS


def test_the_pull_request_of_a_reviewed_branch_needs_only_design(repo, forge, server, rennet):
    forge.open_pull(AFTER, body="Stops the timers")
    repo.git("fetch", "origin", "refs/pull/7/head:mine")
    repo.git("switch", "mine")
    server.reply = seats(flagged=[bug("Never stopped", "h1")])
    rennet("review")
    jobs(server)

    assert rennet("review", "--pr", "7", *JSON).json["verdict"] == "FIX_FIRST"

    assert jobs(server) == {"design"}


def test_staged_work_once_committed_needs_only_design(changed, server, rennet):
    server.reply = seats()
    changed.write({"new.py": "x = 1\n"})
    changed.git("add", "-A")
    rennet("review", "--staged")
    jobs(server)
    changed.git("commit", "-m", "Add x")

    boards = rennet("review", "HEAD", *JSON).json["boards"]

    assert jobs(server) == {"design"}
    assert "reused_from" in boards["flagged"] and "reused_from" not in boards["design"]


@pytest.mark.parametrize(
    ("words", "config", "drafted"),
    [
        (("--model", "claude-opus-4-6"), "", BOARDS),
        ((), "[council.flagged]\neffort = 'high'", {"flagged"}),
        ((), "verify = false", {"flagged"}),
        ((), "guidance = 'Mind the timers.'", BOARDS),
        (("--deep",), "", {"flagged"}),
        (("--intent", "Never retry"), "", {"flagged", "design", "decisions"}),
    ],
)
def test_a_board_is_drafted_again_if_what_it_rests_on_differs(
    flawed, server, rennet, home, words, config, drafted
):
    rennet("review")
    jobs(server)
    (home / "config.toml").write_text(config)
    rennet("review", RANGE, *words)
    assert jobs(server) == drafted


@pytest.mark.parametrize(
    ("ruling", "drafted"), [("confirmed", {"design"}), ("refuted", {"design", "flagged"})]
)
def test_with_no_intent_a_reading_under_one_is_reused_unless_that_excused_a_finding(
    changed, server, rennet, ruling, drafted
):
    server.reply = seats(flagged=[bug("Late", "h1")], verifier=[item(ruling, "As asked", id="B1")])
    rennet("review", "--intent", "Retry later")
    jobs(server)
    rennet("review", RANGE)
    assert jobs(server) == drafted


def test_the_same_diff_on_another_base_is_read_again(changed, server, rennet):
    server.reply = seats()
    rennet("review")
    jobs(server)
    changed.git("switch", "main")
    changed.commit({"caller.py": "schedule(None)\n"})
    changed.git("rebase", "main", "change")
    rennet("review", RANGE)
    assert jobs(server) == BOARDS


def test_flagged_is_not_reused_if_code_that_it_read_outside_the_paths_differs(repo, server, rennet):
    repo.change({"a.py": "", "limit.py": "N = 1\n"}, {"a.py": "run(N)\n", "limit.py": "N = 2\n"})

    def flagged(request):
        if not results_of(request):
            return [call("read", path="limit.py")]
        return [bug("Runs zero times", "h1")] if "N = 0" in results_of(request)[0] else []

    server.reply = seats(flagged=flagged)
    assert rennet("review", *JSON, "--", "a.py").json["verdict"] == "READY"
    repo.commit({"limit.py": "N = 0\n"})
    assert rennet("review", RANGE, *JSON, "--", "a.py").json["verdict"] == "FIX_FIRST"


def test_a_board_that_failed_is_not_reused(changed, server, rennet):
    server.fault = lambda number, request: "refusal" if job_of(request) == "flagged" else None
    server.reply = seats()
    assert rennet("review", *JSON).json["verdict"] == "INCOMPLETE"
    jobs(server)
    server.fail(None)
    rennet("review", RANGE)
    assert jobs(server) == {"flagged"}


def test_a_later_generation_is_reused_under_ids_of_its_own(changed, server, rennet):
    server.reply = seats(sequence=[item("step", "First", "h1", "h2")])
    rennet("review", RANGE)
    changed.commit({"queue/limits.py": "LIMIT = 0\n"})
    server.reply = seats(sequence=[item("step", "Second", "h1", "h2")], flagged=[bug("Zero", "h1")])
    rennet("review")
    jobs(server)

    review = rennet("review", RANGE, *JSON).json

    assert jobs(server) is None and review["verdict"] == "FIX_FIRST"
    (step,) = review["boards"]["sequence"]["elements"]
    assert (step["id"], step["title"]) == ("S2", "Second")


@pytest.mark.parametrize("deleted", [0, 1])
def test_deleting_either_review_leaves_the_other_whole(flawed, server, rennet, deleted):
    reviews = [rennet("review", *words, *JSON).json for words in ((), (RANGE,))]
    kept = reviews[1 - deleted]
    assert rennet("delete", reviews[deleted]["review_id"]).code == 0
    shutil.rmtree(flawed.path / ".git")

    assert rennet("show", "--review", kept["review_id"], *JSON).json["boards"] == kept["boards"]
    session = open_stored(kept["review_id"], Settings())
    assert session.tree().lines("queue/retry.py", "old")[2] == "    check(job)"
    lookups = [one for b in session.review.latest.boards["flagged"].passes for one in b.lookups]
    assert all(session.store.blob(lookup.seen) is not None for lookup in lookups)
