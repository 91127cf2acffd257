"""The `claude-code` provider: the user's Claude Code as a lean seat, or as a worker."""

import asyncio
import os
from collections import deque
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from rennet_tui.review.settings import Settings
from rennet_tui.seats.environment import worker_variables
from rennet_tui.seats.providers.agent_turns import AgentTurns, as_request
from rennet_tui.seats.providers.agents import CLAUDE_CODE, NOWHERE
from rennet_tui.seats.providers.api import SAFE_WINDOW
from rennet_tui.seats.providers.base import CallContext, ModelFacts
from rennet_tui.seats.providers.loading import import_sdk, in_background, result_of
from rennet_tui.seats.request import Request
from rennet_tui.seats.retries import BACKOFF

if TYPE_CHECKING:
    from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient

TOOL_SERVER = "rennet"
LEAN = {
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "ENABLE_TOOL_SEARCH": "false",
    # A summary of the packet would pass for the change.
    "DISABLE_COMPACT": "1",
}
LONGEST_MESSAGE = 64 * 2**20
"""Bytes. The SDK's own limit is less than a worker's read of one large file."""
INTERRUPT_SECONDS = 0.5


class ClaudeCode:
    def __init__(self, settings: Settings) -> None:
        if not CLAUDE_CODE.usable:
            raise CLAUDE_CODE.missing_extra()
        self._sdk = in_background(_load)

    async def describe(self, model: str) -> ModelFacts:
        return ModelFacts(SAFE_WINDOW)

    async def run(self, request: Request, call_context: CallContext) -> str:
        await result_of(self._sdk)
        async with AgentTurns(call_context, request) as turns:
            with TemporaryDirectory(prefix="rennet-") as folder:
                # The system prompt is the one place where Claude Code caches what seats share.
                prefix = Path(folder, "prefix")
                prefix.write_bytes(f"{request.system}\n\n{request.packet}".encode(errors="replace"))
                return await _converse(_seat_options(turns, prefix), turns)

    async def work(self, order: str, folder: Path, call_context: CallContext) -> str:
        await result_of(self._sdk)
        options = _options(call_context, folder)
        options.system_prompt = {"type": "preset", "preset": "claude_code"}
        if budget := call_context.settings.budget:
            options.max_budget_usd = float(budget - call_context.collector.budget.spent)
        async with AgentTurns(call_context, as_request(order), worker=True) as turns:
            return await _converse(options, turns)

    async def close(self) -> None:
        """Each seat's program has ended with it."""


def _load() -> None:
    CLAUDE_CODE.check_version()
    import_sdk(CLAUDE_CODE.module)


def _options(call_context: CallContext, folder: Path) -> "ClaudeAgentOptions":
    """The user's settings hold, and the folder's do not: it is the change under review."""
    from claude_agent_sdk import ClaudeAgentOptions

    defaults = {
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": str(len(BACKOFF)),
    }
    if os.environ.get("ANTHROPIC_BASE_URL"):
        # This line differs by task, and only the hosted API leaves it out of the cached prefix.
        defaults["CLAUDE_CODE_ATTRIBUTION_HEADER"] = "0"
    return ClaudeAgentOptions(
        cli_path=CLAUDE_CODE.program,
        cwd=folder,
        model=call_context.spec.name or None,
        effort=call_context.effort,
        setting_sources=["user"],
        verbatim_prompts=True,
        include_partial_messages=True,
        max_buffer_size=LONGEST_MESSAGE,
        extra_args={"no-session-persistence": None},
        env={name: value for name, value in defaults.items() if name not in os.environ}
        | dict(worker_variables.get()),
    )


def _seat_options(turns: AgentTurns, prefix: Path) -> "ClaudeAgentOptions":
    from claude_agent_sdk import SdkMcpTool, create_sdk_mcp_server

    async def call(name: str, arguments: Any) -> dict[str, Any]:
        return {"content": [{"type": "text", "text": await turns.call(name, arguments)}]}

    request = turns.request
    options = _options(turns.call_context, NOWHERE)
    options.system_prompt = {"type": "file", "path": str(prefix)}
    options.tools = []
    options.max_turns = request.tool_turns + 3
    options.strict_mcp_config = True
    options.permission_mode = "dontAsk"
    options.extra_args["disable-slash-commands"] = None
    options.env |= LEAN
    if request.schema:
        options.output_format = {"type": "json_schema", "schema": request.schema}
    if tools := [
        SdkMcpTool(tool.name, tool.description, tool.parameters, partial(call, tool.name))
        for tool in request.tools
    ]:
        options.mcp_servers = {TOOL_SERVER: create_sdk_mcp_server(TOOL_SERVER, tools=tools)}
        options.allowed_tools = [f"mcp__{TOOL_SERVER}"]
    return options


async def _converse(options: "ClaudeAgentOptions", turns: AgentTurns) -> str:
    from claude_agent_sdk import ClaudeSDKClient

    from rennet_tui.seats.providers.claude_code_events import Listener

    complaints: deque[str] = deque(maxlen=3)
    options.stderr = complaints.append
    client, listener = ClaudeSDKClient(options), Listener(turns)
    try:
        try:
            async with asyncio.timeout(turns.silence) as deadline:
                await client.connect()
                if turns.worker:
                    await _permit_edits(client)
                turns.asked = True
                await client.query(turns.request.task)
                async for message in client.receive_response():
                    listener.take(message)
                    if turns.silence:
                        deadline.reschedule(asyncio.get_running_loop().time() + turns.silence)
        except TimeoutError:
            raise CLAUDE_CODE.stalled(turns.silence) from None
        except Exception as error:
            # The SDK raises a plain Exception for a program that dies or refuses a request.
            if type(error) is Exception or type(error).__module__.startswith(CLAUDE_CODE.module):
                raise CLAUDE_CODE.failed(" ".join(complaints) or str(error)) from None
            raise
        return listener.answer()
    finally:
        if turns.asked and listener.result is None:
            # Closing alone would let the program finish its turn, and its commands with it.
            with suppress(Exception):
                await asyncio.wait_for(client.interrupt(), INTERRUPT_SECONDS)
        await client.disconnect()


async def _permit_edits(client: "ClaudeSDKClient") -> None:
    """Nobody is there to be asked, and starting a round is consent to edits. Rules still hold."""
    state = await client.get_server_info() or {}
    if state.get("current_permission_mode", "default") in ("default", "plan"):
        await client.set_permission_mode("acceptEdits")
