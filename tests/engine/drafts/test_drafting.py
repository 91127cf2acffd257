import asyncio
import json
from decimal import Decimal

import pytest

from rennet_tui.engine.resuming import resume
from rennet_tui.engine.runs import stop
from rennet_tui.review.boards.verdict import verdict_of
from tests.replies import bug, item, job_of, labels_in, packet_of, seats
from tests.reviews import (
    QUEUE,
    QUEUE_CHANGE,
    board,
    complete,
    jobs,
    modules,
    opened,
    request_for,
    reviewed,
    titles,
    until,
)
from tests.servers.messages import call, results_of, task_of


@pytest.fixture
def change(repo):
    return repo.change(QUEUE, QUEUE_CHANGE, "Retry at the reset time")


def verdict(session):
    return verdict_of(session.review.latest, session.review.reading.dismissed).name


def test_five_boards_are_drafted_and_every_hunk_has_one_state(change, server):
    server.reply = seats(
        design=[item("met", "Retries wait", "h2")],
        sequence=[item("step", "Schedule later", "h2")],
        flagged=[bug("Stop leaves the timer", "h2 timers.add(job, at", "queue/stop.py:4 def stop")],
        noise=[item("noise", "An unused constant", "h1")],
    )
    session = reviewed()
    latest = session.review.latest
    assert {lens: b.status for lens, b in latest.boards.items()} == dict.fromkeys(
        latest.boards, "ready"
    )
    assert latest.coverage.label == "2 hunks: 1 explained · 1 noise"
    [finding] = board(session, "flagged").elements
    assert (finding.id, verdict(session)) == ("B1", "FIX_FIRST")
    assert [cite.place for cite in finding.citations] == ["queue/retry.py:2", "queue/stop.py:4"]
    assert session.review.usage().tokens.total == server.tokens_served
    assert server.refused == []


def test_the_change_is_written_to_the_cache_once_by_flagged(repo, server):
    repo.change(QUEUE, modules(20))
    server.latency = 0.05
    reviewed()
    assert jobs(server)[0] == "flagged"
    assert [bill.written > 0 for bill in server.bills] == [True, False, False, False, False]
    assert server.billed_bytes <= 18_000 + 1.6 * len(repo.git("diff", "main", "change"))


def test_the_bound_holds_on_a_tiny_change_with_every_framing_part_at_its_limit(repo, server):
    names = [f"some_long_function_name_{n}" for n in range(12)]
    users = {f"package/user_{n}.py": "".join(f"{name}()\n" for name in names) for n in range(3)}
    locks = {f"workspace/package_{n}/package-lock.json": "{}\n" for n in range(14)}
    repo.change(
        users | {"a.py": "".join(f"def {n}(): ...\n" for n in names), "AGENTS.md": "Rule.\n" * 195},
        locks | {"a.py": ""},
        "Title\n\n" + "A line of a long description.\n" * 400,
    )
    reviewed()
    assert packet_of(server.requests[0]).count(" left out") == 2
    assert server.billed_bytes <= 18_000 + 1.6 * len(repo.git("diff", "main", "change", "a.py"))


def test_the_schema_is_only_the_output_format_and_no_json_is_indented(change, server):
    server.reply = seats(flagged=[bug("Lost", "h9")])
    reviewed()
    assert "repair" in jobs(server)
    assert server.sent_text().count('"count":{') == 1
    assert '\n  "' not in server.sent_text()


def test_reopening_costs_no_turn_and_fresh_redrafts(change, server):
    server.reply = seats(sequence=[item("step", "All of it", "h1-h2")])
    first = reviewed().review
    server.requests.clear()
    assert reviewed().review == first
    assert server.requests == []
    assert reviewed(fresh=True).review.latest.number == 2
    assert sorted(jobs(server)) == ["decisions", "design", "flagged", "sequence"]


def test_lenses_that_the_host_can_settle_cost_no_turn(repo, server):
    repo.commit(QUEUE)
    repo.write(QUEUE_CHANGE)
    server.reply = seats(sequence=[item("step", "All of it", "h1-h2")])
    session = reviewed()
    assert sorted(jobs(server)) == ["decisions", "flagged", "sequence"]
    assert (board(session, "design").status, board(session, "design").reason) == (
        "absent",
        "no stated intent",
    )
    assert board(session, "noise").status == "ready"


def test_noise_runs_last_and_is_sent_only_labels(repo, server):
    repo.change(QUEUE, modules(4))
    server.reply = seats(sequence=[item("step", "First two", "h1-h2")])
    reviewed()
    assert jobs(server)[-1] == "noise"
    assert "these hunks: h3-h4\n" in task_of(server.requests[-1])
    assert server.bills[-1].written == 0
    assert server.bills[-1].uncached < 1000


def test_noise_on_a_cold_cache_gets_bounded_whole_hunks_and_the_rest_by_label(repo, server):
    repo.change(QUEUE, modules(120, lines=90))
    server.fault = lambda number, request: "refusal" if job_of(request) == "noise" else None
    change = reviewed().review.latest.change
    server.fail(None)
    session = reviewed()
    request = server.requests[-1]
    sent, note = labels_in(request), packet_of(request).rsplit("\n", 1)[1]
    assert 250_000 < len(packet_of(request).encode()) <= 262_144
    everything = [f"h{n}" for n in range(1, len(change.sent) + 1)]
    assert sent + note.split(": ")[1].split(";")[0].split() == everything
    assert change.by_hunk[change.sent[len(sent) - 1]][1].text in packet_of(request)
    assert board(session, "noise").status == "partial"


