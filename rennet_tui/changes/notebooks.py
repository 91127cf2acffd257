"""Reads a Jupyter notebook as its cells' source, and not as JSON with outputs.

Each line of source keeps the number that it has in the file. So an ask, a citation or a posted
comment needs no translation.
"""

import json
import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from rennet_tui.changes.diff.git_diff import FileDiff, RawHunk
from rennet_tui.changes.diff.texts import diff_texts
from rennet_tui.changes.git.objects import SUBMODULE, SYMLINK, read_blobs
from rennet_tui.changes.git.repository import Repository, decoded
from rennet_tui.changes.noise.bulk import without_media
from rennet_tui.changes.secrets import credentials
from rennet_tui.review.change import is_notebook

NOTE = "cells only: outputs not shown"
_CELL_START = re.compile(r"‹(\w+ cell)›")
_AS_CODE = "cell.py"
"""The name under which source is masked, so that the rules for code apply."""


def diff_notebooks(repository: Repository, diffs: Sequence[FileDiff]) -> None:
    """Replaces the hunks of each notebook that can be parsed with a diff of its cells."""
    for diff in diffs:
        is_file = {diff.old_mode, diff.new_mode}.isdisjoint((SYMLINK, SUBMODULE))
        if not (diff.raw_hunks and is_file and all(map(is_notebook, diff.paths))):
            continue
        blobs = (diff.old_blob or "", diff.new_blob or "")
        texts = {
            blob: masked_notebook(decoded(content), diff.path)
            for blob, _, content in read_blobs(repository, filter(None, blobs))
        }
        hunks = cell_hunks(*(texts.get(blob, "") for blob in blobs))
        if hunks is not None:
            diff.raw_hunks, diff.as_cells, diff.note = hunks, True, diff.note or NOTE


def masked_notebook(text: str, path: str) -> str:
    """A notebook's JSON on the same lines, with its secrets masked and its pictures left out."""
    lines = credentials.mask(without_media(text), path).split("\n")
    shown = cell_lines("\n".join(lines))
    for number, masked in zip(
        shown, credentials.mask_lines(shown.values(), _AS_CODE), strict=False
    ):
        with suppress(ValueError):  # only a line of source is a JSON string
            if masked != shown[number]:
                old = _string_on(lines[number - 1])
                comma = "," if lines[number - 1].rstrip().endswith(",") else ""
                lines[number - 1] = json.dumps(old.replace(shown[number], masked)) + comma
    return "\n".join(lines)


def cell_lines(text: str) -> dict[int, str]:
    """A notebook's lines to review, by number: source, tags, the kernel, and masked secrets.

    Empty unless the text is a notebook with one value on each line, as Jupyter saves it.
    """
    lines = text.split("\n")
    try:
        notebook = json.loads(text.removeprefix("\ufeff"))
        if _height(notebook) != len(text.rstrip().split("\n")):
            return {}
        shown = dict(_shown(notebook, lines))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}
    for number, line in enumerate(lines, 1):
        marks = [mark[0] for mark in credentials.MARK.finditer(line)]
        if marks and number not in shown:
            shown[number] = f"‹in outputs or metadata› {' '.join(marks)}"
    return dict(sorted(shown.items()))


def cell_hunks(old: str, new: str) -> list[RawHunk] | None:
    """The diff of two masked notebooks' cells, or None if either cannot be read as cells."""
    before, after = cell_lines(old), cell_lines(new)
    if (old and not before) or (new and not after):
        return None
    old_cells, new_cells = ("".join(f"{row}\n" for row in s.values()) for s in (before, after))
    (hunks,) = diff_texts([(old_cells, new_cells)])
    starts = [(n, found[1]) for n, row in after.items() if (found := _CELL_START.fullmatch(row))]

    def heading(piece: RawHunk) -> str:
        count = bisect(starts, piece.new_start, key=lambda start: start[0])
        return f"{starts[count - 1][1]} {count}" if count else ""

    numbers = {"-": [0, *before], "+": [0, *after]}
    pieces = (piece for hunk in hunks for piece in _renumbered(hunk, numbers))
    changed = (piece for piece in pieces if re.search("(?m)^[-+]", piece.text))
    return [piece._replace(heading=heading(piece)) for piece in changed]


