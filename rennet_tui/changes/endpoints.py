"""Finds the commits at the two ends of a target, and the key that names its review."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from rennet_tui.changes.repository import Repository, decoded
from rennet_tui.review.change import Target
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import one_line

USUAL_DEFAULTS = ("main", "master", "trunk", "develop", "default")
_COMMIT_ID = re.compile(r"[0-9a-f]{7,64}")
_FOLLOWS_HEAD = re.compile(r"(HEAD|@)(?![\w/-])")


class Endpoints(NamedTuple):
    base: str | None
    head: str | None
    base_name: str
    head_name: str
    key: str
    or_last_commit: bool = False
    """With nothing uncommitted there is no change here, so the last commit is meant."""


def endpoints(target: Target, repository: Repository) -> Endpoints:
    if target.kind == "range":
        return _range(repository, target.spec)
    if target.kind == "commit":
        commit = _commit(repository, target.spec)
        parent = first_parent(repository, commit)
        key = f"commit:{_keyed(repository, target.spec, commit)}"
        return Endpoints(parent, commit, (parent or "")[:7], _shown(target.spec, commit), key)
    branch, head = repository.branch, repository.commit_id("HEAD")
    name = branch or (head or "")[:7]
    if target.kind == "staged":
        return Endpoints(head, head, name, "staged", f"staged:{branch}")
    if target.kind == "worktree":
        base = _commit(repository, target.base) if target.base else None
        base_name = _shown(target.base or "", base or "")
        return Endpoints(base, head, base_name, name, f"worktree:{branch}:{target.base or ''}")
    key = f"branch:{branch}:{target.base or ''}"
    if target.base:
        tip = _commit(repository, target.base)
        base = head and _merge_base(repository, tip, head, target.base, name)
        return Endpoints(base, head, _shown(target.base, tip), name, key)
    if head is None:
        return Endpoints(None, None, "", name, key)
    ref = default_branch(repository, branch)
    if ref is None:
        return Endpoints(head, head, head[:7], name, key, or_last_commit=True)
    base_name = ref.split("/", 2)[2]
    base = _merge_base(repository, ref, head, base_name, name)
    on_default = branch in ("", ref.split("/", 3)[3] if "/remotes/" in ref else base_name)
    if base_name == branch:
        base_name = head[:7]
    return Endpoints(base, head, base_name, name, key, or_last_commit=on_default and base == head)


def default_branch(repository: Repository, current: str = "") -> str | None:
    """Its full ref name. None where there is no other branch to compare with."""
    form = "--format=%(refname) %(symref)"
    rows = decoded(repository.git("for-each-ref", form, "refs/heads", "refs/remotes"))
    refs = dict(row.split(" ", 1) for row in rows.split("\n")[:-1])
    heads = [refs.get("refs/remotes/origin/HEAD"), refs.get("refs/remotes/upstream/HEAD")]
    usual = [f"refs/{at}/{name}" for name in USUAL_DEFAULTS for at in ("remotes/origin", "heads")]
    for ref in (*heads, *usual, *refs.values()):
        if ref in refs:
            return ref
    configured = decoded(repository.git("config", "init.defaultBranch", ok=(0, 1))).strip()
    if f"refs/heads/{configured}" in refs:
        return f"refs/heads/{configured}"
    local = [ref for ref in refs if ref.startswith("refs/heads/")]
    for ref in local:
        with suppress(OSError), (repository.common_dir / "logs" / ref).open("rb") as log:
            if re.search(rb"\t(commit \(initial\)|clone):", log.readline()):
                return ref
    first_checkout = decoded((repository.common_dir / "HEAD").read_bytes()).split()[-1]
    if repository.common_dir != repository.git_dir and first_checkout in refs:
        return first_checkout
    if set(local) <= {f"refs/heads/{current}"}:
        return None
    raise RennetError("Cannot tell which branch is the default. Name it with --base REF.")


def first_parent(repository: Repository, commit: str) -> str | None:
    headers = repository.git("cat-file", "commit", commit).partition(b"\n\n")[0]
    parent = re.search(rb"^parent (\w+)$", headers, re.MULTILINE)
    if parent and _is_shallow(repository) and not repository.commit_id(parent[1].decode()):
        raise RennetError(
            f"The parent of {commit[:7]} is missing from this shallow clone. "
            "Run `git fetch --deepen=1`."
        )
    return parent[1].decode() if parent else None


def _range(repository: Repository, spec: str) -> Endpoints:
    left, dots, right = (part or "HEAD" for part in re.split(r"(\.{2,3})", spec, maxsplit=1))
    start, head = _commit(repository, left), _commit(repository, right)
    base = start if dots == ".." else _merge_base(repository, start, head, left, right)
    key = f"range:{_keyed(repository, left, start)}{dots}{_keyed(repository, right, head)}"
    return Endpoints(base, head, _shown(left, start), _shown(right, head), key)


def _commit(repository: Repository, name: str) -> str:
    if commit := repository.commit_id(name):
        return commit
    if os.path.lexists(name):
        remedy = "For a diff use --patch FILE; to narrow the review put paths after `--`."
    elif _is_shallow(repository):
        remedy = "This clone is shallow: check the spelling, or run `git fetch --unshallow`."
    else:
        remedy = "Check the spelling, or fetch it."
    raise RennetError(f"Unknown ref {one_line(name)}: no such branch, tag or commit. {remedy}")


def _merge_base(repository: Repository, one: str, other: str, *names: str) -> str:
    if base := repository.git("merge-base", one, other, ok=(0, 1)).decode().strip():
        return base
    pair = one_line(" and ".join(names))
    if _is_shallow(repository):
        raise RennetError(
            f"The merge base of {pair} is missing from this shallow clone. "
            "Run `git fetch --unshallow`."
        )
    raise RennetError(f"{pair} share no history. Name another --base, or compare them as A..B.")


def _is_shallow(repository: Repository) -> bool:
    return (repository.common_dir / "shallow").exists()


def _is_id(name: str, commit: str) -> bool:
    return bool(_COMMIT_ID.fullmatch(name)) and commit.startswith(name)


def _shown(name: str, commit: str) -> str:
    return commit[:7] if _is_id(name, commit) else name


def _keyed(repository: Repository, name: str, commit: str) -> str:
    """A name keeps its key as it moves. HEAD means something else on each branch."""
    if _FOLLOWS_HEAD.match(name):
        return f"{name} on {repository.branch}"
    return commit if _is_id(name, commit) else name
