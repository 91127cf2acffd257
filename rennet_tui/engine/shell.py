"""Runs one of the user's shell commands, streams its lines, and leaves none of it running."""

import asyncio
import os
import signal
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

LINE_BYTES = 65_536
"""Of a longer line only the start is kept."""
GRACE_SECONDS = 0.3
"""Between asking processes to end and killing them."""


async def run_shell(
    command: str,
    folder: Path,
    stdin: str,
    on_line: Callable[[str], object],
    environment: Mapping[str, str] | None = None,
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
            env={**os.environ, **(environment or {})},
            start_new_session=True,
        )
    try:
        await output.exited.wait()
    finally:
        try:
            _signal_group(transport.get_pid(), signal.SIGTERM)
            with suppress(TimeoutError):
                await asyncio.wait_for(output.closed.wait(), GRACE_SECONDS)
        finally:
            _signal_group(transport.get_pid(), signal.SIGKILL)
            transport.close()
            output.flush()
    status = transport.get_returncode()
    assert status is not None
    return status


def _signal_group(group: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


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