def _renumbered(hunk: RawHunk, numbers: dict[str, list[int]]) -> Iterator[RawHunk]:
    """Gives a hunk the file's own line numbers, and splits it wherever those skip lines.

    `numbers` has, for each side's sign, the number in the file of each line that was diffed.
    """
    at = {"-": hunk.old_start, "+": hunk.new_start}
    rows: list[str] = []
    starts: dict[str, int] = {}

    def piece() -> RawHunk:
        old, new = (starts.get(side) or numbers[side][at[side] - 1] + 1 for side in "-+")
        return RawHunk(old, new, "", "\n".join(rows))

    for row in hunk.text.split("\n"):
        sides = "-+" if row[0] == " " else row[0]
        if any(s in starts and numbers[s][at[s]] != numbers[s][at[s] - 1] + 1 for s in sides):
            yield piece()
            rows, starts = [], {}
        rows.append(row)
        for side in sides:
            starts.setdefault(side, numbers[side][at[side]])
            at[side] += 1
    yield piece()


def _shown(notebook: Any, lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yields the number and text of each line of source, tags and kernel name.

    Raises ValueError if the JSON is not laid out as Jupyter saves it.
    """

    def as_saved(holder: Any, start: int, *keys: str) -> Iterator[tuple[int, str]]:
        """Yields the file's own lines for the value at `keys`. `holder` begins on line `start`."""
        for key in keys:
            if key not in holder:
                return
            holder, start = holder[key], _starts(holder, start)[key]
        numbers = range(start, start + _height(holder))
        text = "".join(lines[n - 1] for n in numbers).rstrip().removesuffix(",")
        if json.loads(f"{{{text}}}") != {keys[-1]: holder}:
            raise ValueError("The value is not on the lines where it should be")
        yield from ((n, lines[n - 1].strip()) for n in numbers if holder)

    start = _starts(notebook, 1)["cells"] + 1
    for cell in notebook["cells"]:
        source, first = cell["source"], _starts(cell, start)["source"]
        saved = dict(as_saved(cell, start, "source"))
        if isinstance(source, list):
            yield first, f"‹{re.sub(r'[^a-z]', '', cell['cell_type'])} cell›"
            for number, entry in enumerate(source, first + 1):
                if _string_on(lines[number - 1]) != entry:
                    raise ValueError("The source is not on the lines where it should be")
                line = entry.removesuffix("\n").removesuffix("\r")
                is_whole = entry.endswith("\n") or number == first + len(source)
                # An entry that is not exactly one line would mislead if it were shown as one.
                is_plain = is_whole and not re.search("[\r\n\0\ud800-\udfff]|cell›", line)
                yield number, line if is_plain else saved[number]
        else:
            yield from (*as_saved(cell, start, "cell_type"), *saved.items())
        yield from as_saved(cell, start, "metadata", "tags")
        start += _height(cell)
    yield from as_saved(notebook, 1, "metadata", "kernelspec", "name")


def _string_on(line: str) -> str:
    value = json.loads(line.rstrip().removesuffix(","))
    if not isinstance(value, str):
        raise ValueError("The line is not a JSON string")
    return value


def _starts(holder: dict[str, Any], start: int) -> dict[str, int]:
    """The line on which each member of a JSON object starts, if the object starts on `start`."""
    starts, start = {}, start + 1
    for key, value in holder.items():
        starts[key] = start
        start += _height(value)
    return starts


def _height(value: Any) -> int:
    """How many lines a JSON value takes when it is saved with indentation."""
    inside = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 2 + sum(map(_height, inside)) if inside else 1
