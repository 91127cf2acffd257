"""The paths that stay unread although git does not ignore them any more.

A worker can expose an ignored file by editing an ignore rule, adding the file to git, or moving it.
The lists of such paths belong to the repository, so they hold for every review of it.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from rennet_tui.changes.git.repository import Repository, decoded

LIST = "private"


class PrivatePaths:
    """One lasting list, and for each open round a list of all that was ignored when it began."""

    def __init__(self, repository: Repository | None) -> None:
        self.places: set[str] = set()
        """Files and folders, as the lists spell them."""
        for file in list_file(repository).parent.glob(f"{LIST}*") if repository else ():
            self.places |= _lines(file)

    def place_of(self, path: str) -> str:
        """The listed file or folder that holds `path`, or the empty string."""
        while self.places and path:
            if _spelled(path) in self.places:
                return path
            path = path.rpartition("/")[0]
        return ""

    def __contains__(self, path: object) -> bool:
        return isinstance(path, str) and bool(self.place_of(path))


def list_file(repository: Repository, open_round: str = "") -> Path:
    return repository.common_dir / "rennet" / (f"{LIST}-{open_round}" if open_round else LIST)


def add_to_list(file: Path, paths: Iterable[str]) -> list[str]:
    """Gives those that it did not have yet."""
    listed = _lines(file)
    if added := [path for path in paths if _spelled(path) not in listed]:
        file.parent.mkdir(exist_ok=True)
        with file.open("ab") as stream:
            stream.write("".join(f"\n{_spelled(path)}" for path in added).encode())
    return added


def remove_from_list(file: Path, paths: Iterable[str]) -> None:
    if removed := set(map(_spelled, paths)):
        waiting = file.with_name(f"{file.name}.new")
        waiting.write_text("\n".join(sorted(_lines(file) - removed - {""})), "utf-8")
        waiting.replace(file)


def _lines(file: Path) -> set[str]:
    with suppress(FileNotFoundError):
        return {line.rstrip("\r/") for line in file.read_text("utf-8-sig", "replace").split("\n")}
    return set()


def _spelled(path: str) -> str:
    """As a capture names the path, on one line."""
    return decoded(os.fsencode(path)).replace("\n", "\\n").replace("\r", "\\r")
