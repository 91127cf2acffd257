import re

import pytest

from tests.pulls import AFTER, EDITS, source
from tests.replies import bug, item, label_of, seats
from tests.rounds import all_addressed
from tests.servers.messages import task_of

CHECK = "date +%N > log; echo left: $(cat todo); ! grep -q . todo"
DO_ONE = "cat >> ../orders; sed -i 1d todo"


@pytest.fixture
def checked(changed, home, rennet):
    """The check writes a file, and passes once the worker has taken both lines out of `todo`."""
    changed.commit({"todo": "first\nsecond\n"})
    (home / "config.toml").write_text(f"model = 'none'\ncheck_command = '{CHECK}'\n")
    rennet("review")
    return changed


def test_show_since_prints_a_diff_that_applies(changed, rennet):
    rennet("review", "--model", "none")
    assert "first generation" in rennet("show", "--since").complaint
    changed.write({"queue/limits.py": "LIMIT = 4", "new.py": "x = 1\n", "README.md": None})
    assert "Since generation 1  (3 files changed)" in rennet("review", "--model", "none").out

    (changed.path.parent / "since").write_text(rennet("show", "--since").out)

    changed.git("apply", "--reverse", "../since")
    assert changed.git("status", "-s") == ""


def test_a_failed_check_sets_the_verdict_and_is_the_next_work_order(checked, rennet):
    rennet("ask", "add", "Do the first")
    ran = rennet("round", "--worker-command", DO_ONE, "--format", "json")
    assert ran.json["verdict"] == "FIX_FIRST"
    rennet("ask", "done", "A1")
    assert "left: second" in rennet("round", "--dry-run").out
    assert "FIX_FIRST" not in rennet("round", "--worker-command", DO_ONE).out


@pytest.mark.parametrize(
    ("worker", "most", "code", "stop", "rounds"),
    [
        (DO_ONE, 5, 0, "clean", 2),
        (DO_ONE, 1, 1, "limit", 1),
        ("date +%N > x", 5, 1, "no_progress", 1),
    ],
)
def test_until_clean_says_why_it_stopped(checked, rennet, worker, most, code, stop, rounds):
    ran = rennet("round", "--until-clean", most, "--worker-command", worker, "--format", "json")
    assert (ran.code, ran.json["until_clean"]) == (code, {"stop": stop, "rounds": rounds})


def test_until_clean_fixes_findings_on_one_budget(changed, rennet, server):
    def flagged(request):
        """Each fix brings a new fault, so that there is always progress and never an end."""
        fixed = [
            item("fixed", "Gone", id=key) for key in set(re.findall(r"\bB\d+", task_of(request)))
        ]
        return [*fixed, bug(f"Fault {len(server.requests)}", label_of(request, "LIMIT"))]

    server.reply = seats(flagged=flagged, other=all_addressed)
    rennet("review")
    assert "A1 at queue/limits.py" in rennet("round", "--findings", "--dry-run").out
    assert rennet("ask", "list").out == "No asks.\n"
    worker = ("--worker-command", "echo LIMIT = $(date +%N) > queue/limits.py", "--format", "json")
    spent = rennet("round", "--findings", *worker).json["review_usage"]["usd"]

    ran = rennet("round", "--until-clean", 50, "--budget", "0.08", *worker)

    assert (ran.code, ran.json["until_clean"]["stop"]) == (3, "budget")
    assert ran.json["until_clean"]["rounds"] > 1 and "Stopped at the budget" in ran.err
    assert ran.json["review_usage"]["usd"] - spent <= 0.08


def test_posted_asks_are_judged_after_a_push_and_a_force_push(forge, server, rennet):
    def states():
        asks = rennet("review", "--pr", 7, "--format", "json").json["asks"]
        return [ask["state"] for ask in asks]

    forge.open_pull(AFTER)
    server.reply = seats(flagged=[bug("It leaks", "h1", "h2", text="Nothing cancels it.")])
    states()
    rennet("ask", "add", "--finding", "B1")
    rennet("ask", "add", "retry.py:40", "Raise the limit")
    rennet("ask", "add", "Add a changelog entry")
    assert rennet("post").code == 0
    assert re.search("Nothing cancels it.*Also at `retry.py:40`", forge.comments[0]["body"], re.S)
    assert forge.reviews[0]["body"].startswith("Add a changelog entry")

    rulings = {"A1": "addressed", "A2": "partial", "A3": "untouched"}
    server.reply = seats(other=[item(kind, "So", id=k, text="e1") for k, kind in rulings.items()])
    forge.push({"retry.py": source(**EDITS, line_11="timers.cancel(job)")})
    assert states() == ["addressed", "partial", "posted"]
    assert "Raise the limit" not in rennet("post", "--dry-run").out

    forge.commit_to_main({"upstream.py": "upstream = 1\n"})
    forge.push(AFTER, rebase=True)
    assert states() == ["posted"] * 3
    since = rennet("show", "--since").out
    assert "-timers.cancel(job)" in since and "upstream" not in since


def test_until_clean_drafts_the_other_boards_once_for_the_last_code(checked, home, rennet, server):
    (home / "config.toml").write_text(f"check_command = '{CHECK}'\n")
    server.reply = seats()
    worker = f"{DO_ONE}; echo x = $(date +%N) >> queue/limits.py"

    ran = rennet("round", "--until-clean", 5, "--worker-command", worker, "--format", "json")

    assert ran.json["until_clean"] == {"stop": "clean", "rounds": 2}
    assert ran.json["boards"]["sequence"]["status"] == "ready"
    tasks = [task_of(request) for request in server.requests]
    assert sum("Draft the Flagged" in task for task in tasks) == 3
    assert sum("Draft the Sequence" in task for task in tasks) == 1
    assert ran.err.count("sequence: ") == 1
