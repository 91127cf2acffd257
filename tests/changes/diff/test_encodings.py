"""Text that is not UTF-8."""

import pytest

from rennet_tui.changes.tree.reader import TreeError
from tests.changes.captured import KEY, SECRET, TOKEN, captured, changed, patched, rows

OLD, NEW = "// 在庫を確認する\nlimit = 1\n", "// 注文を止める\nlimit = 1\n"


def marked(text, encoding="utf-16-le"):
    return f"\ufeff{text}".encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_text_with_a_byte_order_mark_is_diffed_and_read(repo, encoding):
    before = {"a.ini": marked(OLD, encoding), "gone.ini": marked("bye\n", encoding)}
    after = {"a.ini": marked(NEW, encoding), "gone.ini": None, "new.ini": marked("1\r\n", encoding)}
    repo.change(before, after)
    change, tree, *_ = captured()

    assert [rows(file) for file in change.files] == [
        ["-// 在庫を確認する", "+// 注文を止める"],
        ["-bye"],
        ["+1\r"],
    ]
    assert all(file.is_sent and file.note == encoding[:6].upper() for file in change.files)
    assert tree.read("a.ini", "old")[1] == "// 在庫を確認する"
    assert NEW.encode() in dict(tree.blobs()).values()


@pytest.mark.parametrize("encoding", ["cp932", "EUC-JP", "iso-2022-jp", "UTF-16LE"])
def test_the_encoding_attribute_serves_the_diff_and_the_tools(repo, encoding):
    before = {".gitattributes": f"*.c encoding={encoding}\n", "same.ini": marked("注文\n")}
    before |= {"a.c": OLD.encode(encoding), "same.c": f"x\n{NEW}".encode(encoding)}
    repo.change(before, {"a.c": NEW.encode(encoding)})
    change, tree, *_ = captured()

    assert rows(change.files[0]) == ["-// 在庫を確認する", "+// 注文を止める"]
    assert tree.read("same.c")[2] == "// 注文を止める"
    assert [found[:2] for found in tree.search("注文")] == [
        ("a.c", 1),
        ("same.c", 2),
        ("same.ini", 1),
    ]


def test_a_change_of_encoding_alone_is_said_and_is_not_noise(repo):
    (file,) = changed(repo, {"a.c": marked(OLD)}, {"a.c": OLD}).files
    assert (file.note, rows(file), file.is_sent) == ("UTF-16 → UTF-8", [], True)


def test_nothing_is_guessed_and_the_heading_names_the_attribute(repo):
    far = "é\n".encode("latin-1") + b"\n" * 20
    before = {".gitattributes": "wrong.c encoding=nonsense\n", "far.c": far + b"a\n"}
    after = {"a.c": NEW.encode("cp932"), "far.c": far + b"b\n", "wrong.c": b"\xe9\n"}
    files = changed(
        repo, before, after | {"escape.c": r'"\xe9"', "sound": b"\xff\xfe\0\0\1"}
    ).by_path

    for path in after:
        assert "not UTF-8" in files[path].note and "encoding attribute" in files[path].note
    assert rows(files["wrong.c"]) == [r"+\xe9"]
    assert (files["escape.c"].note, files["sound"].note) == ("", "binary")
    patch = b"--- /dev/null\n+++ b/a\n@@ -0,0 +1 @@\n+\xe9\n"
    assert patched(patch).change.files[0].note == "not UTF-8"


def test_a_change_can_name_an_encoding_but_not_one_that_disguises_code(repo):
    attributes = "a.c encoding=cp932\nb.c encoding=cp037\n"
    after = {".gitattributes": attributes, "a.c": NEW.encode("cp932"), "b.c": b"evil() // \xe9\n"}
    files = changed(repo, {"a": "a\n"}, after).by_path
    assert rows(files["a.c"])[0] == "+// 注文を止める"
    assert rows(files["b.c"]) == [r"+evil() // \xe9"]


def test_decoded_text_is_masked_like_any_other(repo):
    text = marked(f"token = '{TOKEN}'\n")
    repo.change({"same.ini": text + b"\n\0", "key.txt": marked(KEY)}, {"a.ini": text})
    change, tree, *_ = captured()

    seen = [change, tree.read("a.ini"), tree.read("same.ini"), tree.search("."), [*tree.blobs()]]
    assert all("token = " in str(one) and SECRET not in str(one) for one in seen)
    assert not tree.search(SECRET) and not tree.search(".", under="key.txt")
    with pytest.raises(TreeError, match="holds credentials"):
        tree.read("key.txt")


def test_text_that_only_an_attribute_calls_binary_can_be_read(repo):
    repo.change({".gitattributes": "*.lock -diff\n"}, {"uv.lock": "a\n", "b.lock": b"\0"})
    tree = captured().tree
    assert tree.read("uv.lock") == {1: "a"}
    with pytest.raises(TreeError, match="is binary"):
        tree.read("b.lock")
