"""Hunk ids, and the cutting of long hunks."""

import random

from rennet_tui.changes.diff.git_diff import RawHunk
from rennet_tui.changes.diff.hunks import hunks_of
from tests.changes.captured import captured, changed, numbered


def added(lines):
    return hunks_of("big.py", [RawHunk(1, 1, "", "\n".join(f"+{line}" for line in lines))], set())


def module(functions=300):
    chance = random.Random(1)
    return [
        line
        for n in range(functions)
        for line in (
            f"def step_{n}(job):",
            *(f"    job.run({n}, {i}, 'some argument')" for i in range(chance.randint(2, 20))),
            "",
        )
    ]


def test_an_id_survives_a_shift_and_new_context(repo):
    first = changed(repo, {"a": numbered(20)}, {"a": numbered(20).replace("line 10", "ten")})
    moved = "new\n" * 5 + numbered(20).replace("line 9", "nine")
    base = repo.commit({"a": moved})
    repo.commit({"a": moved.replace("line 10", "ten")})
    second = captured(f"{base}..").change
    assert first.sent == second.sent
    assert first.files[0].hunks != second.files[0].hunks


def test_twins_are_told_apart_by_context_then_by_order():
    one, two = RawHunk(1, 1, "", " one\n-a\n+b"), RawHunk(50, 50, "", " two\n-a\n+b")
    forward, backward = (
        [h.id for h in hunks_of("f", raw_hunks, set())] for raw_hunks in ([one, two], [two, one])
    )
    assert forward == backward[::-1]
    assert len({hunk.id for hunk in hunks_of("f", [one, two, one], set())}) == 3


def test_an_empty_hunks_id_depends_on_what_happened(repo):
    first = changed(repo, {"a.png": b"\0a"}, {"a.png": b"\0b"})
    repo.commit({"a.png": b"\0c"})
    assert list(captured("main..").change.by_hunk) != list(first.by_hunk)


def test_a_long_hunk_is_cut_before_definitions():
    lines = module()
    hunks = added(lines)
    assert all(1000 < len(hunk.text) < 6000 and hunk.text.startswith("+def ") for hunk in hunks)
    assert [(line.new, line.text) for h in hunks for line in h.lines()] == [*enumerate(lines, 1)]


def test_one_edit_in_a_big_new_file_changes_few_ids():
    lines = module()
    before = {hunk.id for hunk in added(lines)}
    new_ids = [
        len({hunk.id for hunk in added([*lines[:at], "    log(job)", *lines[at:]])} - before)
        for at in range(0, len(lines), 61)
    ]
    assert max(new_ids) <= 3
    assert sum(new_ids) < 1.2 * len(new_ids)


def test_identical_lines_are_still_cut():
    assert max(len(hunk.text) for hunk in added(["0,0,0"] * 20_000)) < 6000
