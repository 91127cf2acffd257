"""Reads git's objects where the checked-out files and their attributes have no say."""

import os
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import IO, NamedTuple

from rennet_tui.changes.limits import FILE_BYTES
from rennet_tui.changes.repository import Repository, decoded, git_stream
from rennet_tui.changes.scratch import scratch_folder, scratch_objects

SYMLINK, SUBMODULE = "120000", "160000"
BINARY_PROBE = 8000
"""Bytes in which git looks for a NUL."""


class Entry(NamedTuple):
    mode: str
    blob: str


def object_stream(
    repository: Repository,
    *words: str,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    ok: Container[int] = (0,),
    seconds: float | None = None,
) -> AbstractContextManager[IO[bytes]]:
    """Runs git with an empty work tree and no index, so it finds no `.gitattributes`."""
    empty = scratch_folder() / "empty"
    empty.mkdir(exist_ok=True)
    variables = {
        **scratch_objects(repository),
        "GIT_DIR": str(repository.git_dir),
        "GIT_WORK_TREE": str(empty),
        "GIT_INDEX_FILE": str(empty / "index"),
        "GIT_ATTR_NOSYSTEM": "1",
        **(env or {}),
    }
    settings = (
        *("-c", f"core.attributesFile={os.devnull}", "-c", "attr.tree="),
        *("-c", f"core.bigFileThreshold={FILE_BYTES}"),  # git calls a larger file binary, unread
    )
    return git_stream(
        [*settings, *words], empty, env=variables, stdin=stdin, ok=ok, seconds=seconds
    )


def object_git(
    repository: Repository, *words: str, env: Mapping[str, str] | None = None, stdin: bytes = b""
) -> bytes:
    with object_stream(repository, *words, env=env, stdin=stdin) as output:
        return output.read()


def read_blobs(repository: Repository, names: Iterable[str]) -> Iterator[tuple[str, str, bytes]]:
    """Name, id and content of each blob that exists and is within FILE_BYTES, one at a time.

    A name is an id, or `COMMIT:PATH`.
    """
    wanted = [name for name in dict.fromkeys(names) if "\n" not in name]
    if not wanted:
        return
    asked = "".join(f"{name}\n" for name in wanted).encode()
    with object_stream(repository, "cat-file", "--batch", "--buffer", stdin=asked) as output:
        for name in wanted:
            header = output.readline().split()
            if not header or not header[-1].isdigit():
                continue
            size = int(header[-1])
            if size <= FILE_BYTES and header[1] == b"blob":
                yield name, header[0].decode(), output.read(size)
            else:
                for left in range(size, 0, -(1 << 20)):
                    output.read(min(left, 1 << 20))
            output.read(1)


def oversized_text(repository: Repository, blobs: Collection[str]) -> str | None:
    """One of the blobs that is text and over FILE_BYTES. Only its start is read."""
    asked = "".join(f"{blob}\n" for blob in blobs).encode()
    listed = object_git(repository, "cat-file", "--batch-check", stdin=asked) if blobs else b""
    for blob, *_, size in map(str.split, listed.decode().splitlines()):
        if size.isdigit() and int(size) > FILE_BYTES:
            with object_stream(repository, "cat-file", "blob", blob) as output:
                if b"\0" not in output.read(BINARY_PROBE):
                    return blob
    return None


def list_tree(repository: Repository, commit: str) -> dict[str, Entry]:
    entries = {}
    for row in decoded(object_git(repository, "ls-tree", "-r", "-z", commit)).split("\0")[:-1]:
        about, path = row.split("\t", 1)
        mode, _, blob = about.split()
        entries[path] = Entry(mode, blob)
    return entries


def empty_tree(repository: Repository) -> str:
    return repository.git("hash-object", "-t", "tree", "--stdin").decode().strip()
