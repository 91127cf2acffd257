"""A reading or a ruling stands only while the code that it rests on stands."""

import json
import sqlite3

import pytest

from rennet_tui.changes.tree.symbols import NAMES
from tests.replies import bug, item, label_of, labels_in, packet_of, seats
from tests.reviews import ONLY_FLAGGED, board, jobs, modules, request_for, reviewed, verdict
from tests.servers.messages import call, results_of, task_of

SAFE = "def mean(xs):\n    return sum(xs) / max(len(xs), 1)\n"
RISKY = "def mean(xs):\n    return sum(xs) / len(xs)\n"
GUARDED = "from calc import mean\ndef view(xs):\n    if not xs: return 0\n    return mean(xs)\n"
BARE = GUARDED.replace("    if not xs: return 0\n", "")
RULES = "".join(f"RULE_{n} = {n}\n" for n in range(40))
BASE = {"calc.py": SAFE, "web.py": GUARDED, "rules.py": RULES}
FOUND = bug("Division by zero", "calc.py:2 return")
REFUTED = item("refuted", "view() guards it", id="B1")


def review(**settings):
    return reviewed(council=ONLY_FLAGGED, **settings)


def after_calling(tool, arguments, answer=()):
    return lambda request: list(answer) if results_of(request) else [call(tool, **arguments)]


def rebase(repo, files):
    repo.git("switch", "-q", "main")
    repo.commit(files)
    repo.git("rebase", "-q", "main", "change")


def commit(repo, files):
    repo.commit(files)


def start_over(server, **by_job):
    server.reply = seats(**by_job)
    server.requests.clear()


LOOKS = [
    ("read", {"path": "rules.py"}),
    ("read", {"path": "rules.py", "start": 19, "end": 23}),
    ("search", {"pattern": "RULE_20"}),
    ("definition", {"name": "RULE_20"}),
]


@pytest.mark.parametrize("look", LOOKS, ids=["file", "passage", "search", "definition"])
def test_flagged_is_sent_only_what_has_changed_in_the_code_that_it_read(repo, server, look):
    repo.change(BASE, {"calc.py": RISKY.replace("len(xs)", "RULE_20")} | modules(10))
    server.reply = seats(flagged=after_calling(*look))
    review()
    start_over(server)
    rebase(repo, {"other.py": "other = 1\n"})
    assert (verdict(review()), server.requests) == ("READY", [])

    rebase(repo, {"rules.py": RULES.replace("= 20", "= 0")})
    assert verdict(review(model="none")) == "INCOMPLETE"
    repo.commit({})
    assert verdict(review()) == "READY"
    [request] = server.requests
    assert "RULE_20 = 20\n+" in task_of(request) and "RULE_30" not in server.sent_text()
    assert labels_in(request) == [label_of(request, "sum(xs) / RULE_20")]
    rebase(repo, {"other.py": "other = 2\n"})
    assert (verdict(review()), len(server.requests)) == ("READY", 1)


@pytest.mark.parametrize("look", LOOKS[1:], ids=["passage", "search", "definition"])
def test_code_that_has_only_shifted_costs_no_turn(repo, server, look):
    repo.change(BASE, {"calc.py": RISKY})
    server.reply = seats(flagged=[FOUND], verifier=after_calling(*look, [REFUTED]))
    review()
    start_over(server)
    rebase(repo, {"rules.py": f"import os\n{RULES}", "web.py": f"import os\n\n{GUARDED}"})
    assert (verdict(review()), server.requests) == ("READY", [])


def test_a_passage_is_not_mistaken_for_its_twin(repo, server):
    twins = "".join(f"def {name}(xs):\n    check(xs)\n" for name in ("first", "second"))
    repo.change(BASE | {"twins.py": twins}, {"calc.py": RISKY})
    server.reply = seats(flagged=after_calling("read", {"path": "twins.py", "start": 2, "end": 2}))
    review()
    start_over(server)
    rebase(repo, {"twins.py": twins.replace("check(xs)", "pass", 1)})
    review()
    assert "-    check(xs)" in task_of(request_for(server, "flagged"))


