import asyncio
from importlib.util import find_spec

import pytest

from rennet_tui.review.boards.basis import Lookup
from rennet_tui.seats.packet.labels import Labels
from rennet_tui.seats.replies.citations import CitationError, Citations
from rennet_tui.seats.tools import READ_BYTES, SEARCH_BYTES, TreeTools
from tests.reviews import QUEUE, QUEUE_CHANGE, modules, opened


@pytest.fixture
def tree(repo, tmp_path):
    (tmp_path / "outside.txt").write_text("private words\n")
    (repo.path / "link").symlink_to(tmp_path / "outside.txt")
    repo.change(QUEUE | modules(1, lines=2000) | {"wide.txt": "w" * 100_000}, QUEUE_CHANGE)
    return opened().tree()


def use(tree, tool, /, **arguments):
    return asyncio.run(next(t for t in TreeTools(tree).tools() if t.name == tool).call(arguments))


def test_results_are_bounded_and_say_what_they_left_out(tree):
    read = use(tree, "read", path="part0/module000.py", end=2000)
    assert len(read) <= READ_BYTES and "more lines left out" in read
    found = use(tree, "search", pattern="compute")
    assert len(found) <= SEARCH_BYTES and "more matches left out" in found
    assert "more characters left out" in use(tree, "read", path="wide.txt")


def test_read_gives_either_side_and_definition_gives_the_body(tree):
    assert "\n    timers.add(job)\n" in use(tree, "read", path="queue/retry.py", base=True)
    assert use(tree, "definition", name="stop") == (
        "queue/stop.py\n[4]\ndef stop(job):\n    job.stopped = True"
    )


def test_no_line_is_returned_twice_but_all_that_was_asked_for_is_recorded(repo):
    before = "".join(f"value_{n} = compute({n})\n" for n in range(1, 61))
    repo.change({"a.py": before}, {"a.py": "import os\n" + before.replace("(30)", "(-30)")})
    tree, lookups = opened().tree(), []
    tools = TreeTools(tree, tree.change.sent, lookups.append)
    assert tools.read("a.py", 28, 35) == (
        "[28]\nvalue_27 = compute(27)\n[29-33 in h2]\n"
        "value_33 = compute(33)\nvalue_34 = compute(34)"
    )
    assert tools.read("./a.py", 34, 36) == "[34-35 above]\n[36]\nvalue_35 = compute(35)"
    assert tools.read("a.py", 27, 35, base=True) == "[27-27 above]\n[28-32 in h2]\n[33-35 above]"
    assert tools.search("value_(30|34|50) ") == (
        "a.py\n31 [in h2]\n35 [above]\n51 value_50 = compute(50)"
    )
    assert [lookup.lines for lookup in lookups[:3]] == [(28, 35), (34, 36), (27, 35)]
    tools.shown.forget_results()
    assert "value_33" in tools.read("a.py", 28, 35)


def test_lines_past_the_limit_come_with_the_next_call(tree):
    tools = TreeTools(tree)
    results = [tools.read("part0/module000.py", 1, 600) for _ in range(3)]
    rows = [row for result in results for row in result.split("\n") if row.startswith("value")]
    assert rows == list(tree.read("part0/module000.py").values())[:600]


DEFINITIONS = {
    "a.py": (
        "class Stack:\n    def push(self):\n        WRONG\n\nclass Queue:\n    @overload\n"
        "    def push(self, WRONG): ...\n",
        '    @locked\n    def push(self):\n        text = """\nHERE\n"""\n        return text\n',
    ),
    "a.js": (
        "function f() { const push = WRONG; }\nStack.prototype.push = function () { WRONG };\n",
        "Queue.prototype.push = function () {\n  HERE;\n};\n",
    ),
    "a.ts": (
        "interface Queue { push(WRONG: number): void; }\nclass Queue {\n",
        "  push = (\n    n: number,\n  ): void => {\n    HERE;\n  };\n",
    ),
    "a.rs": (
        "impl Stack {\n    fn push() { WRONG }\n}\nimpl<T> Queue<T> {\n",
        "    #[inline]\n    fn push<U>(u: U)\n    where\n"
        "        U: Copy,\n    {\n        HERE\n    }\n",
    ),
    "a.go": (
        "func (s *Stack) push() { WRONG() }\nfunc f(push int) { WRONG() }\n",
        "func (q *Queue) push() {\nagain:\n\tHERE()\n}\n",
    ),
    "a.c": (
        "char *push(int WRONG);\n",
        "static char *\npush(int n)\n{\n#ifdef X\n  HERE();\n#endif\nout:\n  return 0;\n}\n",
    ),
}
"""By file: what comes before the definition of `Queue.push`, and that definition."""


