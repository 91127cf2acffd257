"""Works out how to turn a throwaway view of the checkout into one side of a change.

Git runs out here and never in the sandbox, so the sandbox needs no `.git`, whose history and
settings hold what a script must not see. Whatever is not known to belong in the view is removed.
"""

import os
import stat
import tarfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from rennet_tui.changes.git.limits import FILE_BYTES
from rennet_tui.changes.git.objects import SUBMODULE, SYMLINK, Entry, list_tree, read_blobs
from rennet_tui.changes.git.private_paths import PrivatePaths
from rennet_tui.changes.git.repository import Repository, decoded
from rennet_tui.changes.git.worktree import Snapshot, snapshot, staged_tree
from rennet_tui.changes.secrets.credentials import holds_credentials, holds_private_key
from rennet_tui.changes.targets.narrowing import PathFilter
from rennet_tui.engine.sandbox.toolchains import BUILD_OUTPUT, LOGINS, is_package_folder
from rennet_tui.review.change import Change, Side
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import one_line

NEVER_SHOWN = (".git", "__pycache__")
"""Cached bytecode could run the other side's code, or hold that of a hidden file."""


class File(NamedTuple):
    repository: Repository
    """The submodule's, for a file inside one."""
    entry: Entry


class ViewPlan(NamedTuple):
    """What to do to a view of the checkout: remove some paths, then write some files."""

    remove: list[str]
    cover: list[Path]
    """Folders that the user could not remove, such as a container's data. They are mounted over."""
    write: dict[str, File]
    packages: list[Path]
    """The folders of installed packages that stay, such as `.venv`."""


class Sides:
    """Both sides of a change, compared with the checkout as it is now."""

    def __init__(
        self,
        repository: Repository,
        change: Change,
        *,
        staged: bool = False,
        exclude: Sequence[str] = (),
        shown: Sequence[str] = (),
        private: Sequence[Path] = (),
    ) -> None:
        """`shown` has globs of ignored files that stay. `private` has Rennet's own folders."""
        self.root = repository.root
        self._repository = repository
        self._change = change
        self._included = PathFilter((), exclude).keeps
        self._is_not_built = PathFilter((), [*BUILD_OUTPUT, *shown]).keeps
        self._withheld = {p for f in change.files if f.withheld for p in f.paths}
        self._once_ignored = PrivatePaths(repository)
        self._private = [
            f"{path.relative_to(self.root)}/" for path in private if path.is_relative_to(self.root)
        ]
        wanted: Callable[[str], bool] = self._included if change.uncommitted else lambda _: False
        work = snapshot(repository, base=change.base, wanted=wanted)
        self._on_disk = _files(repository, work.tree, work.submodules)
        head = self._on_disk
        if not change.uncommitted:
            head = _files(repository, change.head)
        elif staged:
            head = _files(repository, staged_tree(repository))
        self._files = {"old": _files(repository, change.base), "new": head}

    @property
    def holds_the_change(self) -> bool:
        """Whether the reviewed code still exists. Uncommitted work is gone once it is edited."""
        if not self._change.uncommitted:
            return True
        old, new = self._files["old"], self._files["new"]
        differing = {path for path, _ in old.items() ^ new.items() if self._included(path)}
        named = {path for file in self._change.files for path in file.paths}
        if not (self._change.narrowed_by or differing <= named):
            return False
        for reviewed in (file for file in self._change.files if file.is_sent):
            mode, blob = new[reviewed.path].entry if reviewed.path in new else ("", None)
            if mode != SUBMODULE and blob != reviewed.new_blob:
                return False
        return True

    def files(self, side: Side) -> dict[str, File]:
        """All of that side's files that a script may see."""
        return {
            path: file
            for path, file in self._files[side].items()
            if file.entry.mode != SUBMODULE and not self._is_hidden(path)
        }

    def plan(self, side: Side) -> ViewPlan:
        """What to remove and write so that a view of the checkout becomes this side.

        Changed files are written on both sides, so that build tools see them as new.
        """
        files = self.files(side)
        changed = {file.path for file in self._change.files if file.is_sent}
        write = {
            path: file
            for path, file in files.items()
            if path in changed or path in self._unreliable or self._on_disk.get(path) != file
        }
        tracked = self._files[side].keys() | self._on_disk.keys()
        folders = {str(parent) for path in tracked for parent in PurePosixPath(path).parents}
        plan = ViewPlan([], [], write, [])
        self._sweep(self.root, plan, files.keys() - write.keys(), tracked, folders)
        return plan

    def _sweep(
        self,
        folder: Path,
        plan: ViewPlan,
        kept: Collection[str],
        tracked: Collection[str],
        folders: Collection[str],
    ) -> bool:
        """Adds to the plan what must go from this folder. True if anything in it stays."""
        stays = False
        for found in os.scandir(folder):
            place = os.path.relpath(found.path, self.root)
            path, is_folder = decoded(os.fsencode(place)), found.is_dir(follow_symlinks=False)
            if path in kept:
                keep = True
            elif is_folder and path in folders:
                keep = self._sweep(Path(found.path), plan, kept, tracked, folders)
            elif path in tracked or found.name in NEVER_SHOWN or self._is_hidden(path):
                keep = False
            elif keep := is_package_folder(Path(found.path)):
                plan.packages.append(Path(found.path))
                plan.remove.extend(self._inside(found.path, self._is_secret))
                plan.remove.extend(f"{place}/{login}" for login in LOGINS if is_folder)
            elif keep := not self._is_not_built(path):
                plan.remove.extend(self._inside(found.path, self._is_hidden))
            if not keep and is_folder and not _is_removable(found.path):
                plan.cover.append(Path(found.path))
                keep = True
            elif not keep:
                plan.remove.append(place)
            stays |= keep
        return stays

    def _inside(self, top: str, is_hidden: Callable[[str], bool]) -> Iterator[str]:
        """The hidden paths under a folder that stays."""
        for folder, subfolders, names in () if Path(top).is_symlink() else os.walk(top):
            prefix = os.path.relpath(folder, self.root)
            if "HEAD" in names and "objects" in subfolders:  # git's data under another name
                yield prefix
                subfolders.clear()
                continue
            for name in (*subfolders, *names):
                path = f"{prefix}/{name}"
                if name == ".git" or is_hidden(path) or _is_key_file(folder, name):
                    yield path

    def _is_hidden(self, path: str) -> bool:
        return self._is_secret(path) or not self._included(path) or path in self._withheld

    def _is_secret(self, path: str) -> bool:
        is_rennets = any(f"{path}/".startswith(folder) for folder in self._private)
        return is_rennets or holds_credentials(path) or path in self._once_ignored

    @cached_property
    def _unreliable(self) -> set[str]:
        """Files that may hold more on disk than git has of them, and so are written from git.

        A filter may have decrypted them, or git was told to overlook the user's own edits. Those
        that mention a private key are looked at as they are written.
        """

        def listed(*words: str) -> list[str]:
            return decoded(self._repository.git(*words, ok=(0, 1))).split("\0")[:-1]

        unfiltered = (":(exclude,attr:!filter)", ":(exclude,attr:filter=lfs)")
        overlooked = [row[2:] for row in listed("ls-files", "-z", "-v") if row[0] != "H"]
        return {
            *listed("ls-files", "-z", "--", ".", *unfiltered),
            *listed("grep", "-zlIF", "--untracked", "--no-textconv", "PRIVATE KEY"),
            *(path for path in overlooked if os.path.lexists(self.root / path)),
        }


