"""A round on text that is not UTF-8."""

from tests.reviews import reviewed
from tests.rounds import ask, is_report, work
from tests.servers.messages import task_of


def test_the_report_reads_a_workers_edit_as_text(repo, server, tmp_path):
    repo.change({".gitattributes": "*.c encoding=cp932\n"}, {"a.c": "在庫\n".encode("cp932")})
    (tmp_path / "a.c").write_bytes("注文\n".encode("cp932"))
    session = reviewed()
    ask(session, path="a.c", line=1)

    work(session, f"cp {tmp_path / 'a.c'} a.c")

    (request,) = filter(is_report, server.requests)
    assert "-在庫\n+注文" in task_of(request)
