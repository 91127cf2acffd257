"""Files that git ignored when a round began."""

import pytest

from rennet_tui.engine.rounds import receipts
from rennet_tui.review.round_words import ignored_lines, receipt_line
from tests.reviews import QUEUE, QUEUE_CHANGE, opened
from tests.rounds import ask, on_disk, redo, undo, work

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
