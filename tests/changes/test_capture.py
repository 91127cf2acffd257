"""Awkward files and settings, and a repository that stays as it was."""

import io
import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rennet_tui.changes import capture
from rennet_tui.changes.git import limits
from rennet_tui.changes.git.repository import decoded
from rennet_tui.review.change import Change
from rennet_tui.review.errors import RennetError
from tests.changes.captured import applied, captured, changed, numbered, paths, rows

SHAPING = {
    "diff.noprefix": "true",
    "diff.mnemonicPrefix": "true",
    "diff.external": "false",
    "color.ui": "always",
    "color.grep": "always",
    "diff.suppressBlankEmpty": "true",
    "diff.submodule": "log",
    "diff.ignoreSubmodules": "all",
    "diff.context": "9",
    "diff.interHunkContext": "50",
    "diff.algorithm": "patience",
    "diff.renames": "false",
    "diff.renameLimit": "1",
    "diff.relative": "true",
    "core.abbrev": "5",
    "core.quotePath": "false",
    "core.bigFileThreshold": "1",
    "log.showSignature": "true",
    "format.pretty": "oneline",
    "i18n.logOutputEncoding": "UTF-16",
    "grep.column": "true",
    "grep.patternType": "fixed",
    "status.showUntrackedFiles": "no",
}


def git_files(repo):
    return {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()}


def test_git_settings_do_not_shape_the_change(repo, monkeypatch):
    text = numbered(40, "{}\n")
    repo.change(
        {"a.txt": text, "old": numbered(9)},
        {"a.txt": text.replace("\n7\n", "\nx\n").replace("20", "y"), "old": None, "é": numbered(8)},
    )
    repo.write({"untracked": "u\n"})
    plain = captured()
    with (repo.path / ".git/config").open("a") as config:
        for name, value in SHAPING.items():
            config.write("[{}]\n{} = {}\n".format(*name.split("."), value))
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u0")
    shaped = captured()
    assert shaped.change == plain.change
    assert shaped.tree.search("^[xy]$") == [("a.txt", 13, "x"), ("a.txt", 39, "y")]


def test_paths_keep_their_real_names(repo):
    names = [
        "a b.txt",
        "q\"uo'te",
        "日本語.md",
        "-rf",
        ":colon",
        "Binary files differ",
        "n\nl",
        "*",
    ]
    repo.change({}, {name: f"{name!r}\n" for name in names})
    result = captured()
    assert paths(result.change) == sorted(names)
    for name in names:
        assert result.tree.read(name) == {1: repr(name)}
        assert result.change.by_path[name].is_sent
    assert paths(captured(paths=[":colon", "-rf"]).change) == ["-rf", ":colon"]


def test_lines_that_look_like_headers_stay_in_their_hunk(repo):
    change = changed(repo, {"q": "-- a/x\n"}, {"q": "++ b/x\ndiff --git a/x b/x\n@@ -1 +1 @@\n"})
    assert rows(change.files[0]) == ["--- a/x", "+++ b/x", "+diff --git a/x b/x", "+@@ -1 +1 @@"]


def test_each_thing_without_lines_gets_a_row_that_says_what_happened(repo):
    repo.commit({"run": "r\n", "old": numbered(5), "becomes": "text\n", "z": "z\n"})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},sub")
    repo.git("commit", "-qm", "Add a submodule")
    repo.write({"empty": "", "old": None, "new": numbered(5), "becomes": None, "z": "Z\n"})
    (repo.path / "run").chmod(0o755)
    (repo.path / "becomes").symlink_to("run")
    (repo.path / "sub").mkdir()
    repo.git("update-index", "--cacheinfo", f"160000,{'2' * 40},sub")
    change = captured().change
    assert {file.path: (file.note, file.noise) for file in change.files} == {
        "becomes": ("file → symlink", None),
        "empty": ("empty file", None),
        "new": ("renamed, same content", "pure rename"),
        "run": ("mode 100644 → 100755", None),
        "sub": ("submodule", None),
        "z": ("", None),
    }
    assert rows(change.by_path["becomes"]) == ["-text", "+run"]
    assert rows(change.by_path["z"]) == ["-z", "+Z"]
    assert [len(change.by_path[path].hunks) for path in ("empty", "new", "run")] == [1, 1, 1]


