"""Deleting a review deletes all that was kept for it, but no only copy of a user's file."""

import sqlite3

import pytest

from rennet_tui.engine import api, stored
from rennet_tui.engine.locks import BusyError, lock_review
from rennet_tui.engine.rounds.running import run_round
from rennet_tui.review.errors import IncompleteError
from rennet_tui.store import database
from rennet_tui.store.log import Store
from tests.reviews import QUEUE, QUEUE_CHANGE, complete, opened
from tests.rounds import MEND, ask, redo, undo, work


@pytest.fixture
def session(repo):
    repo.change(QUEUE, QUEUE_CHANGE)
    made = opened(model="none")
    ask(made, "Words of my ask")
    return made


def delete(session):
    return api.delete_reviews([session.review.id], session.settings)


def holding(text, *folders):
    files = (file for folder in folders for file in folder.rglob("*") if file.is_file())
    return [file for file in files if text.encode() in file.read_bytes()]


def test_no_copy_stays_in_the_git_directory_or_the_stores_files(session, repo, home):
    repo.write({".env": "PASSWORD=made-up-Zr41\n"})
    work(session, f"{MEND}; echo A=1 >> .env")
    assert holding("made-up-Zr41", repo.path / ".git") and holding("Words of my ask", home)

    assert delete(session) == []  # while the session still has the store open

    assert holding("made-up-Zr41", repo.path / ".git") == holding("Words of my ask", home) == []
    assert {file.name for file in (repo.path / ".git/rennet").rglob("*") if file.is_file()} <= {
        "worker.lock"
    }


def test_what_undo_set_aside_stays_unless_git_or_the_checkout_has_it(session, repo):
    work(session, f"{MEND}; echo mine > notes.md; echo twin > twin.md")
    undo(session)
    redo(session)
    undo(session)
    repo.write({"twin.md": "twin\n"})

    notes, retry = delete(session)

    assert (notes.name, notes.read_text(), retry.name) == ("notes.md", "mine\n", "retry.py")
    assert notes.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("is_open", [False, True])
def test_an_uncommitted_file_that_the_worker_destroyed_stays(session, repo, is_open):
    repo.write({".env": "A=only\n", "notes.md": "only notes\n", "moved.md": "moved\n"})
    if is_open:
        complete(session, run_round(session, "manual"))
        repo.write({".env": "B=1\n", "notes.md": None, "moved.md": None, "there.md": "moved\n"})
    else:
        work(session, "echo B=1 > .env; rm notes.md queue/stop.py; mv moved.md there.md")

    kept = delete(session)

    assert {f.name: f.read_text() for f in kept} == {".env": "A=only\n", "notes.md": "only notes\n"}
    assert sorted(holding("only", repo.path / ".git/rennet")) == kept
    assert all(file.stat().st_mode & 0o077 == 0 for file in kept)


def test_a_review_cannot_start_to_run_while_it_is_being_deleted(session, monkeypatch):
    real, refused = Store.delete, []

    def meanwhile(store, reviews):
        with pytest.raises(BusyError) as busy, lock_review(session):
            pass
        refused.append(busy)
        real(store, reviews)

    monkeypatch.setattr(Store, "delete", meanwhile)
    delete(session)
    assert refused and stored.stored_reviews() == []


def test_a_reader_that_keeps_traces_in_the_store_is_reported(session, home, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0)
    reader = sqlite3.connect(home / "reviews.db")
    reader.execute("BEGIN").execute("SELECT count(*) FROM events").fetchall()

    with pytest.raises(IncompleteError, match="another program is reading"):
        delete(session)

    reader.rollback()
    assert holding("Words of my ask", home)
    api.delete_reviews([], session.settings)
    assert not holding("Words of my ask", home)
    reader.close()


def test_what_was_set_aside_outlives_a_linked_worktree(repo, tmp_path, monkeypatch):
    repo.change(QUEUE, QUEUE_CHANGE).git("worktree", "add", "-qb", "linked", "../linked")
    monkeypatch.chdir(tmp_path / "linked")
    ask(session := opened(model="none"))
    work(session, "echo mine > notes.md")
    undo(session)
    monkeypatch.chdir(repo.path)
    repo.git("worktree", "remove", "../linked")

    assert [file.read_text() for file in delete(session)] == ["mine\n"]


def test_what_a_deleted_review_left_is_not_mixed_up_with_the_next_one_of_its_id(session, repo):
    work(session, "echo first > notes.md")
    undo(session)
    (first,) = delete(session)
    ask(again := opened(model="none"))
    work(again, "echo second > notes.md")

    undo(again)
    redo(again)

    assert again.review.id == session.review.id
    assert (first.read_text(), (repo.path / "notes.md").read_text()) == ("first\n", "second\n")
