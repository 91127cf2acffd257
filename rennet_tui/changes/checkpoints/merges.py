"""Finds what merges, pulls and rebases brought in since a checkpoint, so that undo keeps it."""

import stat
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from rennet_tui.changes.checkpoints.set_aside import Replacement
from rennet_tui.changes.checkpoints.taking import FileReader, FileState
from rennet_tui.changes.git.objects import read_blobs
from rennet_tui.changes.git.repository import GitError, Repository
from rennet_tui.changes.git.scratch import temporary_folder

MERGING_ACTIONS = ("merge", "pull", "rebase", "commit (merge)")
"""How git's reflog names the commands that bring in other people's work."""
REFLOG_ENTRIES = 5_000

Difference = tuple[FileState | None, FileState | None]


class Merges:
    """The edits that git merges have made to `paths` since a checkpoint was taken.

    `since` is the commit that was checked out then. Restoring the checkpoint keeps these edits.
    """

    def __init__(self, repository: Repository, since: str | None, paths: Collection[str]) -> None:
        self._repository, self._disk = repository, FileReader(repository)
        self.brought: dict[str, list[Difference]] = {}
        """By path, the file's state before and after each merge that touched it, oldest first."""
        for old, new in _merge_steps(repository, since) if since else ():
            for path, difference in _differences(repository, old, new):
                if path in paths:
                    self.brought.setdefault(path, []).append(difference)

    def is_all_that_changed(self, path: str, before: FileState | None) -> bool:
        """Whether the merges made the only edits to the file since it was in the state `before`.

        Git does the comparing, since it may convert a file as it checks it out.
        """
        first, last = self.brought[path][0][0], self.brought[path][-1][1]
        is_as_merged = _blob(last) == self._committed.get(path) and path not in self._edited
        return is_as_merged and _blob(first) == _blob(before)

    def applied_to(self, earlier: Replacement) -> Replacement | None:
        """Applies the merges to a file's earlier content. None if they conflict with it."""
        path, state, content, _ = earlier
        assert isinstance(content, bytes)
        for base, theirs in self.brought[path]:
            if _blob(state) == _blob(base) and theirs is None:
                state = None
                continue
            blobs = read_blobs(self._repository, [side.blob for side in (base, theirs) if side])
            texts = {blob: text for blob, _, text in blobs}
            if theirs is None or theirs.blob not in texts:
                return None
            if _blob(state) == _blob(base):
                content = texts[theirs.blob]
            elif state and base and base.blob in texts:
                try:
                    content = self._merged(content, texts[base.blob], texts[theirs.blob])
                except GitError:
                    return None
            elif _blob(state) != theirs.blob:
                return None
            mode = state.mode if state and base and base.mode == theirs.mode else theirs.mode
            state = self._disk.state_for(mode, content)
        return Replacement(path, state, content)

    def _merged(self, ours: bytes, base: bytes, theirs: bytes) -> bytes:
        if b"\r\n" in ours and b"\r\n" not in base + theirs:  # git converts this file's line ends
            base, theirs = base.replace(b"\n", b"\r\n"), theirs.replace(b"\n", b"\r\n")
        with temporary_folder() as folder:
            files = [folder / name for name in ("ours", "base", "theirs")]
            for file, text in zip(files, (ours, base, theirs), strict=True):
                file.write_bytes(text)
            return self._repository.git("merge-file", "--stdout", "--quiet", *map(str, files))

    @cached_property
    def _committed(self) -> dict[str, str]:
        rows = (row.partition("\t") for row in self._repository.git_paths("ls-files", "-zs"))
        return {path: about.split()[1] for about, _, path in rows}

    @cached_property
    def _edited(self) -> set[str]:
        return set(self._repository.git_paths("diff-files", "-z", "--name-only"))


def head_history(repository: Repository, since: str) -> list[tuple[str, str]] | None:
    """The commits that HEAD has been on after `since`, oldest first, with the reflog's actions.

    None if the reflog is off, or does not reach back that far.
    """
    entries = repository.reflog(REFLOG_ENTRIES)
    commits = [commit for commit, _ in entries]
    return entries[: commits.index(since)][::-1] if since in commits else None


def _merge_steps(repository: Repository, since: str) -> list[tuple[str, str]]:
    """The commits before and after each merge, oldest first. An unfinished merge comes last."""
    if (history := head_history(repository, since)) is None:
        args = ("rev-list", "--first-parent", "--merges", "--reverse", f"{since}..HEAD")
        merges = repository.git(*args, ok=(0, 128)).decode().split()
        steps = [(f"{merge}^", merge) for merge in merges]
    else:
        steps = _steps_in(since, history)
    if repository.commit_id("MERGE_HEAD"):
        base = repository.git("merge-base", "HEAD", "MERGE_HEAD", ok=(0, 1)).decode().strip()
        steps.append((base or "HEAD", "MERGE_HEAD"))
    return steps


def _steps_in(since: str, history: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """The commits before and after each merge in a reflog. A rebase counts as one merge.

    A visit to another branch and back is ignored.
    """
    was_merged = {since: False}
    for commit, action in history:
        was_merged.setdefault(commit, action.startswith(MERGING_ACTIONS))
        while next(reversed(was_merged)) != commit:
            was_merged.popitem()
    steps: list[tuple[str, str]] = []
    for old, new in pairwise(was_merged):
        if was_merged[new]:
            steps.append((steps.pop()[0] if was_merged[old] else old, new))
    return steps


def _differences(repository: Repository, old: str, new: str) -> Iterator[tuple[str, Difference]]:
    fields = repository.git_paths("diff-tree", "-r", "-z", "--no-abbrev", "--no-renames", old, new)
    for about, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = about[1:].split()
        yield path, (_state(old_mode, old_blob), _state(new_mode, new_blob))


def _state(git_mode: str, blob: str) -> FileState | None:
    mode = int(git_mode, 8)
    return FileState(mode | 0o777 if stat.S_ISLNK(mode) else mode, blob) if mode else None


def _blob(state: FileState | None) -> str | None:
    return state.blob if state else None
