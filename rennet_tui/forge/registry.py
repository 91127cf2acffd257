"""Lists the forges, and finds the one that a URL or a checkout belongs to."""

import re
from pathlib import Path

from rennet_tui.changes.git.repository import Repository
from rennet_tui.forge.addresses import Address, parse_pull_url, parse_remote
from rennet_tui.forge.github.forge import GitHub
from rennet_tui.forge.gitlab.forge import GitLab
from rennet_tui.forge.protocol import Forge
from rennet_tui.forge.remotes import remote_urls
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import one_line

FORGES: tuple[type[Forge], ...] = (GitHub, GitLab)


def find_pull(repository: Repository, spec: str) -> tuple[Forge, int]:
    """The forge and number for a pull request's URL, or for a bare number in this checkout."""
    if number := re.fullmatch(r"[#!]?0*([1-9]\d{0,9})", spec.strip(), re.ASCII):
        return forge_of_checkout(repository), int(number[1])
    kind, address, found = parse_pull(spec)
    return kind(repository.root, address), found


def parse_pull(url: str) -> tuple[type[Forge], Address, int]:
    for kind in FORGES:
        if found := parse_pull_url(url.strip(), kind.pull_path):
            return kind, *found
    raise RennetError(f"{one_line(url)} is not a pull request. Give its number or its URL.")


def forge_of_pull(folder: Path, url: str) -> Forge:
    kind, address, _ = parse_pull(url)
    return kind(folder, address)


def forge_of_checkout(repository: Repository) -> Forge:
    """The forge that the environment names, or else that of `origin` or of another remote."""
    for kind in FORGES:
        if forge := kind.from_environment(repository.root):
            return forge
    urls = sorted(remote_urls(repository).items(), key=lambda remote: remote[0] != "origin")
    by_host: dict[str, dict[str, Address]] = {}
    for name, url in urls:
        if address := parse_remote(url):
            by_host.setdefault(address.hostname, {})[name] = address
    for remotes in by_host.values():
        for kind in FORGES:
            if forge := kind.from_remotes(repository.root, remotes):
                return forge
    return GitHub(repository.root)  # its client also knows SSH aliases and its own other hosts
