"""Finds the commits at the two ends of a target, and the key that names its review."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.targets.bases import LOCAL, Base, Branches, Candidate, fork_point
from rennet_tui.review.change import Target
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import one_line

_COMMIT_ID = re.compile(r"[0-9a-f]{7,64}")
_FOLLOWS_HEAD = re.compile(r"(HEAD|@)(?![\w/-])")


class Endpoints(NamedTuple):
    """A target's base and head commits, their names for display, and its review's key."""

    base: str | None
    head: str | None
    base_name: str
    head_name: str
    key: str
    base_reason: str = ""
    when_clean: Callable[[], Base] | None = None
    """Returns the base to use instead if there turns out to be no uncommitted work."""

    def with_base(self, base: Base) -> "Endpoints":
        return self._replace(base=base.commit, base_name=base.name, base_reason=base.reason)


def endpoints(target: Target, repository: Repository) -> Endpoints:
    if target.kind == "range":
        return _range(repository, target.spec)
    if target.kind == "commit":
        commit = _commit(repository, target.spec)
        parent = first_parent(repository, commit)
        key = f"commit:{_key_part(repository, target.spec, commit)}"
        return Endpoints(
            parent, commit, (parent or "")[:7], _display_name(target.spec, commit), key
        )
    if target.kind == "branch":
        return _branch(repository, target.base)
    branch, head = repository.branch, repository.commit_id("HEAD")
    name = branch or (head or "")[:7]
    if target.kind == "staged":
        return Endpoints(head, head, name, "staged", f"staged:{branch}")
    base = _commit(repository, target.base) if target.base else None
    base_name = _display_name(target.base or "", base or "")
    return Endpoints(base, head, base_name, name, f"worktree:{branch}:{target.base or ''}")


def follows_head(target: Target) -> bool:
    """Whether what the target means depends on what is checked out."""
    if target.kind in ("range", "commit"):
        return any(_FOLLOWS_HEAD.match(end or "HEAD") for end in re.split(r"\.{2,3}", target.spec))
    return target.kind not in ("pull", "patch")


def _branch(repository: Repository, given: str | None) -> Endpoints:
    branches = Branches(repository)
    branch = branches.current
    head = None if repository.rebasing else branches.tips.get(LOCAL + branch)
    head = head or repository.commit_id("HEAD")
    ends = Endpoints(None, head, "", branch or (head or "")[:7], f"branch:{branch}:{given or ''}")
    if head is None:
        return (
            ends._replace(base_name=_display_name(given, _commit(repository, given)))
            if given
            else ends
        )
    # During a merge, count the merged commits as heads, so the base's changes are not reviewed.
    heads = [head, *repository.merging]

    def nearest(candidates: list[Candidate]) -> tuple[Candidate, Base]:
        chosen, fork = branches.nearest(candidates, heads)
        return chosen, Base(fork, chosen.name, chosen.reason)

    def last_commit() -> Base:
        parent = first_parent(repository, head)
        if parent is None:
            return Base(None, "")
        return Base(parent, parent[:7], "the last commit's parent, since nothing is newer")

    if given:
        tip = repository.commit_id(given)
        # A tag or an id is taken as it is, even where a branch has the same name.
        if tip == branches.tips.get(LOCAL + given) and (named := branches.given(given)):
            return ends.with_base(nearest(named)[1])
        tip = tip or _commit(repository, given)
        fork = fork_point(repository, heads, {given: tip}, ends.head_name)
        return ends.with_base(Base(fork, _display_name(given, tip)))
    candidates, is_default = branches.candidates()
    if not candidates:
        alone = Base(head, head[:7], "HEAD, since there is no other branch to compare with")
        return ends.with_base(alone)._replace(when_clean=last_commit)
    chosen, base = nearest(candidates)
    certain = [each for each in candidates if each.certain]

    def when_clean() -> Base:
        further = nearest(certain)[1] if certain and not chosen.certain else base
        return last_commit() if further.commit == head and (is_default or not branch) else further

    may_change = base.commit == head and (is_default or not branch or not chosen.certain)
    return ends.with_base(base)._replace(when_clean=when_clean if may_change else None)


def first_parent(repository: Repository, commit: str) -> str | None:
    headers = repository.git("cat-file", "commit", commit).partition(b"\n\n")[0]
    parent = re.search(rb"^parent (\w+)$", headers, re.MULTILINE)
    if parent and repository.is_shallow and not repository.commit_id(parent[1].decode()):
        raise RennetError(
            f"The parent of {commit[:7]} is missing from this shallow clone. "
            "Run `git fetch --deepen=1`."
        )
    return parent[1].decode() if parent else None


def _range(repository: Repository, spec: str) -> Endpoints:
    left, dots, right = (part or "HEAD" for part in re.split(r"(\.{2,3})", spec, maxsplit=1))
    start, head = _commit(repository, left), _commit(repository, right)
    base = start if dots == ".." else fork_point(repository, [head], {left: start}, right)
    key = f"range:{_key_part(repository, left, start)}{dots}{_key_part(repository, right, head)}"
    return Endpoints(base, head, _display_name(left, start), _display_name(right, head), key)


def _commit(repository: Repository, name: str) -> str:
    if commit := repository.commit_id(name):
        return commit
    if os.path.lexists(name):
        remedy = "For a diff use --patch FILE; to narrow the review put paths after `--`."
    elif repository.is_shallow:
        remedy = "This clone is shallow: check the spelling, or run `git fetch --unshallow`."
    else:
        remedy = "Check the spelling, or fetch it."
    raise RennetError(f"Unknown ref {one_line(name)}: no such branch, tag or commit. {remedy}")


def _is_id(name: str, commit: str) -> bool:
    return bool(_COMMIT_ID.fullmatch(name)) and commit.startswith(name)


def _display_name(name: str, commit: str) -> str:
    return commit[:7] if _is_id(name, commit) else name


def _key_part(repository: Repository, name: str, commit: str) -> str:
    """One end of a target as the review's key has it. The key must not change as refs move."""
    if _FOLLOWS_HEAD.match(name):
        return f"{name} on {repository.branch}"
    return commit if _is_id(name, commit) else name
