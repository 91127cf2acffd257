import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rennet_tui.changes.diff.texts import diff_texts, spliced, splices_of, split_lines
from rennet_tui.engine import api
from rennet_tui.engine.session import Session
from rennet_tui.review.change import Target
from tests.pulls import source
from tests.reviews import opened, reviewed
from tests.rounds import TOKEN

OURS = {"line_10": "ours = 1"}


def look(target=None):
    return reviewed(target, model="none")


def edits(session):
    """By path, the status and the changed lines since the previous generation."""
    change = api.changes_between(session, session.review.latest.number - 1).change
    return {
        file.path: [file.status]
        + [row for hunk in file.hunks for row in hunk.text.split("\n") if row[:1] in ("+", "-")]
        for file in change.files
    }


def on_main(repo, files):
    repo.git("switch", "-q", "main")
    repo.commit(files, "Someone else's work")
    repo.git("switch", "-q", "change")


@pytest.fixture
def branch(repo):
    before = {"a.py": source(), "b.py": "b = 1\n", "gone.py": "gone = 1\n"}
    repo.change(before, {"a.py": source(**OURS), "b.py": "b = 2\n", "new.py": source(line_1="n")})
    look()
    return repo


def test_one_edit_to_a_new_file_is_one_line_even_if_the_file_was_renamed(branch):
    branch.write({"new.py": source(line_1="n", line_30="x = 1")})
    assert edits(look()) == {"new.py": ["modified", "-value_30 = 30", "+x = 1"]}
    branch.write({"new.py": None, "newer.py": source(line_1="n", line_30="x = 2")})
    assert edits(look()) == {"newer.py": ["renamed", "-x = 1", "+x = 2"]}


def test_files_that_join_or_leave_the_change_are_shown(branch):
    branch.write({"b.py": "b = 1\n", "new.py": None, "gone.py": None, "c.bin": b"\0one"})
    found = edits(look())
    assert found.pop("new.py")[:2] == ["deleted", "-n"]
    assert found == {
        "b.py": ["modified", "-b = 2", "+b = 1"],
        "gone.py": ["deleted", "-gone = 1"],
        "c.bin": ["added"],
    }
    branch.write({"gone.py": "gone = 1\n", "c.bin": b"\0two"})
    assert edits(look()) == {"gone.py": ["added", "+gone = 1"], "c.bin": ["modified"]}


@pytest.mark.parametrize("how", ["rebase", "merge"])
def test_what_a_new_base_brought_in_is_left_out_with_no_help_from_git(branch, how):
    on_main(branch, {"a.py": source(line_12="theirs = 1"), "b.py": "b = 2\n", "up.py": "up = 1\n"})
    branch.git(how, "-q", "main")
    branch.write({"a.py": source(**OURS, line_12="theirs = 1", line_50="mine = 1")})
    session = look()
    shutil.rmtree(branch.path / ".git")

    alone = Session(session.review.id, session.store, session.settings)

    assert edits(alone) == {"a.py": ["modified", "-value_50 = 50", "+mine = 1"]}


def test_a_force_push_that_drops_what_the_base_gained_shows_that(branch):
    on_main(branch, {"a.py": source(line_40="theirs = 1")})
    branch.git("rebase", "-q", "main")
    branch.commit({"a.py": source(**OURS)})
    assert edits(look()) == {"a.py": ["modified", "-theirs = 1", "+value_40 = 40"]}


def test_a_resolved_conflict_is_shown_and_named(branch):
    on_main(branch, {"a.py": source(line_10="theirs = 1")})
    branch.git("merge", "-q", "-Xours", "main")
    branch.write({"a.py": source(line_10="both = 1")})
    session = look()
    assert edits(session) == {"a.py": ["modified", "-ours = 1", "+both = 1"]}
    assert "conflict" in api.changes_between(session, 1).change.files[0].note


def test_secrets_stay_masked_and_a_newly_excluded_file_stays_out(branch):
    branch.write({".env": "KEY=first-value\n"})
    look()
    branch.write({".env": "KEY=second-value\n", "a.py": source(**OURS, line_2=f"t = '{TOKEN}'")})
    change = api.changes_between(opened(exclude=("b.py",)), 2).change
    assert [(f.path, f.withheld) for f in change.files] == [(".env", "credentials"), ("a.py", None)]
    assert not [word for word in (TOKEN, "-value\\n") if word in change.model_dump_json()]


def test_two_versions_of_a_patch_are_compared_by_their_hunks(branch, tmp_path):
    patch = tmp_path / "fix.patch"
    for text in ("ours = 1", "ours = 2"):
        branch.write({"a.py": source(line_10=text)})
        patch.write_text(branch.git("diff", "main", "--", "a.py") + "\n")
        session = look(Target(kind="patch", spec=str(patch)))
    assert edits(session) == {"a.py": ["modified", "-ours = 1", "+ours = 2"]}


@settings(max_examples=5)
@given(st.lists(st.tuples(*[st.text("ab\n\r\\", max_size=30)] * 2), min_size=20, max_size=20))
def test_a_diffs_splices_turn_the_old_text_into_the_new(pairs):
    for (old, new), runs in zip(pairs, diff_texts(pairs), strict=True):
        assert spliced(split_lines(old), splices_of(runs)) == new
