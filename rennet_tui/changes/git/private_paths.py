"""Lists the files that git once ignored and a worker exposed, so that no model reads them.

A worker can expose an ignored file by editing an ignore rule, adding the file to git, or moving it.
The lists belong to the repository, so they hold for every review of it.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from rennet_tui.changes.git.repository import Repository, printable_path

LIST = "private"


class PrivatePaths:
    """The files and folders that must stay unread. `path in private_paths` tests for one.

    It joins the permanent list with each open round's list of what was ignored when it began.
    """

    def __init__(self, repository: Repository | None) -> None:
        self.places: set[str] = set()
        for file in private_list_file(repository).parent.glob(f"{LIST}*") if repository else ():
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


def private_list_file(repository: Repository, open_round: str = "") -> Path:
    """The file that holds the permanent list of private paths, or an open round's list."""
    return repository.common_dir / "rennet" / (f"{LIST}-{open_round}" if open_round else LIST)


def add_private_paths(file: Path, paths: Iterable[str]) -> list[str]:
    """Appends paths to a list of private paths, and returns the paths that were new to it."""
    listed = _lines(file)
    if added := [path for path in paths if _spelled(path) not in listed]:
        file.parent.mkdir(exist_ok=True)
        with file.open("ab") as stream:
            stream.write("".join(f"\n{_spelled(path)}" for path in added).encode())
    return added


def remove_private_paths(file: Path, paths: Iterable[str]) -> None:
    if removed := set(map(_spelled, paths)):
        waiting = file.with_name(f"{file.name}.new")
        waiting.write_text("\n".join(sorted(_lines(file) - removed - {""})), "utf-8")
        waiting.replace(file)


def _lines(file: Path) -> set[str]:
    with suppress(FileNotFoundError):
        return {line.rstrip("\r/") for line in file.read_text("utf-8-sig", "replace").split("\n")}
    return set()


def _spelled(path: str) -> str:
    """The path as it is written in a list: on one line, with bytes that are not UTF-8 escaped."""
    return printable_path(path).replace("\n", "\\n").replace("\r", "\\r")
