"""Turns uncommitted work into a git tree, without touching the index."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rennet_tui.changes.git import limits
from rennet_tui.changes.git.objects import SUBMODULE, list_tree, object_stream, read_blobs, top_tree
from rennet_tui.changes.git.private_paths import PrivatePaths
from rennet_tui.changes.git.repository import GitError, Repository, decoded
from rennet_tui.changes.git.scratch import scratch_folder, scratch_objects, temporary_index
from rennet_tui.review.change import is_notebook
from rennet_tui.review.errors import RennetError

_ENCRYPTS = re.compile(r"crypt|secret|sops|gpg|vault|\bage")
_ENVIRONMENT_SIGN = re.compile(
    rb"(?:^|(?<=/))(?:pyvenv\.cfg|conda-meta/history"
    rb"|(?<=node_modules/)\.(?:package-lock\.json|yarn-integrity|modules\.yaml))$"
)
"""Matches the file that an installer leaves at the top of an environment."""
_INSTALLED = (
    "pyvenv.cfg", "conda-meta/", "lib/", "lib64", "Lib/", "bin/", "Scripts/", "include/",
    "Include/", "share/", "etc/", "man/", "ssl/", "Library/", "DLLs/",
)  # fmt: skip
"""What installers write in a Python environment's folder. Anything else there is read."""
_SUBMODULE_IN_INDEX = int(SUBMODULE, 8).to_bytes(4)


class Snapshot(NamedTuple):
    """Uncommitted work as a git tree, with lists of what was left out of it."""

    tree: str
    too_large: dict[str, int]
    """Untracked files that were left out unread, with their sizes in bytes."""
    repositories: list[str]
    """Untracked folders that are repositories of their own, and were not entered."""
    unwanted: int
    """How many untracked files were left out by the review's paths or `exclude`."""
    unencrypted: frozenset[str] = frozenset()
    """Files whose encrypting filter was not run, so that the tree has their plain text."""
    submodules: Mapping[str, "Snapshot"] = {}
    """By path, the submodules with uncommitted work. The lists above include their files."""
    environments: Sequence[str] = ()
    """Untracked folders of installed packages, such as `.venv`, which were left out unread."""


def snapshot(
    repository: Repository, *, base: str | None, wanted: Callable[[str], bool] = lambda path: True
) -> Snapshot:
    """Writes the tracked files, and the `wanted` untracked ones that are not ignored, as a tree.

    New objects go to scratch. Only Git LFS and the clean filters that `base` uses are run.
    """
    unused = _unused_filters(repository, base)
    settings = _switched_off(unused)
    settings += ["-c", "core.looseCompression=0", "-c", f"lfs.storage={scratch_folder() / 'lfs'}"]
    too_large, repositories, added, unwanted = {}, [], [], 0
    private = PrivatePaths(repository)
    with temporary_index(repository.index) as index:
        env = index | scratch_objects(repository)
        repository.git(*settings, "add", "--update", env=env)
        others = repository.git("ls-files", "-z", "--others", "--exclude-standard", env=env)
        untracked = others.split(b"\0")[:-1]
        installed = _environments(untracked)
        starts = tuple(start for each in installed.values() for start in each)
        environments = list(filter(wanted, installed))
        for raw in untracked:
            path = decoded(raw).removesuffix("/")
            if path in private:  # it was ignored until a worker exposed it
                continue
            if path.startswith(starts):
                continue
            if not wanted(path):
                unwanted += 1
            elif raw.endswith(b"/"):
                repositories.append(path)
            else:
                with suppress(FileNotFoundError):
                    size = (repository.root / os.fsdecode(raw)).lstat().st_size
                    most = limits.NOTEBOOK_BYTES if is_notebook(path) else limits.UNTRACKED_BYTES
                    if size > most:
                        too_large[path] = size
                    else:
                        added.append(raw + b"\0")
        limits.check_files(len(added))
        if added:
            update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            repository.git(*settings, *update, env=env, stdin=b"".join(added))
        tree = repository.git(*settings, "write-tree", env=env).decode().strip()
        secret = [f":(attr:filter={name})" for name in unused if _ENCRYPTS.search(name)]
        plain = repository.git("ls-files", "-z", "--", *secret, env=env) if secret else b""
        edited = _edited_submodules(repository, settings, env)
    unencrypted, submodules = set(decoded(plain).split("\0")[:-1]), {}
    for path in edited:
        if inner := repository.submodule(path):
            work = submodules[path] = _snapshot_inside(inner, f"{path}/", wanted)
            too_large |= {f"{path}/{name}": size for name, size in work.too_large.items()}
            repositories += [f"{path}/{name}" for name in work.repositories]
            unencrypted |= {f"{path}/{name}" for name in work.unencrypted}
            environments += [f"{path}/{name}" for name in work.environments]
            unwanted += work.unwanted
    return Snapshot(
        tree, too_large, repositories, unwanted, frozenset(unencrypted), submodules, environments
    )


