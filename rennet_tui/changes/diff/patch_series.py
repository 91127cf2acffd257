"""Combines several patches to one file into the single diff that they amount to."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from rennet_tui.changes.diff.git_diff import FileDiff, RawHunk
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import one_line

CONTEXT = 3
REDIFFED_PAIRS = 4_000_000
"""Two sides are diffed again only if their line counts multiply to at most this."""
NEVER_THERE = "never there"
"""Marks, as its `FileDiff.identity`, a file that the series adds and then deletes."""


class NumberedRows(NamedTuple):
    """A diff's rows, indexed by the line numbers of one of its sides."""

    rows: dict[int, str]
    """That side's rows. A row includes any "No newline" note that follows it."""
    between: dict[int, list[str]]
    """The rows that only the other side has, by the number of the line that they come before."""


def combined(diffs: Iterable[FileDiff], name: str) -> list[FileDiff]:
    """Merges the diffs of each file into one. Leaves out a file that ends as it began."""
    files: dict[str, FileDiff] = {}
    repeated = set()
    for diff in diffs:
        first = files.get(diff.base_path)
        if first is None and diff.old_path and diff.path in files:
            # A file was renamed onto a deleted one. Keep the deletion, under a marked name.
            gone = replace(files[diff.path], path=f"{diff.path} (replaced)")
            files[gone.path] = gone
        elif first is not None:
            if diff.old_path:
                del files[diff.old_path]
            try:
                diff = _both(first, diff)
            except ValueError:
                raise RennetError(
                    f"{name} changes {one_line(diff.path)} twice, and the second patch does not "
                    "follow from the first. Apply them and review the commits."
                ) from None
            repeated.add(diff.path)
        files[diff.path] = diff
    return [diff for path, diff in files.items() if path not in repeated or _has_effect(diff)]


def _has_effect(diff: FileDiff) -> bool:
    if diff.status == "modified":
        return bool(diff.raw_hunks) or diff.binary or diff.old_mode != diff.new_mode
    return diff.identity != NEVER_THERE


def _both(first: FileDiff, second: FileDiff) -> FileDiff:
    was, stays = first.status != "added", second.status != "deleted"
    origin = first.base_path
    diff = FileDiff(
        second.path if stays else origin,
        old_mode=(first.old_mode or second.old_mode) if was else None,
        new_mode=(second.new_mode or first.new_mode) if stays else None,
        binary=first.binary or second.binary,
        identity=first.identity + second.identity if was or stays else NEVER_THERE,
    )
    if not diff.binary:
        diff.raw_hunks = _composed(first.raw_hunks, second.raw_hunks)
    if not (was and stays):
        diff.status = "deleted" if was else "added"
    elif origin != second.path:
        diff.status, diff.old_path = "renamed", origin
    return diff


def _numbered_rows(raw_hunks: Sequence[RawHunk], own: str) -> NumberedRows:
    numbered = NumberedRows({}, {})
    for hunk in raw_hunks:
        number = hunk.new_start if own == "+" else hunk.old_start
        for row in hunk.text.replace("\n\\", "\0\\").split("\n"):
            if row[0] in (" ", own):
                numbered.rows[number] = row
                number += 1
            else:
                numbered.between.setdefault(number, []).append(row)
    return numbered


def _composed(first: Sequence[RawHunk], second: Sequence[RawHunk]) -> list[RawHunk]:
    """The hunks that have the effect of `first` and then `second`. ValueError if they disagree."""
    made, edited = _numbered_rows(first, "+"), _numbered_rows(second, "-")
    stretches: list[tuple[int, int, list[str]]] = []
    old = new = reached = 0
    for number in sorted({*made.rows, *made.between, *edited.rows, *edited.between}):
        if number > reached:
            old, new = old + number - reached, new + number - reached
            stretches.append((old, new, []))
        rows = made.between.get(number, []) + edited.between.get(number, [])
        before, after = made.rows.get(number, ""), edited.rows.get(number, "")
        if before and after and before[1:] != after[1:]:
            raise ValueError
        sign = {"+-": "", "+": "+", "-": "-", "": " "}[(before[:1] + after[:1]).replace(" ", "")]
        if sign and (before or after):
            rows.append(sign + (before or after)[1:])
        reached = number + bool(before or after)
        old += sum(row[0] != "+" for row in rows)
        new += sum(row[0] != "-" for row in rows)
        stretches[-1][2].extend(rows)
    return [hunk for stretch in stretches for hunk in _rediffed(*stretch)]


def _rediffed(old: int, new: int, rows: list[str]) -> Iterable[RawHunk]:
    """Diffs the two sides of these rows again, to drop any edit that a later patch undid."""
    from difflib import SequenceMatcher

    before, after = ([row[1:] for row in rows if row[0] != sign] for sign in "+-")
    if len(before) * len(after) > REDIFFED_PAIRS:
        yield RawHunk(old, new, "", "\n".join(rows).replace("\0\\", "\n\\"))
        return
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes(CONTEXT):
        shown = []
        for tag, start, end, new_start, new_end in group:
            shown += [(" " if tag == "equal" else "-") + text for text in before[start:end]]
            shown += [f"+{text}" for text in after[new_start:new_end] if tag != "equal"]
        text = "\n".join(shown).replace("\0\\", "\n\\")
        yield RawHunk(old + group[0][1], new + group[0][3], "", text)