def test_odd_bytes_keep_their_line_numbers_and_survive_json(repo):
    name = os.fsdecode(b"caf\xe9")
    change = changed(
        repo,
        {name: b"caf\xe9\n", "crlf": "a\r\n", "feed": "a\fb\u2028\nc", "long": "x\n"},
        {name: b"caf\xe8\n", "crlf": "a\n", "feed": "a\fb\u2028\nd", "long": "x" * 100_000},
    )
    assert Change.model_validate_json(change.model_dump_json()) == change
    assert rows(change.by_path["caf\\xe9"]) == ["-caf\\xe9", "+caf\\xe8"]
    assert change.by_path["crlf"].note == "line ends CRLF → LF"
    assert ("+", None, 2, "d") in change.by_path["feed"].hunks[0].lines()
    assert len(rows(change.by_path["long"])[1]) == 100_001


def test_large_untracked_files_and_links_are_named_and_not_read(repo, tmp_path):
    repo.commit({})
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/secret").write_text("s\n")
    (repo.path / "link").symlink_to(tmp_path / "outside")
    repo.write({"big.csv": "1\n" * 700_000, "nested/file": "f\n"})
    repo.git("init", "-q", "nested")
    result = captured()
    big, link, nested = result.change.files
    assert (big.withheld, big.new_blob, big.additions) == ("too large", None, 0)
    assert (link.note, nested.note) == ("symlink", "untracked repository")
    assert result.tree.paths() == ["big.csv", "link", "nested"]
    repo.write({"big.csv": "1234567\n" * 40_000})
    repo.git("add", "big.csv")
    assert captured().change.files[0].additions == 40_000


def test_a_merge_in_progress_is_reviewed_as_the_files_stand(repo):
    repo.change({"a": "1\n"}, {"a": "2\n"})
    repo.git("switch", "-q", "main")
    repo.commit({"a": "3\n"})
    subprocess.run(["git", "merge", "change"], capture_output=True)
    assert "+<<<<<<< HEAD" in rows(captured().change.files[0])
    with pytest.raises(RennetError, match="unmerged"):
        captured(staged=True)


@pytest.mark.parametrize("split", [False, True])
def test_capturing_leaves_every_byte_of_the_repository(repo, split):
    repo.git("config", "core.splitIndex", str(split))
    repo.change({"a": "1\n", "b": "1\n", "gone": "1\n"}, {"a": "2\n"})
    repo.write({"b": "staged\n"})
    repo.git("add", "b")
    repo.write({"b": "edited\n", "new/c": "c\n", "gone": None})
    before = git_files(repo)
    for result in (captured(), captured(staged=True), captured("HEAD")):
        assert list(result.tree.blobs()) and result.tree.search("2")
    assert git_files(repo) == before
    repo.git("hash-object", "-w", "new/c")
    assert git_files(repo) != before


def test_scratch_goes_at_exit_or_with_the_next_process_after_a_kill(repo, tmp_path):
    script = "import os; from rennet_tui.changes.git.scratch import scratch_folder as s; s()"
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    for ending, left in (("; os.kill(os.getpid(), 9)", 1), ("", 0)):
        subprocess.run([sys.executable, "-c", script + ending], env={"TMPDIR": str(temporary)})
        assert len(list(temporary.iterdir())) == left


def test_the_reviewed_tree_picks_no_hook_or_filter(repo, tmp_path):
    ran = tmp_path / "ran"
    repo.commit({"a.txt": "a\n"})
    repo.git("config", "core.hooksPath", "hooks")
    repo.git("config", "filter.loud.clean", f"touch {ran}; tr a-z A-Z")
    repo.write({"hooks/post-index-change": f"#!/bin/sh\ntouch {ran}\n", "a.txt": "b\n"})
    repo.write({".gitattributes": "*.txt filter=loud\n"})
    (repo.path / "hooks/post-index-change").chmod(0o755)
    assert rows(captured().change.by_path["a.txt"]) == ["-a", "+b"]
    assert not ran.exists()
    repo.commit({})
    assert ran.exists()
    repo.write({"a.txt": "cc\n"})
    assert rows(captured().change.by_path["a.txt"]) == ["-B", "+CC"]


def test_a_file_waiting_for_a_new_encrypting_filter_is_withheld(repo):
    repo.commit({})
    repo.git("config", "filter.git-crypt.clean", "tr a-z n-za-m")
    repo.write({"vault.yml": "favourite: swordfish\n"})
    assert "swordfish" in captured().change.model_dump_json()
    repo.write({".gitattributes": "vault.yml filter=git-crypt\n"})
    result = captured()
    assert result.change.by_path["vault.yml"].withheld == "credentials"
    assert "swordfish" not in f"{result.change}{[*result.tree.blobs()]}{result.tree.search('.')}"


