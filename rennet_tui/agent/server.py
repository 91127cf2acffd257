"""Serves Rennet's tools over MCP, on standard input and output.

It uses the SDK's low-level server. The high-level one also offers resources and prompts, for which
Claude Code adds three tools of its own to every request.
"""

import asyncio
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from pydantic import TypeAdapter, ValidationError

from rennet_tui.agent.tools import TOOL_NAMES, Call, Tools
from rennet_tui.engine import api
from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import Settings
from rennet_tui.review.text import visible

Context = ServerRequestContext[Any]


def serve(settings: Callable[[], Settings], timeout: float) -> None:
    """Serves until the client closes standard input. `settings` is called for each use."""

    async def run(server: Server[Any]) -> None:
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    background = api.Background()
    try:
        asyncio.run(run(make_server(Tools(background, settings, timeout))))
    finally:
        background.close()


def make_server(tools: Tools) -> Server[Any]:
    async def list_tools(context: Context, _: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_define(tools, name, context) for name in TOOL_NAMES])

    async def call_tool(
        context: Context, asked: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            answer = await _run(tools, asked.name, asked.arguments or {}, context)
        except Exception as error:
            shown = error if isinstance(error, RennetError) else api.record_crash(error)
            return types.CallToolResult(content=[_text(visible(str(shown)))], is_error=True)
        return types.CallToolResult(content=[_text(answer)])

    return Server(
        "rennet", version=version("rennet-tui"), on_list_tools=list_tools, on_call_tool=call_tool
    )


def _adapter(tools: Tools, name: str, context: Context) -> TypeAdapter[Any]:
    """Wraps a tool in a validator, which has its JSON schema and calls it with valid arguments."""
    caller = (context.meta or {}).get("sessionId")
    call = Call(caller if isinstance(caller, str) else None, context.session.report_progress)
    return TypeAdapter(partial(getattr(tools, name), call))  # type: ignore[arg-type,unused-ignore]


def _define(tools: Tools, name: str, context: Context) -> types.Tool:
    schema = _adapter(tools, name, context).json_schema()
    schema["properties"] = {key: {"type": one["type"]} for key, one in schema["properties"].items()}
    description = " ".join(getattr(tools, name).__doc__.split())
    return types.Tool(name=name, description=description, input_schema=schema)


async def _run(tools: Tools, name: str, arguments: dict[str, Any], context: Context) -> str:
    if name not in TOOL_NAMES:
        raise RennetError(f"There is no such tool. Use one of: {', '.join(TOOL_NAMES)}.")
    try:
        running = _adapter(tools, name, context).validate_python(arguments)
    except ValidationError as error:
        problem = error.errors()[0]
        raise RennetError(f"{problem['loc'][0]}: {problem['msg']}.") from None
    return str(await running)


def _text(text: str) -> types.TextContent:
    return types.TextContent(text=text)
