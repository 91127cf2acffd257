"""Keeps what git said about fixed commits and trees, so that the same question is asked once.

An open review is captured again every few seconds, and each round repeats the seats' searches.
"""

import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from threading import Lock
from typing import IO, Any

from rennet_tui.changes.git.limits import CHUNK_BYTES
from rennet_tui.changes.git.objects import object_stream
from rennet_tui.changes.git.repository import FULL_ID, Repository

KEPT_OUTPUTS = 64
OUTPUT_BYTES = 512 << 10
"""A longer output is not kept."""

_outputs: dict[object, bytes] = {}
"""In order of use, the latest last."""
_lock = Lock()


class _Recorder(io.RawIOBase):
    """Wraps a stream, and copies what is read from it until that is over OUTPUT_BYTES."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.copy = bytearray()
        self.ended = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._stream.readinto1(buffer)
        self.ended = not count
        if len(self.copy) <= OUTPUT_BYTES:
            self.copy += buffer[:count]
        return count


@contextmanager
def reused_stream(
    repository: Repository,
    *args: str,
    about: Iterable[str],
    env: Mapping[str, str] | None = None,
    ok: tuple[int, ...] = (0,),
    seconds: float | None = None,
) -> Iterator[IO[bytes]]:
    """As `object_stream`, for a command whose output depends only on the objects it is `about`.

    Git is always run if one of those is not named by its full id, or if the user has attributes in
    the git directory, which can change a diff or a search.
    """
    key = (repository, repository.history_version, args, ok, *(env or {}).items())
    is_fixed = all(map(FULL_ID.fullmatch, about))
    is_fixed &= not (repository.common_dir / "info/attributes").exists()
    if is_fixed and (kept := _outputs.get(key)) is not None:
        _keep(key, kept)
        yield io.BytesIO(kept)
        return
    with object_stream(repository, *args, env=env, ok=ok, seconds=seconds) as output:
        recorder = _Recorder(output)
        yield io.BufferedReader(recorder, CHUNK_BYTES)
    if is_fixed and recorder.ended and len(recorder.copy) <= OUTPUT_BYTES:
        _keep(key, bytes(recorder.copy))


def reused_git(
    repository: Repository, *args: str, about: Iterable[str], ok: tuple[int, ...] = (0,)
) -> bytes:
    """Runs git as `reused_stream` does, and returns all of its output."""
    with reused_stream(repository, *args, about=about, ok=ok) as output:
        return output.read()


def _keep(key: object, output: bytes) -> None:
    with _lock:
        _outputs.pop(key, None)
        _outputs[key] = output
        if len(_outputs) > KEPT_OUTPUTS:
            del _outputs[next(iter(_outputs))]
