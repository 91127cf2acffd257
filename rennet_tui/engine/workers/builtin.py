"""The built-in worker: a model that can reach the checkout only through the tools made here."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rennet_tui.changes.capture import capture
from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.tree.reader import Tree
from rennet_tui.engine.command_output import CommandOutput
from rennet_tui.engine.shell import run_shell
from rennet_tui.engine.workers.editing import FileEditor
from rennet_tui.engine.workers.transcript import LINE_CHARACTERS
from rennet_tui.review.bounds import bound_text, last_lines
from rennet_tui.review.change import Target
from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import Settings
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.request import Request, Tool
from rennet_tui.seats.resolver import Seat
from rennet_tui.seats.tools import ERROR_BYTES, TreeTools, make_tool

TOOL_TURNS = 60
CHECK_BYTES, CHECK_LINES = 6_000, 400
READING = ("read", "search")


@dataclass(frozen=True)
class BuiltinWorker:
    """Carries out a work order with one of Rennet's own seats and `WorkerTools`."""

    seat: Seat
    settings: Settings
    spare: Path
    """Rennet's data folder, which the worker may not edit even if it lies in the checkout."""

    async def work(self, order: str, folder: Path, say: Callable[[str], None]) -> None:
        bench = await asyncio.to_thread(
            WorkerTools, Repository.find(folder), self.settings, self.spare
        )
        tools = bench.tools(say)
        request = Request(prompt("worker"), "", order, None, tools, TOOL_TURNS, shares_packet=False)
        say(await self.seat.run(request))


class WorkerTools:
    """The built-in worker's tools: read, search, edit, create, delete, and the user's check.

    Reads go through a fresh capture of the checkout, so the worker sees only what a seat may see.
    """

    def __init__(self, repository: Repository, settings: Settings, spare: Path) -> None:
        self._repository, self._settings = repository, settings
        self._editor = FileEditor(repository, spare, settings.exclude)
        self._tree: Tree | None = self._capture()
        self._in_order = asyncio.Lock()

    def tools(self, say: Callable[[str], None]) -> list[Tool]:
        editor = self._editor
        tools = [
            tool
            for tool in TreeTools(self._tree or self._capture()).tools()
            if tool.name in READING
        ]
        writing = [
            make_tool("edit", editor.edit, path="string", old="string", new="string"),
            make_tool("create", editor.create, path="string", text="string"),
            make_tool("delete", editor.delete, path="string"),
        ]
        for tool in writing:
            required = {"required": list(tool.parameters["properties"])}
            tools.append(replace(tool, parameters=tool.parameters | required))
        if self._settings.check_command:
            tools.append(make_tool("check", str))
        return [self._announced(tool, say) for tool in tools]

    def _announced(self, tool: Tool, say: Callable[[str], None]) -> Tool:
        """Wraps a tool so that each call is shown to the user, and calls run one at a time."""

        async def call(arguments: Mapping[str, Any]) -> str:
            async with self._in_order:
                say(f"{tool.name} {arguments.get('path') or arguments.get('pattern') or ''}")
                if tool.name in READING:
                    return await self._read(tool.name, arguments)
                self._tree = None
                if tool.name == "check":
                    return await self._check(say)
                writing = asyncio.ensure_future(tool.call(arguments))
                try:
                    return await asyncio.shield(writing)
                finally:
                    await writing  # even after Stop, so that the receipt sees it

        return replace(tool, call=call)

    async def _read(self, name: str, arguments: Mapping[str, Any]) -> str:
        try:
            self._tree = self._tree or await asyncio.to_thread(self._capture)
        except RennetError as error:
            return bound_text(str(error), limit=ERROR_BYTES)
        return await next(t for t in TreeTools(self._tree).tools() if t.name == name).call(
            arguments
        )

    async def _check(self, say: Callable[[str], None]) -> str:
        output = CommandOutput(self._repository, CHECK_LINES)

        def hear(line: str) -> None:
            say(line)
            output.add(line)

        status = await run_shell(
            self._settings.check_command or "", self._repository.root, "", hear
        )
        lines = [line[:LINE_CHARACTERS] for line in output.final_lines()]
        return f"exit {status}\n{last_lines(lines, limit=CHECK_BYTES)}"

    def _capture(self) -> Tree:
        target = Target(kind="worktree", base=self._repository.commit_id("HEAD"))
        return capture(target, self._repository, settings=self._settings).tree
