"""No ordinary input multiplies the bill, or what a command must load."""

import threading

import pytest

from rennet_tui.engine.stored import open_stored
from rennet_tui.review.settings import Settings
from rennet_tui.seats.providers import base
from tests.replies import bug, job_of, seats
from tests.servers.messages import call, results_of

REVIEW = ("review", "--format", "json")


def module(number, edited=0):
    rows = (f"def f{number}_{n}(given):\n    return given + {n or edited}\n" for n in range(150))
    return "".join(rows)


@pytest.mark.parametrize(("window", "room"), [(16_000, 300_000), (1_000_000, 20_000)])
def test_a_seat_whose_results_find_no_room_answers_and_its_shard_is_not_split(
    repo, server, rennet, monkeypatch, window, room
):
    repo.change(*({f"m{n}.py": module(n, edit) for n in range(16)} for edit in (0, 7)))
    monkeypatch.setattr(base, "RESULTS_BYTES", room)

    def flagged(request):
        if "No more tool calls" in str(request["messages"][-1]):
            return [bug("Off by seven", "h1")]
        done = len(results_of(request))
        return [call("read", path=f"m{n % 16}.py", end=300) for n in range(done, done + 4)]

    server.window, server.reply = window, seats(flagged=flagged)
    assert rennet(*REVIEW, "--boards", "flagged").json["verdict"] == "FIX_FIRST"

    turns = [request for request in server.requests if job_of(request) == "flagged"]
    assert len(turns) < 8
    assert len({request["messages"][0]["content"][0]["text"] for request in turns}) == 1
    assert "def f0_100" in "".join(results_of(turns[-1]))
    assert sum(map(len, results_of(turns[-1]))) < 45_000


def test_the_cache_is_renewed_while_a_slow_response_streams(repo, server, rennet, home):
    repo.change({"a.py": ""}, {"a.py": module(0)})
    (home / "config.toml").write_text("cache_seconds = 0.3\n")
    hold = server.hold(lambda request: request["max_tokens"] > 1)

    def flagged(request):
        if request["max_tokens"] == 1:
            threading.Timer(0.1, hold.release).start()
        return []

    server.reply = seats(flagged=flagged)
    assert rennet(*REVIEW, "--boards", "flagged").json["verdict"] == "READY"

    first, renewal = server.requests[:2]
    assert renewal == first | {"max_tokens": 1}
    turn = next(t for t in open_stored(None, Settings()).review.turns.values() if t.kind != "draft")
    assert (turn.kind, turn.state, turn.spend.tokens.output) == ("keepalive", "reported", 1)
    assert turn.spend.tokens.cache_read > 1000


def test_generations_share_in_memory_what_did_not_change(repo, rennet):
    repo.change({"a.py": ""}, {f"lib/m{n}.py": f"x = {n}\n" for n in range(40)})
    for number in range(2):
        repo.commit({"other/z.py": f"z = {number}\n"})
        rennet(*REVIEW, "--model", "none")

    first, second = open_stored(None, Settings()).review.generations

    assert first.change.files[0] is second.change.files[0]
    steps = (max(g.elements.values(), key=lambda e: len(e.citations)) for g in (first, second))
    before, after = (step.citations for step in steps)
    assert before is after and len(before) >= 8
