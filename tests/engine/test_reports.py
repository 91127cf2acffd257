import re

import pytest

from rennet_tui.engine import api
from rennet_tui.review.errors import RennetError
from tests.pulls import source
from tests.replies import bug, item, seats
from tests.reviews import QUEUE, QUEUE_CHANGE, complete, reviewed
from tests.rounds import TOKEN, all_addressed, ask, is_report, on_disk, states, work
from tests.servers.messages import task_of

RETRY = QUEUE_CHANGE["queue/retry.py"]
MENDED = {"queue/retry.py": RETRY + "cancel(job)\n"}


@pytest.fixture
def asked(repo, server):
    repo.change(QUEUE, QUEUE_CHANGE)
    server.reply = seats(other=all_addressed)
    ask(reviewed())
    return repo


def turns(server):
    return [task_of(request) for request in server.requests if is_report(request)]


def rows(session):
    return [(row.ask, row.outcome) for row in session.review.reports[-1].rows]


def test_an_outside_edit_settles_an_ask_until_it_is_taken_back(asked, server):
    asked.write(MENDED | {"notes.py": "unrelated = 1\n"})
    server.reply = seats(other=[item("addressed", "Cancelled", id="A1", text="e1")])
    assert rows(reviewed()) == [("A1", "addressed"), (None, "beyond")]
    asked.commit({"notes.py": "unrelated = 2\n"})
    assert states(reviewed()) == {"A1": "addressed"} and len(turns(server)) == 1

    asked.write(QUEUE_CHANGE)
    session = reviewed()

    assert states(session) == {"A1": "staged"} and len(turns(server)) == 1
    assert "taken back" in session.review.reports[-1].rows[0].reason


@pytest.mark.parametrize(
    ("edit", "costs"),
    [
        ({"queue/names.py": "FIRST = 'z'\n"}, 0),
        ({"queue/stop.py": QUEUE["queue/stop.py"] + "    job.timer.cancelled = True\n"}, 1),
        ({"queue/caller.py": "schedule(None, None)\n"}, 1),
    ],
)
def test_only_an_edit_that_may_bear_on_an_ask_costs_a_turn(asked, server, edit, costs):
    asked.write(edit)
    assert rows(reviewed())[0] == ("A1", "addressed" if costs else "untouched")
    assert len(turns(server)) == costs


def test_an_ask_is_judged_by_every_edit_since_it_was_written_and_no_earlier_one(asked, server):
    server.reply = seats(other=[item("partial", "Half", id="A1", text="e1")])
    asked.write(MENDED)
    ask(reviewed(), "Name it better", "queue/names.py", 1)
    asked.write({"queue/names.py": "FIRST = 'timer'\nSECOND = 'b'\n"})
    server.reply = seats(
        other=[item("addressed", "Done", id=key, text="e2") for key in ("A1", "A2")]
    )

    session = reviewed()

    assert "+cancel(job)" in turns(server)[-1] and "+FIRST = 'timer'" in turns(server)[-1]
    assert re.findall(r"Only these edits came after it: (.*)", turns(server)[-1]) == ["e1"]
    assert states(session) == {"A1": "addressed", "A2": "staged"}  # A2 cited the earlier edit


def test_an_ask_that_was_fixed_outside_is_not_sent_to_a_worker(asked, server):
    session = reviewed()
    asked.write(MENDED)
    session.settings = session.settings.replace(worker_command="touch ran")
    complete(session, api.run_round(session, "command"))
    assert states(session) == {"A1": "addressed"} and session.review.rounds == ()
    assert session.review.latest.settled and not (asked.path / "ran").exists()


def test_a_fix_that_has_become_part_of_the_base_still_stands(asked):
    fix = {"queue/stop.py": QUEUE["queue/stop.py"] + "    job.timer.cancel()\n"}
    asked.commit(fix)
    assert states(reviewed()) == {"A1": "addressed"}
    asked.git("switch", "-q", "main")
    asked.commit(fix)
    asked.git("rebase", "-q", "main", "change")
    assert states(reviewed()) == {"A1": "addressed"}


def test_the_reviewers_word_outlasts_later_reports(asked, server):
    asked.write(MENDED)
    session = reviewed()
    api.reopen_asks(session, ["A1"])
    assert work(session, "true").report[0].outcome == "untouched" and len(turns(server)) == 1
    api.finish_asks(session, ["A1"])
    asked.write(QUEUE_CHANGE)
    assert states(reviewed()) == {"A1": "addressed"}


def test_an_ask_left_unjudged_for_want_of_a_model_is_judged_once_there_is_one(asked):
    asked.write(MENDED)
    assert rows(reviewed(model="none")) == [("A1", "unjudged")]
    session = reviewed()
    assert rows(session) == [("A1", "addressed")] and len(session.review.reports) == 1


