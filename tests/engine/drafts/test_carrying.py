import pytest

from rennet_tui.engine.api import add_ask, anchor_at
from rennet_tui.engine.stored import open_stored
from rennet_tui.review.boards.verdict import verdict_of
from rennet_tui.review.change import Target
from rennet_tui.review.reading import FindingDismissed, HunksViewed
from rennet_tui.review.settings import Settings
from rennet_tui.review.state import TargetFollowed
from tests.replies import bug, item, label_of, labels_in, packet_of, seats
from tests.reviews import QUEUE, QUEUE_CHANGE, board, jobs, modules, request_for, reviewed, titles
from tests.servers.messages import task_of

RETRY = QUEUE_CHANGE["queue/retry.py"]


@pytest.fixture
def first(repo, server):
    repo.change(QUEUE, QUEUE_CHANGE | modules(30))
    server.reply = seats(
        sequence=lambda r: [
            item("step", "Values", "h1-h30"),
            item("step", "Retry later", label_of(r, "SECOND"), label_of(r, "at=job")),
        ],
        flagged=lambda r: [
            bug("Stop leaves the timer", f"{label_of(r, 'at=job')} timers.add(job,")
        ],
    )
    session = reviewed()
    server.reply = seats()
    server.requests.clear()
    server.bills.clear()
    return session


def test_a_rebase_that_changes_no_hunk_costs_no_turn(repo, server, first):
    ask = add_ask(first, "Cancel it", anchor_at(first, "queue/retry.py", 2))
    repo.git("switch", "-q", "main")
    repo.commit({"queue/retry.py": "import a\nimport b\n\n\n" + QUEUE["queue/retry.py"]})
    repo.git("rebase", "-q", "main", "change")
    session = reviewed()
    assert (session.review.latest.number, server.requests) == (2, [])
    [finding] = board(session, "flagged").elements
    assert (finding.id, finding.age, finding.citations[0].line) == ("B1", "carried", 6)
    assert session.review.asks[ask.id].anchor.line == 6
    assert session.review.latest.coverage == first.review.latest.coverage
    assert session.review.generations[0] == first.review.latest


def test_seats_get_only_the_changed_hunk_and_the_elements_on_it(repo, server, first):
    first.emit(HunksViewed(hunks=first.review.latest.change.sent))
    repo.write({"queue/retry.py": RETRY.replace("job.reset", "job.reset + 1")})
    server.reply = seats(sequence=lambda r: [item("step", "Retry after", *labels_in(r), id="S2")])
    session = reviewed()
    assert all(len(labels_in(request)) == 1 for request in server.requests)
    assert "value_1_" not in server.sent_text()
    assert (
        "+    timers.add(job, at=job.reset)" in packet_of(server.requests[0]).split("no longer")[1]
    )
    assert server.billed_bytes < 20_000
    values, retry = board(session, "sequence").elements
    assert (values.age, retry.age, len(retry.hunks)) == ("carried", "reworked", 2)
    latest = session.review.latest
    assert latest.coverage.explained == latest.coverage.hunks
    assert len(set(latest.change.sent) - session.review.reading.viewed) == 1


def test_an_edited_hunk_keeps_its_step_but_is_no_longer_noise(repo, server):
    repo.change(QUEUE, QUEUE_CHANGE)
    server.reply = seats(
        sequence=[item("step", "Later", "h2")], noise=[item("noise", "Idle", "h1")]
    )
    reviewed()
    repo.write({path: f"{text}more()\n" for path, text in QUEUE_CHANGE.items()})
    server.reply = seats()
    session = reviewed()
    assert "S1 step: Later\n at h2" in task_of(request_for(server, "sequence"))
    assert session.review.latest.coverage.label == "2 hunks: 1 explained · 1 unexplained"


def test_a_step_that_only_gains_a_hunk_keeps_its_text(repo, server):
    repo.change(QUEUE, QUEUE_CHANGE)
    server.reply = seats(sequence=[item("step", "Later", "h1-h2", text="Mind the clock.")])
    reviewed()
    repo.write({"queue/wait.py": "WAIT = 1\n"})
    server.reply = seats(sequence=[item("step", "Later", "h3", id="S1")])
    [step] = board(reviewed(), "sequence").elements
    assert (step.text, len(step.hunks)) == ("Mind the clock.", 3)


