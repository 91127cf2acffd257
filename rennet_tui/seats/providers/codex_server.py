"""Talks JSON-RPC with one `codex app-server` process."""

import json
import os
from collections import deque
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib.metadata import version
from itertools import count
from typing import Any

from rennet_tui.seats.providers.agent_process import AgentProcess, agent_process
from rennet_tui.seats.providers.agents import CODEX, NOWHERE
from rennet_tui.seats.providers.stream import Json
from rennet_tui.seats.request import SeatError


class RefusedError(SeatError):
    """Codex answered a request with an error."""


class AppServer:
    """A JSON-RPC client that keeps the notifications which arrive while it awaits a reply."""

    def __init__(self, process: AgentProcess) -> None:
        self.send, self._read = process.send, process.read
        self._numbers = count(1)
        self._unread: deque[Json] = deque()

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
        """The next notification or request that Codex sends."""
        return self._unread.popleft() if self._unread else await self._read()


@asynccontextmanager
async def app_server(
    overrides: Mapping[str, object], silence: float | None
) -> AsyncIterator[AppServer]:
    """Runs `codex app-server` during the block. `overrides` replace settings for it alone."""
    flags = [f"--config={name}={json.dumps(value)}" for name, value in overrides.items()]
    async with agent_process(
        CODEX, [*flags, "app-server"], NOWHERE, os.environ, silence
    ) as process:
        server = AppServer(process)
        client = {"name": "rennet", "version": version("rennet-tui")}
        await server.ask("initialize", clientInfo=client, capabilities={"experimentalApi": True})
        server.send(method="initialized")
        yield server
