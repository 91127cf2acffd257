"""Plans an undo of a worker's edits, or a redo, without touching any file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from rennet_tui.changes.checkpoints.merges import Merges
from rennet_tui.changes.checkpoints.set_aside import Replacement, blocked, read_journal, reversal
from rennet_tui.changes.checkpoints.taking import Edit, FileReader, FileState
from rennet_tui.changes.git.repository import Repository


class RestorePlan(NamedTuple):
    """The file replacements that make up an undo or a redo, and what to warn the user of."""

    replacements: list[Replacement]
    edited_since: list[str]
    """Files that someone edited after the round or the undo, which would now be set aside."""
    left: list[str]
    """Paths that cannot be restored."""
    merged: list[str]
    """Paths that keep what a merge or pull brought in."""


def plan_undo(
    repository: Repository,
    head: str | None,
    edits: Sequence[Edit],
    old: Mapping[str, bytes],
    moved: Mapping[str, str],
    folder: Path,
) -> RestorePlan:
    """Plans how to take `edits` back. `head` is the commit that the checkpoint was taken on.

    `old` has the earlier contents by id, and `moved` the new paths of ignored files. `folder` is
    where files will be set aside. It holds some already if an undo was cut short.
    """
    disk, set_aside = FileReader(repository), FileReader(repository, folder)
    merges = Merges(repository, head, {edit.path for edit in edits})
    wanted, left = dict[str, Replacement](), []
    moved = {**moved, **_large_moves(edits)}
    for path, before, _ in edits:
        if path in moved or (path in merges.brought and merges.is_all_that_changed(path, before)):
            continue
        earlier = None
        if before is None or before.blob in old:
            earlier = Replacement(path, before, old[before.blob] if before else b"")
        if earlier and path in merges.brought:
            earlier = merges.applied_to(earlier)
        if earlier:
            wanted[path] = earlier
        else:
            left.append(path)
    for path, to in moved.items():
        if to in left or to in merges.brought or disk.state(path):
            continue
        if state := set_aside.state(to) or disk.state(to):
            wanted[path] = Replacement(path, state, moved_from=to)
            wanted.setdefault(to, Replacement(to, None))
    expected = {edit.path: edit.after for edit in edits}
    merged = [path for path in merges.brought if path not in left]
    return _plan(repository, list(wanted.values()), expected, left, folder)._replace(merged=merged)


def plan_redo(repository: Repository, undone: Path, folder: Path) -> RestorePlan:
    """Plans how to bring back the files that an undo set aside in `undone`, if still there."""
    disk, set_aside, waiting = (
        FileReader(repository),
        FileReader(repository, folder),
        FileReader(repository, undone),
    )
    wanted, left = [], []
    for each in reversal(undone):
        if each.moved_from:
            state = set_aside.state(each.moved_from) or disk.state(each.moved_from)
        else:
            state = waiting.state(each.path)
        if state or each.state is None:
            wanted.append(each._replace(state=state and each.state))
        elif disk.state(each.path) != each.state:
            left.append(each.path)
    expected = {path: row.now for path, row in read_journal(undone).items()}
    return _plan(repository, wanted, expected, left, folder)


def _large_moves(edits: Sequence[Edit]) -> dict[str, str]:
    """The new paths of files that were too large to copy, which can still be moved back.

    Such a file is known by its size and time, and among several alike, by its name.
    """
    gone = [edit for edit in edits if edit.before and not edit.before.is_known and not edit.after]
    moved = {}
    for path, state, _ in gone:
        alike = [edit.path for edit in edits if edit.after == state]
        if len(alike) > 1 or sum(edit.before == state for edit in gone) > 1:
            alike = [other for other in alike if Path(other).name == Path(path).name]
        if len(alike) == 1:
            moved[alike[0]] = path
    return {path: to for to, path in moved.items()}


def _plan(
    repository: Repository,
    wanted: Sequence[Replacement],
    expected: Mapping[str, FileState | None],
    left: Sequence[str],
    folder: Path,
) -> RestorePlan:
    """Drops blocked replacements, and finds edited files: those that differ from `expected`."""
    disk, in_the_way = FileReader(repository), blocked(repository, wanted)
    possible = [each for each in wanted if each.path not in in_the_way]
    begun = read_journal(folder)

    def is_edited(each: Replacement) -> bool:
        found = disk.state(each.path)
        # An interrupted run may have set the file aside, and not yet written its replacement.
        is_half_done = found is None and each.path in begun
        return not is_half_done and found not in (expected.get(each.path, found), each.state)

    edited = [each.path for each in possible if is_edited(each)]
    return RestorePlan(possible, edited, sorted({*left, *in_the_way}), [])
