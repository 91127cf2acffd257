"""Fetches the objects that a partial clone lacks in one request. Git would make one for each."""

from collections.abc import Collection, Iterable

from rennet_tui.changes.git.repository import FETCH, GitError, Repository, decoded
from rennet_tui.changes.git.scratch import scratch_objects


def missing_objects(repository: Repository, ids: Iterable[str]) -> set[str]:
    """The ids among `ids` of objects that the clone does not hold. This fetches nothing."""
    wanted = set(ids)
    args = ("rev-list", "--objects", "--ignore-missing", "--missing=allow-any", "--stdin")
    listed = repository.git(*args, env=scratch_objects(repository), stdin=_lines(wanted))
    return wanted - set(decoded(listed).split())


def fetch_objects(repository: Repository, ids: Collection[str]) -> None:
    """Fetches objects into the clone, as git would on first use. No ref or file changes."""
    if not ids:
        return
    # The remote is offered no commits, or it would assume that their files are here too.
    args = ("-c", "fetch.negotiationAlgorithm=noop", *FETCH, "--filter=blob:none", "--stdin")
    reason = "it has no remote to fetch them from"
    for remote in _promisor_remotes(repository):
        try:
            repository.git(*args, "--end-of-options", remote, stdin=_lines(ids))
        except GitError as error:
            reason = str(error).rstrip(".")
        else:
            return
    raise GitError(
        f"This partial clone lacks files that the review needs: {reason}. "
        "Check that `git fetch` works here."
    )


def _promisor_remotes(repository: Repository) -> list[str]:
    settings = repository.config(r"^(remote\..*\.promisor|extensions\.partialclone)$")
    return [
        key.removeprefix("remote.").removesuffix(".promisor") if key.startswith("remote.") else name
        for key, name in settings.items()
    ]


def _lines(ids: Iterable[str]) -> bytes:
    return "".join(f"{each}\n" for each in ids).encode()
