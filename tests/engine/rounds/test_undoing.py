import os

import pytest

from rennet_tui.changes.checkpoints import taking
from rennet_tui.engine.resuming import resume
from rennet_tui.review.errors import RennetError
from tests.replies import bug, seats
from tests.repos import Repo
from tests.reviews import QUEUE, QUEUE_CHANGE, complete, opened, reviewed
from tests.rounds import MEND, TOKEN, all_addressed, ask, on_disk, redo, states, stored, undo, work


@pytest.fixture
def session(repo):
    repo.change(QUEUE | {".gitignore": "*.log\nbuild/\n"}, QUEUE_CHANGE)
    made = opened(model="none")
    ask(made)
    return made


def collect_garbage(repo):
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")


def test_undo_restores_bytes_modes_and_links_after_git_gc(session, repo):
    repo.git("config", "core.autocrlf", "true")
    repo.git("config", "filter.shout.clean", "tr a-z A-Z")
    repo.commit({".gitattributes": "*.up filter=shout\n", "a.up": "quiet\n", "mixed": b"a\r\nb\n"})
    odd = os.fsdecode(b"caf\xe9 -\n.txt")
    repo.write({"queue/stop.py": "dirty\n", "bin": b"\0\xff", odd: "x", "f": "1", "d/x": "2"})
    (repo.path / "bin").chmod(0o640)
    (repo.path / "link").symlink_to("queue")
    (repo.path / "empty").mkdir()
    before = on_disk(repo.path)

    one = work(
        session,
        'for f in a.up mixed queue/stop.py caf*; do echo more >> "$f"; done; chmod 600 bin;'
        "chmod +x queue/names.py; rm link queue/retry.py; echo file > link; echo n > empty/new;"
        "mkdir -p new/deep; echo n > new/deep/n; rm -r f d; mkdir f; echo 3 > f/x; ln -s f d",
    )
    assert len(one.receipt.paths) == 14
    after = on_disk(repo.path)
    collect_garbage(repo)
    undo(session)

    assert on_disk(repo.path) == before
    redo(session)
    assert on_disk(repo.path) == after
    undo(session)
    assert on_disk(repo.path) == before


def test_undo_survives_the_loss_of_the_commit_that_the_round_began_on(session, repo):
    before = on_disk(repo.path)
    work(session, f"{MEND}; git commit -qa --amend -m Mended")
    collect_garbage(repo)

    assert "commits stay" in undo(session).label
    assert on_disk(repo.path) == before


