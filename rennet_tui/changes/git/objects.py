"""Reads git's blobs and trees in a way that the checked-out files cannot influence."""

import hashlib
import os
import re
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from functools import lru_cache
from typing import IO, NamedTuple

from rennet_tui.changes.git.limits import FILE_BYTES
from rennet_tui.changes.git.object_reader import GitObject, read_objects, without_work_tree
from rennet_tui.changes.git.partial_clone import fetch_objects, missing_objects
from rennet_tui.changes.git.repository import GitError, Repository, decoded, git_stream
from rennet_tui.changes.git.scratch import temporary_index

SYMLINK, SUBMODULE = "120000", "160000"
BINARY_PROBE = 8000
"""Git calls a file binary if there is a NUL among this many of its first bytes."""
FETCHED_FILES = 5_000
"""The most files that a partial clone fetches only so that they can be searched."""


class Entry(NamedTuple):
    """A file in a git tree."""

    mode: str
    blob: str


def object_stream(
    repository: Repository,
    *args: str,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    ok: Container[int] = (0,),
    seconds: float | None = None,
) -> AbstractContextManager[IO[bytes]]:
    """Runs git with an empty work tree and no index, so it finds no `.gitattributes`."""
    empty, variables = without_work_tree(repository)
    variables.update(env or {})
    args = (
        *("-c", f"core.attributesFile={os.devnull}", "-c", "attr.tree="),
        *("-c", f"core.bigFileThreshold={FILE_BYTES}"),  # git calls a larger file binary, unread
        *args,
    )
    return git_stream(args, empty, env=variables, stdin=stdin, ok=ok, seconds=seconds)


def object_git(
    repository: Repository, *args: str, env: Mapping[str, str] | None = None, stdin: bytes = b""
) -> bytes:
    """Runs git as `object_stream` does, and returns all of its output."""
    with object_stream(repository, *args, env=env, stdin=stdin) as output:
        return output.read()


def read_blobs(repository: Repository, names: Iterable[str]) -> Iterator[tuple[str, str, bytes]]:
    """Yields the name, id and content of each blob that exists and is within FILE_BYTES.

    A name is a blob's id, or `COMMIT:PATH`.
    """
    wanted = [name for name in dict.fromkeys(names) if "\n" not in name]
    if wanted and repository.is_partial:
        wanted = _fetched(repository, wanted)
    for found, name in zip(read_objects(repository, wanted), wanted, strict=False):
        if found and found.kind == "blob" and found.content is not None:
            yield name, found.id, found.content


def _fetched(repository: Repository, names: list[str]) -> list[str]:
    """Fetches the named blobs that a partial clone lacks, and returns the names it can now read."""
    ids = {name: name for name in names if ":" not in name}
    places = [name.split(":", 1) for name in names if ":" in name]
    for commit in {commit for commit, _ in places}:
        entries = list_tree(repository, commit, [path for at, path in places if at == commit])
        ids |= {f"{commit}:{path}": entry.blob for path, entry in entries.items()}
    missing = missing_objects(repository, ids.values())
    with suppress(GitError):
        fetch_objects(repository, missing)
        missing = set()
    return [name for name in names if name in ids and ids[name] not in missing]


def readable_tree(repository: Repository, commit: str) -> tuple[str, int]:
    """A tree whose files are all in the clone, and how many of the commit's files it lacks.

    A partial clone fetches the commit's missing files in one request. If they are too many, or the
    remote is out of reach, the result is a new tree of the files that it does hold.
    """
    if not repository.is_partial:
        return commit, 0
    entries = list_tree(repository, commit)
    files = {path: entry for path, entry in entries.items() if entry.mode != SUBMODULE}
    missing = missing_objects(repository, (entry.blob for entry in files.values()))
    if len(missing) <= FETCHED_FILES:
        with suppress(GitError):
            fetch_objects(repository, missing)
            return commit, 0
    held = [
        f"{mode} {blob}\t{path}\0" for path, (mode, blob) in files.items() if blob not in missing
    ]
    return write_tree(repository, "".join(held).encode()), len(files) - len(held)


def write_tree(repository: Repository, entries: bytes) -> str:
    """Writes a tree to scratch, and returns its id. Each entry is `MODE BLOB<tab>PATH<nul>`."""
    with temporary_index() as index:
        object_git(repository, "update-index", "-z", "--index-info", env=index, stdin=entries)
        return object_git(repository, "write-tree", env=index).decode().strip()


def oversized_text(repository: Repository, blobs: Collection[str]) -> str | None:
    """The id of one of these blobs that is text and over FILE_BYTES, or None if none is."""
    asked = "".join(f"{blob}\n" for blob in blobs).encode()
    listed = object_git(repository, "cat-file", "--batch-check", stdin=asked) if blobs else b""
    for blob, *_, size in map(str.split, listed.decode().splitlines()):
        if size.isdigit() and int(size) > FILE_BYTES:
            with object_stream(repository, "cat-file", "blob", blob) as output:
                if b"\0" not in output.read(BINARY_PROBE):
                    return blob
    return None


def top_tree(repository: Repository, commit: str) -> GitObject:
    """The tree object of a commit's top folder. Raises GitError if there is no such commit."""
    found = next(read_objects(repository, [f"{commit}^{{tree}}"]), None)
    if found is None:
        raise GitError(f"Git has no commit {commit}.")
    return found


def top_names(repository: Repository, commit: str) -> list[str]:
    """The names of the files and folders at the top of a commit."""
    tree = top_tree(repository, commit)
    entry = rb"(?s)\d+ ([^\0]*)\0.{%d}" % (len(tree.id) // 2)  # a mode, a name and a binary id
    return [decoded(name) for name in re.findall(entry, tree.content or b"")]


def list_tree(repository: Repository, commit: str, paths: Iterable[str] = ()) -> dict[str, Entry]:
    """The commit's files: all of them, or those at `paths`."""
    tree = top_tree(repository, commit).id
    return dict(_listing(repository, repository.history_version, tree, tuple(paths)))


@lru_cache(maxsize=4)
def _listing(
    repository: Repository, version: object, tree: str, paths: tuple[str, ...]
) -> dict[str, Entry]:
    entries = {}
    args = ("--literal-pathspecs", "ls-tree", "-r", "-z", tree, "--", *paths)
    for row in decoded(object_git(repository, *args)).split("\0")[:-1]:
        about, path = row.split("\t", 1)
        mode, _, blob = about.split()
        entries[path] = Entry(mode, blob)
    return entries


def empty_tree(repository: Repository) -> str:
    return hashlib.new(repository.hash_name, b"tree 0\0").hexdigest()
