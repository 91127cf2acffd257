"""Fetches a pull request's commits. Only objects are written: no ref, FETCH_HEAD or file."""

from rennet_tui.changes.git.repository import FETCH, GitError, Repository
from rennet_tui.forge.addresses import parse_pull, parse_remote
from rennet_tui.forge.protocol import ForgeError
from rennet_tui.review.pulls import PullRequest

GH_SIGN_IN = ("-c", "credential.helper=!gh auth git-credential")
"""Comes after the user's own helpers, and answers only for hosts that gh is signed in to."""


def configured(repository: Repository) -> dict[str, str]:
    """Git's settings on remotes and branches."""
    return repository.config(r"^(remote|branch)\.")


def remote_urls(settings: dict[str, str]) -> dict[str, str]:
    return {
        key.removeprefix("remote.").removesuffix(".url"): url
        for key, url in settings.items()
        if key.startswith("remote.") and key.endswith(".url")
    }


def fetch_pull(repository: Repository, pull: PullRequest) -> None:
    """Does nothing where both commits are here already."""
    if _is_here(repository, pull):
        return
    reasons = []
    for source in _sources(repository, pull):
        # The ref has moved on where a push came in between, and then only the id will do.
        for head in (f"refs/pull/{pull.number}/head", pull.head):
            try:
                repository.git(*GH_SIGN_IN, *FETCH, "--end-of-options", source, head, pull.base)
            except GitError as error:
                reasons.append(str(error).rstrip("."))
                break
            if _is_here(repository, pull):
                return
    reason = reasons[0] if reasons else "its commits were not sent"
    raise ForgeError(
        f"Could not fetch pull request #{pull.number}: {reason}. Check that `git fetch` works here."
    )


def _is_here(repository: Repository, pull: PullRequest) -> bool:
    """With all that they refer to: a fetch that was cut off can leave a commit and no tree."""
    ends = (pull.head, pull.base)
    walk = ("rev-list", "--objects", "--quiet", "--missing=allow-promisor")
    try:
        repository.git(*walk, *ends, "--not", "--all")
    except GitError:
        return False
    # From git 2.45 that walk passes over a missing starting point, so each is asked for by name.
    found = ("rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any", *ends)
    return set(repository.git(*found).decode().split()) == set(ends)


def _sources(repository: Repository, pull: PullRequest) -> list[str]:
    """Remotes that name its repository, an `origin` that may be a mirror of it, and its URL."""
    address, _ = parse_pull(pull.url)
    assert address is not None
    remotes = {name: parse_remote(url) for name, url in remote_urls(configured(repository)).items()}
    same = [
        name
        for name, found in remotes.items()
        if found and found.repository.lower() == address.repository.lower()
    ]
    if same:
        return same
    mirror = ["origin"] if "origin" in remotes and remotes["origin"] is None else []
    return [*mirror, f"https://{address.host}/{address.repository}.git"]
