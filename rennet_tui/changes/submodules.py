"""Diffs the work inside submodules: uncommitted edits, and commits that are not pushed."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rennet_tui.changes.diff.git_diff import FileDiff, file_diffs
from rennet_tui.changes.git.objects import SUBMODULE, empty_tree
from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.git.scratch import share_objects
from rennet_tui.changes.git.worktree import Snapshot


def submodule_diffs(
    repository: Repository, diffs: Iterable[FileDiff], work: Snapshot | None
) -> Iterator[FileDiff]:
    """The diffs of files inside submodules, with paths from `repository`'s root.

    `diffs` and `work` describe the outer repository. Commits that a submodule's remote already has
    are someone's published work, and are not expanded.
    """
    moved = {diff.path: diff for diff in diffs if diff.new_mode == SUBMODULE}
    edited = work.submodules if work else {}
    for path in sorted({*moved, *edited}):
        inner = repository.submodule(path)
        head = inner and inner.commit_id(str(moved[path].new_blob) if path in moved else "HEAD")
        if not inner or not head:
            continue
        old = _before_unpushed(inner, head, moved[path]) if path in moved else head
        new = edited[path].tree if path in edited else head
        found = list(file_diffs(inner, old, new)) if old != new else []
        for diff in (*found, *submodule_diffs(inner, found, edited.get(path))):
            old_path = diff.old_path and f"{path}/{diff.old_path}"
            yield replace(diff, path=f"{path}/{diff.path}", old_path=old_path)
        share_objects(repository, inner)


def _before_unpushed(inner: Repository, head: str, move: FileDiff) -> str:
    """The latest ancestor of `head` that a remote, a tag or the submodule's old commit has."""
    was = [move.old_blob] if move.old_blob and move.old_mode == SUBMODULE else []
    args = ("rev-list", "--ignore-missing", "--boundary", head, "--not", "--remotes", "--tags")
    commits = inner.git(*args, *was).decode().split()
    boundary = [commit[1:] for commit in commits if commit.startswith("-")]
    if boundary:
        return boundary[0]
    # A shallow clone's history stops short, which does not make all of it new.
    return empty_tree(inner) if commits and not inner.is_shallow else head
