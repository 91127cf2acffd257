"""The list that tells Flagged of files whose lines are not sent, such as renames and binaries."""

import posixpath
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rennet_tui.review.bounds import size
from rennet_tui.review.change import Change, FileChange
from rennet_tui.review.text import one_line
from rennet_tui.seats.packet.labels import Labels

EVERY_PATH_BYTES = 40_000
"""In a longer list, files that the same thing happened to share one row for their folder."""
FOLDER_DEPTH = 4
"""Such a row also stands for the folders below this depth."""


class NamedRow(NamedTuple):
    text: str
    hunks: tuple[str, ...]
    """Every hunk of the files that the row stands for."""


def named_rows(change: Change, labels: Labels, hunks: Iterable[str]) -> list[NamedRow]:
    """Rows for the files of those `hunks` that are named and not sent, in diff order."""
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
    """Such as `a.py → b.py (pure rename)` or `logo.png (deleted, binary)`."""
    place = " → ".join(filter(None, (file.old_path, file.path)))
    return one_line(f"{place} ({facts})" if (facts := _facts(file)) else place)


def rows_size(rows: Iterable[NamedRow]) -> int:
    return sum(size(row.text) + 1 for row in rows)


def split_rows(rows: Sequence[NamedRow], room: int) -> list[tuple[NamedRow, ...]]:
    """Runs of rows, each within `room` bytes unless it is a single row."""
    runs: list[list[NamedRow]] = []
    used = 0
    for row in rows:
        used += rows_size([row])
        if not runs or used > room:
            runs.append([])
            used = rows_size([row])
        runs[-1].append(row)
    return [tuple(run) for run in runs]


def _row(labels: Labels, files: Sequence[FileChange]) -> NamedRow:
    first = files[0]
    if len(files) == 1:
        what = described(first)
    else:
        place = " → ".join(posixpath.join(folder, "**") for folder in _folders(first))
        what = one_line(f"{place} ({len(files)} files, {_facts(first)})")
    text = f"{labels.of(first.hunks[0].id)} {what}"
    return NamedRow(text, tuple(hunk.id for file in files for hunk in file.hunks))


def _facts(file: FileChange) -> str:
    status = file.status if file.status in ("added", "deleted") else ""
    return ", ".join(filter(None, (status, file.noise or file.withheld)))


def _folders(file: FileChange) -> tuple[str, ...]:
    """The file's folder; for a rename, what is left of both paths without their common end."""
    new = file.path.split("/")
    if file.old_path is None:
        return ("/".join(new[:-1][:FOLDER_DEPTH]),)
    old = file.old_path.split("/")
    while old and new and old[-1] == new[-1]:
        del old[-1], new[-1]
    return "/".join(old), "/".join(new)
