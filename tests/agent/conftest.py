"""An agent's side of the plugin, in this process: its hooks, and its calls to the MCP server."""

import io
import json
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client

from rennet_tui.agent.server import make_server
from rennet_tui.agent.tools import Tools
from rennet_tui.engine import api
from tests.cli.conftest import changed, flawed, rennet  # noqa: F401


@pytest.fixture
def hook(rennet, repo, monkeypatch):  # noqa: F811
    """Runs `rennet hook` as an interactive Claude Code would, and gives how that went."""
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")

    def run(name, conversation="first", **fields):
        event = {"hook_event_name": name, "session_id": conversation, "cwd": str(repo.path)}
        given = io.BytesIO(json.dumps(event | fields).encode())
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(given))
        return rennet("hook", "claude-code")

    return run


class Agent:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, /, *, fails=False, options=None, **arguments):
        result = await self.client.call_tool(tool, arguments, **options or {})
        assert bool(result.is_error) == fails, result.content
        assert "fault in Rennet itself" not in result.content[0].text
        return result.content[0].text


@pytest.fixture
def connected():
    """`async with connected() as agent`, then `await agent(tool, **arguments)`."""

    @asynccontextmanager
    async def connect(timeout=30):
        background = api.Background()
        try:
            async with Client(make_server(Tools(background, api.load_settings, timeout))) as client:
                yield Agent(client)
        finally:
            background.close()

    return connect
