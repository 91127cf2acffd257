"""Reads git objects by name, through one `git cat-file` that is kept running between reads.

Starting git takes far longer than reading a small object, and a review reads many one at a time.
"""

import atexit
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from rennet_tui.changes.git.limits import FILE_BYTES
from rennet_tui.changes.git.repository import Repository, file_version, git_stream, start_git
from rennet_tui.changes.git.scratch import scratch_folder, scratch_objects

READ = ("-c", f"core.bigFileThreshold={FILE_BYTES}", "cat-file", "--batch")
"""Git streams a blob that is over the threshold, and does not load it whole."""
FEW_OBJECTS = 30
"""More than this many are read faster by a process of their own, which is given all names first."""


class GitObject(NamedTuple):
    """A blob, tree, commit or tag."""

    id: str
    kind: str
    content: bytes | None
    """None if it is over FILE_BYTES."""


class _Reader(NamedTuple):
    """A running `git cat-file`, with the state of the repository in which it was started."""

    process: subprocess.Popen[bytes]
    state: object


_idle: list[_Reader] = []
"""The reader that is not in use. A thread takes it out, so no two ever share its pipes."""


def without_work_tree(repository: Repository) -> tuple[Path, dict[str, str]]:
    """The folder and variables that give git no files and no index, so no `.gitattributes`."""
    empty = scratch_folder() / "empty"
    if not empty.exists():
        empty.mkdir(exist_ok=True)
    return empty, {
        **scratch_objects(repository),
        "GIT_DIR": str(repository.git_dir),
        "GIT_WORK_TREE": str(empty),
        "GIT_INDEX_FILE": f"{empty}/index",
        "GIT_ATTR_NOSYSTEM": "1",
    }


def read_objects(repository: Repository, names: Sequence[str]) -> Iterator[GitObject | None]:
    """Yields each name's object in order, or None if it has none. No name may hold a newline."""
    folder, env = without_work_tree(repository)
    done = 0
    # On Windows, an idle git would keep the user from repacking or deleting the repository.
    if len(names) <= FEW_OBJECTS and os.name == "posix":
        with suppress(EOFError, BrokenPipeError):  # if git ended, a new one answers or says why
            for name in names:
                yield _ask_running_git(repository, folder, env, name)
                done += 1
    if rest := names[done:]:
        args = (*READ, "--buffer")
        asked = "".join(f"{name}\n" for name in rest).encode()
        with git_stream(args, folder, env=env, stdin=asked) as output, suppress(EOFError):
            for _ in rest:
                yield _next_object(output)


def _ask_running_git(
    repository: Repository, folder: Path, env: Mapping[str, str], name: str
) -> GitObject | None:
    # Git reads replaced commits and the list of other object folders only when it starts.
    others = file_version(f"{env['GIT_OBJECT_DIRECTORY']}/info/alternates")
    state = (repository, repository.history_version, others)
    process = _take_idle(state) or start_git(READ, folder, env, subprocess.PIPE, subprocess.DEVNULL)
    assert process.stdin and process.stdout
    try:
        process.stdin.write(f"{name}\n".encode())
        process.stdin.flush()
        found = _next_object(process.stdout)
    except BaseException:  # what is left of this answer would be taken for the next one
        _stop(process)
        raise
    _idle.append(_Reader(process, state))
    return found


def _next_object(output: IO[bytes]) -> GitObject | None:
    """Parses one answer of `git cat-file --batch`. Raises EOFError if it is cut short."""
    line = output.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    *about, last = line.split()
    if not last.isdigit():
        return None
    size, content = int(last), None
    if size <= FILE_BYTES:
        content = output.read(size)
    else:
        for left in range(size, 0, -(1 << 20)):
            output.read(min(left, 1 << 20))
    if not output.read(1):
        raise EOFError
    return GitObject(about[0].decode(), about[1].decode(), content)


@atexit.register  # called with no state, it stops every idle git
def _take_idle(state: object = None) -> subprocess.Popen[bytes] | None:
    """Takes an idle git that was started in this state, and stops those that were not."""
    with suppress(IndexError):
        while (reader := _idle.pop()).state != state:
            _stop(reader.process)
        return reader.process
    return None


def _stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), process:
        process.kill()


if os.name == "posix":
    os.register_at_fork(after_in_child=_idle.clear)  # the reader stays the parent's