def test_a_file_that_was_missing_and_appears_is_a_change(repo, server):
    repo.change(BASE, {"calc.py": RISKY})
    server.reply = seats(flagged=after_calling("read", {"path": "local.cfg"}))
    review()
    start_over(server)
    rebase(repo, {"local.cfg": "empty = yes\n"})
    review()
    assert "=== local.cfg\n+empty = yes" in task_of(request_for(server, "flagged"))


@pytest.mark.parametrize("excluded", [False, True])
def test_what_was_read_of_a_file_that_is_now_excluded_is_not_sent_again(repo, server, excluded):
    repo.change(BASE, {"calc.py": RISKY})
    server.reply = seats(flagged=after_calling(*LOOKS[0]))
    review()
    start_over(server)
    rebase(repo, {"rules.py": None})
    review(exclude=["rules.py"] if excluded else [])
    assert ("RULE_1 " in server.sent_text()) != excluded


@pytest.mark.parametrize(
    ("move", "files"), [(rebase, {"web.py": BARE}), (commit, {"job.py": BARE})]
)
def test_a_changed_definition_is_read_again_when_its_callers_change(repo, server, move, files):
    repo.change(BASE, {"calc.py": RISKY} | modules(10))
    review()
    start_over(server, flagged=lambda r: [FOUND] if label_of(r, "sum(xs) / len(xs)") else [])
    move(repo, files)
    assert verdict(review()) == "FIX_FIRST"
    assert "value_1_" not in server.sent_text()


def test_a_shard_rests_on_the_callers_it_listed_when_it_changes_too_many_to_list(repo, server):
    def tasks(result):
        return "".join(f"def task_{n}():\n    return {result}\n" for n in range(NAMES))

    # The diff has `app` first, but the shard starts with `lib`, which `app` imports.
    before = {"app/tasks.py": tasks(1), "lib/calc.py": SAFE, "web.py": GUARDED}
    after = {"app/tasks.py": "from calc import mean\n" + tasks(2), "lib/calc.py": RISKY}
    repo.change(before, after | modules(12))
    server.window = 8_000
    review()
    assert "mean: web.py:1,4" in server.sent_text()
    start_over(server)
    rebase(repo, {"web.py": BARE})
    review()
    assert "+    return sum(xs) / len(xs)" in server.sent_text()


def test_a_hunk_is_read_again_when_another_that_it_calls_is_edited(repo, server):
    repo.change({"rules.py": RULES}, {"calc.py": RISKY, "web.py": GUARDED} | modules(10))
    review()
    start_over(server)
    repo.commit({"calc.py": RISKY.replace("mean(xs)", "mean(xs, weights)")})
    review()
    packet = packet_of(request_for(server, "flagged"))
    assert "+    return mean(xs)" in packet and "value_1_" not in packet


@pytest.mark.parametrize("old", ["def scale(a, b):", "    four()"], ids=["heading", "context"])
def test_a_hunk_is_read_again_when_a_rebase_edits_what_was_shown_with_it(repo, server, old):
    base = "def scale(a, b):\n" + "".join(
        f"    {n}()\n" for n in ("one", "two", "three", "four", "five")
    )
    repo.change({"m.py": base}, {"m.py": base + "    use(b)\n"})
    review()
    start_over(server)
    rebase(repo, {"m.py": base.replace(old, old.replace("(", "(c"))})
    review()
    assert label_of(request_for(server, "flagged"), "use(b)")


@pytest.mark.parametrize(
    ("move", "files"),
    [
        (commit, {"web.py": BARE}),
        (rebase, {"job.py": BARE}),
        (rebase, {"rules.py": RULES.replace("= 20", "= 0")}),
    ],
    ids=["guard gone", "new caller", "what it read"],
)
def test_a_refutation_lapses_with_what_it_rests_on(repo, server, move, files):
    repo.change(BASE, {"calc.py": RISKY})
    server.reply = seats(flagged=[FOUND], verifier=after_calling(*LOOKS[2], [REFUTED]))
    review()
    start_over(server, verifier=[item("confirmed", "Traced", id="B1")])
    move(repo, {"other.py": "other = 1\n"})
    assert verdict(review()) == "READY" and "verifier" not in jobs(server)
    move(repo, files)
    [finding] = board(review(), "flagged").elements
    assert (finding.id, finding.ruling.outcome) == ("B1", "confirmed")


