"""A round on text that is not UTF-8."""

import pytest

from rennet_tui.changes.git.repository import Repository
from rennet_tui.engine.workers.editing import FileEditor
from rennet_tui.review.errors import RennetError
from tests.reviews import reviewed
from tests.rounds import ask, is_report, work
from tests.servers.messages import task_of


def test_the_built_in_worker_keeps_a_files_encoding_or_refuses(repo):
    def saved(text):
        return {"a.c": text.encode("cp932"), "a.ini": f"\ufeff{text}".encode("utf-16-be")}

    twin = b"\x87\x90\n"  # cp932 has two codes for this character, and would write the other
    files = {".gitattributes": "*.c encoding=cp932\n", "twin.c": twin + b"old\n", "ascii.c": "old"}
    repo.commit(files | saved("在庫\r\nold\r\n"))
    editor = FileEditor(Repository.find(repo.path), repo.path / "home")

    for path, content in (saved("在庫\r\n注文\r\n") | {"ascii.c": "注文".encode("cp932")}).items():
        editor.edit(path, "old", "注文")
        assert (repo.path / path).read_bytes() == content
    for path, old, new in (("twin.c", "old", "new"), ("a.c", "注文", "🙂")):
        before = (repo.path / path).read_bytes()
        with pytest.raises(RennetError):
            editor.edit(path, old, new)
        assert (repo.path / path).read_bytes() == before


def test_the_report_reads_a_workers_edit_as_text(repo, server, tmp_path):
    repo.change({".gitattributes": "*.c encoding=cp932\n"}, {"a.c": "在庫\n".encode("cp932")})
    (tmp_path / "a.c").write_bytes("注文\n".encode("cp932"))
    session = reviewed()
    ask(session, path="a.c", line=1)

    work(session, f"cp {tmp_path / 'a.c'} a.c")

    (request,) = filter(is_report, server.requests)
    assert "-在庫\n+注文" in task_of(request)
