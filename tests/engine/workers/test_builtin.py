import pytest
from hypothesis import given
from hypothesis import strategies as st

from rennet_tui.changes.git.repository import Repository
from rennet_tui.engine.rounds.running import run_round
from rennet_tui.engine.workers.editing import FileEditor, replace_once
from rennet_tui.review.errors import RennetError
from rennet_tui.review.wording.rounds import receipt_line
from tests.replies import seats
from tests.reviews import QUEUE, QUEUE_CHANGE, complete, opened, reviewed
from tests.rounds import PRIVATE_KEY, TOKEN, all_addressed, ask, on_disk, states, work
from tests.servers.messages import call, results_of, task_of, text


def built_in(server, *calls, **settings):
    """Runs a round whose worker makes these calls in one turn. Gives their results too."""
    session, others, results = reviewed(**settings), seats(other=all_addressed), []
    ask(session)

    def reply(request):
        if not task_of(request).startswith("# Work order"):
            return others(request)
        results[:] = results_of(request)
        return [text("A1: done.")] if results else list(calls)

    server.reply = reply
    complete(session, run_round(session))
    return session, results


def test_the_worker_reads_its_own_edits_runs_the_check_and_is_counted(repo, server):
    repo.change(QUEUE, QUEUE_CHANGE)

    session, results = built_in(
        server,
        call("edit", path="queue/retry.py", old="    return", new="    cancel(job)\n    return"),
        call("create", path="tests/test_it.py", text="cancel(None)\n"),
        call("delete", path="queue/stop.py"),
        call("read", path="queue/retry.py", start=3, end=3),
        call("search", pattern="cancel"),
        call("check"),
        check_command=f"seq 5000; echo {TOKEN}; exit 1",
    )

    (one,) = session.review.rounds
    assert one.receipt.paths == ("queue/retry.py", "queue/stop.py", "tests/test_it.py")
    assert "cancel(job)" in results[3] and "tests/test_it.py" in results[4]
    assert results[5].startswith("exit 1") and results[5].endswith("5000\n‹masked GitHub token›")
    assert one.output[-1] == "A1: done." and states(session) == {"A1": "addressed"}
    assert "· worker: " in receipt_line(session.review, one)
    assert session.review.usage().tokens.total == server.tokens_served


def test_nothing_private_is_read_and_there_is_no_check_unless_one_is_set(repo, server, tmp_path):
    repo.change(QUEUE | {".gitignore": "*.local\n"}, QUEUE_CHANGE)
    (tmp_path / "outside").write_text("hidden_1\n")
    (repo.path / "link").symlink_to(tmp_path / "outside")
    repo.write({".env": "A=hidden_2\n", "a.local": "hidden_3\n", ".git/note": "hidden_4\n"})
    repo.write({"open.py": f"shown_5 = '{TOKEN}'\n"})
    paths = ("../outside", str(tmp_path / "outside"), "link", ".env", "a.local", ".git/note")

    session, results = built_in(
        server,
        call("delete", path=".gitignore"),
        *(call("read", path=path) for path in (*paths, "open.py")),
        call("search", pattern=r"(hidden|shown)_[0-9]"),
        call("check"),
    )

    assert "shown_5" in results[-3] and "shown_5" in results[-2]
    assert "hidden_" not in server.sent_text() and TOKEN not in server.sent_text()
    assert "exit" not in results[-1]
    assert session.review.rounds[0].receipt.outcome == "unchanged"


def test_a_model_that_refuses_is_a_failed_worker(repo, server):
    repo.change(QUEUE, QUEUE_CHANGE)
    server.fault = lambda _, request: "refusal" if "Work order" in task_of(request) else None

    session, _ = built_in(server)

    assert session.review.rounds[0].receipt.outcome == "failed"
    assert states(session) == {"A1": "untouched"}


