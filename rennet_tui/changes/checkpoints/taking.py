"""Takes a checkpoint, an exact record of a checkout's files, and finds the edits made since.

Files are read from disk and not through git, whose line-end conversion and filters would alter
them. Git only says which files there are.
"""

import hashlib
import json
import os
import shutil
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from rennet_tui.changes.checkpoints.listing import (
    all_ignored,
    check_ignore,
    checked_out_submodules,
    listed_paths,
    outside,
    repositories,
)
from rennet_tui.changes.git.limits import FILE_BYTES
from rennet_tui.changes.git.objects import list_tree
from rennet_tui.changes.git.private_paths import PrivatePaths
from rennet_tui.changes.git.repository import Repository, printable_path
from rennet_tui.changes.git.scratch import temporary_folder

IGNORE_FILE = ".gitignore"


class FileState(NamedTuple):
    """A file's mode and the hash of its content."""

    mode: int
    """The kind of file and its permissions, as `lstat` gives them."""
    blob: str
    """Git's id for the bytes. A file that is too large or unreadable has `?SIZE:TIME` instead."""

    @property
    def is_known(self) -> bool:
        return not self.blob.startswith("?")


class Edit(NamedTuple):
    """A file that differs from the checkpoint. A side is None where the file does not exist."""

    path: str
    """The path as the file system has it, which need not be UTF-8."""
    before: FileState | None
    after: FileState | None

    @property
    def name(self) -> str:
        return printable_path(self.path)


class Checkpoint(NamedTuple):
    """The state of a checkout just before a worker starts."""

    head: str | None
    branch: str
    files: dict[str, FileState]
    ignored: list[str]
    """The files and folders that git ignored. Undo leaves them alone even if the rules change."""
    folders: list[str]
    """The untracked folders, recorded so that undo does not remove one that was empty."""
    submodules: list[str]
    """The paths of the submodules that were checked out, each with a final slash."""

    def packed(self) -> bytes:
        return json.dumps(self).encode()

    @classmethod
    def unpacked(cls, packed: bytes) -> "Checkpoint":
        head, branch, files, *rest = json.loads(packed)
        return cls(head, branch, {path: FileState(*state) for path, state in files.items()}, *rest)


class FileReader:
    """Reads a checkout's files, or those under `root`, and never follows a symlink."""

    def __init__(self, repository: Repository, root: Path | None = None) -> None:
        self.root = root.resolve() if root else repository.root
        self._hash = repository.hash_name
        self._real: dict[Path, bool] = {}

    def read(self, path: str) -> tuple[FileState, bytes] | None:
        """A file's state and content. None if the path is absent, a folder or a device."""
        place = self.root / path
        if place.parent not in self._real:
            self._real[place.parent] = os.path.realpath(place.parent) == str(place.parent)
        try:
            about = place.lstat()
        except OSError:
            return None
        is_link = stat.S_ISLNK(about.st_mode)
        if not self._real[place.parent] or not (is_link or stat.S_ISREG(about.st_mode)):
            return None
        if about.st_size <= FILE_BYTES:
            with suppress(OSError):
                read = os.readlink if is_link else Path.read_bytes  # Path.readlink alters paths
                content = os.fsencode(read(place))
                return self.state_for(about.st_mode, content), content
        return FileState(about.st_mode, f"?{about.st_size}:{about.st_mtime_ns}"), b""

    def state(self, path: str) -> FileState | None:
        found = self.read(path)
        return found[0] if found else None

    def state_for(self, mode: int, content: bytes) -> FileState:
        blob = hashlib.new(self._hash, b"blob %d\0%b" % (len(content), content))
        return FileState(mode, blob.hexdigest())


def rennet_folder(repository: Repository) -> Path:
    """Rennet's folder in the git directory, which neither `git gc` nor `git clean` touches."""
    return repository.git_dir / "rennet"


def take_checkpoint(repository: Repository, copies: Path, spare: Sequence[Path] = ()) -> Checkpoint:
    """Records each file outside `spare`. Content that HEAD lacks is copied to `copies`, by id."""
    disk, submodules = FileReader(repository), list(checked_out_submodules(repository))
    inside = [path for path in map(Path.resolve, spare) if repository.root in path.parents]
    ignored = [str(path.relative_to(repository.root)) for path in inside]
    ignored += all_ignored(repository, submodules)
    listed, private = list(listed_paths(repository, submodules)), PrivatePaths(repository)
    ignored += sorted({private.place_of(path) for path in listed} - {""})
    committed = set[str]()
    for each in repositories(repository, submodules).values():
        committed |= blobs_in(each, each.commit_id("HEAD"))
    copies.mkdir(mode=0o700, parents=True, exist_ok=True)
    files = {}
    for path in outside(listed, ignored):
        if found := disk.read(path):
            files[path], content = found
            is_rules = path.endswith(IGNORE_FILE)
            if files[path].is_known and (is_rules or files[path].blob not in committed):
                (copies / files[path].blob).write_bytes(content)
    others = repository.untracked_paths("--directory")
    folders = [path.removesuffix("/") for path in others if path.endswith("/")]
    head = repository.commit_id("HEAD")
    return Checkpoint(head, repository.branch, files, ignored, folders, submodules)


def blobs_in(repository: Repository, commit: str | None) -> set[str]:
    return {entry.blob for entry in list_tree(repository, commit).values()} if commit else set()


def edits_since(repository: Repository, before: Checkpoint, copies: Path) -> list[Edit]:
    """The files that differ from the checkpoint, except those that git ignored at that time."""
    disk = FileReader(repository)

    def edits(paths: Iterable[str]) -> list[Edit]:
        each = (Edit(path, before.files.get(path), disk.state(path)) for path in paths)
        return [edit for edit in each if edit.before != edit.after]

    paths = {*before.files, *outside(listed_paths(repository, before.submodules), before.ignored)}
    found = edits(paths)
    if any(edit.path.endswith(IGNORE_FILE) for edit in found):
        hidden = repository.untracked_paths("--ignored")
        new = set(outside(hidden, before.ignored)) - paths
        found += edits(new - _ignored_then(repository, before, copies, new))
    known = {path.casefold(): repository.root / path for path in before.files}

    def is_respelt(edit: Edit) -> bool:
        """Whether a new path is an old file in another letter case. Undo must not delete it."""
        twin = known.get(edit.path.casefold()) if edit.before is None else None
        return bool(
            twin and twin.exists() and twin.lstat() == (repository.root / edit.path).lstat()
        )

    return sorted((edit for edit in found if not is_respelt(edit)), key=lambda edit: edit.path)


def _ignored_then(
    repository: Repository, before: Checkpoint, copies: Path, paths: Iterable[str]
) -> set[str]:
    """The paths among `paths` that the checkpoint's `.gitignore` files would have ignored."""
    with temporary_folder() as folder:
        for path, state in before.files.items():
            if PurePosixPath(path).name == IGNORE_FILE and (copies / state.blob).exists():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(copies / state.blob, folder / path)
        there = ("-C", str(folder), f"--git-dir={repository.git_dir}", f"--work-tree={folder}")
        return check_ignore(repository, paths, *there)
