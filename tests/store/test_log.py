import sqlite3
import stat
import subprocess
import sys

import pytest

from rennet_tui.engine.api import delete_reviews, open_stored, stored_reviews
from rennet_tui.review.change import Target
from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import Settings
from tests.replies import job_of
from tests.reviews import QUEUE, QUEUE_CHANGE, jobs, modules, reviewed
from tests.servers.messages import KEY


def query(home, statement):
    with sqlite3.connect(home / "reviews.db") as db:
        return db.execute(statement).fetchall()


def blobs(home):
    return query(home, "SELECT count(*) FROM blobs")[0][0]


def test_the_store_is_private_versioned_and_holds_no_api_key(repo, home, server):
    repo.change(QUEUE, QUEUE_CHANGE)
    reviewed()
    files = list(home.glob("reviews.db*"))
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    assert query(home, "PRAGMA user_version") == [(2,)]
    stored = b"".join(file.read_bytes() for file in files)
    assert KEY.encode() not in stored and b"claude-sonnet" in stored


def test_generations_share_the_files_that_did_not_change(repo, home):
    repo.change(QUEUE, modules(20))
    reviewed(model="none")
    before = blobs(home)
    repo.write({"part0/module003.py": "edited = 1\n"})
    assert reviewed(model="none").review.latest.number == 2
    assert (before, blobs(home)) == (40, 42)


def test_deleting_a_review_keeps_what_another_uses(repo, home):
    repo.change(QUEUE, QUEUE_CHANGE)
    gone, kept = reviewed(model="none"), reviewed(Target(kind="commit", spec="HEAD"), model="none")
    delete_reviews([gone.review.id], Settings())
    assert [summary.id for summary in stored_reviews()] == [kept.review.id]
    assert open_stored(kept.review.id, Settings()).review == kept.review
    delete_reviews([kept.review.id], Settings())
    assert blobs(home) == 0


def test_a_generation_without_usage_opens_and_a_negative_count_does_not(repo, home, server):
    repo.change(QUEUE, QUEUE_CHANGE)
    review = reviewed().review
    query(home, """UPDATE events SET body = replace(body, '"output":', '"output":-')""")
    with pytest.raises(RennetError, match="damaged"):
        open_stored(review.id, Settings())
    query(home, "DELETE FROM events WHERE type = 'UsageUpdated'")
    reopened = open_stored(review.id, Settings()).review
    assert (reopened.generations, reopened.usage().label) == (review.generations, "")


def test_processes_that_add_asks_at_once_lose_none(repo):
    repo.change(QUEUE, QUEUE_CHANGE)
    review = reviewed(model="none").review
    script = (
        "import sys\n"
        "from rennet_tui.engine import api, settings, stored\n"
        "session = api.open_stored(None, api.load_settings())\n"
        "for n in range(20):\n"
        "    place = api.anchor_at(session, 'queue/retry.py')\n"
        "    api.add_ask(session, f'{sys.argv[1]}{n}', place)\n"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    asks = open_stored(review.id, Settings()).review.asks
    assert len({ask.text for ask in asks.values()}) == len(asks) == 60


def test_after_kill_9_the_turn_is_a_floor_and_only_the_rest_is_drafted(repo, server):
    repo.change(QUEUE, QUEUE_CHANGE)
    hold = server.hold(lambda request: job_of(request) == "noise")
    with subprocess.Popen([sys.executable, "-m", "rennet_tui", "review"]) as process:
        assert hold.reached.wait(30)
        process.kill()
    hold.release()
    review = open_stored(None, Settings()).review
    assert (review.phase, review.usage().unreported_turns) == ("stopped", 1)
    assert reviewed().review.latest.settled
    assert jobs(server, 5) == ["noise"]
