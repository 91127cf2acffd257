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
_lock = Lock()


def scratch_folder() -> Path:
    """This process's private folder, removed at exit. Also removes those of killed processes."""
    with _lock:
        return _folder()


@cache
def _folder() -> Path:
    try:
        folder = Path(tempfile.mkdtemp(prefix=PREFIX))
    except OSError as error:
        raise RennetError(f"No temporary folder: {error}. Set TMPDIR to one with room.") from error
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    if os.name == "posix":
        _lock_and_sweep(folder)
    return folder


def _lock_and_sweep(folder: Path) -> None:
    """Locks this process's folder, and removes each scratch folder that nobody has locked."""
    import fcntl

    with suppress(OSError):
        fcntl.flock(os.open(folder / "new", os.O_CREAT | os.O_WRONLY, 0o600), fcntl.LOCK_EX)
        (folder / "new").rename(folder / HOLD)
    for other in filter(os.path.isfile, folder.parent.glob(f"{PREFIX}*/{HOLD}")):
        with suppress(OSError), other.open() as hold:
            fcntl.flock(hold, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(other.parent)


def scratch_objects(repository: Repository) -> dict[str, str]:
    """Environment variables that make git write new objects to scratch, not to the repository."""
    real = os.fsencode(repository.objects)
    objects = scratch_folder() / blake2b(real, digest_size=8).hexdigest()
    with _lock:
        if not (objects / "info/alternates").exists():
            (objects / "info").mkdir(parents=True, exist_ok=True)
            (objects / "info/alternates").write_bytes(real + b"\n")
    return {"GIT_OBJECT_DIRECTORY": str(objects)}


def share_objects(repository: Repository, submodule: Repository) -> None:
    """Makes a submodule's objects readable by git commands that use the outer one's scratch."""
    outer, inner = (scratch_objects(r)["GIT_OBJECT_DIRECTORY"] for r in (repository, submodule))
    alternates, row = Path(outer, "info/alternates"), os.fsencode(inner) + b"\n"
    with _lock, alternates.open("ab") as file:
        if row not in alternates.read_bytes():
            file.write(row)


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """A folder inside the scratch folder, which is removed when the block ends."""
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
        yield Path(folder)


@contextmanager
def temporary_index(copy_of: Path | None = None) -> Iterator[dict[str, str]]:
    """Yields the environment variable that points git at a throwaway index, empty or copied."""
    with temporary_folder() as folder:
        index = folder / "index"
        if copy_of and copy_of.exists():
            shutil.copy2(copy_of, index)  # git needs the mtime to notice edits in the same second
        yield {"GIT_INDEX_FILE": str(index)}
