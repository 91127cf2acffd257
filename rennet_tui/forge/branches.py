"""The user's own branch: where it is pushed, which pull request it has, and pushing it."""

import re
from typing import NamedTuple

from rennet_tui.changes.git.repository import Repository, decoded
from rennet_tui.forge.addresses import parse_remote
from rennet_tui.forge.protocol import Forge, ForgeError
from rennet_tui.forge.remotes import configured, remote_urls
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pulls import PullRequest
from rennet_tui.review.text import one_line


class Destination(NamedTuple):
    remote: str | None
    """None where the checkout has no remote that would do."""
    owner: str | None
    """None where the remote's URL does not tell."""


def destination(repository: Repository, branch: str) -> Destination:
    """Where `git push` would send the branch."""
    settings = configured(repository)
    urls = remote_urls(settings)
    keys = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
    names = [*map(settings.get, keys), "origin", *(urls if len(urls) == 1 else ())]
    remote = next((name for name in names if name in urls or parse_remote(name or "")), None)
    url = settings.get(f"remote.{remote}.pushurl") or urls.get(remote or "", remote or "")
    address = parse_remote(url)
    return Destination(remote, address.owner if address else None)


def pull_of(forge: Forge, repository: Repository, branch: str) -> PullRequest | None:
    """The branch's open pull request. `gh pr checkout` may have noted its number."""
    upstream = configured(repository).get(f"branch.{branch}.merge", "")
    if noted := re.fullmatch(r"refs/pull/(\d+)/head", upstream):
        return forge.pull(int(noted[1]))
    return forge.pull_from(destination(repository, branch).owner, branch)


def uncommitted_paths(repository: Repository) -> list[str]:
    status = repository.git(
        "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"
    )
    return [row[3:] for row in decoded(status).split("\0") if row]


def push(repository: Repository, remote: str, branch: str) -> None:
    """This branch alone, to its own name and never by force, whatever git's settings say."""
    ref = f"refs/heads/{branch}"
    with repository.for_pushing() as checkout:
        status, told, complaint = checkout.git.push(
            "--",
            remote,
            f"{ref}:{ref}",
            porcelain=True,
            set_upstream=f"branch.{branch}.merge" not in configured(repository),
            no_follow_tags=True,
            recurse_submodules="no",
            with_extended_output=True,
            with_exceptions=False,
        )
    if "\t[rejected]" in told:  # a field of the porcelain format
        raise RennetError(
            f"{remote} has commits on {one_line(branch)} that are not here, and Rennet never "
            "forces a push. Pull them first, or push it yourself."
        )
    if status:
        reason = one_line(complaint.strip().partition("\n")[0]).rstrip(".")
        raise ForgeError(f"Could not push {one_line(branch)}: {reason}. Try `git push` yourself.")