def test_writes_stay_on_ordinary_files_of_the_checkout(repo, tmp_path):
    repo.commit({"a.py": "a\n", ".gitignore": "build/\n", "key.txt": PRIVATE_KEY})
    (tmp_path / "outside").mkdir()
    (repo.path / "out").symlink_to(tmp_path / "outside")
    (repo.path / "hooks").symlink_to(".git/hooks")
    (repo.path / "dangling").symlink_to(tmp_path / "outside/new")
    repo.git("init", "-q", "inner")
    editor = FileEditor(Repository.find(repo.path), spare=repo.path / "home")
    before = on_disk(tmp_path)

    for path in (
        *("../x", str(tmp_path / "x"), "a/../../x", "out/x", "hooks/x", "dangling", "", "a\0b"),
        *(".git/x", ".GIT/x", "sub/.Git", ".git./x", ".g\u200cit/x", "git~1/x", "inner/x"),
        *(".env", "sub/.ENV.local", "build/x", "home/config.toml", "a.py", "a.py/x"),
    ):
        with pytest.raises(RennetError):
            editor.create(path, "x")
    with pytest.raises(RennetError, match="credentials"):
        editor.edit("key.txt", "BEGIN", "")

    assert on_disk(tmp_path) == before and not (repo.path / ".git/x").exists()
    editor.create(".github/.env.example", "A=\n")
    assert (repo.path / ".github/.env.example").read_text() == "A=\n"


def test_an_edit_keeps_the_mode_and_every_byte_around_it(repo):
    repo.commit({"a.py": b"\xef\xbb\xbf# caf\xe9\r\none\r\ntwo\r\nbare\nlast"})
    (repo.path / "a.py").chmod(0o750)

    FileEditor(Repository.find(repo.path), repo.path / "home").edit("a.py", "one\ntwo", "one\n2\n3")

    expected = b"\xef\xbb\xbf# caf\xe9\r\none\r\n2\r\n3\r\nbare\nlast"
    assert on_disk(repo.path)["a.py"] == ("0o100750", expected)


@given(*[st.text("ab\n", max_size=6)] * 4, st.sampled_from(["\n", "\r\n"]))
def test_an_edit_is_a_plain_replacement_in_the_files_own_line_ends(head, old, new, tail, end):
    def saved(text):
        return text.replace("\n", end)

    for old_text, new_text in ((f"X{old}", new), (f"{old}X", f"{new}Y")):
        edited = replace_once(saved(f"z\n{head}{old_text}{tail}"), old_text, new_text)
        assert edited == saved(f"z\n{head}{new_text}{tail}")


def test_a_masked_line_can_be_quoted_but_never_written_or_probed():
    source, masked = f"a = 1\nt = '{TOKEN}'\n", "t = '‹masked GitHub token›'"

    assert replace_once(source, f"a = 1\n{masked}", f"a = 2\n{masked}") == source.replace(
        "1\n", "2\n"
    )
    for old, new in ((masked, "t = ''"), ("t = ", "u = "), ("a = 1", masked), (TOKEN[:9], "")):
        with pytest.raises(RennetError):
            replace_once(source, old, new)


def test_no_tool_reaches_an_ignored_file_that_an_earlier_worker_exposed(repo, server):
    repo.change(QUEUE | {".gitignore": "*.local\n"}, QUEUE_CHANGE)
    repo.write({"a.local": "hidden_1\n", "b.local": "hidden_2\n", "c.py": "shown_3\n"})
    ask(earlier := opened(model="none"))
    work(earlier, "rm .gitignore; git add a.local c.py; git commit -qam Add")

    _, results = built_in(
        server,
        *(call("read", path=path) for path in ("a.local", "b.local")),
        *(call("delete", path=path) for path in ("a.local", "b.local")),
        call("search", pattern=r"(hidden|shown)_[0-9]"),
    )

    assert "shown_3" in results[-1] and "hidden_" not in server.sent_text()
    assert len(list(repo.path.glob("*.local"))) == 2
