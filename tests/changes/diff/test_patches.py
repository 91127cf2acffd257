"""Patches as people save them."""

import codecs
import random
import re
import subprocess
from contextlib import suppress

import pytest

from rennet_tui.changes.capture import capture
from rennet_tui.changes.rules.findings import rule_elements
from rennet_tui.changes.targets.parsing import parse_target
from rennet_tui.review.change import Change
from rennet_tui.review.errors import RennetError
from tests.changes.captured import applied, captured, numbered, patched, paths, rows

SIMPLE = "--- a/a.py\n+++ b/a.py\n@@ -10,3 +10,3 @@\n one\n\n-two\n+three\n"


def output(*words):
    return subprocess.run(words, capture_output=True).stdout


def lines_of(change):
    return [(f.path, f.old_path, f.status, f.note, rows(f)) for f in change.files]


@pytest.fixture
def mail(repo):
    before = {"a b.sql": "-- x\n\nkeep\n", "gone": "g\n", "old": numbered(9), "crlf": "a\r\nb\r\n"}
    after = {"a b.sql": "++ x\n\nkeep", "gone": None, "old": None, "new": numbered(10)}
    after |= {"crlf": "a\r\nc\r\n", "日本": b"caf\xe9\n", "empty": "", "i.png": b"\0"}
    repo.change(before, after, f"Réparer {'the thing ' * 9}now\n\nBecause it broke.")
    return output("git", "format-patch", "--stdout", "main")


def test_every_way_of_saving_gives_the_change_that_git_has(mail):
    *expected, (path, old_path, status, note, lines) = lines_of(captured().change)
    # Git's attributes cannot help with a patch, so its note does not suggest them.
    assert note == "not UTF-8: set git's encoding attribute"
    expected.append((path, old_path, status, "not UTF-8", lines))
    forms = {
        "mail": mail,
        "diff": output("git", "diff", "main"),
        "show": output("git", "show"),
        "short ids": output("git", "-c", "core.abbrev=4", "diff", "main"),
        "no prefix": output("git", "diff", "--no-prefix", "main"),
        "mnemonic": output("git", "-c", "diff.mnemonicPrefix=true", "diff", "main"),
        "no context": output("git", "diff", "-U0", "main"),
        "crlf": mail.replace(b"\n", b"\r\n"),
        "bom": codecs.BOM_UTF8 + output("git", "diff", "main"),
        "text above": b"Hi,\n\n--- see below ---\n+1 from me\n\n" + mail,
        "spaces": re.sub(rb"(?m)^((?:diff|index|rename|@@|\+\+\+ b).*)", rb"\1  ", mail),
        "stripped": mail.replace(b"\n \n", b"\n\n").rstrip(),
    }
    for name, patch in forms.items():
        assert lines_of(patched(patch).change) == expected, name


def test_a_mails_subject_and_body_are_the_intent(mail):
    expected = captured().change.intent
    for patch in (mail, mail.replace(b"\n", b"\r\n"), output("git", "show")):
        assert patched(patch).change.intent == expected


def test_plain_diffs_of_files_and_folders(repo):
    repo.write({"v1/s/a": "1\n", "v2/s/a": "2\n", "v2/b c": "new\n", "v1/d": "d\n"})
    folders = patched(output("diff", "-ruN", "v1", "v2")).change
    assert [(f.path, f.status) for f in folders.files] == [
        ("b c", "added"),
        ("d", "deleted"),
        ("s/a", "modified"),
    ]
    assert "only in v2" in patched(output("diff", "-ru", "v1", "v2")).change.files[0].note
    repo.write({"a.orig": "1\n", "a": "2\n"})
    assert paths(patched(output("diff", "-u", "a.orig", "a")).change) == ["a"]


