import asyncio

import pytest

from rennet_tui.seats.packet.labels import Labels
from rennet_tui.seats.replies.citations import CitationError, Citations
from rennet_tui.seats.tools import READ_BYTES, SEARCH_BYTES, tree_tools
from tests.reviews import QUEUE, QUEUE_CHANGE, modules, opened


@pytest.fixture
def tree(repo, tmp_path):
    (tmp_path / "outside.txt").write_text("private words\n")
    (repo.path / "link").symlink_to(tmp_path / "outside.txt")
    repo.change(QUEUE | modules(1, lines=2000) | {"wide.txt": "w" * 100_000}, QUEUE_CHANGE)
    return opened().tree()


def use(tree, tool, /, **arguments):
    return asyncio.run(next(t for t in tree_tools(tree) if t.name == tool).call(arguments))


def test_results_are_bounded_and_say_what_they_left_out(tree):
    read = use(tree, "read", path="part0/module000.py", end=2000)
    assert len(read) <= READ_BYTES and "more lines left out" in read
    found = use(tree, "search", pattern="compute")
    assert len(found) <= SEARCH_BYTES and "more matches left out" in found
    assert "more characters left out" in use(tree, "read", path="wide.txt")


def test_read_gives_either_side_and_definition_gives_the_body(tree):
    assert "2     timers.add(job)\n" in use(tree, "read", path="queue/retry.py", base=True)
    assert use(tree, "definition", name="stop") == (
        "queue/stop.py\n4 def stop(job):\n5     job.stopped = True"
    )


@pytest.mark.parametrize("path", ["../outside.txt", "link", "link/x", ".git/config", "{outside}"])
def test_nothing_outside_the_tree_is_read(tree, tmp_path, path):
    said = use(tree, "read", path=path.format(outside=tmp_path / "outside.txt"))
    assert "private words" not in said and not said.startswith("1 ")
    assert use(tree, "read", path="queue/../queue/names.py").startswith("1 FIRST")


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
