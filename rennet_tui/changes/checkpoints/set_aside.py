"""Replaces files in the checkout and destroys none: whatever is in the way is moved to a folder.

The folder mirrors the checkout's paths. A journal beside it says what was replaced, which is all
that `reversal` needs to bring the files back.
"""

import errno
import json
import os
import shutil
import stat
from collections.abc import Container, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from rennet_tui.changes.atomic_write import replacing, write_atomically
from rennet_tui.changes.checkpoints.taking import FileReader, FileState
from rennet_tui.changes.git.repository import Repository


class Replacement(NamedTuple):
    """The new content for one path in the checkout."""

    path: str
    state: FileState | None
    """The mode and blob id that the file is to have. None removes the file."""
    content: bytes | Path = b""
    """The new content as bytes, or the path of a set-aside file to move back."""
    moved_from: str | None = None
    """If set, the file at this other path is moved here, and `content` is not used."""


class JournalEntry(NamedTuple):
    """A row of the journal: one path's state before and after its replacement."""

    was: FileState | None
    now: FileState | None
    moved_from: str | None


def set_aside_root(repository: Repository, review_id: str) -> Path:
    """A review's folder of set-aside files, which outlives a linked worktree."""
    return repository.common_dir / "rennet" / "set-aside" / review_id


def replace_files(
    repository: Repository,
    replacements: Sequence[Replacement],
    folder: Path,
    kept_folders: Container[str] = (),
) -> dict[str, JournalEntry]:
    """Makes the replacements, moves the old files to `folder`, and returns the journal.

    Run again with the same `folder` after a crash, it does what is left. A folder in the checkout
    that ends up empty is removed, unless it is one of `kept_folders`.
    """
    root, disk, journal = repository.root, FileReader(repository), read_journal(folder)
    found = {each.path: disk.state(each.path) for each in replacements}
    due = [each for each in replacements if found[each.path] != each.state]
    for each in due:
        was = journal[each.path].was if each.path in journal else found[each.path]
        journal[each.path] = JournalEntry(was, each.state, each.moved_from)
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace_file(_journal_file(folder), json.dumps(journal).encode(), 0o600)
    for each in due:
        if found[each.path]:
            move_file(root / each.path, free_name(folder / each.path))
        if found[each.path] and each.state is None:
            _remove_empty_parents(root, each.path, kept_folders)
    for each in due:
        if each.state:
            source = folder / each.moved_from if each.moved_from else each.content
            _put(root / each.path, source, each.state.mode, folder / each.path)
    remove_empty_folders(folder)
    return journal


def reversal(folder: Path) -> list[Replacement]:
    """The replacements that reverse the `replace_files` call which used this folder."""
    journal = read_journal(folder)
    moved_to = {row.moved_from: path for path, row in journal.items()}
    return [
        Replacement(path, row.was, folder / path, moved_to.get(path))
        for path, row in journal.items()
    ]


def read_journal(folder: Path) -> dict[str, JournalEntry]:
    if not _journal_file(folder).exists():
        return {}
    rows = json.loads(_journal_file(folder).read_bytes())
    return {
        path: JournalEntry(was and FileState(*was), now and FileState(*now), moved_from)
        for path, (was, now, moved_from) in rows.items()
    }


def files_in(folder: Path) -> list[str]:
    """The paths of all files under the folder, relative to it. Links are listed, not followed."""
    found = (path for path in folder.rglob("*") if not _is_folder(path))
    return sorted(str(path.relative_to(folder)) for path in found)


def blocked(repository: Repository, replacements: Sequence[Replacement]) -> set[str]:
    """The paths that cannot be written, as a file or folder that is to stay is in the way."""
    root = repository.root
    leaving = {root / each.path for each in replacements if each.state is None}

    def is_blocked(path: str) -> bool:
        for folder in (root / parent for parent in reversed(PurePosixPath(path).parents)):
            if os.path.lexists(folder) and not _is_folder(folder):
                return folder not in leaving
        place = root / path
        return _is_folder(place) and any(place / name not in leaving for name in files_in(place))

    return {each.path for each in replacements if each.state and is_blocked(each.path)}


def replace_file(place: Path, content: bytes, mode: int | None) -> None:
    """Writes a file atomically, with its folders. If `mode` is a link's, it makes a link."""
    place.parent.mkdir(parents=True, exist_ok=True)
    if mode is not None and stat.S_ISLNK(mode):
        with replacing(place) as waiting:
            waiting.symlink_to(os.fsdecode(content))
    else:
        write_atomically(place, content, mode)


def move_file(source: Path, place: Path) -> None:
    """Moves a file. Across file systems, the source is deleted only once its copy is whole."""
    place.parent.mkdir(parents=True, exist_ok=True)
    try:
        source.rename(place)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        with replacing(place) as waiting:
            shutil.copy2(source, waiting, follow_symlinks=False)
        source.unlink()


def free_name(place: Path) -> Path:
    """An unused path: `place` itself, or else `place.~1~`, `place.~2~` and so on."""
    names = (place.with_name(f"{place.name}.~{n}~") if n else place for n in count())
    return next(name for name in names if not os.path.lexists(name))


def remove_empty_folders(top: Path) -> None:
    for folder, _, _ in os.walk(top, topdown=False):
        with suppress(OSError):
            Path(folder).rmdir()


def _put(place: Path, source: bytes | Path, mode: int, aside: Path) -> None:
    if _is_folder(place):
        remove_empty_folders(place)
    elif os.path.lexists(place):  # a pipe, a socket, or a file that someone has just saved here
        move_file(place, free_name(aside))
    if isinstance(source, Path):
        move_file(source, place)
    else:
        replace_file(place, source, mode)


def _remove_empty_parents(root: Path, path: str, kept: Container[str]) -> None:
    with suppress(OSError):
        for parent in PurePosixPath(path).parents[:-1]:
            if str(parent) in kept:
                break
            (root / parent).rmdir()


def _journal_file(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.json")


def _is_folder(place: Path) -> bool:
    return place.is_dir() and not place.is_symlink()
