"""Runs a coding agent's program, which speaks lines of JSON, and ends it with all that it started.

Only the programs are used, not their SDKs: those come with a copy of the program, of some hundred
megabytes, which a user who has the agent does not need.
"""

import asyncio
import json
import os
import signal
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from rennet_tui.seats.environment import worker_variables
from rennet_tui.seats.providers.agents import Agent
from rennet_tui.seats.providers.stream import Json
from rennet_tui.seats.request import compact

LONGEST_MESSAGE = 256 * 2**20
EXIT_SECONDS = 0.5


class AgentProcess:
    """A running coding agent, to which JSON messages are sent and from which they are read.

    A read fails after `silence` seconds without a message. None waits for ever.
    """

    def __init__(
        self, agent: Agent, process: Process, log: IO[bytes], silence: float | None
    ) -> None:
        assert process.stdin and process.stdout
        self._agent, self._log, self._silence = agent, log, silence
        self._input, self._output = process.stdin, process.stdout

    def send(self, **message: Any) -> None:
        self._input.write(compact(message).encode(errors="replace") + b"\n")

    async def read(self) -> Json:
        """The next message. If the program has ended, raises an error that quotes its stderr."""
        while True:
            try:
                async with asyncio.timeout(self._silence):
                    line = await self._output.readline()
            except TimeoutError:
                raise self._agent.stalled(self._silence) from None
            if not line:
                self._log.seek(0)
                last = self._log.read().decode(errors="replace").strip().split("\n")[-3:]
                raise self._agent.failed(" ".join(last) or "it ended without a result")
            with suppress(ValueError):
                if isinstance(message := json.loads(line), dict):
                    return message


@asynccontextmanager
async def agent_process(
    agent: Agent,
    arguments: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
    silence: float | None,
) -> AsyncIterator[AgentProcess]:
    """Runs the agent in `folder` during the block, with `variables` as its environment."""
    with TemporaryFile() as log:
        try:
            process = await asyncio.create_subprocess_exec(
                *(agent.executable or agent.command, *arguments),
                stdin=PIPE,
                stdout=PIPE,
                stderr=log,
                cwd=folder,
                env={**variables, "NO_COLOR": "1", **worker_variables.get()},
                limit=LONGEST_MESSAGE,
                start_new_session=True,
            )
        except OSError as error:
            raise agent.failed(f"it could not be started: {error.strerror}") from None
        try:
            yield AgentProcess(agent, process, log, silence)
        finally:
            await _end(process)


async def _end(process: Process) -> None:
    """Closes the agent's input, so that it stops its commands, then kills its process group."""
    assert process.stdin
    process.stdin.close()
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), EXIT_SECONDS)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    await process.wait()
