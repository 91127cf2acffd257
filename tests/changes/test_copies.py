"""An edited copy of an excluded file is withheld, and a file that is only like one is not."""

import pytest

from rennet_tui.changes import copies
from tests.changes.captured import captured, numbered

SHARED = numbered(6, "option_{0}: default {0}")
PRIVATE = f"{SHARED}customer: Blue Marlin\n"
BASE = {
    "private/live.yml": PRIVATE,
    "private/tiny.json": '{\n"a": 1\n}\n',
    "settings/test.yml": f"{SHARED}customer: nobody\n",
    "notes.txt": "Notes\n",
}


def withheld(**options):
    return {file.path: file.withheld for file in captured(**options).change.files}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("copy.txt", f"# A copy\n{PRIVATE}more: 1\n"),
        ("copy.txt", PRIVATE.replace("\n", "\r\n  ")),
        ("copy.txt", PRIVATE.replace("default 1", "edited").replace("option_2", "renamed")),
        ("notes.txt", PRIVATE),
        ("notes.txt", f"Notes\n{PRIVATE}"),
    ],
)
def test_an_edited_copy_is_withheld(repo, path, text):
    repo.change(BASE, {path: text})
    assert withheld() == {path: None}
    assert withheld(exclude=("vendor/", "private/")) == {path: "excluded"}


def test_a_file_that_shares_only_public_lines_or_brackets_is_read(repo):
    repo.change(BASE, {"settings/qa.yml": f"{SHARED}customer: qa\n", "b.json": '{\n"b": 2\n}\n'})
    assert withheld(exclude=("private/",)) == {"settings/qa.yml": None, "b.json": None}


def test_a_new_source_is_no_copy_of_its_own_excluded_build(repo):
    repo.change(BASE, {"src/a.js": numbered(9), "dist/a.js": f"'use strict'\n{numbered(9)}"})
    assert withheld(exclude=("dist/",)) == {"src/a.js": None}


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
@pytest.mark.parametrize("edit", ["", "one more line\n"])
def test_a_copy_is_withheld_in_any_encoding(repo, encoding, edit):
    text = numbered(6, "Renée {}")
    added = {"copy.txt": text + edit, "other.txt": numbered(6, "Zoë {}")}
    repo.change(
        {"private/people.txt": text.encode(encoding)},
        {path: content.encode(encoding) for path, content in added.items()},
    )
    assert withheld() == {"copy.txt": None, "other.txt": None}
    assert withheld(exclude=("private/",)) == {"copy.txt": "excluded", "other.txt": None}


def test_a_licence_that_many_excluded_files_share_is_searched_for_once(repo, monkeypatch):
    licence = numbered(6, "// Licence, line {}")
    vendored = {f"vendor/{n}/doc.go": f"{licence}package p{n}\n" for n in range(20)}
    repo.change({**vendored, "main.go": licence}, {"new/doc.go": f"{licence}package new\n"})
    searches, search = [], copies.object_stream
    monkeypatch.setattr(
        copies, "object_stream", lambda *a, **k: searches.append(a) or search(*a, **k)
    )
    for _ in range(2):
        assert withheld(exclude=("vendor/",)) == {"new/doc.go": None}
    assert len(searches) == 1