def test_a_fix_that_only_flagged_notices_still_has_the_ask_judged(repo, server):
    repo.change(QUEUE, QUEUE_CHANGE)
    server.reply = seats(flagged=[bug("It leaks", "h2")])
    api.stage_findings(reviewed(verify=False))
    repo.write({"elsewhere.py": "zzz = 1\n"})
    server.reply = seats(flagged=[item("fixed", "Gone", id="B1")], other=all_addressed)
    assert states(reviewed(verify=False)) == {"A1": "addressed"}


def test_viewed_marks_survive_on_the_lines_that_did_not_change(repo):
    repo.change(QUEUE, {"new.py": source()})
    session = reviewed(model="none")
    api.mark_viewed(session, session.review.latest.change.by_hunk)
    for edits, left in [
        ({"line_5": "x = 1"}, (4,)),
        ({"line_5": "x = 1", "line_9": "y = 1"}, (4, 8)),
        ({"line_1": None}, (3, 7)),
    ]:
        repo.write({"new.py": source(**edits)})
        review = reviewed(model="none").review
        (hunk,) = review.latest.change.by_hunk
        assert review.reading.lines_left == {hunk: left} and hunk not in review.reading.viewed


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_one_hunk_is_reverted_with_the_file_set_aside_and_can_be_brought_back(repo, ending):
    def written(**edits):
        return source(**edits).replace("\n", ending).encode()

    repo.change(QUEUE | {".gitattributes": "* text=auto\n"}, {"new.py": written()})
    reviewed(model="none")
    repo.write({"new.py": written(line_5="keep = 1", line_40="drop = 1"), "extra.py": "x = 1"})
    session, before = reviewed(model="none"), on_disk(repo.path)
    extra, file = api.changes_between(session, 1).change.files

    done = complete(session, api.revert_hunk(session, file, file.hunks[1]))

    assert (repo.path / "new.py").read_bytes() == written(line_5="keep = 1")
    assert (done.folder / "new.py").read_bytes() == before["new.py"][1]
    with pytest.raises(RennetError, match="changed since"):
        complete(session, api.revert_hunk(session, file, file.hunks[1]))
    complete(session, api.undo_revert(session, done))
    assert on_disk(repo.path) == before and session.review.latest.number == 4
    gone = complete(session, api.revert_hunk(session, extra, extra.hunks[0]))
    assert (
        "extra.py" not in on_disk(repo.path) and (gone.folder / "extra.py").read_text() == "x = 1"
    )


def test_a_revert_in_the_last_commit_is_followed_only_until_the_next_commit(repo):
    repo.commit({"a.py": source()})
    repo.commit({"a.py": source(line_5="keep = 1", line_40=f"t = '{TOKEN}'", line_50="drop = 1")})
    session = reviewed(model="none")
    (file,) = session.review.latest.change.files
    with pytest.raises(RennetError, match="secret"):
        complete(session, api.revert_hunk(session, file, file.hunks[1]))

    complete(session, api.revert_hunk(session, file, file.hunks[2]))

    assert reviewed(model="none").review.latest.change.files[0].hunks == file.hunks[:2]
    repo.commit({})
    for _ in range(2):
        assert reviewed(model="none").review.latest.change.files[0].additions == 1


@pytest.mark.parametrize(
    ("setting", "costs"), [("timeout: 3", 1), ('  "timeout": 3,', 1), ("colour: red", 0)]
)
def test_a_setting_that_the_asked_line_reads_may_answer_the_ask(repo, server, setting, costs):
    repo.change(QUEUE, {"waiting.py": "wait(config.timeout)\n"})
    server.reply = seats(other=all_addressed)
    ask(reviewed(model="none"), "Far too long", "waiting.py", 1)
    repo.write({"app.yml": f"{setting}\n"})
    reviewed()
    assert len(turns(server)) == costs


def test_an_ask_follows_a_rename_that_neither_diff_shows(repo):
    fresh = "".join(f"fresh_{n} = {n}\n" for n in range(9))
    repo.change({"old.py": source()}, {"old.py": source(line_5="x = 1"), "new.py": fresh})
    session = reviewed(model="none")
    for path in ("old.py", "new.py"):
        ask(session, "Mend it", path, 5)
    repo.git("switch", "-q", "main")
    repo.git("mv", "old.py", "moved.py")
    repo.commit({})
    repo.git("rebase", "-q", "main", "change")
    repo.git("mv", "new.py", "newer.py")
    repo.write({"newer.py": f"import os\n{fresh}"})

    anchors = [each.anchor for each in reviewed(model="none").review.asks.values()]

    assert [(a.place, a.lost) for a in anchors] == [("moved.py:5", False), ("newer.py:6", False)]
