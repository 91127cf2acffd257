"""The `claude-code` provider: the user's Claude Code as a seat with Rennet's tools, or a worker."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from rennet_tui.review.settings import Settings
from rennet_tui.seats.providers.agent_process import agent_process
from rennet_tui.seats.providers.agent_turns import AgentTurns, as_request
from rennet_tui.seats.providers.agents import CLAUDE_CODE, NOWHERE, PLUGIN
from rennet_tui.seats.providers.api import SAFE_WINDOW
from rennet_tui.seats.providers.base import CallContext, ModelFacts
from rennet_tui.seats.providers.claude_code_events import Listener
from rennet_tui.seats.providers.claude_code_process import TOOL_SERVER, ClaudeProcess
from rennet_tui.seats.providers.loading import in_background, result_of
from rennet_tui.seats.request import Request, SeatError, compact
from rennet_tui.seats.retries import BACKOFF

Flags = dict[str, object]
"""Command-line options by name. True is a switch, and None leaves the option out."""

LEAN = {
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "ENABLE_TOOL_SEARCH": "false",
    # After compaction, the seat would review a summary as if it were the change.
    "DISABLE_COMPACT": "1",
}
PARENT_VARIABLES = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID")
INTERRUPT_SECONDS = 0.5


class ClaudeCode:
    def __init__(self, settings: Settings) -> None:
        if not CLAUDE_CODE.installed:
            raise CLAUDE_CODE.missing()
        self._version_checked = in_background(CLAUDE_CODE.check_version)

    async def describe(self, model: str) -> ModelFacts:
        return ModelFacts(SAFE_WINDOW)

    async def run(self, request: Request, call_context: CallContext) -> str:
        await result_of(self._version_checked)
        async with AgentTurns(call_context, request) as turns:
            with TemporaryDirectory(prefix="rennet-") as folder:
                # The system prompt is the one place where Claude Code caches what seats share.
                prefix = Path(folder, "prefix")
                prefix.write_bytes(f"{request.system}\n\n{request.packet}".encode(errors="replace"))
                return await _converse(turns, _seat_flags(turns, prefix), NOWHERE, LEAN)

    async def work(self, order: str, folder: Path, call_context: CallContext) -> str:
        await result_of(self._version_checked)
        flags = _flags(call_context)
        if budget := call_context.settings.budget:
            flags["max-budget-usd"] = float(budget - call_context.collector.budget.spent)
        async with AgentTurns(call_context, as_request(order), worker=True) as turns:
            return await _converse(turns, flags, folder, {})

    async def close(self) -> None:
        """There is nothing to close: each seat ends its own process."""


def _flags(call_context: CallContext) -> Flags:
    """The flags for seats and workers. They load the user's settings, never the project's."""
    return {
        "print": True,
        "input-format": "stream-json",
        "output-format": "stream-json",
        "verbose": True,
        "include-partial-messages": True,
        "no-session-persistence": True,
        "setting-sources": "user",
        "settings": compact({"enabledPlugins": {PLUGIN: False}}),
        "model": call_context.spec.name or None,
        "effort": call_context.effort,
    }


def _seat_flags(turns: AgentTurns, prefix: Path) -> Flags:
    request = turns.request
    flags = _flags(turns.call_context) | {
        "system-prompt-file": prefix,
        "tools": "",
        "max-turns": request.tool_turns + 3,
        "strict-mcp-config": True,
        "permission-mode": "dontAsk",
        "disable-slash-commands": True,
        "json-schema": compact(request.schema) if request.schema else None,
    }
    if request.tools:
        server = {"type": "sdk", "name": TOOL_SERVER}  # served over the process's own pipes
        flags["mcp-config"] = compact({"mcpServers": {TOOL_SERVER: server}})
        flags["allowedTools"] = f"mcp__{TOOL_SERVER}"
    return flags


def _environment() -> dict[str, str]:
    defaults = {
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": str(len(BACKOFF)),
    }
    if os.environ.get("ANTHROPIC_BASE_URL"):
        # Its attribution line differs by task, so behind a gateway it would spoil the cache.
        defaults["CLAUDE_CODE_ATTRIBUTION_HEADER"] = "0"
    # Claude Code may itself have started Rennet. This one is a program of its own, not its child.
    inherited = {name: value for name, value in os.environ.items() if name not in PARENT_VARIABLES}
    return defaults | inherited


async def _converse(
    turns: AgentTurns, flags: Flags, folder: Path, variables: Mapping[str, str]
) -> str:
    """Starts Claude Code, gives it the request's task, and returns its final answer."""
    arguments = [
        f"--{name}" if value is True else f"--{name}={value}"
        for name, value in flags.items()
        if value is not None
    ]
    environment, listener = {**_environment(), **variables}, Listener(turns)
    async with agent_process(CLAUDE_CODE, arguments, folder, environment, turns.silence) as process:
        claude = ClaudeProcess(process, turns)
        mode = (await claude.ask("initialize")).get("current_permission_mode", "default")
        if turns.worker and mode in ("default", "plan"):
            # Starting a round is consent to edits. The user's deny rules still apply.
            await claude.ask("set_permission_mode", mode="acceptEdits")
        turns.asked = True
        claude.prompt(turns.request.task)
        try:
            while listener.result is None:
                listener.take(await claude.hear())
        finally:
            if listener.result is None:
                # Closing alone would let the program finish its turn, and its commands with it.
                with suppress(SeatError, TimeoutError):
                    await asyncio.wait_for(claude.ask("interrupt"), INTERRUPT_SECONDS)
    return listener.answer(listener.result)
