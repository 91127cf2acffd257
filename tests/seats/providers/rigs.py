"""A provider wired to its scripted server, with the review that its events fold into."""

import asyncio
from contextlib import contextmanager
from functools import reduce
from pathlib import Path

import pytest

from rennet_tui.review.settings import Settings
from rennet_tui.review.state import ActivityChanged, Review, fold
from rennet_tui.seats.providers import openai_api
from rennet_tui.seats.providers.agents import CLAUDE_CODE, CODEX, Agent
from rennet_tui.seats.request import Request, Tool
from rennet_tui.seats.resolver import Seats
from tests.servers import messages, responses
from tests.servers.chat import ChatServer
from tests.servers.clouds import BedrockServer, VertexServer
from tests.servers.local import MODEL, LocalServer, empty_reply_by
from tests.servers.loopback import call, text

SCHEMA = {
    "type": "object",
    "properties": {"title": {"type": "string"}},
    "required": ["title"],
    "additionalProperties": False,
}
PACKET = "".join(f"+ line {number} of the change\n" for number in range(1500))
ANSWER_TOOLS = dict.fromkeys(("local", "compatible", "gemini", "openrouter"), "answer")
ANSWER_TOOLS["claude-code"] = "StructuredOutput"
SERVICES = {
    "openai": ("openai", "openai:gpt-6.2-sol"),
    "compatible": ("openai", "openai:open-model"),
    "gemini": ("openai", "gemini:gemini-3.8-flash"),
    "openrouter": ("openai", "openrouter:anthropic/claude-sonnet-5.6"),
    "bedrock": ("boto3", "bedrock:us.anthropic.claude-sonnet-5-6"),
    "vertex": ("google.auth", "vertex:claude-sonnet-5-6"),
}
"""The module that each needs, and its model."""
SERVERS = {
    "anthropic": messages.MessagesServer,
    "openai": ChatServer,
    "compatible": lambda: ChatServer(empty_reply_by("answer"), service="other"),
    "gemini": lambda: ChatServer(empty_reply_by("answer"), service="gemini"),
    "openrouter": lambda: ChatServer(empty_reply_by("answer"), service="openrouter"),
    "bedrock": BedrockServer,
    "vertex": VertexServer,
    "local": LocalServer,
    "claude-code": lambda: messages.MessagesServer(empty_reply_by("StructuredOutput")),
    "codex": responses.ResponsesServer,
}
slow_claude = pytest.param("claude-code", marks=pytest.mark.slow)
slow_codex = pytest.param("codex", marks=pytest.mark.slow)


async def read(arguments):
    return f"the text of {arguments['path']}"


def reader(function=read):
    path = {"type": "object", "properties": {"path": {"type": "string"}}}
    return Tool("read", "Reads a file.", path, function)


def request(task="Draft the board.", **changes):
    fields = {"system": "You review code. " * 150, "packet": PACKET, "schema": SCHEMA}
    return Request(task=task, **fields | {"tools": [reader()]} | changes)


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


class Rig:
    def __init__(self, provider, server, **settings):
        self.provider, self.server, self.settings = provider, server, settings
        self.events = []

    @property
    def review(self):
        return reduce(fold, self.events, Review(id="r"))

    @property
    def turns(self):
        return list(self.review.turns.values())

    @property
    def activity(self):
        return [event.text for event in self.events if isinstance(event, ActivityChanged)]

    def drive(self, steps, **settings):
        """Gives `steps` the seats, and closes them after it."""

        async def main():
            seats = Seats(Settings(**self.settings | settings), self.events.append, lambda: (2, 1))
            try:
                return await steps(seats)
            finally:
                await seats.close()

        return asyncio.run(main())

    def run(self, asked=None, **settings):
        return self.drive(lambda seats: seats.seat("flagged").run(asked or request()), **settings)

    def answer(self, **fields):
        tool = ANSWER_TOOLS.get(self.provider)
        return call(tool, **fields) if tool else text(fields)

    def read(self, path):
        return call("mcp__rennet__read" if self.provider == "claude-code" else "read", path=path)

    def results_of(self, sent):
        return (responses if self.provider == "codex" else messages).results_of(sent)

    def script(self, *replies):
        """Answers the requests with these lists of blocks in order, and then with the last."""
        queue = list(replies)
        self.server.reply = lambda sent: queue.pop(0) if len(queue) > 1 else queue[0]


@contextmanager
def rigged(provider, monkeypatch):
    agent = {"claude-code": CLAUDE_CODE, "codex": CODEX}.get(provider)
    monkeypatch.setattr(Agent, "program", None)
    if agent and not agent.installed:
        pytest.skip(f"needs the {provider} extra")
    module, model = SERVICES.get(provider, (None, provider))
    if module:
        pytest.importorskip(module)
    if provider == "openai":
        monkeypatch.setattr(openai_api, "OPENAI_HOSTS", ("127.0.0.1",))
    with SERVERS[provider]() as server:
        for name, value in (server.environment | server.sealed).items():
            monkeypatch.setenv(name, value)
        if provider == "codex":
            (Path.home() / ".codex").mkdir()
            (Path.home() / ".codex/config.toml").write_text(server.codex_settings)
        if provider == "local":
            yield Rig(provider, server, model=f"local:{MODEL}", local_url=server.url)
        else:
            yield Rig(provider, server, model=model)
        assert server.turned_back == []
