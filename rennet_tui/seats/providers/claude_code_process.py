"""Talks with one Claude Code process in its streaming JSON mode, and serves it a seat's tools."""

from collections import deque
from itertools import count
from typing import Any

from rennet_tui.seats.providers.agent_process import AgentProcess
from rennet_tui.seats.providers.agent_turns import AgentTurns
from rennet_tui.seats.providers.agents import CLAUDE_CODE
from rennet_tui.seats.providers.stream import Json

TOOL_SERVER = "rennet"
METHOD_NOT_FOUND = -32601


class ClaudeProcess:
    """Separates Claude Code's conversation from the control requests that either side sends."""

    def __init__(self, process: AgentProcess, turns: AgentTurns) -> None:
        self._process, self._turns = process, turns
        self._numbers = count(1)
        self._unread: deque[Json] = deque()

    def prompt(self, text: str) -> None:
        """Sends a user message. `client_composed` stops `@/path` in it from attaching a file."""
        message = {"role": "user", "content": text}
        self._process.send(type="user", message=message, client_composed=True)

    async def ask(self, subtype: str, **fields: Any) -> Json:
        """Sends a control request, and gives its response."""
        number = str(next(self._numbers))
        request = {"subtype": subtype, **fields}
        self._process.send(type="control_request", request_id=number, request=request)
        while (message := await self._read()).get("type") != "control_response":
            self._unread.append(message)
        if message["response"]["subtype"] == "error":
            raise CLAUDE_CODE.failed(message["response"].get("error", subtype))
        return message["response"].get("response") or {}

    async def hear(self) -> Json:
        """The conversation's next message."""
        return self._unread.popleft() if self._unread else await self._read()

    async def _read(self) -> Json:
        while (message := await self._process.read()).get("type") == "control_request":
            request, response = message["request"], {"request_id": message["request_id"]}
            if request["subtype"] == "mcp_message":
                reply = {"mcp_response": await self._serve(request["message"])}
                response |= {"subtype": "success", "response": reply}
            else:
                response |= {"subtype": "error", "error": "Nobody is there to be asked."}
            self._process.send(type="control_response", response=response)
        return message

    async def _serve(self, message: Json) -> Json:
        """Answers as the MCP server that holds the seat's tools."""
        reply, params = {"jsonrpc": "2.0", "id": message.get("id", 0)}, message.get("params", {})
        result: Json = {}
        match message.get("method"):
            case "initialize":
                result = {
                    "protocolVersion": params["protocolVersion"],
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": TOOL_SERVER, "version": "1"},
                }
            case "tools/list":
                result["tools"] = [
                    {
                        "name": one.name,
                        "description": one.description,
                        "inputSchema": one.parameters,
                    }
                    for one in self._turns.request.tools
                ]
            case "tools/call":
                text = await self._turns.call(params["name"], params.get("arguments", {}))
                result["content"] = [{"type": "text", "text": text}]
            case _ if "id" in message:
                return reply | {"error": {"code": METHOD_NOT_FOUND, "message": "No such method"}}
        return reply | {"result": result}
