"""Runs one of the user's shell commands, streams its lines, and leaves none of it running."""

import asyncio
import os
import signal
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from rennet_tui.seats.environment import worker_variables

LINE_BYTES = 65_536
"""Of a longer line only the start is kept."""
GRACE_SECONDS = 0.3
"""Between asking processes to end and killing them."""


async def run_shell(
    command: str, folder: Path, stdin: str, on_line: Callable[[str], object]
) -> int:
    """The exit status, negative for a signal. Both output streams go to `on_line`, unmasked.

    The command has no terminal. However it ends, cancelled too, its process group ends with it.
    """
    loop = asyncio.get_running_loop()
    with tempfile.TemporaryFile() as given:
        given.write(stdin.encode("utf-8", "replace"))
        given.seek(0)
        transport, output = await loop.subprocess_shell(
            lambda: _Output(on_line),
            command,
            stdin=given,
            stderr=asyncio.subprocess.STDOUT,
            cwd=folder,
            env={**os.environ, **worker_variables.get()},
            start_new_session=True,
        )
    try:
        await output.exited.wait()
    finally:
        group = transport.get_pid()
        children = [] if output.exited.is_set() else _children(group)
        try:
            _signal(group, children, signal.SIGTERM)
            with suppress(TimeoutError):
                await asyncio.wait_for(output.closed.wait(), GRACE_SECONDS)
        finally:
            _signal(group, children, signal.SIGKILL)
            transport.close()
            output.flush()
    status = transport.get_returncode()
    assert status is not None
    return status


def _children(pid: int) -> list[psutil.Process]:
    """Coding agents put the commands that they run in groups of their own."""
    with suppress(psutil.Error):
        return psutil.Process(pid).children(recursive=True)
    return []


def _signal(group: int, children: list[psutil.Process], number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
    for child in children:
        with suppress(psutil.Error):
            child.send_signal(number)


class _Output(asyncio.SubprocessProtocol):
    """Tells the shell's exit from the pipe's end, which a background child can hold open."""

    def __init__(self, on_line: Callable[[str], object]) -> None:
        self.exited = asyncio.Event()
        self.closed = asyncio.Event()
        self._on_line = on_line
        self._rest = b""

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        *lines, rest = (self._rest + data).split(b"\n")
        self._rest = rest[:LINE_BYTES]
        for line in lines:
            self._say(line)

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()

    def flush(self) -> None:
        if self._rest:
            self._say(self._rest)
            self._rest = b""

    def _say(self, line: bytes) -> None:
        self._on_line(line[:LINE_BYTES].decode("utf-8", "replace").removesuffix("\r"))