def test_a_series_amounts_to_one_diff_for_each_file(repo):
    chance = random.Random(3)
    start = {f"f{n}": numbered(40, f"{n} {{}}").splitlines() for n in range(12)}
    now = {name: list(lines) for name, lines in start.items()}
    repo.change({name: "\n".join(lines) + "\n" for name, lines in start.items()}, {"brief": "b\n"})
    for commit in range(5):
        for lines in now.values():
            at = chance.randrange(len(lines))
            lines[at : at + chance.randrange(4)] = [f"{commit} new"] * chance.randrange(4)
        repo.commit({name: "\n".join(lines) + "\n" for name, lines in now.items()})
    repo.git("mv", "f0", "moved")
    repo.commit({"brief": None})
    change = patched(output("git", "format-patch", "--stdout", "main")).change
    assert {
        f.old_path or f.path: applied(start[f.old_path or f.path], f) for f in change.files
    } == now
    assert change.by_path["moved"].status == "renamed"
    assert len(change.intent) == 7


def test_a_bare_patch_gives_a_tree_with_gaps():
    tree = patched(SIMPLE).tree
    assert tree.read("a.py") == {10: "one", 11: "", 12: "three"}
    assert tree.search("thr") == [("a.py", 12, "three")]
    assert patched(SIMPLE, paths=["b.py"]).change.narrowed_by == 1


def test_a_file_is_keyed_by_its_path_and_standard_input_by_its_content(tmp_path):
    other = SIMPLE.replace("three", "four")
    target, keys = parse_target(None, patch="x.diff", folder=tmp_path), set()
    with pytest.raises(RennetError, match="Cannot read the patch"):
        capture(target, None)
    for text in (SIMPLE, other):
        (tmp_path / "x.diff").write_text(text)
        keys.add(capture(target, None).key)
    assert len(keys) == 1
    assert patched(SIMPLE).key == patched(SIMPLE).key != patched(other).key


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ("just some words\n", "no unified diff"),
        (SIMPLE.encode("utf-16"), "not UTF-8"),
        ("\x1b[1m" + SIMPLE, "colour"),
        (SIMPLE.removesuffix("+three\n"), "ends in the middle"),
        (SIMPLE + "+four\n", "longer than its header"),
        (SIMPLE.replace(" one", "one"), "line 4: the hunk does not match"),
        (SIMPLE + "diff --git a/b b/b\nindex 1234567..89abcde 100644\n", "lines of b are missing"),
        (SIMPLE + SIMPLE, "does not follow"),
        ("diff --cc a.py\n", "combined"),
    ],
    ids=range(9),
)
def test_a_damaged_patch_is_refused_with_its_cause(patch, cause):
    with pytest.raises(RennetError, match=cause):
        patched(patch)


def test_patches_saved_with_different_line_ends_can_be_joined():
    joined = SIMPLE + SIMPLE.replace("a.py", "b.py").replace("\n", "\r\n")
    assert {file.path: rows(file) for file in patched(joined).change.files} == {
        "a.py": ["-two", "+three"],
        "b.py": ["-two", "+three"],
    }


def test_an_empty_patch_is_an_empty_change():
    assert patched("\n").change.files == ()


def test_a_mangled_patch_gives_a_sound_change_or_a_clear_error(repo, mail):
    repo.commit({"new": numbered(12), "crlf": None, "a b.sql": "keep\n"})
    lines = output("git", "format-patch", "--stdout", "main").split(b"\n")
    chance, read = random.Random(7), 0
    for _ in range(1200):
        mangled = list(lines)
        for _ in range(chance.randint(1, 3)):
            at, other = chance.randrange(len(mangled)), chance.choice(lines)
            cut = chance.randrange(len(mangled[at]) + 1)
            spliced = mangled[at][:cut] + chance.choice([b"", b'"', b"\\", b"\0", b"\xff", b"9"])
            mangled[at : at + 1] = chance.choice(
                [[], [other], [other, mangled[at]], [spliced], [spliced + mangled[at][cut:]]]
            )
        with suppress(RennetError):
            change = patched(b"\n".join(mangled)).change
            assert Change.model_validate_json(change.model_dump_json()) == change
            assert len(change.by_path) == len(change.files)
            assert rule_elements(change)
            read += 1
    assert read > 200
