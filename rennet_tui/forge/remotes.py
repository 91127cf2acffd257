"""Fetches a pull request's commits. Only objects are written: no ref, FETCH_HEAD or file."""

from rennet_tui.changes.git.repository import FETCH, GitError, Repository
from rennet_tui.forge.addresses import Address, parse_pull_url, parse_remote
from rennet_tui.forge.protocol import Forge, ForgeError
from rennet_tui.review.pulls import PullRequest


def remote_urls(repository: Repository) -> dict[str, str]:
    """Each remote's URL, by the remote's name."""
    return {
        key.removeprefix("remote.").removesuffix(".url"): url
        for key, url in repository.config(r"^remote\..*\.url$").items()
    }


def address_of(forge: Forge, pull: PullRequest) -> Address:
    """The repository that a pull request was opened against."""
    found = parse_pull_url(pull.url, forge.pull_path)
    assert found is not None
    return found[0]


def credential_setting(forge: Forge, address: Address) -> str:
    """Lets git use the client's sign-in, after the user's own helpers and for this host alone."""
    return f"credential.https://{address.host}.helper={forge.credential_helper()}"


def fetch_pull(repository: Repository, forge: Forge, pull: PullRequest) -> None:
    """Fetches the pull request's head and base commits, unless the clone has them."""
    if _is_here(repository, pull):
        return
    address, reasons = address_of(forge, pull), []
    sign_in = ("-c", credential_setting(forge, address))
    for source in _sources(repository, address):
        # If a push came in between, the ref has moved on and only the commit's id will do.
        for head in (forge.head_ref.format(pull.number), pull.head):
            try:
                repository.git(*sign_in, *FETCH, "--end-of-options", source, head, pull.base)
            except GitError as error:
                reasons.append(str(error).rstrip("."))
                continue
            if _is_here(repository, pull):
                return
    reason = reasons[0] if reasons else "its commits were not sent"
    raise ForgeError(f"Could not fetch {pull.name}: {reason}. Check that `git fetch` works here.")


def _is_here(repository: Repository, pull: PullRequest) -> bool:
    """Whether both commits are here with all their files. A fetch may have been cut off."""
    ends = (pull.head, pull.base)
    walk = ("rev-list", "--objects", "--quiet", "--missing=allow-promisor")
    try:
        repository.git(*walk, *ends, "--not", "--all")
    except GitError:
        return False
    # From git 2.45 that walk passes over a missing starting point, so each is asked for by name.
    found = ("rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any", *ends)
    return set(repository.git(*found).decode().split()) == set(ends)


def _sources(repository: Repository, address: Address) -> list[str]:
    """Where to fetch from: the repository's remotes, or else a local mirror and its own URL."""
    remotes = {name: parse_remote(url) for name, url in remote_urls(repository).items()}
    same = [
        name
        for name, found in remotes.items()
        if found and found.repository.lower() == address.repository.lower()
    ]
    if same:
        return same
    mirror = ["origin"] if "origin" in remotes and remotes["origin"] is None else []
    return [*mirror, f"https://{address.host}/{address.repository}.git"]
