"""Runs one of the user's shell commands, streams its lines, and leaves none of it running."""

import asyncio
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from rennet_tui.engine.background import delaying_exit
from rennet_tui.seats.environment import worker_variables
from rennet_tui.seats.providers.loading import in_background

LINE_BYTES = 65_536
"""The longest line of output that is passed on whole. A longer one is cut."""
GRACE_SECONDS = 0.3
"""How long processes get to end after SIGTERM, before they are killed."""


async def run_shell(
    command: str, folder: Path, stdin: str, on_line: Callable[[str], object]
) -> int:
    """Runs `command` with no terminal, and returns its exit status, negative for a signal.

    Both output streams go to `on_line`, unmasked. When the command ends or this is cancelled, all
    the processes that it started are ended too.
    """
    with delaying_exit():
        # Not asyncio's subprocess: a cancel during its start-up kills the shell, but no child.
        process = _start(command, folder, stdin)
        assert process.stdout
        output, exited = _Output(process.stdout, on_line), in_background(process.wait)
        status = asyncio.wrap_future(exited)
        try:
            return await asyncio.shield(status)
        finally:
            children = [] if exited.done() else _children(process.pid)
            try:
                _signal(process.pid, children, signal.SIGTERM)
                await asyncio.wait([status, output.ended], timeout=GRACE_SECONDS)
            finally:
                _signal(process.pid, children, signal.SIGKILL)
                status.cancel()
                output.close()


def _start(command: str, folder: Path, stdin: str) -> subprocess.Popen[bytes]:
    with tempfile.TemporaryFile() as given:
        given.write(stdin.encode("utf-8", "replace"))
        given.seek(0)
        return subprocess.Popen(
            command,
            shell=True,
            stdin=given,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=folder,
            env={**os.environ, **worker_variables.get()},
            start_new_session=True,
        )


def _children(pid: int) -> list[psutil.Process]:
    """All of a process's descendants. A signal to its group misses those in groups of their own."""
    with suppress(psutil.Error):
        return psutil.Process(pid).children(recursive=True)
    return []


def _signal(group: int, children: list[psutil.Process], number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
    for child in children:
        with suppress(psutil.Error):
            child.send_signal(number)


class _Output:
    """Passes on a pipe's lines as they arrive. A background child may hold the pipe open."""

    def __init__(self, pipe: IO[bytes], on_line: Callable[[str], object]) -> None:
        self._pipe, self._on_line, self._rest = pipe, on_line, b""
        self._loop = asyncio.get_running_loop()
        self.ended = self._loop.create_future()
        self._loop.add_reader(pipe, self._read)

    def close(self) -> None:
        """Stops reading, and passes on a last line that has no newline."""
        self._loop.remove_reader(self._pipe)
        self._pipe.close()
        if self._rest:
            self._say(self._rest)

    def _read(self) -> None:
        if not (data := os.read(self._pipe.fileno(), LINE_BYTES)):
            self._loop.remove_reader(self._pipe)
            self.ended.set_result(None)
        *lines, rest = (self._rest + data).split(b"\n")
        self._rest = rest[:LINE_BYTES]
        for line in lines:
            self._say(line)

    def _say(self, line: bytes) -> None:
        self._on_line(line[:LINE_BYTES].decode("utf-8", "replace").removesuffix("\r"))
