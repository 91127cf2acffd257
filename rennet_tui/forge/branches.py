"""The user's own branch: where it is pushed, which pull request it has, and pushing it."""

import re
from typing import NamedTuple

from rennet_tui.changes.git.repository import Repository, decoded
from rennet_tui.forge.addresses import Address, parse_remote
from rennet_tui.forge.protocol import Forge, ForgeError
from rennet_tui.forge.remotes import remote_urls
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pulls import PullRequest
from rennet_tui.review.text import one_line


class PushTarget(NamedTuple):
    remote: str | None
    """None if the checkout has no suitable remote."""
    address: Address | None
    """None if the remote's URL names no repository on a forge."""


def push_target(repository: Repository, branch: str) -> PushTarget:
    """Where `git push` would send the branch."""
    settings, urls = _settings(repository), remote_urls(repository)
    keys = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
    names = [*map(settings.get, keys), "origin", *(urls if len(urls) == 1 else ())]
    remote = next((name for name in names if name in urls or parse_remote(name or "")), None)
    url = settings.get(f"remote.{remote}.pushurl") or urls.get(remote or "", remote or "")
    return PushTarget(remote, parse_remote(url))


def pull_of_branch(forge: Forge, repository: Repository, branch: str) -> PullRequest | None:
    """The branch's open pull request. A branch that tracks a pull request's ref names it."""
    upstream = _settings(repository).get(f"branch.{branch}.merge", "")
    if tracked := re.fullmatch(forge.head_ref.format(r"(\d+)"), upstream):
        return forge.pull(int(tracked[1]))
    address = push_target(repository, branch).address
    return forge.pull_from(forge.repository_at(address) if address else None, branch)


def _settings(repository: Repository) -> dict[str, str]:
    return repository.config(r"^(remote|branch)\.")


def uncommitted_paths(repository: Repository) -> list[str]:
    status = repository.git(
        "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"
    )
    return [row[3:] for row in decoded(status).split("\0") if row]


def push(repository: Repository, remote: str, branch: str) -> None:
    """Pushes only this branch, under its own name and never by force, whatever git's settings."""
    ref = f"refs/heads/{branch}"
    with repository.for_pushing() as checkout:
        status, printed, complaint = checkout.git.push(
            "--",
            remote,
            f"{ref}:{ref}",
            porcelain=True,
            set_upstream=f"branch.{branch}.merge" not in _settings(repository),
            no_follow_tags=True,
            recurse_submodules="no",
            with_extended_output=True,
            with_exceptions=False,
        )
    if "\t[rejected]" in printed:  # a field of the porcelain format
        raise RennetError(
            f"{remote} has commits on {one_line(branch)} that are not here, and Rennet never "
            "forces a push. Pull them first, or push it yourself."
        )
    if status:
        reason = one_line(complaint.strip().partition("\n")[0]).rstrip(".")
        raise ForgeError(f"Could not push {one_line(branch)}: {reason}. Try `git push` yourself.")