def test_a_refutation_rests_on_every_caller_that_the_packet_told_of(repo, server):
    wrapper = "def report(xs):\n    return mean(xs)\n"
    web = GUARDED.replace("mean", "report")
    before = BASE | {"report.py": wrapper, "web.py": web}
    repo.change(before, {"calc.py": RISKY, "report.py": wrapper.replace("xs)\n", "xs) * 2\n")})
    server.reply = seats(flagged=[FOUND], verifier=[REFUTED])
    assert verdict(review()) == "READY"
    start_over(server)
    rebase(repo, {"web.py": BARE.replace("mean", "report")})
    assert verdict(review()) == "FIX_FIRST"


def test_a_finding_returns_when_its_fix_is_dropped_however_much_later(repo, server):
    repo.change(BASE | {"web.py": BARE}, {"calc.py": RISKY})
    server.reply = seats(flagged=[FOUND])
    review()
    start_over(server, flagged=[item("fixed", "view() guards it", id="B1")])
    repo.commit({"web.py": GUARDED})
    assert verdict(review()) == "READY"
    start_over(server)
    repo.commit({"other.py": "other = 1\n"})
    assert verdict(review()) == "READY"
    repo.git("reset", "-q", "--hard", "HEAD~2")
    assert verdict(review()) == "FIX_FIRST"
    assert "B1 bug: Division by zero" in task_of(request_for(server, "flagged"))


def test_a_confirmed_finding_is_rechecked_when_a_rebase_edits_what_confirmed_it(repo, server):
    repo.change(BASE, {"calc.py": RISKY})
    confirmed = item("confirmed", "Traced", id="B1")
    server.reply = seats(flagged=[FOUND], verifier=after_calling(*LOOKS[2], [confirmed]))
    review()
    start_over(server, flagged=[item("fixed", "The rule forbids it", id="B1")])
    rebase(repo, {"rules.py": RULES.replace("= 20", "= 0")})
    assert verdict(review()) == "READY"


def test_a_duplicate_comes_back_when_the_finding_that_took_it_in_changes(repo, server):
    repo.change(BASE, {"calc.py": RISKY})
    server.reply = seats(
        flagged=[bug("The rule is wrong", "rules.py:21"), FOUND],
        verifier=[item("duplicate", "One cause", id="B2", refs=["B1"])],
    )
    review()
    start_over(server, flagged=[item("fixed", "It is right now", id="B1")])
    rebase(repo, {"rules.py": RULES.replace("= 20", "= 0")})
    assert verdict(review()) == "FIX_FIRST"
    assert "B2 bug: Division by zero" in task_of(request_for(server, "verifier"))


def forget_what_conclusions_rest_on(home):
    """Leaves the store as a Rennet that recorded none of it would have."""

    def without(fields):
        new = ("basis", "passes", "changed", "fingerprints", "lasting")
        return {name: value for name, value in fields.items() if name not in new}

    with sqlite3.connect(home / "reviews.db") as db:
        db.execute("DELETE FROM events WHERE type = 'DismissalKept'")
        for seq, body in db.execute("SELECT seq, body FROM events").fetchall():
            body = json.dumps(json.loads(body, object_hook=without))
            db.execute("UPDATE events SET body = ? WHERE seq = ?", (body, seq))


@pytest.mark.parametrize("was_carried", [False, True])
def test_conclusions_in_an_older_store_are_never_carried(repo, server, home, was_carried):
    repo.change(BASE, {"calc.py": RISKY})
    server.reply = seats(flagged=[FOUND], verifier=[REFUTED])
    review()
    if was_carried:
        rebase(repo, {"other.py": "other = 1\n"})
        review()
    forget_what_conclusions_rest_on(home)
    start_over(server)
    if not was_carried:
        assert (verdict(review()), server.requests) == ("READY", [])
        rebase(repo, {"other.py": "other = 1\n"})
    assert verdict(review()) == "FIX_FIRST"
    review()
    assert jobs(server) == ["flagged", "verifier"]
