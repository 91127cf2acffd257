import re

from rennet_tui.engine.quoting import CODE_BYTES
from rennet_tui.engine.rounds.orders import work_order
from rennet_tui.review.asks import AsksMarked
from tests.replies import bug, item, seats
from tests.reviews import QUEUE, QUEUE_CHANGE, opened, reviewed
from tests.rounds import TOKEN, ask


def test_asks_come_word_for_word_in_reading_order_with_code_and_finding(repo, server):
    repo.change(QUEUE, QUEUE_CHANGE)
    steps = [item("step", "The timer", "h2"), item("step", "The names", "h1")]
    server.reply = seats(sequence=steps, flagged=[bug("Stop leaves the timer", "h2")])
    session, odd = reviewed(verify=False), "Keep {{asks}} and $HOME\n  *as typed*"
    ask(session, "Outside the change", "queue/stop.py", 4)
    ask(session, odd, "queue/names.py")
    ask(session, finding="B1")
    ask(session, "Never mind")
    session.emit(AsksMarked(states={"A4": "withdrawn"}))

    order = work_order(session).text

    assert re.findall("^## (.*)", order, re.MULTILINE) == [
        "A3 at queue/retry.py:2",
        "A2 at queue/names.py:2",
        "A1 at queue/stop.py:4",
    ]
    assert odd in order
    assert ">   2      timers.add(job, at=job.reset)" in order
    assert "B1: Stop leaves the timer\n1. It is called" in order


def test_places_follow_edits_made_since_the_capture_and_nothing_is_stored(repo):
    repo.change(QUEUE, QUEUE_CHANGE)
    session = opened(model="none")
    ask(session)
    repo.write({"queue/retry.py": "import a\nimport b\n" + QUEUE_CHANGE["queue/retry.py"]})
    before = session.review

    assert "## A1 at queue/retry.py:4\n" in work_order(session).text
    assert session.refresh() == before


def test_code_is_bounded_and_holds_no_credential(repo):
    files = {"a.py": f"token = '{TOKEN}'\n", ".env": "PASSWORD=hunter2\n"}
    repo.change(QUEUE, files | {"long.py": "first = 1\n" + "x" * 50_000 + "\n"})
    session = opened(model="none")
    for path in (*files, "long.py"):
        ask(session, path=path, line=1)

    order = work_order(session).text

    assert "token = '‹masked" in order and "at .env:1" in order and "first = 1" in order
    assert TOKEN not in order and "hunter2" not in order
    assert len(order) < CODE_BYTES
