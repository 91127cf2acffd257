from rennet_tui.engine import api
from tests.replies import bug, item, label_of, packet_of, seats
from tests.reviews import QUEUE, QUEUE_CHANGE, board, complete, jobs, request_for, reviewed, titles
from tests.rounds import TOKEN


def test_uncommitted_work_is_judged_against_the_intent_which_the_review_keeps(repo, server, rennet):
    repo.commit(QUEUE, "Start")
    repo.git("switch", "-qc", "work")
    repo.write(QUEUE_CHANGE)
    server.reply = seats()
    assert rennet("review", "--format", "json").json["boards"]["design"]["status"] == "absent"
    (repo.path.parent / "task.md").write_bytes(f"\ufeffRetry later\r\nuse {TOKEN}\r\n".encode())

    ran = rennet("review", "--intent", "@../task.md", "--format", "json")

    assert ran.json["intent"]["human"].startswith("Retry later\nuse ‹masked")
    assert "> Retry later" in packet_of(request_for(server, "design"))
    assert TOKEN not in server.sent_text()
    sent = len(server.requests)
    assert rennet("review", "--format", "json").json["intent"] == ran.json["intent"]
    assert len(server.requests) == sent
    assert rennet("review", "--intent", "", "--format", "json").json["intent"] == {}


def test_a_new_intent_redrafts_what_rested_on_the_old_one(repo, server):
    repo.change(QUEUE, QUEUE_CHANGE)
    server.reply = seats(
        design=[item("met", "It retries", "h2")],
        sequence=[item("step", "Retry", "h1", "h2")],
        flagged=lambda request: [bug("It is late", label_of(request, "reset"))],
        verifier=[item("refuted", "The task asks for that", id="B1")],
    )
    session = reviewed()
    assert board(session, "flagged").elements[0].is_ruled_out
    server.reply, sent = seats(design=[item("unmet", "It waits", "h2")]), len(server.requests)

    assert api.set_intent(session, "Never wait", by="agent")
    complete(session, api.resume(session))

    assert titles(session, "design") == ["It waits"] and titles(session, "sequence") == ["Retry"]
    assert {"design", "flagged", "decisions"} <= set(jobs(server, sent)) - {"sequence"}
    assert not board(session, "flagged").elements[0].is_ruled_out
    assert not api.set_intent(session, "Never wait", by="agent")
    api.set_intent(session, "Wait a little")
    stated = session.review.latest.change.intent
    assert [said.given_by for said in stated] == [
        "human",
        "agent",
        None,
    ]


def test_a_wrong_intent_is_refused_and_a_plan_stores_none(changed, rennet, server):
    changed.write({"../big.md": "word " * 30_000, "../.env": "A=b"})
    for name, cause in {"none.md": "Cannot read", "big.md": "limit", ".env": "credentials"}.items():
        assert cause in rennet("review", "--intent", f"@../{name}").complaint
    assert "> Be quick" in rennet("plan", "--intent", "Be quick", "--show-prompts").out
    assert rennet("review", "--model", "none", "--format", "json").json["intent"] == {}


def test_a_new_intent_leaves_a_fixed_finding_fixed(changed, rennet, server):
    server.reply = seats(flagged=lambda request: [bug("Too low", label_of(request, "LIMIT"))])
    rennet("review")
    changed.write({"queue/limits.py": "LIMIT = 40\n"})
    server.reply = seats(flagged=[item("fixed", "It is raised", id="B1")])
    assert "VERDICT: READY" in rennet("review").out
    server.reply = seats()
    assert "VERDICT: READY" in rennet("review", "--intent", "Retry more often").out
