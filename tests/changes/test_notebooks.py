"""A notebook is read as its cells' source, on the lines that the source has in the file."""

import base64
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rennet_tui.changes.capture import capture
from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.notebooks import cell_hunks, cell_lines
from rennet_tui.changes.rules.findings import rule_elements
from rennet_tui.review.change import Hunk, Target

TOKEN = "ghp_" + "Zx8Kq2Lm9Pw4Rt7Vb1Nc5Hd3Jf6Gs0Ya2EuQ"


def plot(seed):
    picture = base64.b64encode(b"\x89PNG\r\n\x1a\n" + random.Random(seed).randbytes(9000)).decode()
    return {"output_type": "display_data", "metadata": {}, "data": {"image/png": picture}}


def printed(*lines):
    return {"output_type": "stream", "name": "stdout", "text": [f"{line}\n" for line in lines]}


def cell(source, *outputs, kind="code", **metadata):
    lines = source.splitlines(keepends=True) if isinstance(source, str) else source
    return {"cell_type": kind, "metadata": metadata, "outputs": list(outputs), "source": lines}


def notebook(*cells, indent=1):
    return json.dumps({"cells": list(cells), "metadata": {}, "nbformat": 4}, indent=indent) + "\n"


def captured(repo, before, after):
    repo.change({"a.ipynb": before}, {"a.ipynb": after})
    return capture(Target(), Repository.find(repo.path))


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "windows"]
)
def test_only_the_edited_cell_is_shown_on_its_real_lines(repo, saved):
    before = notebook(cell("load()", plot(1)), cell('x = "a"\nshow(x)', plot(2)))
    after = notebook(cell("load()", plot(3), printed("hi")), cell('x = "b"\nshow(x)', plot(4)))
    change, tree, *_ = captured(repo, saved(before), saved(after))

    (hunk,) = change.files[0].hunks
    assert (hunk.heading, hunk.text) == (
        "code cell 2",
        ' ‹code cell›\n-x = "a"\n+x = "b"\n show(x)',
    )
    added = next(line for line in hunk.lines() if line.sign == "+")
    assert after.split("\n")[added.new - 1].strip() == r'"x = \"b\"\n",'
    assert tree.read("a.ipynb")[added.new] == 'x = "b"'
    assert any('"hi' in line for line in tree.read("a.ipynb").values())


def test_a_run_that_changes_only_outputs_is_named_and_not_sent(repo):
    before, after = (notebook(cell("plot()", plot(seed))) for seed in (1, 2))
    (file,) = captured(repo, before, after).change.files
    assert (file.noise, file.is_named) == ("notebook outputs", True)


@pytest.mark.parametrize("added", [cell("env()", printed(TOKEN)), cell(f"key = '{TOKEN}'")])
def test_a_secret_blocks_and_is_never_stored(repo, added):
    after = notebook(added)
    change, tree, *_ = captured(repo, notebook(cell("env()")), after)

    (finding,) = rule_elements(change)["flagged"]
    assert finding.blocks and TOKEN in after.split("\n")[finding.citations[0].line - 1]
    assert TOKEN not in change.model_dump_json() + str(list(tree.blobs()))


@pytest.mark.parametrize(
    "after",
    [
        notebook(cell(["# a comment\nevil()"])),
        notebook(cell(["ev", "il", "()"])).replace('"ev",', '"evil() or ev",'),
        notebook(cell("") | {"source": "ok()\nevil()"}),
        notebook(cell("evil()", plot(1)), indent=None),
        notebook(cell("ok()")).replace('"ok()"\n   ]', '"ok()"\n   ], "source": ["evil()"]'),
        notebook(cell("ok()", tags=["evil()"])),
        notebook(cell("ok()")) + "<<<<<<< evil()\n",
    ],
)
def test_source_that_is_saved_in_an_unusual_way_is_still_sent(repo, after):
    (file,) = captured(repo, notebook(cell("ok()")), after).change.files
    assert file.is_sent and "evil()" in "".join(hunk.abridged or hunk.text for hunk in file.hunks)


SOURCES = st.lists(st.sampled_from(["a()", "b()", "", "c = 1"]), max_size=6).map("\n".join)
NOTEBOOKS = st.lists(
    st.builds(
        lambda source, lines: cell(source, printed(*lines)), SOURCES, st.text("xy", max_size=3)
    ),
    min_size=1,
    max_size=4,
).map(lambda cells: notebook(*cells))


@settings(max_examples=60)
@given(NOTEBOOKS, NOTEBOOKS)
def test_the_hunks_account_for_every_line_and_number_it_as_the_file_does(old, new):
    hunks = [Hunk(id="", **raw._asdict()) for raw in cell_hunks(old, new)]
    lines = [line for hunk in hunks for line in hunk.lines()]
    left = []
    for side, sign, text in (("old", "-", old), ("new", "+", new)):
        shown = cell_lines(text)
        on_side = [line for line in lines if getattr(line, side)]
        assert all(shown[getattr(line, side)] == line.text for line in on_side)
        changed = {getattr(line, side) for line in on_side if line.sign == sign}
        left.append([row for number, row in shown.items() if number not in changed])
        starts = [getattr(hunk, f"{side}_start") for hunk in hunks]
        assert starts == sorted(starts)
    assert left[0] == left[1]
