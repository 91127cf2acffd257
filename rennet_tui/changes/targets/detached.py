"""Recognises the same piece of work again where no one branch names it, as on a detached HEAD."""

import re
import subprocess
from contextlib import suppress

from rennet_tui.changes.git.repository import Repository, decoded
from rennet_tui.changes.targets.bases import LOCAL
from rennet_tui.review.change import Change

REFLOG_ENTRIES = 500
JJ_SECONDS = 5
_BUILDS_ON = re.compile(r"commit|rebase|merge|pull|cherry-pick|revert|am")
_RENAMED = re.compile(rf"Branch: renamed {LOCAL}(\S+) to ")
_SWITCHED = re.compile(r"checkout: moving from (\S+) to ")


def earlier_heads(repository: Repository, change: Change) -> set[str]:
    """The change's commits, and those that HEAD has been on since it last moved to other work."""
    if change.head is None:
        return set()
    span = (change.head, f"^{change.base}") if change.base else (change.head,)
    found = {change.head, *repository.git("rev-list", *span, "--").decode().split()}
    for commit, action in repository.reflog(REFLOG_ENTRIES):
        found.add(commit)
        if not _BUILDS_ON.match(action):
            break
    return found


def earlier_names(repository: Repository, branch: str) -> list[str]:
    """The names that a branch had before it was renamed, the latest first."""
    actions = (action for _, action in repository.reflog(REFLOG_ENTRIES, LOCAL + branch))
    return [found[1] for found in map(_RENAMED.match, actions) if found]


def came_from(repository: Repository) -> str | None:
    """The name of the branch that was checked out before this one, if that is known."""
    actions = (action for _, action in repository.reflog(REFLOG_ENTRIES))
    return next((found[1] for found in map(_SWITCHED.match, actions) if found), None)


def was_never_at(repository: Repository, branch: str, commit: str | None) -> bool:
    """Whether a branch's reflog lacks this commit, as when the branch was deleted and made anew."""
    commits = {each for each, _ in repository.reflog(REFLOG_ENTRIES, LOCAL + branch)}
    return bool(commit and commits) and commit not in commits


def is_colocated(repository: Repository) -> bool:
    """Whether this checkout is also a Jujutsu (`jj`) repository."""
    return (repository.root / ".jj").is_dir()


def jj_change_id(repository: Repository, change: Change) -> str | None:
    """Jujutsu's id for the work's first revision, which stays the same when commits are rewritten.

    None outside a colocated repository, without `jj`, or while jj has yet to see that git moved
    HEAD. Also None if git tracks `.jj`: its settings then came with the change, and must not run.
    """
    if not (change.head and change.base and is_colocated(repository)):
        return None
    if repository.git("ls-files", "--", ":(icase).jj"):
        return None
    revisions = f"roots({change.base}..(@ & {change.head}+))"
    args = ("jj", "log", "--at-operation=@", "--no-pager", "--color=never", "--no-graph")
    with suppress(OSError, subprocess.SubprocessError):
        listed = subprocess.run(
            [*args, "-r", revisions, "-T", r'change_id ++ "\n"'],
            cwd=repository.root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=JJ_SECONDS,
        )
        return min(decoded(listed.stdout).split(), default=None)
    return None