@pytest.mark.parametrize("fault", ["refusal", "max_tokens", "garbage"])
def test_a_failed_flagged_seat_is_never_clean_and_only_it_is_redrafted(change, server, fault):
    server.reply = seats(sequence=[item("step", "All of it", "h1-h2")])
    server.fault = lambda number, request: fault if job_of(request) == "flagged" else None
    session = reviewed()
    assert (board(session, "flagged").status, session.review.phase) == ("failed", "failed")
    assert (verdict(session), session.review.latest.coverage.unread) == ("INCOMPLETE", 2)
    assert titles(session, "sequence") == ["All of it"]
    assert session.review.usage().tokens.total == server.tokens_served
    server.fail(None)
    before = len(server.requests)
    assert verdict(reviewed()) == "READY"
    assert jobs(server, before) == ["flagged"]


def test_noise_takes_no_turn_when_every_other_seat_has_failed(change, server):
    server.fail("refusal")
    assert board(reviewed(), "noise").status == "failed"
    assert "noise" not in jobs(server)


def test_a_wrong_key_is_tried_once(change, server):
    server.fail("unauthorized")
    session = reviewed()
    assert len(server.requests) == 1
    assert (session.review.phase, verdict(session)) == ("failed", "INCOMPLETE")


def test_with_no_model_the_host_gives_what_it_can_and_a_model_finishes_later(change, server):
    session = reviewed(model="none")
    assert server.requests == []
    assert titles(session, "design") == ["Retry at the reset time"]
    assert board(session, "sequence").elements
    assert board(session, "flagged").status == board(session, "decisions").status == "not_run"
    assert (verdict(session), session.review.phase) == ("INCOMPLETE", "reading")
    later = reviewed()
    assert (later.review.latest.number, verdict(later)) == (1, "READY")
    assert later.review.latest.coverage.unexplained == 2, "the computed order explains nothing"


def test_with_no_credentials_the_run_says_how_to_add_a_model(change):
    session = reviewed()
    assert "ANTHROPIC_API_KEY" in session.review.run.reason
    assert board(session, "flagged").status == "not_run"


def test_seats_investigate_the_captured_tree_and_not_the_checkout(change, server):
    def flagged(request):
        if results_of(request):
            return []
        change.write({"queue/stop.py": "edited meanwhile\n"})
        return [call("read", path="queue/stop.py"), call("callers", name="schedule")]

    server.reply = seats(flagged=flagged)
    session = reviewed()
    read, callers = results_of(request_for(server, "flagged"))
    assert "def stop(job):" in read
    assert "queue/stop.py\n1 [above]" in callers
    assert "schedule: queue/stop.py:1" in packet_of(server.requests[0])
    assert [t.kind for t in session.review.turns.values() if t.job == "flagged"] == [
        "draft",
        "tool",
    ]


def test_stop_ends_the_streams_and_counts_them_as_a_floor(change, server):
    hold = server.hold()
    session = opened()

    async def stopped_midway():
        running = asyncio.create_task(resume(session))
        await until(lambda: hold.reached.is_set() and session.review.usage().tokens.total)
        assert session.review.usage().label.startswith("~")
        assert stop(session)
        await running

    complete(session, stopped_midway())
    assert (session.review.phase, board(session, "flagged").status) == ("stopped", "not_run")
    assert session.review.usage().label.startswith("≥")


def test_a_budget_leaves_the_rest_unread_and_more_finishes_only_that(repo, server):
    repo.change(QUEUE, modules(60, folders=6))
    server.window = 12_000
    session = reviewed(budget=Decimal("0.05"), shards_at_once=1)
    coverage = session.review.latest.coverage
    assert 0 < coverage.unread < coverage.hunks
    assert session.review.usage().usd <= Decimal("0.05")
    assert "budget" in session.review.run.reason
    assert reviewed(budget=Decimal(5)).review.latest.coverage.unread == 0
    read = [label for r in server.requests if job_of(r) == "flagged" for label in labels_in(r)]
    assert len(read) == len(set(read)) == coverage.hunks


def test_a_change_of_council_keeps_what_is_spent_and_the_providers_to_close(change, server):
    session, hold = opened(budget=Decimal(5)), server.hold(lambda r: job_of(r) == "noise")

    async def steps():
        running = asyncio.create_task(resume(session))
        await until(hold.reached.is_set)
        seats = session.seats
        session.use(session.settings.replace(effort="low"))
        hold.release()
        await running
        assert session.seats is seats and seats.seat("question").effort == "low"

    complete(session, steps())
    assert session.seats.spent == session.review.usage().usd > 0


def test_two_sessions_on_one_review_draft_once(change, server):
    server.latency = 0.05
    one, other = opened(), opened()

    async def both():
        await asyncio.gather(resume(one), resume(other))

    complete(one, both())
    assert len(server.requests) == 5
    assert one.refresh() == other.refresh()


def test_credentials_reach_no_model_by_packet_or_tool(repo, server):
    secret = "hunter2-" + "f00d" * 5
    repo.change(
        {"old/.env": f"OLD={secret}\n"}, {".env": f"KEY={secret}\n", "a.py": "SENT = 'plain'\n"}
    )
    asked = [call("read", path=".env"), call("read", path="old/.env")]
    asked += [call("search", pattern="hunter2"), call("read", path="a.py")]
    server.reply = seats(flagged=lambda request: [] if results_of(request) else asked)
    session = reviewed()
    assert secret not in json.dumps(server.requests)
    assert results_of(request_for(server, "flagged"))[-1] == "[1-1 in h2]"
    assert session.review.latest.coverage.explained == 1
