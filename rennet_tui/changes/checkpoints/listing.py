"""Asks git which files a checkout and its submodules hold, and which it ignores."""

import os
from collections.abc import Iterable, Iterator, Sequence

from rennet_tui.changes.git.objects import SUBMODULE
from rennet_tui.changes.git.repository import Repository


def repositories(repository: Repository, submodules: Sequence[str]) -> dict[str, Repository]:
    """By path prefix, the checkout itself (under "") and these submodules, if checked out."""
    found = {"": repository}
    for prefix in submodules:
        if (inner := repository.submodule(prefix)) and inner.root == repository.root / prefix:
            found[prefix] = inner
    return found


def ignored_paths(repository: Repository) -> list[str]:
    """The ignored files. A folder is listed in place of its files if a rule names the folder."""
    listed = repository.untracked_paths("--ignored", "--directory")
    folders = [path for path in listed if path.endswith("/")]
    named = check_ignore(repository, [path.removesuffix("/") for path in folders])
    return [*(path for path in listed if not path.endswith("/")), *sorted(named)]


def all_ignored(repository: Repository, submodules: Sequence[str]) -> list[str]:
    """`ignored_paths` of the checkout and of these submodules."""
    each = repositories(repository, submodules).items()
    return [prefix + path for prefix, inner in each for path in ignored_paths(inner)]


def not_ignored(
    repository: Repository, submodules: Sequence[str], paths: Sequence[str]
) -> list[str]:
    """The paths among `paths` that no ignore rule covers, whether or not they are tracked."""

    def owner(path: str) -> str:
        return max(filter(path.startswith, submodules), default="")

    covered = set[str]()
    for prefix, each in repositories(repository, submodules).items():
        own = [path.removeprefix(prefix) for path in paths if owner(path) == prefix]
        covered.update(prefix + path for path in check_ignore(each, own, index=False))
    return [path for path in paths if path not in covered]


def check_ignore(
    repository: Repository, paths: Iterable[str], *options: str, index: bool = True
) -> set[str]:
    """The paths among `paths` that git ignores. With `index`, tracked files never count."""
    asked = b"".join(b"./%b\0" % os.fsencode(path) for path in paths)
    if not asked:
        return set()
    args = ("check-ignore", "-z", "--stdin", "--index" if index else "--no-index")
    found = repository.git(*options, *args, stdin=asked, ok=(0, 1, 128))
    return {os.fsdecode(path)[2:] for path in found.split(b"\0")[:-1]}


def is_under(path: str, places: set[str]) -> bool:
    """Whether the path is one of `places`, or is inside one of them."""
    while path and path not in places:
        path = path.rpartition("/")[0]
    return bool(path)


def outside(paths: Iterable[str], places: Iterable[str]) -> Iterator[str]:
    excluded = set(places)
    return (path for path in paths if not is_under(path, excluded))


def listed_paths(repository: Repository, submodules: Sequence[str]) -> Iterator[str]:
    """Tracked files, and untracked ones that are not ignored or in a repository of their own."""
    for prefix, each in repositories(repository, submodules).items():
        yield from (prefix + path for path in each.untracked_paths("--cached"))


def checked_out_submodules(repository: Repository) -> Iterator[str]:
    rows = repository.git_paths("ls-files", "-z", "--stage")
    linked = [row.partition("\t")[2] + "/" for row in rows if row.startswith(SUBMODULE)]
    for prefix, inner in repositories(repository, linked).items():
        if prefix:
            yield from (prefix, *(prefix + deeper for deeper in checked_out_submodules(inner)))
