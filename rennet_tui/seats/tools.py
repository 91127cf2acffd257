"""The tools that a seat investigates with. They see only the captured tree."""

import asyncio
import posixpath
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError, validate_call

from rennet_tui.changes.source import defined_name, is_test
from rennet_tui.changes.tree.reader import Tree
from rennet_tui.changes.tree.search import SearchHit
from rennet_tui.changes.tree.symbols import (
    Mention,
    bare_name,
    callers,
    extent,
    function_around,
    ranked_definitions,
)
from rennet_tui.review.boards.basis import Lookup
from rennet_tui.review.bounds import bound_text, size
from rennet_tui.review.change import Side
from rennet_tui.review.errors import RennetError
from rennet_tui.seats.packet.labels import Labels
from rennet_tui.seats.packet.text import INTENT_PATH, intent_text
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.request import Tool, mask_prompt
from rennet_tui.seats.shown_lines import Shown

READ_BYTES = 10_000
READ_LINES = 120
"""How many lines the read tool returns if the call names none."""
SEARCH_BYTES = 2_500
TEST_CALLERS = 6
DEFINITIONS_BYTES = 16_000
"""The limit on one call of the definition tool, which may name several."""
OTHER_DEFINITIONS_BYTES = 700
BODIES = 3
"""With more equally likely definitions than this, the definition tool gives only their places."""
CLASS_BYTES = 5_000
"""A longer class is shown as its opening lines and a list of its members."""
DOCSTRING_LINES = 8
EXCERPT_BYTES, EXCERPT_LINES = 1_500, 10
"""An excerpt from a longer function has only this many lines on each side of the cited one."""
ERROR_BYTES = 300
_LABEL = re.compile(r"@h(\d{1,9})")
_CLASS = re.compile(r"\b(?:class|trait|interface|module)\b")