def test_a_fix_in_another_file_has_the_finding_looked_at_again(repo, server, first):
    repo.write({"queue/stop.py": QUEUE["queue/stop.py"] + "    job.timer.cancel()\n"})
    server.reply = seats(flagged=[item("fixed", "stop() now cancels it", id="B1")])
    session = reviewed()
    assert "B1 bug: Stop leaves the timer" in task_of(request_for(server, "flagged"))
    [finding] = board(session, "flagged").elements
    assert (finding.ruling.outcome, finding.ruling.reason) == ("fixed", "stop() now cancels it")
    assert verdict_of(session.review.latest, ()).name == "READY"


@pytest.mark.parametrize("model", [None, "none"])
def test_a_finding_stays_until_a_seat_says_otherwise_even_if_its_code_is_gone(
    repo, server, first, model
):
    repo.write({"queue/retry.py": QUEUE["queue/retry.py"]})
    session = reviewed(model=model)
    assert titles(session, "flagged") == ["Stop leaves the timer"]
    assert verdict_of(session.review.latest, ()).name == "FIX_FIRST"


def test_a_hunk_that_only_vanished_is_a_change_too(repo, server, first):
    first.emit(FindingDismissed(finding="B1"))
    repo.write({"queue/names.py": QUEUE["queue/names.py"]})
    assert verdict_of(reviewed(model="none").review.latest, {"B1"}).name == "INCOMPLETE"
    session = reviewed()
    assert "+SECOND = 'b'" in packet_of(request_for(server, "flagged"))
    assert sorted(jobs(server)) == ["flagged", "sequence"]
    assert verdict_of(session.review.latest, {"B1"}).name == "READY"


@pytest.mark.parametrize("fresh", [False, True])
def test_a_dismissed_finding_stays_dismissed_when_it_is_found_again(repo, server, first, fresh):
    first.emit(FindingDismissed(finding="B1", reason="intended"))
    repo.write({"queue/retry.py": RETRY + "# More.\n"})
    server.reply = seats(
        flagged=[bug("Stop leaves a timer", "queue/retry.py:2 timers.add")],
        verifier=[item("duplicate", "The same timer", id="B2", refs=["B1"])],
    )
    session = reviewed(fresh=fresh)
    assert "B1 bug: Stop leaves the timer" in task_of(request_for(server, "verifier"))
    assert [finding.duplicate_of for finding in board(session, "flagged").elements] == [None, "B1"]
    assert verdict_of(session.review.latest, session.review.reading.dismissed).name == "READY"


def test_a_range_never_follows_another_branchs_working_tree(repo):
    repo.change(QUEUE, QUEUE_CHANGE)
    target = Target(kind="range", spec="main..change")
    first = reviewed(target, model="none")
    first.emit(
        TargetFollowed(follows=Target(kind="worktree", base=first.review.latest.change.base))
    )
    repo.write({"own.py": "own = 1\n"})
    assert "own.py" in reviewed(target, model="none").review.latest.change.by_path
    repo.git("switch", "-q", "main")
    for _ in range(2):
        assert reviewed(target, model="none").review.latest.change == first.review.latest.change


@pytest.mark.parametrize("rebased", [False, True])
def test_a_review_opens_whole_after_its_commits_are_gone(repo, server, rebased):
    repo.change(QUEUE, QUEUE_CHANGE)
    server.reply = seats(flagged=[bug("Stop leaves the timer", "queue/stop.py:4 def stop")])
    before, last = reviewed().review, "    return job"
    if rebased:
        repo.git("switch", "-q", "main")
        repo.commit({"queue/retry.py": QUEUE["queue/retry.py"] + "\n" * 9 + (last := "far = 1")})
        repo.git("rebase", "-q", "main", "change")
        before = reviewed().review
    repo.git("checkout", "-q", "--orphan", "other")
    repo.commit(dict.fromkeys(QUEUE))
    repo.git("branch", "-qD", "main", "change")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    session = open_stored(before.id, Settings())
    assert session.review == before
    assert max(session.tree().lines("queue/retry.py").items())[1] == last
    assert session.tree().lines("queue/retry.py", "old")[2] == "    timers.add(job)"
    assert session.tree().lines("queue/retry.py")[2] == "    timers.add(job, at=job.reset)"
    assert session.tree().lines("queue/stop.py")[4] == "def stop(job):"


