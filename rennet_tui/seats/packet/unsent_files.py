"""Lists the changed files whose lines are not sent, such as renames and binaries, for Flagged."""

import posixpath
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rennet_tui.review.bounds import size
from rennet_tui.review.change import Change, FileChange
from rennet_tui.review.text import one_line
from rennet_tui.seats.packet.labels import Labels

EVERY_PATH_BYTES = 40_000
"""If the list is longer than this, similar files in one folder share a row."""
FOLDER_DEPTH = 4
"""Files in folders deeper than this are grouped under their ancestor at this depth."""


class UnsentRow(NamedTuple):
    """A row in the list of unsent files, for one file or for a folder of them."""

    text: str
    hunks: tuple[str, ...]
    """Every hunk of the files that the row stands for."""


def unsent_rows(change: Change, labels: Labels, hunks: Iterable[str]) -> list[UnsentRow]:
    """The rows for the unsent files that any of `hunks` belongs to, in diff order."""
    paths = {change.by_hunk[hunk][0].path for hunk in hunks}
    files = [file for file in change.files if file.is_named and file.path in paths]
    rows = [_row(labels, [file]) for file in files]
    if rows_size(rows) <= EVERY_PATH_BYTES:
        return rows
    groups: dict[object, list[FileChange]] = {}
    for file in files:
        groups.setdefault((_folders(file), _facts(file)), []).append(file)
    return [_row(labels, group) for group in groups.values()]


def described(file: FileChange) -> str:
    """A file in one line, such as `a.py → b.py (pure rename)` or `logo.png (deleted, binary)`."""
    place = " → ".join(filter(None, (file.old_path, file.path)))
    return one_line(f"{place} ({facts})" if (facts := _facts(file)) else place)


def rows_size(rows: Iterable[UnsentRow]) -> int:
    return sum(size(row.text) + 1 for row in rows)


def split_rows(rows: Sequence[UnsentRow], room: int) -> list[tuple[UnsentRow, ...]]:
    """Splits the rows into groups of at most `room` bytes. A longer row is a group by itself."""
    groups: list[list[UnsentRow]] = []
    used = 0
    for row in rows:
        used += rows_size([row])
        if not groups or used > room:
            groups.append([])
            used = rows_size([row])
        groups[-1].append(row)
    return [tuple(group) for group in groups]


def _row(labels: Labels, files: Sequence[FileChange]) -> UnsentRow:
    first = files[0]
    if len(files) == 1:
        what = described(first)
    else:
        place = " → ".join(posixpath.join(folder, "**") for folder in _folders(first))
        what = one_line(f"{place} ({len(files)} files, {_facts(first)})")
    text = f"{labels.of(first.hunks[0].id)} {what}"
    return UnsentRow(text, tuple(hunk.id for file in files for hunk in file.hunks))


def _facts(file: FileChange) -> str:
    status = file.status if file.status in ("added", "deleted") else ""
    return ", ".join(filter(None, (status, file.noise or file.withheld)))


def _folders(file: FileChange) -> tuple[str, ...]:
    """The file's folder. For a rename, the old and new paths without the ending that they share."""
    new = file.path.split("/")
    if file.old_path is None:
        return ("/".join(new[:-1][:FOLDER_DEPTH]),)
    old = file.old_path.split("/")
    while old and new and old[-1] == new[-1]:
        del old[-1], new[-1]
    return "/".join(old), "/".join(new)