class TreeTools:
    """The read, search, callers and definition tools of one conversation with a model.

    They leave out the lines of `hunks`, which the model has in its packet, and what they have
    returned before. `note` is told what each call looked at, including the lines left out.
    """

    def __init__(
        self,
        tree: Tree,
        hunks: Collection[str] = (),
        note: Callable[[Lookup], object] = lambda lookup: None,
    ) -> None:
        self._tree = tree
        self._note = note
        self.shown = Shown(tree.change, hunks)

    def tools(self) -> list[Tool]:
        """The four tools. Their calls run in order, as a result omits what earlier ones showed."""
        in_order = asyncio.Lock()

        def queued(tool: Tool) -> Tool:
            async def call(arguments: Mapping[str, Any]) -> str:
                async with in_order:
                    return await tool.call(arguments)

            return replace(tool, call=call)

        text, number = "string", "integer"
        tools = [
            make_tool("read", self.read, path=text, start=number, end=number, base="boolean"),
            make_tool("search", self.search, pattern=text, under=text),
            make_tool("callers", self.callers, name=text),
            make_tool("definition", self.definition, name=text, under=text),
        ]
        return [queued(tool) for tool in tools]

    def read(
        self, path: str, start: int | None = None, end: int | None = None, base: bool = False
    ) -> str:
        path = posixpath.normpath(path)
        side: Side = "old" if base else "new"
        lines = self._lines(path, side)
        length = max(lines, default=0)
        first, last = max(start or 1, 1), end or READ_LINES
        if start and not end and first > 1:
            first, last = function_around(path, lines, first)
        text = self._passage(path, side, lines, (first, last), READ_BYTES) or "No such lines."
        is_cut_short = last < length and not (end or first > 1)
        return f"{text}\n[of {length} lines]" if is_cut_short or first > length else text

    def search(self, pattern: str, under: str = "") -> str:
        found = self._tree.search(pattern, under=under)
        self._note(Lookup(kind="search", subject=pattern, under=under))
        return self._listed(found)

    def callers(self, name: str) -> str:
        if subject := bare_name(name):
            self._note(Lookup(kind="callers", subject=subject))
        found = callers(self._tree, name)
        shown = sum(not is_test(one.path) for one in found) + TEST_CALLERS  # tests come last
        more = f"\n[{len(found) - shown} more in tests; search for them]" if found[shown:] else ""
        return self._listed(found[:shown]) + more

    def definition(self, name: str, under: str = "") -> str:
        """The code that defines `name`, which may be a list of names with spaces or commas.

        `@h7` stands for the functions that this hunk changes.
        """
        results, room = [], DEFINITIONS_BYTES
        names = re.sub(r"\(.*?\)|<.*?>", "", name).replace(",", " ").split()
        for at, one in enumerate(names):
            if room < OTHER_DEFINITIONS_BYTES:
                results.append(f"[no room for {len(names) - at} more names; ask again]")
                break
            result = self._around_hunk(one, room) or self._definition(one, under, room)
            results.append(result or self._unsearched_noted(f"{one}: nothing found."))
            room -= size(results[-1])
        return "\n".join(results) or "Nothing found."

    def excerpts(self, places: Sequence[Lookup], limit: int) -> str:
        """The passages that fit in `limit` bytes, to put in a task. One line means its function."""
        results: list[str] = []
        for place in places:
            try:
                lines = self._lines(place.subject, place.side)
            except RennetError:
                continue
            first, last = place.lines if place.kind == "passage" else (1, max(lines, default=0))
            if first == last:
                first, last = self._function_or_part(place, lines)
            numbers = _without_long_docstrings(lines, first, last)
            if 0 < self.shown.new_bytes(place.subject, place.side, lines, numbers) <= limit:
                text = self._passage(
                    place.subject, place.side, lines, (first, last), READ_BYTES, numbers
                )
                results.append(f"{place.subject}{' (base)' if place.side == 'old' else ''}\n{text}")
                limit -= size(results[-1])
        return "\n".join(results)

    def _function_or_part(self, place: Lookup, lines: Mapping[int, str]) -> tuple[int, int]:
        """The span of the function around a line, or of only the nearby part of a long one."""
        line = place.lines[0]
        first, last = function_around(place.subject, lines, line)
        numbers = _without_long_docstrings(lines, first, last)
        if self.shown.new_bytes(place.subject, place.side, lines, numbers) <= EXCERPT_BYTES:
            return first, last
        return max(first, line - EXCERPT_LINES), min(last, line + EXCERPT_LINES)

    def _around_hunk(self, label: str, room: int) -> str:
        """The functions in which a hunk's changes begin and end. Empty if `label` names no hunk."""
        number = int(found[1]) if (found := _LABEL.fullmatch(label)) else 0
        for hunk_id in Labels(self._tree.change).hunks(number, number):
            file, hunk = self._tree.change.by_hunk[hunk_id]
            try:
                lines = self._lines(file.path, "new")
            except RennetError as error:
                return str(error)
            changed = hunk.new_span
            first, _ = function_around(file.path, lines, changed.start)
            _, last = function_around(file.path, lines, max(changed, default=changed.start))
            numbers = _without_long_docstrings(lines, first, last)
            limit = min(room, READ_BYTES)
            text = self._passage(file.path, "new", lines, (first, last), limit, numbers)
            return f"{file.path}\n{text}"
        return ""

    def _definition(self, name: str, under: str, room: int) -> str:
        self._note(Lookup(kind="definition", subject=name))
        likeliest, *rest = ranked_definitions(self._tree, name, under) or [[]]
        whole = likeliest if len(likeliest) <= BODIES else []
        parts = [self._source(one, min(room // len(whole), READ_BYTES)) for one in whole]
        others = [one for group in (likeliest, *rest) for one in group if one not in whole]
        if whole:
            others = [one for one in others if not (one.syntax and one.syntax.is_minor)]
        if others:
            limit = OTHER_DEFINITIONS_BYTES * (1 if whole else 2)
            listed = self.shown.matches([one.found for one in others], limit)
            parts.append(f"[{'others' if whole else 'several'} named {name}]\n{listed}")
        return "\n".join(parts)

    def _source(self, definition: Mention, limit: int) -> str:
        path = definition.found.path
        lines = self._lines(path, "new")
        first, last = extent(lines, definition)
        numbers = _without_long_docstrings(lines, first, last)
        is_long = self.shown.new_bytes(path, "new", lines, numbers) > CLASS_BYTES
        if is_long and _CLASS.search(definition.found.text.partition(definition.name)[0]):
            members = [n for n in numbers if n > definition.found.line and defined_name(lines[n])]
            opening = [n for n in numbers if n < members[0]] if members else numbers
            numbers = [*opening, *members]
        return f"{path}\n{self._passage(path, 'new', lines, (first, last), limit, numbers)}"

    def _lines(self, path: str, side: Side) -> dict[int, str]:
        if path == INTENT_PATH:
            return dict(enumerate(mask_prompt(intent_text(self._tree.change)).split("\n"), 1))
        try:
            return self._tree.read(path, side)
        except RennetError:
            # The answer may depend on the file's absence too.
            self._note(Lookup(kind="file", subject=path, side=side))
            raise

    def _passage(
        self,
        path: str,
        side: Side,
        lines: Mapping[int, str],
        span: tuple[int, int],
        limit: int,
        numbers: Sequence[int] = (),
    ) -> str:
        """Returns a file's lines in `span` as text for the model, and records that it read them.

        `span` is the first and last line number. If `numbers` is given, only those lines are
        returned, but the whole span still counts as read.
        """
        length = max(lines, default=0)
        first, last = span[0], min(span[1], length)
        whole = Lookup(kind="file", subject=path, side=side)
        is_part = first <= last and (first > 1 or last < length)
        self._note(whole.replace(kind="passage", lines=(first, last)) if is_part else whole)
        numbers = numbers or [n for n in lines if first <= n <= last]
        return self.shown.passage(path, side, lines, numbers, limit)

    def _listed(self, found: Sequence[SearchHit]) -> str:
        return self._unsearched_noted(self.shown.matches(found, SEARCH_BYTES) or "Nothing found.")

    def _unsearched_noted(self, text: str) -> str:
        if count := self._tree.unsearched:
            return f"{text}\n[not searched, as this partial clone lacks them: {count:,} files]"
        return text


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


def _without_long_docstrings(lines: Mapping[int, str], first: int, last: int) -> list[int]:
    """The line numbers from `first` to `last`, with only the start of each Python docstring."""
    numbers = [n for n in range(first, last + 1) if n in lines]
    quotes = [n for n in numbers if lines[n].count('"""') == 1]
    skipped = {
        n
        for start, end in zip(quotes[::2], quotes[1::2], strict=False)
        if re.match(r'\s*r?"""', lines[start]) and lines.get(start - 1, "").endswith(":")
        if end - start > 2 * DOCSTRING_LINES
        for n in range(start + DOCSTRING_LINES, end)
    }
    return [n for n in numbers if n not in skipped]
