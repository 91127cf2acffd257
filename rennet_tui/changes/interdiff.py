"""Diffs two versions of a change, to show what its author did in between.

Where the base has moved, the earlier version is first replayed on the new base, so that nothing a
rebase or a merge brought in is shown. It needs only the stored texts of the changed files.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from rennet_tui.changes.diff.git_diff import RawHunk
from rennet_tui.changes.diff.hunks import hunk_id, hunks_of
from rennet_tui.changes.diff.texts import diff_texts, merged, spliced, splices_of
from rennet_tui.changes.file_change import hunk_lines
from rennet_tui.changes.git.repository import decoded
from rennet_tui.changes.notebooks import cell_hunks
from rennet_tui.changes.tree.reader import Tree
from rennet_tui.review.carry import same_hunks
from rennet_tui.review.change import (
    WHITESPACE,
    Change,
    FileChange,
    FileStatus,
    Hunk,
    Side,
    is_notebook,
)

CONFLICT = "a conflict with the new base was resolved here"
LINES_NOT_SHOWN = "changed in lines that are not shown"
RENAME_PAIRS = 10_000
"""The most pairs of files that are compared to find renames."""

Stored = Callable[[str], bytes | None]
"""Reads a file's masked text by its blob id."""


@dataclass(frozen=True)
class Interdiff:
    """The edits that lead from one version of a change to a later one."""

    change: Change
    later: Tree
    old_texts: Mapping[str, str]
    """By path, the earlier side of each file, unless that is simply the later version's base."""

    def lines(self, path: str, side: Side = "new") -> dict[int, str]:
        """One side of a file, by line number, as `Tree.lines` gives it."""
        if side == "new" or path not in self.change.by_path:
            return self.later.lines(path, "new")
        if (text := self.old_texts.get(path)) is None:
            return self.later.lines(path, "old")
        return dict(enumerate(text.removesuffix("\n").split("\n"), 1)) if text else {}


@dataclass
class _Versions:
    """A file of the earlier change, and what has become of it."""

    before: FileChange
    after: FileChange | None
    """None if the file has left the change."""
    old_base: str
    old: str
    new_base: str
    new: str
    is_on_base: bool
    """The later version's base has the file."""
    has_conflict: bool = False


def interdiff(before: Change, later: Tree, stored: Stored) -> Interdiff:
    """The edits from `before` to the change in `later`. Files that are now hidden are left out."""
    after = later.change
    is_rebased, same = before.base != after.base, same_hunks(before, after)
    successors = successors_of(before, after, stored)
    edited = [
        _versions(file, successors.get(file.path), later, stored, is_rebased)
        for file in before.files
        if not _is_unchanged(file, successors.get(file.path), same)
        and (file.path in successors or not later.is_hidden(file.path))
    ]
    if is_rebased:
        _replay_on_new_base([one for one in edited if one.old_base != one.new_base])
    known = {file.path for file in successors.values()}
    files = [file for file in after.files if file.path not in known]
    taken = {hunk.id for file in files for hunk in file.hunks}
    old_texts = {}
    for one, raw_hunks in zip(
        edited, diff_texts([(one.old, one.new) for one in edited]), strict=True
    ):
        cells = cell_hunks(one.old, one.new) if is_notebook(one.before.path) else None
        if file := _file_change(one, raw_hunks if cells is None else cells, taken):
            files.append(file)
            old_texts[file.path] = one.old
    files.sort(key=lambda file: file.path)
    change = Change(base_name=after.base_name, head_name=after.head_name, files=tuple(files))
    return Interdiff(change, later, old_texts)


def _text(blob: str | None, stored: Stored) -> str | None:
    content = stored(blob) if blob else None
    return None if content is None else decoded(content)


def successors_of(before: Change, after: Change, stored: Stored) -> dict[str, FileChange]:
    """Maps each path in `before` to the same file in `after`, following renames."""
    found = {file.path: file for file in after.files if file.path in before.by_path}
    new = {file.base_path: file for file in after.files if file.path not in found}
    for file in before.files:
        if file.path not in found and (renamed := new.pop(file.base_path, None)):
            found[file.path] = renamed
    # The author may have renamed a new file, and a new base may have renamed any.
    kinds = ("added",) if before.base == after.base else ("added", "modified")
    gone = [file for file in before.files if file.path not in found and file.status in kinds]
    come = [file for file in new.values() if file.status in kinds]
    for _, path, file in sorted(_similar_pairs(gone, come, stored), key=lambda row: -row[0]):
        if path not in found and file.path in new:
            found[path] = new.pop(file.path)
    return found


