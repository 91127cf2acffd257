import asyncio

import pytest

from rennet_tui.engine.api.plans import plan
from rennet_tui.engine.stored import stored_reviews
from rennet_tui.engine.targets.loader import ReviewLoader
from rennet_tui.review.change import Target
from rennet_tui.review.settings import Settings
from tests.replies import job_of, packet_of
from tests.reviews import QUEUE, modules, reviewed
from tests.rounds import ask, is_report
from tests.servers.messages import task_of


def planned(**settings):
    return asyncio.run(plan(ReviewLoader(Target(), Settings(**settings))))


@pytest.fixture(autouse=True)
def change(repo):
    repo.change(QUEUE, modules(24, folders=2) | {"poetry.lock": "locked\n", ".env": "KEY=abc123\n"})


@pytest.mark.parametrize(("window", "shards"), [(1_000_000, 1), (10_000, 2)])
def test_the_plan_is_what_is_then_sent(server, window, shards):
    server.window = window
    made = planned()
    assert (server.requests, stored_reviews(), made.shards) == ([], [], shards)
    assert {(out.path, out.rule) for out in made.left_out} == {
        (".env", "credentials"),
        ("poetry.lock", "lock file"),
    }
    session = reviewed(shards_at_once=1)
    sent = {(job_of(r), packet_of(r), task_of(r)) for r in server.requests}
    assert sent == {(seat.job, seat.packet, seat.task) for seat in made.seats}
    billed = sum(seat.billed_bytes for seat in made.seats)
    assert billed == pytest.approx(server.billed_bytes, rel=0.02)
    counted = session.review.usage().tokens.sent
    assert made.total.tokens.sent == pytest.approx(counted, rel=0.02)
    assert "$" in session.review.run.estimate
    assert planned().seats == ()


def test_a_split_council_shows_the_cache_that_it_loses():
    assert planned().lost_cache is None
    lost = planned(council={"design": {"effort": "low"}}).lost_cache
    assert lost.tokens.cache_creation > 7_000 and lost.usd > 0


def test_a_later_plan_goes_by_the_tokens_that_the_model_has_reported(repo, server):
    server.bytes_per_token = 4
    before = reviewed().review.usage().tokens.sent
    repo.commit(modules(40, folders=3))

    made = planned()

    counted = reviewed().review.usage().tokens.sent - before
    assert made.total.tokens.sent == pytest.approx(counted, rel=0.02)


def test_the_plan_has_the_turn_that_judges_an_ask_and_stores_nothing(repo, server):
    session = reviewed()
    ask(session)
    stored = session.store.blob_ids(session.review.id)
    repo.write({"queue/retry.py": QUEUE["queue/retry.py"] + "cancel(job)\n"})
    server.requests.clear()

    report, *_ = planned().seats

    assert session.store.blob_ids(session.review.id) == stored
    assert session.refresh().latest.number == 1
    reviewed()
    [sent] = filter(is_report, server.requests)
    assert (report.job, report.task) == ("report", task_of(sent)) and "+cancel(job)" in report.task
