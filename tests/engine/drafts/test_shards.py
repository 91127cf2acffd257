import pytest

from rennet_tui.review.boards.guided_read import reading_steps
from tests.replies import bug, item, job_of, labels_in, packet_of, seats
from tests.reviews import QUEUE, board, modules, reviewed, titles

FILES = modules(36, folders=4)


@pytest.fixture
def change(repo):
    return repo.change(QUEUE, FILES)


def flagged_packets(server):
    return [packet_of(request) for request in server.requests if job_of(request) == "flagged"]


def test_a_change_over_the_window_is_read_whole_in_shards_of_one_folder(change, server):
    server.window = 8_000
    session = reviewed()
    packets = flagged_packets(server)
    assert len(packets) == 4 and server.refused == []
    assert all(sum(f"=== part{n}/" in packet for n in range(4)) == 1 for packet in packets)
    sent = "\n".join(packets)
    assert all(sent.count(f"+{text.splitlines()[-1]}\n") == 1 for text in FILES.values())
    assert session.review.latest.coverage.unread == 0
    diff = len(change.git("diff", "main", "change"))
    assert server.billed_bytes <= 4 * 18_000 + 1.6 * diff


def test_shards_merge_into_one_order_with_no_duplicate_finding(change, server):
    server.window = 8_000
    server.reply = seats(
        sequence=lambda request: [
            item("step", f"From {label}", label) for label in labels_in(request)[:2]
        ],
        flagged=[bug("Stop leaves the timer", "queue/stop.py:4 def stop")],
    )
    session = reviewed()
    assert titles(session, "flagged") == ["Stop leaves the timer"]
    assert titles(session, "sequence") == [f"From h{n}" for n in (1, 2, 10, 11, 19, 20, 28, 29)]
    read = [hunk for step in reading_steps(session.review.latest) for hunk in step.hunks]
    assert sorted(read) == sorted(session.review.latest.change.sent)


def test_a_prompt_that_is_too_long_splits_again(change, server):
    server.window = 6_000
    session = reviewed(window=1_000_000)
    assert any("too long" in refusal for refusal in server.refused)
    assert session.review.latest.coverage.unread == 0
    assert session.review.phase == "reading"


def test_a_hunk_that_can_never_fit_is_unread_and_said_to_be(repo, server):
    repo.change(QUEUE, {"a.py": "small = 1\n", "wide.py": f"x = '{'wide ' * 8_000}'\n"})
    server.window = 6_000
    session = reviewed()
    assert session.review.latest.coverage.unread == 1
    assert board(session, "flagged").status == "partial"
    assert "too long" in board(session, "flagged").reason