def test_edits_in_a_submodule_are_seen_and_undone(session, repo, tmp_path):
    Repo(tmp_path / "library").commit({"lib.py": "a = 1\n", ".gitignore": "*.o\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "lib")
    repo.write({"lib/mine.o": "mine"})
    before = on_disk(repo.path)

    one = work(session, "cd lib; echo b >> lib.py; touch new.py; rm .gitignore")

    assert one.receipt.paths == ("lib/.gitignore", "lib/lib.py", "lib/new.py")
    undo(session)
    assert on_disk(repo.path) == before


def test_an_undo_that_was_cut_short_can_be_run_again(session, repo):
    before = on_disk(repo.path)
    work(session, f"{MEND}; touch new.py; rm queue/stop.py")
    repo.write({"new.py": None, "queue/stop.py": QUEUE["queue/stop.py"]})

    undo(session)

    assert on_disk(repo.path) == before


def test_the_same_file_under_another_letter_case_is_not_a_new_one(session):
    assert work(session, "ln queue/stop.py queue/Stop.py || true").receipt.paths == ()
    assert work(session, "mv queue/names.py queue/other.py").receipt.paths != ()


def test_ignore_rules_that_the_worker_edits_neither_expose_nor_hide_files(session, repo):
    repo.write({"logs/mine.log": "1", "build/out": "2", "draft.txt": "3"})
    before = on_disk(repo.path)

    one = work(session, "printf '*.txt\\nlogs/\\n' > .gitignore; touch new.txt logs/new.py")

    assert one.receipt.paths == (".gitignore", "logs/new.py", "new.txt")
    undo(session)
    assert on_disk(repo.path) == before


def test_what_the_worker_leaves_in_ignored_places_is_no_edit(session):
    assert work(session, "mkdir build; touch build/a b.log").receipt.outcome == "unchanged"
    one = work(session, "echo '*.tmp' >> .gitignore; touch c.log")
    assert one.receipt.paths == (".gitignore",)


def test_a_credential_is_restored_without_reaching_the_store(session, repo):
    repo.write({".env": "PASSWORD=hunter2\n", "t.py": f"t = '{TOKEN}'\n", "p.bin": "\0plain_old"})
    before = on_disk(repo.path)
    work(session, "echo A=1 >> .env; echo more >> t.py; rm p.bin")
    collect_garbage(repo)

    assert "plain_old" in stored(session)
    assert "hunter2" not in stored(session) and TOKEN not in stored(session)
    undo(session)
    assert on_disk(repo.path) == before


def test_undo_refuses_and_names_files_edited_since_and_leaves_others_alone(session, repo):
    work(session, f"{MEND}; echo new > new.py")
    repo.write({"new.py": "mine\n", "queue/stop.py": "also mine\n"})
    edited = on_disk(repo.path)

    with pytest.raises(RennetError, match=r"not undone: new\.py changed"):
        undo(session)

    assert on_disk(repo.path) == edited
    undo(session, force=True)
    assert repo.git("status", "-s") == "M queue/stop.py"


def test_not_even_a_forced_undo_edits_another_branch(session, repo):
    work(session, MEND)
    repo.git("switch", "-qc", "other")
    before = on_disk(repo.path)
    with pytest.raises(RennetError, match="it began on change"):
        undo(session, force=True)
    assert on_disk(repo.path) == before
    repo.git("switch", "-q", "change")
    undo(session)
    assert on_disk(repo.path) != before


def test_undo_never_writes_through_a_link_that_has_taken_a_folders_place(session, repo, tmp_path):
    work(session, "rm -r queue")
    (tmp_path / "elsewhere").mkdir()
    (repo.path / "queue").symlink_to(tmp_path / "elsewhere")

    with pytest.raises(RennetError, match="cannot be restored"):
        undo(session)

    assert on_disk(tmp_path / "elsewhere") == {}
    (repo.path / "queue").unlink()
    assert undo(session).restored == 3


def test_a_file_too_large_to_copy_is_named_and_never_deleted(session, repo, monkeypatch):
    monkeypatch.setattr(taking, "FILE_BYTES", 1000)
    repo.write({"big": "x" * 2000})
    work(session, f"{MEND}; echo y >> big")

    with pytest.raises(RennetError, match="big cannot be restored"):
        undo(session)

    assert undo(session, force=True).left == ("big",)
    assert repo.git("status", "-s") == "?? big"


def test_rounds_are_undone_one_at_a_time_with_their_asks_and_boards_for_no_turn(repo, server):
    repo.change(QUEUE, QUEUE_CHANGE)
    server.reply = seats(flagged=[bug("Stop leaves the timer", "h2")], other=all_addressed)
    session = reviewed(verify=False)
    first, anchor = session.review.latest, ask(session).anchor
    server.reply = seats(other=all_addressed)
    work(session, "echo pass > queue/retry.py")
    ask(session, "Add a third", "queue/names.py")
    work(session, "echo more >> queue/names.py")
    sent = len(server.requests)

    undo(session)
    assert states(session) == {"A1": "addressed", "A2": "staged"}
    undo(session)
    complete(session, resume(session))

    assert (states(session)["A1"], session.review.asks["A1"].anchor) == ("staged", anchor)
    assert (session.review.latest.boards, len(server.requests)) == (first.boards, sent)
    with pytest.raises(RennetError, match="no round to undo"):
        undo(session)
