import pytest

from rennet_tui.engine.resuming import resume
from tests.replies import item, seats
from tests.reviews import QUEUE, QUEUE_CHANGE, complete, modules, reviewed
from tests.rounds import MEND, TOKEN, all_addressed, ask, is_report, states, work
from tests.servers.messages import task_of


@pytest.fixture
def session(repo, server):
    repo.change(QUEUE, QUEUE_CHANGE)
    server.reply = seats(other=all_addressed)
    made = reviewed()
    ask(made)
    return made


def rows(one):
    return [(row.ask, row.outcome, [cite.place for cite in row.citations]) for row in one.report]


def manifest(server):
    (request,) = filter(is_report, server.requests)
    return task_of(request)


def test_each_ask_is_ruled_on_with_its_hunks_and_the_rest_is_beyond(session, server):
    for text in ("Partly", "Not at all", "With no evidence", "Passed over"):
        ask(session, text)
    server.reply = seats(
        other=[
            item("addressed", "Done", id="A1", steps=["e1"]),
            item("partial", "No test yet", id="a2", steps=["e1"]),
            item("untouched", "No edit", id="A3"),
            item("addressed", "Trust me", id="A4", steps=["e99"]),
            item("addressed", "No such ask", id="A9", steps=["e3"]),
            item("beyond", "A new file", steps=["e2"]),
        ]
    )

    one = work(session, f"{MEND}; echo a > a.txt; echo b > b.txt")

    assert rows(one) == [
        ("A1", "addressed", ["queue/retry.py:4"]),
        ("A2", "partial", ["queue/retry.py:4"]),
        ("A3", "untouched", []),
        ("A4", "unjudged", []),
        ("A5", "unjudged", []),
        (None, "beyond", ["a.txt:1"]),
        (None, "beyond", ["b.txt:1"]),
    ]
    assert [*states(session).values()] == ["addressed", "partial", "untouched", "staged", "staged"]
    again = work(session, "true")
    assert again.asks == ("A2", "A3", "A4", "A5")
    assert "partial: No test yet" in again.order


def test_a_worker_that_only_claims_success_costs_no_turn(session, server):
    sent = len(server.requests)

    one = work(session, "echo A1 is addressed")

    assert (one.receipt.outcome, states(session)) == ("unchanged", {"A1": "untouched"})
    assert (len(server.requests), len(session.review.generations)) == (sent, 1)


def test_the_evidence_is_the_workers_diff_without_its_words_or_credentials(session, server, repo):
    work(session, f"{MEND}; echo I did it; echo 't = \"{TOKEN}\"' > t.py; echo A=hunter2 > .env")

    sent = manifest(server)
    assert "+cancel(job)" in sent and '+t = "‹masked' in sent and ".env" in sent
    assert not [words for words in ("I did it", TOKEN, "hunter2") if words in server.sent_text()]


def test_a_cut_manifest_keeps_the_asks_files_and_rules_nothing_untouched(session, server, tmp_path):
    for path, text in modules(12, lines=1000).items():
        (tmp_path / path.replace("/", "_")).write_text(text)
    server.reply = seats(other=[item("untouched", "No edit", id="A1")])

    one = work(session, f"{MEND}; cp ../part0_* .")

    assert 240 << 10 < len(manifest(server).encode()) <= 256 << 10
    assert "e1 queue/retry.py" in manifest(server) and "more edits left out" in manifest(server)
    assert one.report[0].outcome == "unjudged"


def test_a_failed_turn_leaves_the_ask_staged_and_the_round_done(session, server):
    server.fault = lambda number, request: "garbage" if is_report(request) else None

    one = work(session)

    assert (rows(one), states(session)) == ([("A1", "unjudged", [])], {"A1": "staged"})
    assert session.review.phase == "reading" and session.review.latest.settled


def test_a_usage_limit_holds_the_report_until_resume(session, server, repo):
    server.fail("limit")
    assert work(session).is_open and session.review.phase == "limited"
    server.fail(None)

    complete(session, resume(session))

    assert states(session) == {"A1": "addressed"}
    assert (repo.path / "queue/retry.py").read_text().count("cancel") == 1


def test_a_one_line_round_costs_the_same_whatever_the_size_of_the_change(repo, server):
    repo.change(QUEUE, QUEUE_CHANGE | modules(20, lines=600))
    server.reply = seats(other=all_addressed)
    session = reviewed()
    ask(session)
    first = server.billed_bytes

    work(session)

    assert states(session) == {"A1": "addressed"} and session.review.latest.settled
    assert server.billed_bytes - first < 35_000 < first / 10
    assert len(manifest(server)) < 1_500
