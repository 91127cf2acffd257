"""The screen and the command line start the user's editor in the same way."""

import pytest

from rennet_tui.engine import api
from rennet_tui.review.errors import RennetError


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """Installs a program of this name that records its arguments, and gives the record."""
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.delenv("EDITOR", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")

    def install(name):
        (tmp_path / name).write_text('#!/bin/sh\nprintf "%s|" "$@" > "$0.out"\n')
        (tmp_path / name).chmod(0o755)
        return tmp_path / f"{name}.out"

    return install


@pytest.mark.parametrize(
    ("name", "setting", "arguments"),
    [
        ("vi", "", "+7|{}|"),
        ("code", "code --wait", "--wait|--goto|{}:7|"),
        ("my editor", '"$FOLDER/my editor"', "+7|{}|"),
    ],
)
def test_the_editor_gets_the_line_and_the_path_as_it_is(
    editor, tmp_path, monkeypatch, name, setting, arguments
):
    record, path = editor(name), tmp_path / "it's $(a) file; b.py"
    monkeypatch.setenv("FOLDER", str(tmp_path))
    monkeypatch.setenv("EDITOR", setting)

    api.run_editor(path, 7)

    assert record.read_text() == arguments.format(path)


def test_what_was_saved_is_kept_when_the_editor_then_fails(editor, monkeypatch):
    monkeypatch.setenv("EDITOR", """sh -c 'printf " more" >> "$0"; exit 1'""")
    kept = []

    with pytest.raises(RennetError, match="failed with status 1"):
        api.edit_text("typed", "order.md", kept.append)

    assert kept == ["typed more"]