def _similar_pairs(
    gone: Sequence[FileChange], come: Sequence[FileChange], stored: Stored
) -> Iterator[tuple[float, str, FileChange]]:
    """Yields the likely renames, as the share of lines in common, the old path and the new file."""
    if not 0 < len(gone) * len(come) <= RENAME_PAIRS:
        return
    rows = {f.new_blob: set((_text(f.new_blob, stored) or "").splitlines()) for f in (*gone, *come)}
    for old, new in product(gone, come):
        first, second = rows[old.new_blob], rows[new.new_blob]
        share = len(first & second) / max(len(first), len(second), 1)
        if share > 0.5 and old.status == new.status:
            yield share, old.path, new


def _is_unchanged(before: FileChange, after: FileChange | None, same: set[str]) -> bool:
    if after is None or (before.path, before.note) != (after.path, after.note):
        return False
    if before.old_blob == after.old_blob and before.new_blob != after.new_blob:
        return False
    return before == after or same.issuperset(hunk.id for hunk in (*before.hunks, *after.hunks))


def _versions(
    before: FileChange, after: FileChange | None, later: Tree, stored: Stored, is_rebased: bool
) -> _Versions:
    """Gathers a file's four texts: its base and its result, in the earlier and the later change."""
    files = [before, after] if after else [before]
    sides = [
        "" if file.status == absent else _text(blob, stored)
        for file in files
        for blob, absent in ((file.old_blob, "added"), (file.new_blob, "deleted"))
    ]
    texts = [text for text in sides if text is not None]
    is_whole = len(texts) == len(sides)
    old_base, old, *rest = texts if is_whole else _texts_from_hunks(files)
    if after:
        return _Versions(before, after, old_base, old, rest[0], rest[1], after.status != "added")
    base, is_on_base = old_base, before.status != "added"
    if is_rebased and is_whole and (lines := later.lines(before.base_path, "old")):
        ending = "\n" if (old or old_base).endswith("\n") else ""
        base, is_on_base = "\n".join(lines.values()) + ending, True
    elif is_rebased and is_whole and before.status == "deleted":
        base, is_on_base = "", False
    return _Versions(before, None, old_base, old, base, base, is_on_base)


def _texts_from_hunks(files: Sequence[FileChange]) -> list[str]:
    """The old and new side of each file, where only hunks are known, as of a patch.

    They are taken to share one base, whose unknown lines are left blank.
    """
    known = {number: text for file in files for number, text in hunk_lines(file, "old").items()}
    base = [f"{known.get(number, '')}\n" for number in range(1, max(known, default=0) + 1)]
    return [text for f in files for text in ("".join(base), spliced(base, splices_of(f.hunks)))]


def _replay_on_new_base(files: Sequence[_Versions]) -> None:
    """Sets each file's earlier text to what it would be on the new base."""
    raw_hunks = diff_texts(
        [(one.old_base, text) for one in files for text in (one.old, one.new_base)]
    )
    for one, ours, theirs in zip(files, raw_hunks[::2], raw_hunks[1::2], strict=True):
        one.old, one.has_conflict = merged(one.old_base, ours, theirs, one.new)


def _file_change(
    one: _Versions, raw_hunks: Sequence[RawHunk], taken: set[str]
) -> FileChange | None:
    """The file's entry in the interdiff. None if the author did nothing to the file."""
    before, after = one.before, one.after
    latest, path = after or before, after.path if after else before.base_path
    existed, exists = (
        before.status != "deleted",
        after.status != "deleted" if after else one.is_on_base,
    )
    is_renamed = path != before.path and not (before.status == latest.status == "modified")
    status: FileStatus = "renamed" if is_renamed else "modified"
    if existed != exists:
        status = "added" if exists else "deleted"
    note = after.note if after and after.note != before.note else ""
    if one.has_conflict:
        note = CONFLICT
    if not raw_hunks:
        has_lines = any(hunk.text for hunk in before.hunks)
        is_masked = (
            after and before.old_blob == after.old_blob and before.new_blob != after.new_blob
        )
        if is_masked or not has_lines:
            note = note or (latest.note if after else "") or LINES_NOT_SHOWN
        elif status == "modified" and (one.has_conflict or not note):
            return None
    identity = repr((path, status, note, before.hunks[0].id, after and after.hunks[0].id))
    noise = after.noise if after else before.noise
    return latest.replace(
        path=path,
        old_path=before.path if status == "renamed" else None,
        status=status,
        old_blob=before.new_blob,
        new_blob=after.new_blob if after else None,
        hunks=hunks_of(path, raw_hunks, taken) or (Hunk(id=hunk_id(identity, taken)),),
        note=note,
        noise=noise if noise != WHITESPACE and noise == before.noise else None,
        withheld=latest.withheld or before.withheld,
    )
