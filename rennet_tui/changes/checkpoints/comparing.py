"""Turns a worker's edits into a Change, masked like any other."""

import os
import stat
from collections.abc import Mapping, Sequence

from rennet_tui.changes.checkpoints.taking import Edit, FileReader, FileState
from rennet_tui.changes.diff.encodings import decode_diffs
from rennet_tui.changes.diff.git_diff import FileDiff, file_diffs
from rennet_tui.changes.file_change import file_change
from rennet_tui.changes.git.attributes import base_attributes
from rennet_tui.changes.git.objects import SYMLINK, object_git, write_tree
from rennet_tui.changes.git.private_paths import PrivatePaths
from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.git.scratch import temporary_folder
from rennet_tui.changes.secrets.known_secrets import learn_ignored_secrets
from rennet_tui.review.change import Change
from rennet_tui.review.errors import RennetError


def edits_as_change(
    repository: Repository, edits: Sequence[Edit], old: Mapping[str, bytes]
) -> Change:
    """The edits as a Change. `old` holds the earlier contents by id, and the new ones are on disk.

    Every edit is in it. A file that is private or cannot be read is listed without its lines.
    """
    learn_ignored_secrets(repository)  # the worker may have added some
    disk, contents = FileReader(repository), dict(old)
    private = PrivatePaths(repository)
    readable = [edit for edit in edits if edit.path not in private]
    for edit in readable:
        if (found := disk.read(edit.path)) and found[0].is_known:
            contents[found[0].blob] = found[1]
    known = [
        edit
        for edit in readable
        if all(state.blob in contents for state in (edit.before, edit.after) if state)
    ]
    try:
        _write_blobs(repository, contents)
        before = _tree(repository, {edit.path: edit.before for edit in known})
        after = _tree(repository, {edit.path: edit.after for edit in known})
        diffs = list(file_diffs(repository, before, after))
        attributes = base_attributes(repository, "HEAD", [diff.path for diff in diffs])
        decode_diffs(repository, diffs, attributes, after)
    except RennetError:  # too large to diff: list the files without lines, so undo still works
        diffs = []
    shown = {path for diff in diffs for path in (diff.path, diff.old_path)}
    diffs += [_without_lines(edit) for edit in edits if edit.name not in shown]
    taken: set[str] = set()
    files = (file_change(diff, taken, old=contents.get(diff.old_blob or "")) for diff in diffs)
    return Change(files=tuple(sorted(files, key=lambda file: file.path)))


def _write_blobs(repository: Repository, contents: Mapping[str, bytes]) -> None:
    with temporary_folder() as folder:
        for blob, content in contents.items():
            (folder / blob).write_bytes(content)
        paths = b"".join(os.fsencode(folder / blob) + b"\n" for blob in contents)
        object_git(repository, "hash-object", "-w", "--no-filters", "--stdin-paths", stdin=paths)


def _tree(repository: Repository, files: Mapping[str, FileState | None]) -> str:
    entries = (f"{_git_mode(s)} {s.blob}\t{path}\0" for path, s in files.items() if s)
    return write_tree(repository, os.fsencode("".join(entries)))


def _git_mode(state: FileState) -> str:
    if stat.S_ISLNK(state.mode):
        return SYMLINK
    return "100755" if state.mode & stat.S_IXUSR else "100644"


def _without_lines(edit: Edit) -> FileDiff:
    if edit.before and edit.after and edit.before.blob == edit.after.blob:
        modes = (f"{stat.S_IMODE(state.mode):o}" for state in (edit.before, edit.after))
        return FileDiff(edit.name, note=f"permissions {' → '.join(modes)}")
    diff = FileDiff(edit.name, note="its lines are not shown")
    diff.status = "added" if not edit.before else "modified" if edit.after else "deleted"
    return diff
