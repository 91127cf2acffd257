"""Replies as real models give them: under the schema's enforcement, ended early, or fenced."""

import pytest

from tests.replies import bug, job_of, seats
from tests.reviews import ONLY_FLAGGED, QUEUE, QUEUE_CHANGE, board, jobs, reviewed, titles, verdict
from tests.servers.loopback import text
from tests.servers.messages import task_of

LONG = "Stop a job while its timer is pending, and check that the timer never fires."
FIRST = bug("The timer outlives stop", "h2", id="1", test=LONG)
SECOND = bug("A name is never used", "h1", id="1", test=LONG)


@pytest.fixture(autouse=True)
def change(repo):
    repo.change(QUEUE, QUEUE_CHANGE)


def flagged_only():
    return reviewed(council=ONLY_FLAGGED, verify=False)


def test_no_item_or_field_is_lost_to_a_model_that_ends_lists_and_skips_what_is_optional(server):
    server.reply = seats(flagged=[FIRST, SECOND | {"id": "2"}])

    findings = board(flagged_only(), "flagged").elements

    assert [(finding.blocks, finding.test) for finding in findings] == [(True, LONG)] * 2
    assert jobs(server) == ["flagged"]


def test_an_answer_with_fewer_items_than_it_announced_is_continued(server):
    def reply(request):
        goes_on = FIRST["title"] in task_of(request)
        return [text({"count": 1 if goes_on else 2, "items": [SECOND if goes_on else FIRST]})]

    server.reply = reply

    session = flagged_only()

    assert titles(session, "flagged") == [FIRST["title"], SECOND["title"]]
    assert session.review.latest.coverage.unread == 0
    assert server.bills[1].read > 0


def test_a_board_that_stays_cut_short_keeps_its_items_but_has_read_nothing(server):
    server.reply = lambda request: [text({"count": 3, "items": [FIRST | {"blocks": False}]})]

    session = flagged_only()

    assert titles(session, "flagged") == [FIRST["title"]]
    assert session.review.latest.coverage.unread == 2
    assert verdict(session) == "INCOMPLETE"
    assert "before its last item" in board(session, "flagged").reason
    assert [job_of(request) for request in server.requests] == ["flagged"] * 3


def test_a_fenced_answer_is_a_board(server):
    answer = text({"items": [FIRST]})["text"]
    server.reply = lambda request: [text(f"Here is the board:\n```json\n{answer}\n```")]

    assert titles(flagged_only(), "flagged") == [FIRST["title"]]
