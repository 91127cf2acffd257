"""Finds the git-ignored files that a worker moved, deleted, changed or exposed to git.

They are not copied. Each is known by its size, time and inode, and a small one by hashes too.
"""

import json
import os
import posixpath
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rennet_tui.changes.checkpoints.listing import (
    all_ignored,
    listed_paths,
    not_ignored,
    outside,
)
from rennet_tui.changes.checkpoints.merges import head_history
from rennet_tui.changes.checkpoints.taking import Checkpoint, Edit, FileReader
from rennet_tui.changes.copies import are_public, copies_of, hashed_lines
from rennet_tui.changes.git.repository import Repository

HASHED_FILES = 200
"""The files of an ignored folder are hashed only if it has at most this many."""
HASHED_BYTES = range(5, (1 << 20) + 1)
"""The sizes of the files that are hashed. Smaller ones, such as `{}`, are equal by chance."""


class Stamp(NamedTuple):
    """The parts of a file's `lstat` that stay the same when the file is only moved."""

    size: int
    time: int
    inode: int
    mode: int


class IgnoredFiles(NamedTuple):
    """The ignored files before a round: each one's stamp by path, and a small one's hash."""

    places: list[str]
    """The files and folders that ignore rules name."""
    stamps: dict[str, Stamp]
    blobs: dict[str, str]
    lines: dict[str, list[int]]

    def save(self, file: Path) -> None:
        file.write_text(json.dumps(self))

    @classmethod
    def load(cls, file: Path) -> "IgnoredFiles":
        places, stamps, blobs, lines = json.loads(file.read_bytes())
        return cls(places, {path: Stamp(*stamp) for path, stamp in stamps.items()}, blobs, lines)


class IgnoredEdits(NamedTuple):
    """What happened to the ignored files during a round."""

    moved: dict[str, str]
    """Each file's new path, by its old one."""
    deleted: list[str]
    changed: list[str]
    exposed: list[str]
    """The files and folders that git ignored before, and can see now."""


def record_ignored_files(
    repository: Repository, places: Iterable[str], spare: Path
) -> IgnoredFiles:
    """Records the ignored files in `places`, except in `spare`, which is Rennet's own folder."""
    disk, found = FileReader(repository), IgnoredFiles([], {}, {}, {})
    skipped = os.path.relpath(spare.resolve(), repository.root)
    for place in outside(places, [skipped]):
        stamps = dict(_stamps(f"{repository.root}/", place, skipped))
        found.places.append(place)
        found.stamps.update(stamps)
        for path, stamp in stamps.items() if len(stamps) <= HASHED_FILES else ():
            if stamp.size in HASHED_BYTES and (read := disk.read(path)):
                found.blobs[path] = read[0].blob
                found.lines[path] = list(hashed_lines(read[1]))
    return found


def ignored_edits(
    repository: Repository, before: Checkpoint, then: IgnoredFiles, edits: Sequence[Edit]
) -> IgnoredEdits:
    root = f"{repository.root}/"
    now = {path: _stamp(root + path) for path in then.stamps}
    gone = [path for path, stamp in now.items() if stamp is None]
    changed = [path for path, stamp in now.items() if stamp not in (None, then.stamps[path])]
    known = {state.blob for state in before.files.values()}
    written = {edit.path: edit.after.blob for edit in edits if edit.after}
    listed, disk = set(listed_paths(repository, before.submodules)), FileReader(repository)
    # New files that git now lists, in folders that were ignored at the checkpoint.
    for path in listed - before.files.keys() - now.keys() - written.keys():
        if state := disk.state(path):
            written[path] = state.blob
    unknown = {path: blob for path, blob in written.items() if blob not in known}
    moved = _moves(repository, before, then, gone, unknown) if gone else {}
    deleted = sorted(set(gone) - moved.keys())
    hidden = set(then.blobs.values())
    copies = [path for path, blob in unknown.items() if blob in hidden]
    only_copies = [path for path in deleted if then.blobs.get(path) not in known]
    new = unknown.keys() - before.files
    names = {posixpath.basename(path) for path in set(only_copies).intersection(then.places)}
    copies += (path for path in new if posixpath.basename(path) in names)
    copies += _edited_copies(repository, before, then, new)
    in_git = (listed | _committed_since(repository, before)) & {*now, *moved.values()}
    uncovered = _no_longer_ignored(repository, before, then.places)
    exposed = {*uncovered, *outside({*in_git, *copies}, uncovered)}
    return IgnoredEdits(moved, deleted, sorted(changed), sorted(exposed))


def _moves(
    repository: Repository,
    before: Checkpoint,
    then: IgnoredFiles,
    gone: Sequence[str],
    written: Mapping[str, str],
) -> dict[str, str]:
    """The new path of each `gone` file, where another file now has its stamp or its content."""
    root = f"{repository.root}/"
    where: dict[object, str] = {}
    for place in (*written, *all_ignored(repository, before.submodules)):
        where |= {stamp: path for path, stamp in _stamps(root, place) if path not in then.stamps}
    where |= {blob: path for path, blob in written.items()}
    origins: dict[str, str] = {}
    for path in gone:
        if to := where.get(then.stamps[path]) or where.get(then.blobs.get(path)):
            origins.setdefault(to, path)
    return {path: to for to, path in origins.items()}


def _edited_copies(
    repository: Repository, before: Checkpoint, then: IgnoredFiles, new: Iterable[str]
) -> Iterator[str]:
    """The `new` files that share half their lines with an ignored file, unless HEAD has those."""
    disk, public = FileReader(repository), {state.blob for state in before.files.values()}
    originals = [lines for path, lines in then.lines.items() if then.blobs[path] not in public]
    files = {path: hashed_lines(read[1]) for path in new if originals and (read := disk.read(path))}
    for path, shared in copies_of(originals, files).items():
        if not (before.head and are_public(repository, before.head, shared)):
            yield path


def _no_longer_ignored(
    repository: Repository, before: Checkpoint, places: Sequence[str]
) -> list[str]:
    """The ignored paths that no rule covers any more. After a change of branch, all of them."""
    present = [place for place in places if os.path.lexists(repository.root / place)]
    if repository.branch != before.branch or repository.rebasing:
        return present
    return not_ignored(repository, before.submodules, present)


def _committed_since(repository: Repository, before: Checkpoint) -> set[str]:
    """The paths changed by the commits that HEAD visited after the checkpoint, kept or not."""
    if not repository.commit_id("HEAD"):
        return set()
    visited = (before.head and head_history(repository, before.head)) or []
    commits = {"HEAD", *(commit for commit, _ in visited)}
    earlier = [f"^{before.head}"] if before.head else []
    args = ("log", "-z", "--format=", "--name-only", "--no-renames", "-m", "--root")
    return set(repository.git_paths(*args, "--ignore-missing", *commits, *earlier, "--"))


def _stamps(root: str, place: str, skipped: str = "") -> Iterator[tuple[str, Stamp]]:
    """Yields the stamp of the file at `place`, or of each file under it. Follows no link."""
    if stamp := _stamp(root + place):
        yield place, stamp
    elif place != skipped:
        with suppress(OSError):
            for name in os.listdir(root + place):  # noqa: PTH208  # Path is several times slower
                yield from _stamps(root, f"{place}/{name}", skipped)


def _stamp(path: str) -> Stamp | None:
    with suppress(OSError):
        if not stat.S_ISDIR((about := os.lstat(path)).st_mode):
            return Stamp(about.st_size, about.st_mtime_ns, about.st_ino, about.st_mode)
    return None