def test_a_preview_holds_the_first_files_as_the_full_capture_has_them(repo, monkeypatch):
    repo.change({}, {f"f{n}": f"{n}\n" for n in range(6)})
    full = captured()
    whole = captured(preview=True)
    assert whole.change == full.change
    monkeypatch.setattr(capture, "PREVIEW_FILES", 4)
    first = captured(preview=True)
    assert (first.change.files, first.key) == (full.change.files[:4], full.key)


def test_a_preview_cuts_a_long_file_off_at_a_line_and_goes_on_to_the_next(repo, monkeypatch):
    repo.change({}, {"long": "one\ntwo\nthree\nfour\n", "short": "1\n"})
    monkeypatch.setattr(capture, "PREVIEW_FILE_CHARACTERS", 7)
    files = captured(preview=True).change.files
    assert [file.hunks[0].text for file in files] == ["+one\n+two", "+1"]


@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [("FILES", 2, "2 files"), ("DIFF_BYTES", 99_000, "diff is"), ("LINE_BYTES", 99_000, "line is")],
)
def test_a_change_past_a_limit_is_refused_until_narrowed(repo, monkeypatch, limit, value, words):
    repo.change({}, {"a": "a\n", "b": "b\n", "c": "c" * 300_000})
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(RennetError, match=words):
        captured()
    assert paths(captured(exclude=["c"]).change) == ["a", "b"]


def test_a_text_file_past_the_limit_is_refused_and_not_called_binary(repo, monkeypatch):
    repo.change({}, {"film.mp4": b"\0" * 2000, "dump.sql": "x\n" * 1000})
    monkeypatch.setattr("rennet_tui.changes.git.objects.FILE_BYTES", 1000)
    with pytest.raises(RennetError, match=r"dump\.sql is over"):
        captured()
    assert captured(exclude=["*.sql"]).change.files[0].noise == "binary"


def test_bytes_that_waited_on_disk_come_back_in_order(monkeypatch):
    monkeypatch.setattr(limits, "EAGER_BYTES", 100_000)
    data = numbered(40_000).encode()
    assert b"".join(limits.within_limits(io.BytesIO(data))) == data


LINES = [b"", b"a", b"b", b"-- x", b"++ x", b"@@ -1 +1 @@", b"\\ x", b"c\r", b"\xe9", b"\f", b" d"]
CONTENT = st.builds(
    lambda lines, end: b"\n".join(lines) + end,
    st.lists(st.sampled_from([*LINES, b"def f():", b"w" * 900]), max_size=40),
    st.sampled_from([b"", b"\n"]),
)
TREE = st.dictionaries(st.sampled_from(["a", "b c", "d/e", "d/é", '"q', "-f"]), CONTENT)


def split(content):
    return decoded(content).removesuffix("\n").split("\n") if content else []


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(before=TREE, after=TREE)
def test_the_hunks_applied_to_the_base_give_the_head(repo, before, after):
    commits = []
    for tree in (before, after):
        repo.git("rm", "-rfq", "--ignore-unmatch", ".")
        commits.append(repo.commit(tree))
    result = captured("..".join(commits))
    made = {path: split(content) for path, content in before.items()}
    for file in result.change.files:
        lines = applied(made.pop(file.old_path or file.path, []), file)
        assert list(result.tree.lines(file.path).values()) == lines
        if file.status != "deleted":
            made[file.path] = lines
    assert made == {path: split(content) for path, content in after.items()}
    assert len(result.change.by_hunk) == sum(len(file.hunks) for file in result.change.files)


def test_a_second_capture_makes_only_the_edited_file_anew_and_equals_a_first(repo, monkeypatch):
    repo.change({"a.py": "a = 1\n", "b.py": "b = 1\n"}, {"a.py": "a = 2\n", "b.py": "b = 2\n"})
    first = captured().change.files
    repo.write({"b.py": "b = 3\n"})
    second = captured().change.files
    assert second[0] is first[0] and rows(second[1]) == ["-b = 1", "+b = 3"]

    monkeypatch.setattr("rennet_tui.changes.file_change._last_made", {})
    assert (anew := captured().change.files) == second and anew[0] is not second[0]