@pytest.mark.skipif(not find_spec("ast_grep_py"), reason="needs the parser")
def test_one_call_gives_the_whole_of_the_right_definition(repo):
    closers = {"a.ts": "}\n", "a.rs": "}\n"}
    files = {path: "".join(parts) + closers.get(path, "") for path, parts in DEFINITIONS.items()}
    repo.change(files, {"x": "x\n"})
    tree = opened().tree()
    for path, (before, wanted) in DEFINITIONS.items():
        first = before.count("\n") + 1
        result = TreeTools(tree).definition("Queue.push", under=path)
        assert result.partition("\n[others")[0] == f"{path}\n[{first}]\n{wanted.rstrip()}"
        inside = first + wanted[: wanted.index("HERE")].count("\n")
        assert wanted.replace("    #[inline]\n", "").rstrip() in TreeTools(tree).read(path, inside)


def test_several_definitions_come_in_one_call_without_long_docstrings(repo):
    documented = 'def load():\n    """Loads.\n' + "    More.\n" * 40 + '    """\n    return 1\n'
    repo.change(
        {"a.py": documented, "tests/b.py": "def load():\n    WRONG\nLIMIT = 3\n"}, {"x": "x"}
    )
    result = TreeTools(opened().tree()).definition("load(), LIMIT absent")
    assert "return 1" in result and "LIMIT = 3" in result and "absent: nothing found" in result
    assert result.count("More.") < 10 and "WRONG" not in result


def test_callers_in_code_all_come_and_most_in_tests_are_only_counted(repo):
    repo.change({"z.py": "load()\n" * 9, "tests/a.py": "load()\n" * 9}, {"x": "x"})
    result = TreeTools(opened().tree()).callers("load")
    assert result.count("load()") == 15 and result.endswith("[3 more in tests; search for them]")


@pytest.mark.parametrize("path", ["../outside.txt", "link", "link/x", ".git/config", "{outside}"])
def test_nothing_outside_the_tree_is_read(tree, tmp_path, path):
    said = use(tree, "read", path=path.format(outside=tmp_path / "outside.txt"))
    assert "private words" not in said and not said.startswith("[1]")
    assert use(tree, "read", path="queue/../queue/names.py").startswith("[1]\nFIRST")


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("read", {}, "path: Missing"),
        ("read", {"path": "wide.txt", "start": "soon"}, "start: Input should be"),
        ("read", {"path": "wide.txt", "func": 1}, "func: Unexpected"),
        ("search", {"pattern": "("}, "The search failed"),
        ("search", {"pattern": "a\0b"}, ""),
        ("callers", {"name": "nowhere"}, "Nothing found."),
    ],
)
def test_a_wrong_call_gets_a_line_and_not_an_exception(tree, tool, arguments, said):
    assert use(tree, tool, **arguments).startswith(said)


@pytest.mark.parametrize(
    ("cite", "places"),
    [
        ("h1-h2", [("queue/names.py:2", "new"), ("queue/retry.py:2", "new")]),
        ("queue/names.py", [("queue/names.py:2", "new")]),
        ("h2 timers.add(job", [("queue/retry.py:2", "new")]),
        ("h2 timers.add(job)", [("queue/retry.py:2", "old")]),
        ("h2 -  timers.add(job", [("queue/retry.py:2", "old")]),
        ("h2: `return   job`", [("queue/retry.py:3", "new")]),
        ("queue/stop.py:1 job.stopped", [("queue/stop.py:5", "new")]),
        ("queue/stop.py:4", [("queue/stop.py:4", "new")]),
    ],
)
def test_the_host_finds_a_cited_line_by_its_words(tree, cite, places):
    citations = Citations(tree, Labels(tree.change), tree.change.sent)
    assert [(anchor.place, anchor.side) for anchor in citations.resolve(cite)] == places


@pytest.mark.parametrize("cite", ["h2", "h0", "h1 absent", "queue/stop.py:99", "nowhere.py", ""])
def test_a_citation_of_what_was_not_shown_or_is_not_there_does_not_resolve(tree, cite):
    citations = Citations(tree, Labels(tree.change), tree.change.sent[:1])
    assert citations.resolve("h1")
    with pytest.raises(CitationError):
        citations.resolve(cite)


def test_a_hunks_label_gives_the_rest_of_its_function(repo):
    body = "".join(f"    step_{n} = compute({n})\n" for n in range(12))
    before = f"def first():\n{body}\n\ndef second():\n{body.replace('step', 'other')}"
    repo.change({"a.py": before}, {"a.py": before.replace("step_6 = ", "step_6 = -")})
    tree, lookups = opened().tree(), []
    tools = TreeTools(tree, tree.change.sent, lookups.append)
    text = tools.definition("@h1 @h9")
    assert "step_0" in text and "step_11" in text and "[6-10 in h1]" in text
    assert "other_0" not in text and text.endswith("@h9: nothing found.")
    assert lookups[0].lines == (1, 13)


def test_an_excerpt_is_a_short_function_whole_and_a_long_one_in_part(repo):
    def function(name, length):
        return f"def {name}():\n" + "".join(
            f"    {name}_{n} = compute({n})\n" for n in range(length)
        )

    repo.change({"a.py": function("short", 40) + function("long", 150)}, {"b.py": "import a\n"})
    places = [Lookup(kind="passage", subject="a.py", lines=(n, n)) for n in (2, 117)]
    text = TreeTools(opened().tree()).excerpts(places, 8_000)
    assert "short_39 " in text and "long_74 " in text and "long_10 " not in text
