"""Reading the captured tree, also after git has forgotten it."""

import shutil
from importlib.util import find_spec

import pytest

from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.tree import symbols, syntax
from rennet_tui.changes.tree.reader import Tree, TreeError
from tests.changes.captured import captured, numbered


@pytest.fixture
def result(repo):
    (repo.path / "link").symlink_to("/etc")
    before = {"a.py": "old\n", "src/same.py": "same old\n", "gone": "g\n", "i.png": b"\0old"}
    repo.change(before | {"from": numbered(5)}, {"gone": None, "from": None, "to": numbered(5)})
    repo.write({"a.py": "new\n"})
    return captured()


def test_both_sides_come_from_the_capture_not_the_disk(repo, result):
    repo.write({"a.py": "newer\n", "src/same.py": "edited\n"})
    tree = result.tree
    assert (tree.lines("a.py", "old"), tree.lines("a.py")) == ({1: "old"}, {1: "new"})
    assert tree.read("./src/same.py") == {1: "same old"}
    assert tree.lines("to", "old") == tree.lines("from", "old") == tree.lines("to") != {}
    assert tree.lines("from") == tree.lines("gone") == tree.lines("i.png") == {}
    assert tree.paths() == ["a.py", "i.png", "link", "src/same.py", "to"]
    assert tree.search("old|new") == [("a.py", 1, "new"), ("src/same.py", 1, "same old")]
    assert tree.search("old|new", under="src/") == tree.search("sam", under="*/s*.py")
    assert tree.search("sam", word=True) == tree.search("s.me", fixed=True) == []


def test_a_model_is_told_why_it_cannot_read(result):
    reasons = {
        "../x": "outside",
        "/etc/hostname": "outside",
        ".git/config": "does not exist",
        "link": "symlink",
        "link/hostname": "does not exist",
        "i.png": "binary",
        "gone": "does not exist",
        "from": "does not exist",
        "src": "folder",
    }
    for path, reason in reasons.items():
        with pytest.raises(TreeError, match=reason):
            result.tree.read(path)
    with pytest.raises(TreeError, match="search failed"):
        result.tree.search("(")


def test_a_committed_edit_that_was_undone_on_disk_reads_as_undone(repo):
    repo.change({"a": "base\n"}, {"a": "head\n"})
    repo.write({"a": "base\n", "b": "b\n"})
    tree = captured().tree
    assert (tree.read("a"), tree.search("head")) == ({1: "base"}, [])


def test_stored_files_outlive_the_repository(repo, result):
    kept = dict([*result.tree.blobs(), result.tree.blob("src/same.py")])
    assert list(result.tree.blobs(skip=kept)) == []
    repository = Repository.find(repo.path)
    shutil.rmtree(repo.path / ".git")
    for known in (repository, None):
        tree = Tree(result.change, known, kept.get)
        assert (tree.lines("a.py", "old"), tree.read("a.py")) == ({1: "old"}, {1: "new"})
        assert tree.read("src/same.py") == {1: "same old"}
        assert tree.search("new") == [("a.py", 1, "new")]
        with pytest.raises(TreeError, match="gone"):
            tree.read("i.png")


SOURCES = {
    "py": ("def retry_limit(n):\n    return n\n", "# retry_limit\nx = retry_limit(1)\n"),
    "ts": ("export function retry_limit(n) {\n}\n", "'retry_limit';\nretry_limit(1);\n"),
    "go": ("func retry_limit(n int) {\n}\n", "// retry_limit\nvar x = retry_limit(1)\n"),
    "rs": ("pub fn retry_limit(n: u8) {\n}\n", "// retry_limit\nfn f() { retry_limit(1); }\n"),
    "c": ("int retry_limit(int n) {\n}\n", "// retry_limit\nint f() { retry_limit(1); }\n"),
    "rb": ("def retry_limit(n)\nend\n", "# retry_limit\nretry_limit(1)\n"),
    "zig": ("pub fn retry_limit(n: u8) void {\n}\n", "// retry_limit\nretry_limit(1);\n"),
}


def test_definitions_and_callers_in_known_and_unknown_languages(repo):
    files = {f"{n}.{end}": text for end, two in SOURCES.items() for n, text in enumerate(two)}
    repo.change(files | {"README.md": "retry_limit\n"}, {"x": "x\n"})
    tree = captured().tree
    homes = {found[:2] for found in symbols.definitions(tree, "retry_limit")}
    uses = {found[:2] for found in symbols.callers(tree, "queue.retry_limit()")}
    assert homes == {(f"0.{end}", 1) for end in SOURCES}
    quoted = set() if find_spec("ast_grep_py") else {("1.ts", 1)}  # only a parser knows a string
    assert uses == {(f"1.{end}", 2) for end in SOURCES} | quoted
    assert symbols.callers(tree, "(") == []


def test_every_listed_language_parses(repo):
    repo.change({f"a{suffix}": "retry_limit\n" for suffix in syntax.LANGUAGES}, {})
    assert symbols.callers(captured().tree, "retry_limit")


def test_changed_definitions_are_listed_with_their_unchanged_uses(repo):
    body = numbered(8, "        step({})")
    queue = f"class Queue:\n    def push_job(self):\n{body}        return 1\n\n\n"
    queue += "def drop_all():\n    pass\n\n\ndef untouched():\n    pass\n"
    user = "queue.push_job()\ndrop_all()\nuntouched()\n"
    edited = queue.replace("return 1", "return 2").replace("def drop_all():\n    pass\n\n\n", "")
    repo.change({"q.py": queue, "u.py": user}, {"q.py": edited, "u.py": user + "q.push_job()\n"})
    result = captured()
    assert symbols.used_elsewhere(result.tree, result.change.sent) == {
        "push_job": [("u.py", 1, "queue.push_job()")],
        "drop_all": [("u.py", 2, "drop_all()")],
    }
    assert symbols.used_elsewhere(result.tree, []) == {}
