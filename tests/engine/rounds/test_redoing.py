"""Undo sets aside whatever it removes or overwrites, and redo brings it back."""

import asyncio
import errno
import threading
from pathlib import Path

import pytest

from rennet_tui.changes.checkpoints import set_aside as setting_aside
from rennet_tui.changes.checkpoints import taking
from rennet_tui.engine import api, background
from rennet_tui.engine.resuming import resume
from rennet_tui.engine.rounds.running import run_round
from rennet_tui.engine.rounds.undoing import undo_round
from rennet_tui.review.errors import IncompleteError, RennetError
from tests.replies import bug, seats
from tests.reviews import QUEUE, QUEUE_CHANGE, complete, opened, reviewed
from tests.rounds import MEND, all_addressed, ask, on_disk, redo, set_aside, states, undo, work


@pytest.fixture
def session(repo):
    repo.change(QUEUE, QUEUE_CHANGE)
    made = opened(model="none")
    ask(made)
    return made


def test_what_the_user_wrote_during_a_round_is_set_aside_and_comes_back(session, repo):
    before = on_disk(repo.path)
    complete(session, run_round(session, "manual"))
    mine = {
        "notes.md": b"notes\r\n",
        "queue/stop.py": b"edit",
        "a/b.png": b"\0\xff",
        ".env": b"A=1",
    }
    repo.write(mine)
    after = on_disk(repo.path)

    done = undo(session)

    assert (on_disk(repo.path), set_aside(done)) == (before, mine)
    assert Path(done.folder).parent.stat().st_mode & 0o077 == 0 and done.folder in done.label
    redo(session)
    assert on_disk(repo.path) == after
    with pytest.raises(RennetError, match="no undo to take back"):
        redo(session)


def test_force_sets_later_edits_aside_in_both_directions(session, repo):
    work(session, f"{MEND}; echo new > new.py; rm queue/stop.py")
    first = {"new.py": b"first", "queue/stop.py": b"first too"}
    repo.write(first)
    assert set_aside(undo(session, force=True)).items() >= first.items()
    second = {"new.py": b"second", "queue/retry.py": b"second too"}
    repo.write(second)
    edited = on_disk(repo.path)

    with pytest.raises(RennetError, match=r"not redone: new\.py, queue/retry\.py changed"):
        redo(session)

    assert on_disk(repo.path) == edited
    assert set_aside(redo(session, force=True)).items() >= second.items()
    assert {path: (repo.path / path).read_bytes() for path in first} == first


def test_files_too_large_to_copy_are_moved_back_or_set_aside(session, repo, monkeypatch):
    monkeypatch.setattr(taking, "FILE_BYTES", 1000)
    repo.write({"one.bin": "1" * 2000, "two.bin": "2" * 2000})
    before = on_disk(repo.path)
    work(session, "touch -r one.bin two.bin")
    work_on = "mkdir var; mv one.bin two.bin var; head -c 3000 /dev/zero > new.bin"
    work(session, work_on)
    after = on_disk(repo.path)

    assert set_aside(undo(session)) == {"new.bin": bytes(3000)}
    assert on_disk(repo.path) == before
    redo(session)
    assert on_disk(repo.path) == after


def test_redo_names_a_file_that_was_taken_out_of_the_folder(session, repo):
    work(session, f"{MEND}; echo kept > kept.py; echo gone > gone.py")
    folder = Path(undo(session).folder)
    (folder / "gone.py").unlink()
    (folder / "kept.py").rename(repo.path / "kept.py")

    with pytest.raises(RennetError, match=r": gone\.py cannot be restored"):
        redo(session)

    assert redo(session, force=True).left == ("gone.py",)
    assert repo.git("status", "-s") == "M queue/retry.py\n?? kept.py"


@pytest.mark.parametrize("failing", range(5))
def test_an_undo_that_fails_at_any_move_loses_nothing_and_can_be_run_again(
    session, repo, monkeypatch, failing
):
    """The git directory is on another file system here, so that each move is a copy."""
    repo.commit({".gitignore": "/data\n"})
    repo.write({"data": "rows"})
    before = on_disk(repo.path)
    work(session, f"{MEND}; echo new > new.py; rm queue/stop.py; mv data moved; echo x > z.py")
    after, moves = on_disk(repo.path), iter(range(100))

    def rename(*_):
        raise OSError(errno.ENOSPC if next(moves) == failing else errno.EXDEV, "No")

    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(IncompleteError, match="Stopped halfway"):
        undo(session)

    undo(session)
    assert on_disk(repo.path) == before
    redo(session)
    assert on_disk(repo.path) == after


def test_quitting_waits_for_an_undo_and_other_work_goes_on_meanwhile(session, repo, monkeypatch):
    before = on_disk(repo.path)
    work(session, f"{MEND}; echo new > new.py")
    begun, go, move = threading.Event(), threading.Event(), setting_aside.move_file

    def slow_move(*places):
        begun.set()
        assert go.wait(20)
        move(*places)

    async def until_quitting():
        try:
            await asyncio.Event().wait()
        finally:
            go.set()

    monkeypatch.setattr(setting_aside, "move_file", slow_move)
    monkeypatch.setattr(background, "CLOSE_SECONDS", 0)
    thread = background.Background()
    thread.start(until_quitting())
    thread.start(undo_round(session))
    assert begun.wait(20)
    thread.close()

    assert session.review.rounds[0].undone and on_disk(repo.path) == before


def test_redo_returns_asks_and_boards_in_order_for_no_turn(repo, server):
    repo.change(QUEUE, QUEUE_CHANGE)
    server.reply = seats(flagged=[bug("Stop leaves the timer", "h2")], other=all_addressed)
    session = reviewed(verify=False)
    ask(session)
    server.reply = seats(other=all_addressed)
    work(session, "echo pass > queue/retry.py")
    ask(session, path="queue/names.py")
    work(session, "echo more >> queue/names.py")
    then, sent = session.review, len(server.requests)
    undo(session)
    undo(session)

    assert redo(session).round == 1
    assert states(session) == {"A1": "addressed", "A2": "staged"}
    assert redo(session).round == 2
    complete(session, resume(session))

    assert (session.review.asks, session.review.latest.boards) == (then.asks, then.latest.boards)
    assert len(server.requests) == sent


def test_an_undo_is_not_taken_back_under_a_later_round(session):
    work(session)
    undo(session)
    work(session, "touch other.py")
    with pytest.raises(RennetError, match="no undo to take back"):
        redo(session)
    undo(session)
    assert redo(session).round == 2


@pytest.mark.parametrize(("reopened", "state"), [(False, "addressed"), (True, "staged")])
def test_undo_closes_an_earlier_ask_that_the_round_had_opened_again(repo, server, reopened, state):
    repo.change(QUEUE, QUEUE_CHANGE)
    server.reply = seats(other=all_addressed)
    session = reviewed()
    ask(session)
    work(session, MEND)
    ask(session, "Start again")
    server.reply = seats()
    work(session, "git checkout queue/retry.py")
    assert session.review.asks["A1"].is_open
    if reopened:
        api.reopen_asks(session, ["A1"])

    undo(session)
    assert session.review.asks["A1"].state == state
    redo(session)
    assert session.review.asks["A1"].is_open
