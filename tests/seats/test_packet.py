import pytest

from rennet_tui.seats.packet.labels import Labels
from rennet_tui.seats.packet.text import diff_packet
from rennet_tui.seats.tools import TreeTools
from tests.reviews import opened

BODY = [f"    total += price_of(order, item={n}) * rate" for n in range(8)]
FUNCTION = ["def total_of(order):", "    total = 0", "", *BODY, "    return total"]
KEPT = [f"KEPT_{n} = {n}" for n in range(40)]


def file_of(*lines):
    return "\n".join(lines) + "\n"


def packet(limit=100_000, paths=None):
    change = opened().review.latest.change
    hunks = [h for h in change.sent if not paths or change.by_hunk[h][0].path in paths]
    return diff_packet(change, Labels(change), hunks, limit=limit).text


def move(repo, moved):
    repo.change(
        {"a.py": file_of(*FUNCTION, *KEPT), "b.py": file_of("import os")},
        {"a.py": file_of(*KEPT), "b.py": file_of("import os", *moved)},
    )


@pytest.mark.parametrize("indent", ["", "    "])
def test_moved_code_is_sent_once(repo, indent):
    move(repo, [line and indent + line for line in FUNCTION])
    text = packet()
    assert "-def total_of(order):\n\\ and 11 more lines, which h2 adds unchanged\n" in text
    assert [text.count(line) for line in BODY] == [1] * len(BODY)


@pytest.mark.parametrize(
    "edit",
    [
        lambda line: line.replace("+=", "-="),
        lambda line: f"    {line}",
        lambda line: line.replace("    ", "\t"),
        lambda line: f"{line}\r",
    ],
    ids=["code", "indentation", "tab", "line end"],
)
def test_a_line_that_was_edited_as_it_moved_is_sent_on_both_sides(repo, edit):
    move(repo, [edit(line) if line == BODY[5] else line for line in FUNCTION])
    assert f"\\ and 7 more lines, which h2 adds unchanged\n-{BODY[5]}\n" in packet()


def test_moved_code_is_sent_where_the_packet_lacks_its_new_place(repo):
    move(repo, FUNCTION)
    removed = "".join(f"-{line}\n" for line in FUNCTION)
    assert removed in packet(paths=["a.py"])
    cut = packet(limit=len(packet()) - 1)
    assert "adds unchanged" not in cut and "@h2" not in cut


@pytest.mark.parametrize(
    ("path", "has_context"), [("a.py", True), ("tests/test_a.py", False), ("guide.md", False)]
)
def test_only_source_code_has_context_and_the_tools_give_the_rest(repo, path, has_context):
    repo.change({path: file_of(*KEPT)}, {path: file_of(*KEPT).replace("= 20", "= -20")})
    assert ("KEPT_19" in packet()) == has_context
    tree = opened().tree()
    assert ("KEPT_18" in TreeTools(tree, tree.change.sent).read(path, 15, 25)) != has_context


def test_a_hunk_is_headed_by_the_name_of_its_function_and_never_by_an_import(repo):
    before = {"a.py": file_of(*FUNCTION), "b.py": file_of("import os", *BODY)}
    repo.change(before, {path: text.replace("=6", "=-6") for path, text in before.items()})
    assert [row for row in packet().split("\n") if row[0] == "@"] == ["@h1 8 total_of", "@h2 6"]