def _is_key_file(folder: str, name: str) -> bool:
    """Most `.pem` files hold only certificates, which programs need."""
    if not name.endswith(".pem") or not (file := Path(folder, name)).is_file():
        return False
    return holds_private_key(decoded(file.read_bytes()))


def _is_removable(top: str) -> bool:
    for folder, subfolders, _ in os.walk(top):
        for about in (os.lstat(Path(folder, name)) for name in (".", *subfolders)):
            if about.st_uid != os.getuid() or ~about.st_mode & stat.S_IRWXU:
                return False
    return os.access(top, os.R_OK)


def _files(
    repository: Repository, tree: str | None, edited: Mapping[str, Snapshot] = {}
) -> dict[str, File]:
    """A tree's files by path, with those of its submodules that are checked out."""
    files = {}
    for path, entry in (list_tree(repository, tree) if tree else {}).items():
        files[path] = File(repository, entry)
        if entry.mode == SUBMODULE and (inner := repository.submodule(path)):
            work = edited.get(path) or Snapshot(entry.blob, {}, [], 0)
            inside = _files(inner, work.tree, work.submodules)
            files |= {f"{path}/{name}": file for name, file in inside.items()}
    return files


def write_archive(files: Mapping[str, File], to: Path) -> None:
    """A tar archive of the files, less those that hold a private key."""
    with tarfile.open(to, "w") as archive:
        for path, content in _contents(files):
            member, mode = tarfile.TarInfo(path), files[path].entry.mode
            if mode == SYMLINK:
                member.type, member.linkname = tarfile.SYMTYPE, os.fsdecode(content)
                archive.addfile(member)
            elif not (b"PRIVATE KEY" in content and holds_private_key(decoded(content))):
                member.size, member.mode = len(content), int(mode, 8) & 0o777
                archive.addfile(member, BytesIO(content))


def _contents(files: Mapping[str, File]) -> Iterable[tuple[str, bytes]]:
    paths: dict[Repository, dict[str, list[str]]] = {}
    for path, (repository, entry) in files.items():
        paths.setdefault(repository, {}).setdefault(entry.blob, []).append(path)
    for repository, by_blob in paths.items():
        for blob, _, content in read_blobs(repository, by_blob):
            yield from ((path, content) for path in by_blob.pop(blob))
        for unread in by_blob.values():
            raise RennetError(
                f"{one_line(unread[0])} is over {FILE_BYTES >> 20} MiB, or git no longer has it.",
                "Name it in `exclude` to run without it.",
            )