@pytest.mark.parametrize("top", ["", "import a\n\n\n"], ids=["same base", "new base"])
def test_an_added_line_that_is_only_moved_is_read_again(repo, server, top):
    base = "def f():\n    a()\n    b()\n    c()\n"
    repo.change({"m.py": base}, {"m.py": base + "    lock()\n"})
    server.reply = seats(flagged=[bug("The lock comes last", "h1 lock()")])
    session = reviewed()
    first = session.emit(HunksViewed(hunks=session.review.latest.change.sent)).latest
    repo.git("switch", "-q", "main")
    repo.commit({"m.py": top + base, "other.py": "x = 1\n"})
    repo.git("switch", "-qC", "change")
    repo.commit({"m.py": top + base.replace("    a()", "    lock()\n    a()")})
    unread = reviewed(model="none").review.latest
    assert (unread.change.sent, unread.coverage.unread) == (first.change.sent, 1)
    assert not session.refresh().reading.viewed
    server.reply = seats(flagged=[item("fixed", "It comes first now", id="B1")])
    assert verdict_of(reviewed().review.latest, ()).name == "READY"


def test_a_refuted_finding_can_be_found_again_once_other_code_has_changed(repo, server):
    repo.change(QUEUE, QUEUE_CHANGE)
    found = bug("Stop leaves the timer", "queue/retry.py:2 timers.add", id="B1")
    server.reply = seats(flagged=[found], verifier=[item("refuted", "stop() guards it", id="B1")])
    assert verdict_of(reviewed().review.latest, ()).name == "READY"
    repo.write({"queue/stop.py": "def stop(job):\n    pass\n"})
    server.reply = seats(flagged=[found])
    assert verdict_of(reviewed().review.latest, ()) == ("FIX_FIRST", "B1 blocks")


def test_a_new_finding_under_a_dismissed_ones_id_is_not_dismissed(repo, server, first):
    first.emit(FindingDismissed(finding="B1"))
    repo.write({"queue/stop.py": "def stop(job):\n    pass\n"})
    server.reply = seats(flagged=[bug("Nothing stops", "queue/stop.py:2 pass", id="B1")])
    session = reviewed()
    assert titles(session, "flagged") == ["Stop leaves the timer", "Nothing stops"]
    assert verdict_of(session.review.latest, {"B1"}).name == "FIX_FIRST"


def test_flagged_hears_of_a_hunk_that_vanished_while_no_model_was_reading(repo, server, first):
    repo.write({"queue/names.py": QUEUE["queue/names.py"]})
    reviewed(model="none")
    repo.write({"more.py": "more = 1\n"})
    reviewed()
    assert "+SECOND = 'b'" in packet_of(request_for(server, "flagged"))


def test_a_reworded_message_redrafts_design_alone_and_a_new_one_does_not(repo, server, monkeypatch):
    repo.change(QUEUE, QUEUE_CHANGE)
    server.reply = seats(design=[item("mismatch", "It says otherwise", "h1")])
    assert "It says otherwise" in titles(reviewed(), "design")
    server.reply = seats(design=[item("value", "Retries wait", "h1")])
    server.requests.clear()

    repo.git("commit", "-q", "--amend", "-m", "Make retries wait")
    now = titles(reviewed(), "design")

    assert "Retries wait" in now and "It says otherwise" not in now
    assert set(jobs(server)) - {"noise"} == {"design"}
    server.requests.clear()
    monkeypatch.setattr("rennet_tui.changes.intent.COMMITS", 2)
    for message in ("Second", "Third, which leaves no room for the first"):
        repo.git("commit", "-q", "--allow-empty", "-m", message)
        assert "Retries wait" in titles(reviewed(), "design") and server.requests == []
