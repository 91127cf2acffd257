import time

import pytest

from rennet_tui.engine.drafts import drafting
from rennet_tui.review.boards.verdict import verdict_of
from tests.replies import bug, item, job_of, labels_in, seats
from tests.reviews import QUEUE, QUEUE_CHANGE, board, jobs, modules, request_for, reviewed, titles
from tests.servers.messages import task_of

SOUND = bug("Sound finding", "h2", id="a", refs=["b"], affects="Frozen body")
BROKEN = bug("Broken finding", "h2 no such words", id="b", refs=["a"])
MENDED = bug("Mended finding", "h1", id="b", refs=["a"])


@pytest.fixture
def change(repo):
    return repo.change(QUEUE, QUEUE_CHANGE)


def test_a_repair_gets_pointers_failing_elements_and_frozen_ids_only(change, server):
    server.reply = seats(flagged=[SOUND, BROKEN], repair=[MENDED])
    session = reviewed()
    task = task_of(request_for(server, "repair"))
    assert "b: cite `h2 no such words`: no line of that hunk has those words" in task
    assert "Broken finding" in task and task.endswith("are frozen: a")
    assert "Frozen body" not in task and "Sound finding" not in task
    first, second = board(session, "flagged").elements
    assert (first.refs, second.refs, second.title) == (("B2",), ("B1",), "Mended finding")
    assert [t.kind for t in session.review.turns.values()].count("repair") == 1


def test_a_finding_under_a_frozen_id_neither_replaces_that_element_nor_is_lost(change, server):
    server.reply = seats(flagged=[SOUND, BROKEN], repair=[bug("Another", "h1", id="a"), MENDED])
    assert titles(reviewed(), "flagged") == ["Sound finding", "Mended finding", "Another"]


def test_what_still_fails_is_left_out_and_the_board_is_not_clean(change, server):
    server.reply = seats(flagged=[BROKEN], repair=[])
    session = reviewed()
    flagged = board(session, "flagged")
    assert (flagged.status, flagged.elements) == ("partial", ())
    assert "Broken finding" in flagged.reason
    assert jobs(server).count("repair") == 1
    assert verdict_of(session.review.latest, ()).name == "INCOMPLETE"


def test_a_finding_whose_repair_was_cut_off_is_asked_for_again_without_the_diff(change, server):
    server.reply = seats(flagged=[BROKEN])
    server.fault = lambda number, request: "limit" if job_of(request) == "repair" else None
    assert reviewed().review.phase == "limited"
    server.reply = seats(flagged=[bug("Placed", "queue/retry.py:2 timers.add")])
    session = reviewed()
    again = request_for(server, "flagged")
    assert "Broken finding" in task_of(again) and labels_in(again) == []
    assert (board(session, "flagged").status, titles(session, "flagged")) == ("ready", ["Placed"])


@pytest.mark.parametrize(
    ("written", "pointer"),
    [
        (item("bug", "No parts", "h1"), "steps is required"),
        (item("step", "Wrong board", "h1"), "kind must be one of: bug,"),
        (bug("No place"), "cites is required"),
        (bug("No hunk", "h40"), "no such hunk"),
        (bug("No file", "../secret.py:1"), "outside the tree"),
        (bug("Bad shape", "h1", severity="dire"), "severity: Input should be"),
    ],
)
def test_lint_points_at_what_is_wrong(change, server, written, pointer):
    server.reply = seats(flagged=[written])
    reviewed()
    assert pointer in task_of(request_for(server, "repair"))


@pytest.mark.parametrize(("told", "rewrites"), [(0.3, False), (300, True)])
def test_a_late_repair_does_not_rewrite_a_lapsed_prefix(repo, server, told, rewrites):
    repo.change(QUEUE, modules(80))
    server.ttl = 0.3

    def slow(request):
        time.sleep(0.4)
        return [bug("Late", "h7 no such words")]

    server.reply = seats(flagged=slow)
    others = {lens: {"model": "none"} for lens in ("design", "sequence", "decisions", "noise")}
    reviewed(cache_seconds=told, council=others)
    assert jobs(server) == ["flagged", "repair"]
    assert (server.bills[-1].billed > 50_000) == rewrites
    assert "h7" in labels_in(server.requests[-1])


def test_a_finding_that_was_left_out_is_asked_for_again_after_a_crash(change, server, monkeypatch):
    server.reply = seats(flagged=[BROKEN], repair=[])
    with monkeypatch.context() as killed:
        killed.setattr(drafting._Drafting, "_settle", lambda self, lens: None)
        assert board(reviewed(), "flagged").due
    placed = bug("Placed finding", "queue/retry.py:2")
    server.reply = seats(flagged=lambda r: [placed] if "Broken finding" in task_of(r) else [])
    flagged = board(reviewed(), "flagged")
    assert (flagged.status, len(flagged.elements), flagged.left_out) == ("ready", 1, ())
