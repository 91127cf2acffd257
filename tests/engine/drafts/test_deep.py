"""`--deep`: further Flagged passes over the cached prefix."""

import re

from tests.replies import bug, item, job_of, seats
from tests.reviews import QUEUE, QUEUE_CHANGE, board, jobs, modules, reviewed, verdict
from tests.servers.messages import task_of, text


def is_deep(request):
    return "A first pass has read" in task_of(request)


def test_each_concern_has_a_pass_and_the_verifier_merges_their_findings(repo, server):
    def flagged(request):
        if not is_deep(request):
            return [bug("Found first", "h1")]
        assert "B1 Found first" in task_of(request)
        return [bug(task_of(request).split("\n")[-1].partition(":")[0], "h2")]

    repo.change(QUEUE, QUEUE_CHANGE)
    same = [item("duplicate", "Same", id=key, text="B2") for key in ("B3", "B4")]
    server.reply = seats(flagged=flagged, verifier=same)
    session = reviewed(deep=True, boards=("flagged",))

    assert jobs(server) == ["flagged"] * 4 + ["verifier"]
    assert len({bill.read for bill in server.bills[1:]}) == 1 and server.bills[1].read
    findings = board(session, "flagged").elements
    assert [finding.duplicate_of for finding in findings] == [None, None, "B2", "B2"]


def test_a_large_change_is_divided_among_the_passes(repo, server):
    repo.change({}, modules(100))
    reviewed(deep=True, boards=("flagged",))
    tasks = [task_of(request) for request in server.requests if is_deep(request)]
    runs = [re.search(r"The hunks h(\d+)-h(\d+)", task).groups() for task in tasks]
    assert sorted(n for a, b in runs for n in range(int(a), int(b) + 1)) == list(range(1, 101))


def test_a_finished_review_is_deepened_once(repo, server):
    repo.change(QUEUE, QUEUE_CHANGE)
    reviewed()
    assert verdict(reviewed(deep=True, model="none")) == "READY"
    before = len(server.requests)
    reviewed(deep=True)
    assert jobs(server, before) == ["flagged"] * 4
    reviewed(deep=True)
    assert len(server.requests) == before + 4


def test_nothing_counts_as_read_until_every_pass_has_ended(repo, server):
    repo.change(QUEUE, QUEUE_CHANGE)
    server.reply = seats(flagged=lambda request: [text("garbage")] if is_deep(request) else [])
    assert verdict(reviewed(deep=True)) == "INCOMPLETE"
    before, server.reply = len(server.requests), seats()
    assert verdict(reviewed(deep=True)) == "READY"
    assert [job_of(request) for request in server.requests[before:]].count("flagged") == 4
