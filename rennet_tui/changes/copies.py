"""Recognises a copy of a file that no model may read, even if the copy was edited."""

import re
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from zlib import crc32

from rennet_tui.changes.diff.encodings import as_utf8, has_escapes, has_nul
from rennet_tui.changes.diff.git_diff import FileDiff
from rennet_tui.changes.git.objects import list_tree, object_git, object_stream, read_blobs
from rennet_tui.changes.git.partial_clone import missing_objects
from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.targets.narrowing import PathFilter

COMPARED_LINES = 200
"""How many of a text file's first lines are compared."""
COMPARED_FILES, COMPARED_BYTES = 1_000, 16 << 20
"""Of the files that one `exclude` glob names, the smallest are compared, up to these totals."""
PASTED_LINES = 3
"""Fewer lines that are added to an existing file may equal a tiny excluded one by chance."""
_WORD = re.compile(rb"[\w\x80-\xff]")


def from_excluded(
    repository: Repository,
    base: str,
    diffs: Sequence[FileDiff],
    everything: Sequence[FileDiff],
    exclude: tuple[str, ...],
) -> set[str]:
    """The paths among `diffs` that an excluded file of the base was moved or copied to.

    `everything` also has the changed files that the review leaves out.
    """
    written = [diff for diff in diffs if diff.new_blob and (diff.raw_hunks or diff.binary)]
    if not written:
        return set()
    public = PathFilter((), exclude)
    hidden, originals = _excluded_files(repository, base, exclude)
    renamed = {d.path for d in everything if d.old_path and not public.keeps(d.old_path)}
    added = (diff for diff in written if diff.status == "added")
    found = {diff.path for diff in added if diff.path in renamed or diff.new_blob in hidden}
    rest = [diff for diff in written if originals and diff.path not in found]
    for path, shared in copies_of(originals, _added_lines(repository, rest)).items():
        if not are_public(repository, base, shared, tuple(public.pathspecs)):
            found.add(path)
    return found


def hashed_lines(content: bytes) -> dict[int, bytes]:
    """A text's first lines by their hashes, without those that are only brackets or blank."""
    content = as_utf8(content).content
    lines = [] if has_nul(content) else content.split(b"\n", COMPARED_LINES)[:COMPARED_LINES]
    return {crc32(line): line for line in map(bytes.strip, filter(_WORD.search, lines))}


def copies_of(
    originals: Iterable[Collection[int]], files: Mapping[str, Mapping[int, bytes]]
) -> dict[str, frozenset[bytes]]:
    """Each file that is at least half the same as some originals, with the lines that they share.

    The originals are given as the hashes of their lines, and the files as `hashed_lines`.
    """
    copied: dict[str, set[int]] = {}
    holders: dict[int, list[str]] = {}
    for path, lines in files.items():
        for key in lines:
            holders.setdefault(key, []).append(path)
    for original in map(set, originals):
        shared = Counter(path for key in original for path in holders.get(key, ()))
        for path, count in shared.items():
            if 2 * count >= max(len(original), len(files[path])):
                copied.setdefault(path, set()).update(files[path].keys() & original)
    return {path: frozenset(files[path][key] for key in keys) for path, keys in copied.items()}


@lru_cache(maxsize=256)  # it searches every file, and an open review asks again and again
def are_public(
    repository: Repository, commit: str, lines: frozenset[bytes], pathspecs: tuple[str, ...] = ()
) -> bool:
    """Whether each line is somewhere in these paths of the commit, so that sending it is no leak.

    This keeps a copy of a public file from being withheld because a private file resembles both.
    """
    if repository.is_partial:  # the search would fetch every file
        return False
    args = ("grep", "-h", "-a", "-F", "--no-color", "--no-column", "--no-line-number", "-f", "-")
    asked = b"".join(line + b"\n" for line in lines)
    with object_stream(
        repository, *args, commit, "--", *pathspecs, stdin=asked, ok=(0, 1)
    ) as found:
        return not set(lines).difference(map(bytes.strip, found))


def _added_lines(repository: Repository, diffs: Sequence[FileDiff]) -> dict[str, dict[int, bytes]]:
    """By path, the `hashed_lines` of what each diff adds, unless that is too little to compare."""
    # A diff does not hold the real bytes of a file that is not UTF-8, so a new one is read whole.
    new = (diff for diff in diffs if diff.status == "added")
    blobs = [diff.new_blob for diff in new if diff.new_blob and (diff.binary or has_escapes(diff))]
    whole = {blob: hashed_lines(text) for blob, _, text in read_blobs(repository, blobs)}
    files = {}
    for diff in diffs:
        rows = (row for hunk in diff.raw_hunks for row in hunk.text.split("\n"))
        added = "\n".join([row[1:] for row in rows if row[0] == "+"]).encode(errors="replace")
        lines = whole.get(diff.new_blob or "") or hashed_lines(added)
        if len(lines) >= PASTED_LINES or diff.status == "added":
            files[diff.path] = lines
    return files


@lru_cache(maxsize=1)  # an open review is captured again every few seconds
def _excluded_files(
    repository: Repository, base: str, exclude: tuple[str, ...]
) -> tuple[set[str], list[Collection[int]]]:
    """The blob ids of all the base's excluded files, and the line hashes of the smallest ones."""
    listing = list_tree(repository, base)
    hidden: set[str] = set()
    compared: list[str] = []
    for keeps in (PathFilter((), [glob]).keeps for glob in exclude):
        blobs = {entry.blob for path, entry in listing.items() if not keeps(path)}
        hidden |= blobs
        compared += _smallest(repository, blobs)
    contents = (content for _, _, content in read_blobs(repository, compared))
    return hidden, [array("L", hashed_lines(content)) for content in contents]


def _smallest(repository: Repository, blobs: set[str]) -> Iterator[str]:
    held = blobs - missing_objects(repository, blobs) if repository.is_partial else blobs
    asked = "".join(f"{blob}\n" for blob in held).encode()
    listed = object_git(repository, "cat-file", "--batch-check", stdin=asked) if held else b""
    rows = map(str.split, listed.decode().splitlines())
    sizes = sorted((int(size), blob) for blob, *_, size in rows if size.isdigit())
    total = 0
    for size, blob in sizes[:COMPARED_FILES]:
        if (total := total + size) <= COMPARED_BYTES:
            yield blob