def _environments(untracked: Sequence[bytes]) -> dict[str, list[str]]:
    """Maps each untracked environment, such as `.venv`, to the prefixes of its installed files."""
    found = {}
    for raw in untracked:
        if not (sign := _ENVIRONMENT_SIGN.search(raw)):
            continue
        folder = raw[: sign.start()]
        packages = re.compile(re.escape(folder) + rb"[Ll]ib/(?:[^/]+/)?site-packages/")
        if folder.endswith(b"node_modules/"):
            found[decoded(folder[:-1])] = [decoded(folder)]
        elif first := next(filter(None, map(packages.match, untracked)), None):
            # At the top of the repository, `bin` and `lib` may be the project's own.
            starts = [decoded(folder) + name for name in _INSTALLED] if folder else []
            found[decoded((folder or first[0])[:-1])] = starts or [decoded(first[0])]
    return found


def _snapshot_inside(inner: Repository, prefix: str, wanted: Callable[[str], bool]) -> Snapshot:
    return snapshot(inner, base=inner.commit_id("HEAD"), wanted=lambda path: wanted(prefix + path))


def _edited_submodules(
    repository: Repository, settings: list[str], env: Mapping[str, str]
) -> list[str]:
    """The submodules with uncommitted work: after `git add`, only they differ from the index.

    Git is run only if there is a sign of a submodule. A repository that was added with a plain `git
    add` has no `.gitmodules`, but has its mode in the index.
    """
    if not (repository.root / ".gitmodules").exists():
        index = repository.index.read_bytes() if repository.index.exists() else b""
        if _SUBMODULE_IN_INDEX not in index:
            return []
    args = ("diff-files", "-z", "--name-only", "--ignore-submodules=none")
    shown = ("-c", "status.showUntrackedFiles=normal")
    return os.fsdecode(repository.git(*settings, *shown, *args, env=env)).split("\0")[:-1]


def staged_tree(repository: Repository) -> str:
    """Writes the index as a tree to scratch, and returns the tree's id."""
    with temporary_index(repository.index) as index:
        env = index | scratch_objects(repository)
        try:
            settings = _switched_off(_unused_filters(repository, None))
            tree = repository.git(*settings, "write-tree", env=env)
        except GitError as error:
            if not repository.git("ls-files", "--unmerged"):
                raise
            raise RennetError(
                "The index has unmerged files. Resolve and add them, or review without --staged."
            ) from error
    return tree.decode().strip()


def is_dirty(repository: Repository, work: Snapshot, head: str | None) -> bool:
    """Whether the snapshot holds anything that is not committed at `head`."""
    if head is None or work.too_large or work.submodules:
        return True
    return top_tree(repository, head).id != work.tree


def _switched_off(filters: list[str]) -> list[str]:
    """The git options that disable these filters."""
    return [
        word
        for name in filters
        for setting in ("clean=", "process=", "required=false")
        for word in ("-c", f"filter.{name}.{setting}")
    ]


def _unused_filters(repository: Repository, base: str | None) -> list[str]:
    """The filters in git's settings that neither the base's attributes nor the user's name.

    These are switched off, since a filter is a command that the change's own `.gitattributes` could
    otherwise run. Git LFS stays on: without it, a file kept as a pointer would be read whole.
    """
    config = repository.config(r"^(filter\..*\.(clean|process)|core\.attributesfile)$")
    drivers = {
        key.removeprefix("filter.").rpartition(".")[0]
        for key in config
        if key.startswith("filter.")
    } - {"lfs"}
    if not drivers:
        return []
    settings_folder = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    own = config.get("core.attributesfile") or f"{settings_folder}/git/attributes"
    trusted = b""
    for file in (Path(own).expanduser(), repository.common_dir / "info/attributes"):
        with suppress(OSError):
            trusted += file.read_bytes() + b"\n"
    if base and repository.is_partial:
        files = list_tree(repository, base).items()
        blobs = (entry.blob for path, entry in files if Path(path).name == ".gitattributes")
        trusted += b"\n".join(content for _, _, content in read_blobs(repository, blobs))
    elif base:
        args = ("grep", "-h", "-a", "-F", "filter=", base, "--", ":(glob)**/.gitattributes")
        with object_stream(repository, *args, ok=(0, 1, 128)) as output:
            trusted += output.read()
    return sorted(drivers - set(re.findall(r"filter=(\S+)", os.fsdecode(trusted))))
