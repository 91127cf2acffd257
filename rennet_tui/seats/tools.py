"""The tools that a seat investigates with. They see only the captured tree."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic import ValidationError, validate_call

from rennet_tui.changes.tree.reader import Tree
from rennet_tui.changes.tree.search import Found
from rennet_tui.changes.tree.symbols import bare_name, callers, definitions, end_of_definition
from rennet_tui.review.boards.basis import Lookup
from rennet_tui.review.bounds import bound, bound_line, bound_text
from rennet_tui.review.change import Side
from rennet_tui.review.errors import RennetError
from rennet_tui.seats.packet.text import INTENT_PATH, intent_text
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.request import Tool, mask_prompt

READ_BYTES = 8_000
READ_LINES = 120
"""How many lines the read tool returns if the call names no end."""
SEARCH_BYTES = 3_000
DEFINITION_BYTES = 3_000
BODIES = 3
"""The definition tool shows the code of up to this many definitions, and else only their places."""
LINE_BYTES = 300
ERROR_BYTES = 300


def tree_tools(tree: Tree, note: Callable[[Lookup], object] = lambda lookup: None) -> list[Tool]:
    """The read, search, callers and definition tools. `note` is told what each call looked at."""

    def read(path: str, start: int = 1, end: int | None = None, base: bool = False) -> str:
        side: Side = "old" if base else "new"
        whole = Lookup(kind="file", subject=path, side=side)
        try:
            if path == INTENT_PATH:
                lines = dict(enumerate(mask_prompt(intent_text(tree.change)).split("\n"), 1))
            else:
                lines = tree.read(path, side)
        except RennetError:
            note(whole)  # the answer may depend on the file's absence too
            raise
        last = max(lines, default=0)
        stop = min(end or start + READ_LINES - 1, last)
        is_part = start <= stop and (start > 1 or stop < last)
        note(whole.replace(kind="passage", lines=(max(start, 1), stop)) if is_part else whole)
        text = _numbered(lines, start, stop, READ_BYTES) or "No such lines."
        return f"{text}\n[of {last} lines]" if stop < last or start > last else text

    def search(pattern: str, under: str = "") -> str:
        found = tree.search(pattern, under=under)
        note(Lookup(kind="search", subject=pattern, under=under))
        return _listed(tree, found)

    def find_callers(name: str) -> str:
        if subject := bare_name(name):
            note(Lookup(kind="callers", subject=subject))
        return _listed(tree, callers(tree, name))

    def definition(name: str) -> str:
        note(Lookup(kind="definition", subject=name))
        found = definitions(tree, name)
        return "\n".join(map(source, found)) if 0 < len(found) <= BODIES else _listed(tree, found)

    def source(found: Found) -> str:
        lines = tree.read(found.path)
        body = _numbered(lines, found.line, end_of_definition(lines, found.line), DEFINITION_BYTES)
        return f"{found.path}\n{body}"

    return [
        make_tool("read", read, path="string", start="integer", end="integer", base="boolean"),
        make_tool("search", search, pattern="string", under="string"),
        make_tool("callers", find_callers, name="string"),
        make_tool("definition", definition, name="string"),
    ]


def make_tool(name: str, function: Callable[..., str], /, **types: str) -> Tool:
    """Wraps a function as a tool. `types` has its arguments' JSON types; the first is required."""
    descriptions = dict(line.split(": ", 1) for line in prompt("tools").split("\n"))

    async def call(arguments: Mapping[str, Any]) -> str:
        try:
            return await asyncio.to_thread(validate_call(function), **arguments)
        except ValidationError as error:
            first = error.errors()[0]
            return bound_text(f"{first['loc'][0]}: {first['msg']}", limit=ERROR_BYTES)
        except RennetError as error:
            return bound_text(str(error), limit=ERROR_BYTES)

    parameters = {
        "type": "object",
        "properties": {key: {"type": kind} for key, kind in types.items()},
        "required": list(types)[:1],
    }
    return Tool(name, descriptions[name], parameters, call)


def _clipped(line: str) -> str:
    return bound_line(line.rstrip(), limit=LINE_BYTES)


def _numbered(lines: Mapping[int, str], first: int, last: int, limit: int) -> str:
    rows = [f"{n} {_clipped(text)}" for n, text in lines.items() if first <= n <= last]
    return bound(rows, limit=limit, noun="lines", remedy="read on from the last line shown").text


def _listed(tree: Tree, found: Sequence[Found]) -> str:
    """Formats search results as numbered lines, grouped under their paths."""
    rows, last = [], None
    for match in found:
        row = f"{match.line} {_clipped(match.text.strip())}"
        rows.append(row if match.path == last else f"{match.path}\n{row}")
        last = match.path
    cut = bound(rows, limit=SEARCH_BYTES, noun="matches", remedy="search more narrowly")
    text = cut.text or "Nothing found."
    if tree.unsearched:
        return (
            f"{text}\n[not searched, as this partial clone lacks them: {tree.unsearched:,} files]"
        )
    return text
