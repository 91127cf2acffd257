"""Asks git which files a checkout and its submodules hold, and which it ignores."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from rennet_tui.changes.git.objects import SUBMODULE
from rennet_tui.changes.git.repository import Repository
from rennet_tui.review.errors import RennetError


def repositories(repository: Repository, submodules: Sequence[str]) -> dict[str, Repository]:
    """The checkout under "", and those of these submodules that are there."""
    found = {"": repository}
    for prefix in submodules:
        with suppress(RennetError):
            inner = Repository.find(repository.root / prefix)
            if inner.root == repository.root / prefix:
                found[prefix] = inner
    return found


def ignored_paths(repository: Repository) -> list[str]:
    """A folder stands for all that is in it only where a rule names the folder itself."""
    words = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    listed = git_paths(repository, *words)
    folders = [path for path in listed if path.endswith("/")]
    named = matching_rules(repository, [path.removesuffix("/") for path in folders])
    return [*(path for path in listed if not path.endswith("/")), *sorted(named)]


def all_ignored(repository: Repository, submodules: Sequence[str]) -> list[str]:
    """`ignored_paths` of the checkout and of these submodules."""
    each = repositories(repository, submodules).items()
    return [prefix + path for prefix, inner in each for path in ignored_paths(inner)]


def not_ignored(
    repository: Repository, submodules: Sequence[str], paths: Sequence[str]
) -> list[str]:
    """Those that no ignore rule covers, whether or not they are in the index."""

    def owner(path: str) -> str:
        return max(filter(path.startswith, submodules), default="")

    covered = set[str]()
    for prefix, each in repositories(repository, submodules).items():
        own = [path.removeprefix(prefix) for path in paths if owner(path) == prefix]
        covered.update(prefix + path for path in matching_rules(each, own, index=False))
    return [path for path in paths if path not in covered]


def matching_rules(
    repository: Repository, paths: Iterable[str], *options: str, index: bool = True
) -> set[str]:
    """Those that git ignores. With `index`, a tracked file is never one of them."""
    asked = b"".join(b"./%b\0" % os.fsencode(path) for path in paths)
    if not asked:
        return set()
    words = ("check-ignore", "-z", "--stdin", "--index" if index else "--no-index")
    found = repository.git(*options, *words, stdin=asked, ok=(0, 1, 128))
    return {os.fsdecode(path)[2:] for path in found.split(b"\0")[:-1]}


def is_under(path: str, places: set[str]) -> bool:
    while path and path not in places:
        path = path.rpartition("/")[0]
    return bool(path)


def outside(paths: Iterable[str], places: Iterable[str]) -> Iterator[str]:
    excluded = set(places)
    return (path for path in paths if not is_under(path, excluded))


def git_paths(repository: Repository, *words: str) -> list[str]:
    """What a git command with `-z` lists, named as the file system has them."""
    return os.fsdecode(repository.git(*words)).split("\0")[:-1]


def listed_paths(repository: Repository, submodules: Sequence[str]) -> Iterator[str]:
    """Tracked files, and untracked ones that are not ignored or in a repository of their own."""
    words = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for prefix, each in repositories(repository, submodules).items():
        yield from (prefix + path for path in git_paths(each, *words))


def checked_out_submodules(repository: Repository) -> Iterator[str]:
    rows = git_paths(repository, "ls-files", "-z", "--stage")
    linked = [row.partition("\t")[2] + "/" for row in rows if row.startswith(SUBMODULE)]
    for prefix, inner in repositories(repository, linked).items():
        if prefix:
            yield from (prefix, *(prefix + deeper for deeper in checked_out_submodules(inner)))
