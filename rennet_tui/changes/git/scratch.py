"""A private folder for the objects and indexes that must not go into the repository."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from threading import Lock

from rennet_tui.changes.git.repository import Repository
from rennet_tui.review.errors import RennetError

PREFIX = "rennet-scratch-"
HOLD = "hold"
_making = Lock()


def scratch_folder() -> Path:
    """This process's folder, removed at exit. Those of killed processes are removed here."""
    with _making:
        return _folder()


@cache
def _folder() -> Path:
    try:
        folder = Path(tempfile.mkdtemp(prefix=PREFIX))
    except OSError as error:
        raise RennetError(f"No temporary folder: {error}. Set TMPDIR to one with room.") from error
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    if os.name == "posix":
        _hold_and_sweep(folder)
    return folder


def _hold_and_sweep(folder: Path) -> None:
    """A lock, which the kernel drops when its process dies, marks a folder as in use."""
    import fcntl

    with suppress(OSError):
        fcntl.flock(os.open(folder / "new", os.O_CREAT | os.O_WRONLY, 0o600), fcntl.LOCK_EX)
        (folder / "new").rename(folder / HOLD)
    for other in filter(os.path.isfile, folder.parent.glob(f"{PREFIX}*/{HOLD}")):
        with suppress(OSError), other.open() as hold:
            fcntl.flock(hold, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(other.parent)


def scratch_objects(repository: Repository) -> dict[str, str]:
    """Variables under which git reads the repository's objects, and writes its own to scratch."""
    real = os.fsencode(repository.objects)
    objects = scratch_folder() / blake2b(real, digest_size=8).hexdigest()
    with _making:
        if not (objects / "info/alternates").exists():
            (objects / "info").mkdir(parents=True, exist_ok=True)
            (objects / "info/alternates").write_bytes(real + b"\n")
    return {"GIT_OBJECT_DIRECTORY": str(objects)}


def share_objects(repository: Repository, submodule: Repository) -> None:
    """Lets git read a submodule's objects, those in scratch too, along with the outer one's."""
    outer, inner = (scratch_objects(r)["GIT_OBJECT_DIRECTORY"] for r in (repository, submodule))
    alternates, row = Path(outer, "info/alternates"), os.fsencode(inner) + b"\n"
    with _making, alternates.open("ab") as file:
        if row not in alternates.read_bytes():
            file.write(row)


@contextmanager
def temporary_index(copy_of: Path | None = None) -> Iterator[dict[str, str]]:
    """The variable that names a throwaway index."""
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
        index = Path(folder, "index")
        if copy_of and copy_of.exists():
            shutil.copy2(copy_of, index)  # with its time, by which git finds same-second edits
        yield {"GIT_INDEX_FILE": str(index)}
