"""Parses the output of `git diff-tree` into one FileDiff for each file, as it streams in."""

import os
import re
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from rennet_tui.changes.git import limits
from rennet_tui.changes.git.objects import oversized_text
from rennet_tui.changes.git.repository import Repository, decoded, git_stream
from rennet_tui.changes.git.reused_output import reused_git, reused_stream
from rennet_tui.changes.git.scratch import temporary_folder
from rennet_tui.review.change import FilePaths, FileStatus
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import one_line

RAW = ("diff-tree", "-r", "-z", "--raw", "--no-abbrev", "-M", "-l2000", "--ignore-submodules=none")
PATCH = ("-p", "-U3", "--no-ext-diff", "--no-textconv", "--no-color", "--indent-heuristic")
STATUSES: dict[str, FileStatus] = {"A": "added", "D": "deleted", "R": "renamed"}
HUNK_HEADER = re.compile(r"@@ -(\d{1,10})(?:,(\d{1,10}))? \+(\d{1,10})(?:,(\d{1,10}))? @@ ?(.*)")
_NEXT_PATCH = b"\ndiff --git "


class RawHunk(NamedTuple):
    """A hunk as the diff gives it, before it is masked, split and given an id."""

    old_start: int
    new_start: int
    heading: str
    text: str


@dataclass
class FileDiff(FilePaths):
    """One file's raw diff. Capture fills it in step by step, and then makes a FileChange of it."""

    path: str
    old_path: str | None = None
    status: FileStatus = "modified"
    old_mode: str | None = None
    new_mode: str | None = None
    old_blob: str | None = None
    new_blob: str | None = None
    binary: bool = False
    raw_hunks: list[RawHunk] = field(default_factory=list)
    note: str = ""
    identity: str = ""
    """Stands for the content in the hunk's id, for a file that has neither blobs nor lines."""
    encoding: str | None = None
    """The file's `encoding` attribute in git."""
    start: bytes = b""
    """The first bytes of a binary's new side, where they are known."""
    as_cells: bool = False
    """Whether the hunks are those of a notebook's cells. With none, only outputs changed."""

    @property
    def same_content(self) -> bool:
        both_known = self.old_blob and self.new_blob
        return not (
            self.raw_hunks or self.binary or (both_known and self.old_blob != self.new_blob)
        )


def raw_hunk(header: re.Match[str], text: str) -> RawHunk:
    """Builds a hunk from its `@@` header. An empty side starts at the line after the one named."""
    old, new = (int(header[n]) + (header[n + 1] == "0") for n in (1, 3))
    return RawHunk(old, new, header[5], text)


def changed_files(repository: Repository, old: str, new: str) -> list[FileDiff]:
    """The files that differ between two trees, without their hunks."""
    return _records(reused_git(repository, *RAW, old, new, about=(old, new)))


def file_diffs(
    repository: Repository, old: str, new: str, pathspecs: Sequence[str] = ()
) -> Generator[FileDiff, None, None]:
    """Yields the diff of each file that differs between two trees. Closing it stops git."""
    args = (*RAW, *PATCH, old, new, "--", *pathspecs)
    with reused_stream(repository, *args, about=(old, new)) as output:
        raw, records_at_least = bytearray(), 0
        while (end := raw.find(b"\0\0", max(len(raw) - limits.CHUNK_BYTES - 1, 0))) < 0:
            if not (chunk := output.read(limits.CHUNK_BYTES)):
                return
            raw += chunk
            records_at_least += chunk.count(b"\0") // 3
            limits.check_files(records_at_least)
        records = _records(bytes(raw[: end + 1]))[::-1]
        limits.check_files(len(records))
        patches = _patches(chain([bytes(raw[end + 2 :])], limits.within_limits(output)))
        while records:
            diff = records.pop()
            retyped = diff.old_mode and diff.new_mode and diff.old_mode[:2] != diff.new_mode[:2]
            for _ in range(2 if retyped else 1):
                _read_patch(diff, next(patches, ""))
            yield diff


def diff_contents(pairs: Sequence[tuple[bytes, bytes]]) -> list[list[RawHunk]]:
    """The hunks between each old and new content, from one git process and with no repository."""
    differing = {str(number): pair for number, pair in enumerate(pairs) if pair[0] != pair[1]}
    diffs = {str(number): FileDiff("") for number in range(len(pairs))}
    args = ("diff", "--no-index", "--text", "--no-renames", *PATCH, "old", "new")
    no_settings = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    if differing:
        with temporary_folder() as folder:
            for index, side in enumerate(("old", "new")):
                (folder / side).mkdir()
                for name, pair in differing.items():
                    (folder / side / name).write_bytes(pair[index])
            with git_stream(args, folder, env=no_settings, ok=(0, 1)) as output:
                for patch in filter(None, _patches(limits.within_limits(output))):
                    _read_patch(diffs[patch.partition("\n")[0].rpartition("/")[2]], patch)
    return [diff.raw_hunks for diff in diffs.values()]


def check_sizes(repository: Repository, diffs: Sequence[FileDiff]) -> None:
    """Raises if a text file is so large that git took it for a binary."""
    paths = {
        blob: diff.path
        for diff in diffs
        if diff.binary and diff.new_blob
        for blob in (diff.old_blob, diff.new_blob)
        if blob
    }
    if blob := oversized_text(repository, paths):
        raise RennetError(
            f"{one_line(paths[blob])} is over {limits.FILE_BYTES >> 20} MiB, the limit for a text "
            f"file. {limits.NARROW}"
        )


def _records(raw: bytes) -> list[FileDiff]:
    records = []
    fields = iter(decoded(raw).split("\0")[:-1])
    for about in fields:
        *sides, letter = about[1:].split()
        old_mode, new_mode, old_blob, new_blob = (s if s.strip("0") else None for s in sides)
        old_path = next(fields) if letter[0] == "R" else None
        status = STATUSES.get(letter[0], "modified")
        records.append(
            FileDiff(next(fields), old_path, status, old_mode, new_mode, old_blob, new_blob)
        )
    return records


def _patches(chunks: Iterator[bytes]) -> Iterator[str]:
    held = bytearray()
    for chunk in chunks:
        searched = max(len(held) - len(_NEXT_PATCH), 0)
        held += chunk
        while (end := held.find(_NEXT_PATCH, searched)) >= 0:
            yield decoded(bytes(held[:end]))
            del held[: end + 1]
            searched = 0
    yield decoded(bytes(held[:-1]))


def _read_patch(diff: FileDiff, patch: str) -> None:
    headers, *hunks = patch.split("\n@@ -")
    diff.binary |= "\nBinary files " in headers
    for hunk in hunks:
        first, _, text = hunk.partition("\n")
        if header := HUNK_HEADER.match(f"@@ -{first}"):
            diff.raw_hunks.append(raw_hunk(header, text))
