"""One worker at a time in a checkout, even after Rennet was killed and left one running."""

import asyncio
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rennet_tui.changes.checkpoints.taking import rennet_folder
from rennet_tui.changes.git.repository import Repository
from rennet_tui.review.errors import IncompleteError
from rennet_tui.seats.environment import ROUND_VARIABLE, worker_variables

HEARTBEAT_SECONDS = 0.25


@contextmanager
def lock_checkout(repository: Repository) -> Iterator[None]:
    """Holds the checkout's lock. Refuses if another round, or an orphaned worker, is at work."""
    from filelock import FileLock, Timeout

    lock = FileLock(rennet_folder(repository) / "worker.lock", thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise IncompleteError(
            "Another review's round is working in this checkout. Let it finish, or stop it."
        ) from None
    except OSError as error:
        raise IncompleteError(f"Cannot write in {repository.git_dir}: {error.strerror}.") from error
    try:
        if pids := " ".join(map(str, _orphans(_token_file(repository)))):
            raise IncompleteError(
                "An interrupted round's worker is still running in this checkout. "
                f"Let it finish, or end it with `kill {pids}`, then try again."
            )
        _token_file(repository).unlink(missing_ok=True)
        yield
    finally:
        lock.release()


@contextmanager
def track_worker(repository: Repository, heartbeat: Path) -> Iterator[None]:
    """Leaves what is needed to find the worker if Rennet is killed while the block runs.

    The worker's processes inherit a token in their environment, and `heartbeat` is touched
    regularly.
    """
    token = secrets.token_hex(8)
    _token_file(repository).write_text(token)
    heartbeat.touch()
    beating = asyncio.create_task(_beat(heartbeat))
    marked = worker_variables.set({ROUND_VARIABLE: token})
    try:
        yield
    finally:
        worker_variables.reset(marked)
        beating.cancel()
        _token_file(repository).unlink(missing_ok=True)


def _token_file(repository: Repository) -> Path:
    return rennet_folder(repository) / "worker"


async def _beat(heartbeat: Path) -> None:
    while True:
        await asyncio.sleep(HEARTBEAT_SECONDS)
        with suppress(OSError):
            heartbeat.touch()


def _orphans(token_file: Path) -> list[int]:
    """The ids of the processes that still have the token of an earlier round's worker."""
    if not token_file.exists():
        return []
    import psutil

    token = token_file.read_text()
    return [
        process.pid
        for process in psutil.process_iter(["environ"])
        if (process.info["environ"] or {}).get(ROUND_VARIABLE) == token
    ]
