"""Talks JSON-RPC with one `codex app-server` process, and ends it with all that it started.

The SDK's client blocks a thread on each read, cannot be cancelled and accepts every approval,
so only its program is used.
"""

import asyncio
import json
import os
import signal
from asyncio.subprocess import PIPE, Process
from collections import deque
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from itertools import count
from tempfile import TemporaryFile
from typing import IO, Any

from rennet_tui.seats.environment import worker_variables
from rennet_tui.seats.providers.agents import CODEX, NOWHERE
from rennet_tui.seats.providers.stream import Json
from rennet_tui.seats.request import SeatError, compact

LONGEST_MESSAGE = 256 * 2**20
EXIT_SECONDS = 0.5


class RefusedError(SeatError):
    """Codex answered a request with an error."""


class AppServer:
    def __init__(self, process: Process, log: IO[bytes], silence: float | None) -> None:
        assert process.stdin and process.stdout
        self._input, self._output = process.stdin, process.stdout
        self._log = log
        self._silence = silence
        self._numbers = count(1)
        self._unread: deque[Json] = deque()

    def send(self, **message: Any) -> None:
        self._input.write(compact(message).encode(errors="replace") + b"\n")

    async def ask(self, method: str, **params: Any) -> Json:
        number = next(self._numbers)
        self.send(id=number, method=method, params=params)
        while "method" in (message := await self._read()) or message.get("id") != number:
            self._unread.append(message)
        if "error" in message:
            raise RefusedError(str(CODEX.failed(message["error"].get("message", method))))
        result: Json = message["result"]
        return result

    async def hear(self) -> Json:
        """The next notification, or request of Codex's own."""
        return self._unread.popleft() if self._unread else await self._read()

    async def _read(self) -> Json:
        while True:
            try:
                async with asyncio.timeout(self._silence):
                    line = await self._output.readline()
            except TimeoutError:
                raise CODEX.stalled(self._silence) from None
            if not line:
                self._log.seek(0)
                last = self._log.read().decode(errors="replace").strip().split("\n")[-3:]
                raise CODEX.failed(" ".join(last) or "it ended without a result")
            with suppress(ValueError):
                if isinstance(message := json.loads(line), dict):
                    return message


@asynccontextmanager
async def app_server(
    overrides: Mapping[str, object], silence: float | None
) -> AsyncIterator[AppServer]:
    """`overrides` are laid over the user's settings for this process only."""
    flags = [f"--config={name}={json.dumps(value)}" for name, value in overrides.items()]
    with TemporaryFile() as log:
        try:
            process = await asyncio.create_subprocess_exec(
                *(_program(), *flags, "app-server"),
                stdin=PIPE,
                stdout=PIPE,
                stderr=log,
                cwd=NOWHERE,
                env={**os.environ, "NO_COLOR": "1", **worker_variables.get()},
                limit=LONGEST_MESSAGE,
                start_new_session=True,
            )
        except OSError as error:
            raise CODEX.failed(f"it could not be started: {error.strerror}") from None
        try:
            server = AppServer(process, log, silence)
            client = {"name": "rennet", "version": version("rennet-tui")}
            await server.ask(
                "initialize", clientInfo=client, capabilities={"experimentalApi": True}
            )
            server.send(method="initialized")
            yield server
        finally:
            await _end(process)


def _program() -> str:
    if CODEX.program:
        return CODEX.program
    from codex_cli_bin import bundled_codex_path  # type: ignore[import-untyped,unused-ignore]

    return str(bundled_codex_path())


async def _end(process: Process) -> None:
    """Codex stops its own commands when its input ends. What is left after that is killed."""
    assert process.stdin
    process.stdin.close()
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), EXIT_SECONDS)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    await process.wait()
