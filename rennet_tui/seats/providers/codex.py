"""The `codex` provider: the user's Codex as a seat with only Rennet's tools, or a worker."""

import asyncio
from collections.abc import Hashable
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from rennet_tui.review.settings import Settings
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.providers.agent_turns import AgentTurns, as_request
from rennet_tui.seats.providers.agents import CODEX, NOWHERE, PLUGIN
from rennet_tui.seats.providers.api import SAFE_WINDOW
from rennet_tui.seats.providers.base import CallContext, ModelFacts
from rennet_tui.seats.providers.codex_events import Listener
from rennet_tui.seats.providers.codex_server import AppServer, RefusedError, app_server
from rennet_tui.seats.providers.loading import in_background, result_of
from rennet_tui.seats.providers.stream import Json
from rennet_tui.seats.request import Request
from rennet_tui.seats.retries import retrying

BOUNDED = {"features.unbounded_connection_retries": False}
UNUSED_FEATURES = (
    *("shell_tool", "unified_exec", "shell_snapshot", "view_image", "image_generation"),
    *("apps", "plugins", "tool_suggest", "skill_search", "browser_use", "computer_use"),
    *("multi_agent", "multi_agent_v2", "goals", "memories", "sleep_tool"),
)
LEAN = {
    **BOUNDED,
    **{f"features.{name}": False for name in UNUSED_FEATURES},
    "agents.enabled": False,
    "tools.experimental_request_user_input.enabled": False,
    "web_search": "disabled",
    "project_doc_max_bytes": 0,
    "skills.include_instructions": False,
    "skills.bundled.enabled": False,
    "include_apps_instructions": False,
    "include_collaboration_mode_instructions": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
}


class Codex:
    def __init__(self, settings: Settings) -> None:
        if not CODEX.installed:
            raise CODEX.missing()
        self._version_checked = in_background(CODEX.check_version)
        self._parents: dict[Hashable, tuple[str, bytes]] = {}
        self._starting = asyncio.Lock()

    async def describe(self, model: str) -> ModelFacts:
        return ModelFacts(SAFE_WINDOW)

    async def run(self, request: Request, call_context: CallContext) -> str:
        await result_of(self._version_checked)
        return await retrying(partial(self._seat, request, call_context), call_context.say_retry)

    async def work(self, order: str, folder: Path, call_context: CallContext) -> str:
        await result_of(self._version_checked)
        async with (
            AgentTurns(call_context, as_request(order), worker=True) as turns,
            app_server(BOUNDED | {f"plugins.{PLUGIN}.enabled": False}, turns.silence) as server,
        ):
            config = (await server.ask("config/read"))["config"]
            # A thread that starts with write access marks its folder as trusted, in the user's
            # settings, and so loads the folder's own. Giving the access to the turn does neither.
            started = await server.ask(
                "thread/start",
                model=call_context.spec.name or None,
                cwd=str(folder),
                ephemeral=True,
                sandbox="read-only",
                approvalPolicy=config.get("approval_policy") or "never",
                config={"projects": {str(folder): {"trust_level": "untrusted"}}},
            )
            return await _turn(server, turns, started, **_permissions(config))

    async def close(self) -> None:
        """There is nothing to close: each seat ends its own process."""

    async def _seat(self, request: Request, call_context: CallContext) -> str:
        request.on_restart()
        async with AsyncExitStack() as stack:
            turns = await stack.enter_async_context(AgentTurns(call_context, request))
            # Two that start at once in a new home race to set up its databases.
            async with self._starting:
                server = await stack.enter_async_context(app_server(LEAN, turns.silence))
                started = await self._thread(server, request, call_context)
            if request.packet:
                await _add(server, started["thread"]["id"], "user", request.packet)
            return await _turn(server, turns, started, environments=[], outputSchema=request.schema)

    async def _thread(self, server: AppServer, request: Request, call_context: CallContext) -> Json:
        """Starts a seat's thread as a fork of a shared parent, as only forks share a cache key."""
        servers = (await server.ask("config/read"))["config"].get("mcp_servers") or {}
        place = {
            "model": call_context.spec.name or None,
            "cwd": str(NOWHERE),
            "sandbox": "read-only",
            "approvalPolicy": "never",
            "config": {"mcp_servers": {name: {"enabled": False} for name in servers}},
        }
        tools = [
            {
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "inputSchema": tool.parameters,
            }
            for tool in request.tools
        ]
        head = {"baseInstructions": request.system, "dynamicTools": tools, "environments": []}
        key = (call_context.spec, request.head)
        try:
            if key not in self._parents:
                self._parents[key] = await _parent(server, place | head)
            parent, record = self._parents[key]
            with TemporaryDirectory(prefix="rennet-") as folder:
                path = Path(folder, "parent.jsonl")
                path.write_bytes(record)
                fork = {"threadId": parent, "path": str(path), "excludeTurns": True}
                return await server.ask("thread/fork", ephemeral=True, **fork, **place)
        except (RefusedError, OSError):
            # Forking from a file is experimental. Without it the seat works, but shares no cache.
            return await server.ask("thread/start", ephemeral=True, **place, **head)


async def _parent(server: AppServer, options: Json) -> tuple[str, bytes]:
    """Creates the thread that seats fork, and deletes it. Returns its id and its saved file."""
    thread = (await server.ask("thread/start", historyMode="legacy", **options))["thread"]
    try:
        await _add(server, thread["id"], "developer", prompt("codex-seat"))
        return thread["id"], Path(thread["path"]).read_bytes()
    finally:
        await server.ask("thread/delete", threadId=thread["id"])


async def _add(server: AppServer, thread: str, role: str, text: str) -> None:
    item = {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}
    await server.ask("thread/inject_items", threadId=thread, items=[item])


async def _turn(server: AppServer, turns: AgentTurns, started: Json, **options: object) -> str:
    turns.asked = True
    await server.ask(
        "turn/start",
        threadId=started["thread"]["id"],
        input=[{"type": "text", "text": turns.request.task}],
        effort=turns.call_context.effort,
        **options,
    )
    return await Listener(server, turns, started).answer()


def _permissions(config: Json) -> Json:
    """A worker's sandbox options: the user's own, or by default write access to the checkout."""
    if profile := config.get("default_permissions"):
        return {"permissions": profile}
    if config.get("sandbox_mode") == "read-only":
        return {}
    if config.get("sandbox_mode") == "danger-full-access":
        return {"sandboxPolicy": {"type": "dangerFullAccess"}}
    own = config.get("sandbox_workspace_write") or {}
    policy = {
        "type": "workspaceWrite",
        "writableRoots": own.get("writable_roots", []),
        "networkAccess": own.get("network_access", False),
        "excludeTmpdirEnvVar": own.get("exclude_tmpdir_env_var", False),
        "excludeSlashTmp": own.get("exclude_slash_tmp", False),
    }
    return {"sandboxPolicy": policy}
