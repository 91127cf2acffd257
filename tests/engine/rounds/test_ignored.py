"""Files that git ignored when a round began."""

import pytest

from rennet_tui.engine.rounds import receipts
from rennet_tui.engine.rounds.running import run_round
from rennet_tui.review.boards.verdict import verdict_of
from rennet_tui.review.change import Target
from rennet_tui.review.wording.rounds import ignored_lines, receipt_line
from tests.replies import seats
from tests.repos import Repo
from tests.reviews import QUEUE, QUEUE_CHANGE, complete, opened, reviewed
from tests.rounds import MEND, all_addressed, ask, on_disk, redo, stored, undo, work

IGNORED = {"local.py": "DB = 'private_1'\n", "data/rows.csv": "private_2\n", "data/b": "private_3"}


@pytest.fixture
def changed(repo):
    repo.change(QUEUE | {".gitignore": "/local.py\n/data/\n*.bak\n"}, QUEUE_CHANGE)
    repo.write(IGNORED)
    return repo


@pytest.fixture
def session(changed):
    made = opened(model="none")
    ask(made)
    return made


def named(one):
    return [(each.what, each.path, each.to) for each in one.receipt.ignored]


def test_the_receipt_names_those_that_the_worker_deleted_or_changed(session):
    assert named(work(session, "cat local.py; touch new.bak")) == []

    one = work(session, "rm local.py; echo more >> data/b")

    assert named(one) == [("deleted", "local.py", None), ("changed", "data/b", None)]
    assert one.receipt.outcome == "changed"
    assert "changed 2 ignored files" in receipt_line(session.review, one)


def test_many_are_named_by_their_folder(session, changed, monkeypatch):
    monkeypatch.setattr(receipts, "IGNORED_NAMED", 2)
    assert list(ignored_lines(work(session, "git clean -qfdx").receipt)) == [
        "Deleted 2 ignored files in data. Undo cannot restore that.",
        "Deleted the ignored file local.py. Undo cannot restore that.",
    ]


@pytest.mark.parametrize(
    ("command", "to"),
    [
        ("mkdir var; mv data local.py var", "var/local.py"),
        ("cp local.py other.py; rm local.py", "other.py"),
        ("mv local.py local.bak", "local.bak"),
        ("mv local.py queue/stop.py", "queue/stop.py"),
    ],
)
def test_one_that_was_moved_is_named_and_undo_moves_it_back(session, changed, command, to):
    before = on_disk(changed.path)

    assert ("moved", "local.py", to) in named(work(session, command))

    after = on_disk(changed.path)
    assert undo(session).set_aside == () and on_disk(changed.path) == before
    redo(session)
    assert on_disk(changed.path) == after


@pytest.mark.parametrize(
    "command",
    [
        "echo '*.pyc' > .gitignore",
        "printf '!/data/\\n!local.py\\n' >> .gitignore",
        "rm .git/info/exclude",
        "git add -f local.py data mine.txt",
        "rm .gitignore; git add -A; git commit -qm All",
        "mv local.py queue/stop.py; mv data rows",
        "mkdir conf; mv local.py conf; echo more >> conf/local.py",
        "mv local.py settings.py; echo more >> settings.py",
        "(echo name; cat data/rows.csv) > table.csv; rm data/rows.csv",
        "cp local.py copy.py",
        "cp local.py copy.py; echo more >> copy.py",
        "(echo name; cat data/rows.csv) > table.csv",
        "mv local.py data/in.py; git add -f data/in.py",
        "cp local.py data/in.py; git add -f data/in.py",
    ],
)
def test_none_is_sent_or_stored_by_this_command_or_a_later_one(changed, server, command):
    changed.write({".git/info/exclude": "mine.txt\n", "mine.txt": "private_4"})
    server.reply = seats(other=all_addressed)
    session = reviewed()
    ask(session)

    one = work(session, f"{command}; echo 'public_1 = 1' > new.py")
    changed.commit({})
    later = reviewed(Target(kind="range", spec="main..change"))

    assert one.receipt.ignored and "public_1" in server.sent_text() and "public_1" in stored(later)
    assert "private_" not in server.sent_text() + stored(session) + stored(later)
    assert verdict_of(later.review.latest, ()).name == "NEEDS_HUMAN"


def test_a_copy_of_a_source_is_read_although_its_build_is_ignored(session, changed):
    source = "one()\ntwo()\nthree()\n"
    changed.commit({"source.js": source})
    changed.write({"data/built.js": f"'use strict'\n{source}"})
    assert not work(session, "cp source.js other.js; echo 'four()' >> other.js").receipt.ignored
    assert session.review.latest.change.by_path["other.js"].is_sent


def test_one_that_only_an_earlier_commit_of_the_worker_holds_stays_unread(session):
    commit = "git commit -qm One"
    work(session, f"git add -f local.py; {commit}; git rm -q --cached local.py; {commit}")

    assert "private_" not in stored(opened(Target(kind="commit", spec="HEAD~"), model="none"))


def test_they_stay_unread_while_the_round_is_open_and_in_a_submodule(session, changed, tmp_path):
    Repo(tmp_path / "library").commit({"lib.py": "a = 1\n", ".gitignore": "own.py\n"})
    changed.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "lib")
    changed.write({"lib/own.py": "private_5\n"})
    work(session, "rm lib/.gitignore; echo public_1 > lib/new.py")
    complete(session, run_round(session, "manual"))
    changed.git("add", "-f", "local.py")

    staged = opened(Target(kind="staged"), model="none")

    assert "public_1" in stored(session) and "private_" not in stored(session) + stored(staged)


def test_the_user_can_have_one_reviewed(session, changed):
    work(session, f"{MEND}; git add -f local.py")
    changed.git("add", "-f", "data/b")  # the user's own doing, after the round

    assert "private_3" in (kept := stored(opened(model="none"))) and "private_1" not in kept
    (changed.path / ".git/rennet/private").write_bytes(b"\xef\xbb\xbfdata/\r\n")
    files = opened(model="none").review.latest.change.by_path
    assert (files["local.py"].withheld, files["data/b"].withheld) == (None, "ignored")


def test_a_path_is_ordinary_again_once_undo_has_taken_the_copy_away(session, changed):
    work(session, "cp local.py copy.py; cp local.py staged.py; git add staged.py")
    undo(session)
    redo(session)
    assert "private_" not in stored(session)
    undo(session)

    work(session, "echo public_1 > copy.py")

    assert "copy.py" in session.review.latest.change.by_path and "public_1" in stored(session)
    assert "private_" not in stored(opened(Target(kind="staged"), model="none"))


def test_one_that_is_now_in_the_base_is_not_stored_when_it_is_cited(session, changed):
    work(session, "git add -f local.py; git commit -qm Add")
    changed.commit({"later.py": "later = 1\n"})
    tree = opened(Target(kind="commit", spec="HEAD"), model="none").tree()

    assert tree.blob("queue/stop.py") and tree.blob("local.py") is None


def test_a_round_that_the_first_release_began_has_no_survey_and_still_undoes(session, changed):
    before = on_disk(changed.path)
    complete(session, run_round(session, "manual"))
    next(changed.path.glob(".git/rennet/*/ignored")).unlink()
    next(changed.path.glob(".git/rennet/private-*")).unlink()
    changed.write({".gitignore": None})

    undo(session)

    assert on_disk(changed.path) == before
    redo(session)
    assert "private_" not in stored(session)
