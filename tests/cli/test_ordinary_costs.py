"""No ordinary input multiplies the bill, or what a command must load."""

import base64
import json
import random
import threading
from functools import reduce

import pytest

from rennet_tui.engine.stored import open_stored
from rennet_tui.review.settings import Settings
from rennet_tui.review.state import Review, fold
from rennet_tui.seats.providers import base
from tests.changes.test_notebooks import cell, notebook, plot
from tests.replies import bug, job_of, packet_of, seats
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
    repo.change({"a.py": ""}, {"lib/m.py": "".join(map(module, range(9)))})
    for number in range(2):
        repo.commit({"other/z.py": f"z = {number}\n"})
        rennet(*REVIEW, "--model", "none")

    first, second = open_stored(None, Settings()).review.generations

    assert first.change.files[0] is second.change.files[0]
    steps = (max(g.elements.values(), key=lambda e: len(e.citations)) for g in (first, second))
    before, after = (step.citations for step in steps)
    assert before is after and len(before) >= 8


def test_an_earlier_generation_is_loaded_only_when_asked_for_and_then_whole(flawed, rennet):
    printed = [rennet(*REVIEW).json]
    for number in range(3):
        flawed.commit({"z.py": f"z = {number}\n"})
        printed.append(rennet(*REVIEW).json)

    session = open_stored(None, Settings())

    assert ["boards" in vars(one) for one in session.review.generations] == [
        False,
        False,
        True,
        True,
    ]
    whole = reduce(fold, session.store.read(session.review.id).events, Review(id=session.review.id))
    assert session.review == whole and session.review.generations[0].boards["flagged"].passes
    for number, then in enumerate(printed, 1):
        now = rennet("show", "--generation", number, "--format", "json").json
        assert (now["boards"], now["coverage"]) == (then["boards"], then["coverage"])


def encoded(start=b""):
    return base64.b64encode(start + random.Random(1).randbytes(45_000)).decode()


def flagged_packet(server):
    return next(packet_of(each) for each in server.requests if job_of(each) == "flagged")


PNG = encoded(b"\x89PNG\r\n\x1a\n")
MINIFIED = "function(a,b){return a.c(b)};" * 16
RECORDS = [{"id": n, "name": f"user {n}"} for n in range(2000)]
HARMLESS = {
    "picture": {"a.css": f"a {{ background: url(data:image/png;base64,{PNG}) }} by_hand()\n"},
    "table": {"a.csv": "".join(f"{n},name {n}\n" for n in range(5000)), "a.py": "by_hand()\n"},
    "notebook": {"a.ipynb": notebook(cell("by_hand()", *map(plot, range(9))))},
}
DOUBTFUL = {
    "encoded": {"a.py": f"DATA = '{encoded()}'; by_hand()\n"},
    "wrapped": {"a.py": f'A = """\n{base64.encodebytes(PNG.encode()).decode()}"""\nby_hand()\n'},
    "numbers": {"a.c": ("0x1f, 0x2e, " * 6 + "\n") * 900 + "by_hand()\n" + "1, 2.5,\n" * 900},
    "minified": {"dist/a.js": f"{MINIFIED}\n" * 100 + "by_hand()\n" + MINIFIED * 100},
    "records": {"a.json": json.dumps(RECORDS, indent=1), "a.py": "by_hand()\n"},
    "bundle": {"a.js": "/******/ (() => { // webpackBootstrap\n" + module(0) * 9, "b": "by_hand()"},
    "installed": {
        "libs/p-1.dist-info/RECORD": "p/a.py,sha256=x,1\n",
        "libs/p/a.py": module(0) * 9,
        "libs/p/b.py": "by_hand()\n",
    },
}


@pytest.mark.parametrize("name", [*HARMLESS, *DOUBTFUL])
def test_bulk_is_named_and_not_sent_and_hides_no_code(repo, server, rennet, name):
    files = (HARMLESS | DOUBTFUL)[name]
    repo.change({"README.md": ""}, files)
    server.reply = seats()

    verdict = rennet(*REVIEW, "--boards", "flagged").json["verdict"]

    packet = flagged_packet(server)
    assert len(packet) < 5000 and "by_hand()" in packet
    assert all(path in packet for path in files)
    assert verdict == ("READY" if name in HARMLESS else "NEEDS_HUMAN")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("ok()\n", "/******/ (() => { // webpackBootstrap\n" + module(0) * 9 + "by_hand()\n"),
        ("", "ok();" + " " * 30_000 + "by_hand()\n"),
        ("", MINIFIED * 9 + "by_hand()\n"),
    ],
    ids=["a bundler's header is added", "padding", "little bulk"],
)
def test_code_that_only_resembles_bulk_is_sent(repo, server, rennet, before, after):
    repo.change({"a.js": before}, {"a.js": after})
    server.reply = seats()
    rennet(*REVIEW, "--boards", "flagged")
    assert "by_hand()" in flagged_packet(server)


def test_an_untracked_environment_is_left_unread_with_advice(repo, server, rennet):
    repo.commit({"a.py": ""})
    installed = {
        "env/lib/python3.12/site-packages/p.py": "installed()",
        "env/bin/pip": "installed()",
    }
    own = {"env/mine.py": "mine()", "src/pyvenv.cfg": "", "src/lib/a.py": "ours()"}
    repo.write({"env/pyvenv.cfg": "home = /usr/bin\n", **installed, **own})
    server.reply = seats()

    ran = rennet(*REVIEW)

    packet = flagged_packet(server)
    assert "installed()" not in packet and "mine()" in packet and "ours()" in packet
    assert "env (added, untracked environment)" in packet
    assert ran.json["verdict"] == "NEEDS_HUMAN" and "Add the folder to .gitignore" in ran.out
