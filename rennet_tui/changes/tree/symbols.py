"""Finds where a name is defined and used. `git grep` finds the lines, and a parser sorts them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import PurePosixPath
from typing import NamedTuple

from rennet_tui.changes.source import defined_name, indent_of, is_code, is_prose, is_test, stem
from rennet_tui.changes.tree.reader import Tree, TreeError
from rennet_tui.changes.tree.search import SearchHit
from rennet_tui.changes.tree.syntax import Syntax, can_parse, functions_around, identifiers
from rennet_tui.review.change import FileChange, Hunk
from rennet_tui.review.pacing import paced

PARSED_CHARACTERS = 600_000
"""The most source to parse for one query. Further files are judged line by line."""
NAMES, ENCLOSING_FILES, MOST_USES, MOST_DEFINITIONS = 40, 40, 60, 4
MOST_USES_OF_A_WORD = 12
"""Replaces MOST_USES for a name that is one plain word, which unrelated things may share."""
_COMMON = re.compile(
    r".{1,3}|__.*|main|init|name|data|values?|self|this|test|setup|close|open|read|write|update"
    r"|create|delete|index|items|keys|type|list|call|start|stop|next|copy|logger|constructor|exports"
)
_WORD = re.compile(r"\w+")
_COMMENT = ("#", "//", "/*", "* ", "--")
_INSIDE_AT_ANY_DEPTH = re.compile(r"where\b|#(?!\[|define)|//|(?!else|try|finally)\w+:$")
"""A `where` clause, a comment, a preprocessor line or a label, none of which ends a function."""
_IMPORT = re.compile(r"(?:from|import|use|using|#include)\b|.*\brequire\(")
BLOCK_REACH, TOP_LEVEL_REACH = 200, 3
"""How far a block reaches above and below a line: inside a function, and outside any."""
LONGEST_FUNCTION, NEAR_LINES = 160, 25
"""A function with more lines is not shown whole for one line in it: only this many on each side."""
OWNER_FILES = 6
"""For `Queue.push`, this many files that declare `Queue` are searched before the whole tree."""


class Mention(NamedTuple):
    """A line on which a name occurs, and whether the line defines the name or uses it."""

    name: str
    found: SearchHit
    defines: bool
    syntax: Syntax | None = None
    """Set for a definition in a file that was parsed."""


def definitions(tree: Tree, name: str) -> list[SearchHit]:
    return [mention.found for mention in _mentions_of(tree, name) if mention.defines]


def ranked_definitions(tree: Tree, name: str, under: str = "") -> list[list[Mention]]:
    """The definitions of a name such as `push` or `Queue::push`, grouped from the likeliest down.

    The likeliest belongs to the named class or module, has a body, is no local variable, is
    outside tests, is in a changed file and is in one of the change's languages, in that order.
    """
    *_, owner, bare = ["", "", *re.findall(r"\w+", name.partition("(")[0])]
    suffixes = {PurePosixPath(path).suffix for path in tree.change.by_path}

    def rank(mention: Mention) -> tuple[bool, ...]:
        path, syntax = mention.found.path, mention.syntax or Syntax(0, 0)
        return (
            bool(owner) and owner not in (*syntax.owners, stem(path)),
            syntax.is_local,
            syntax.is_stub or path.endswith((".pyi", ".d.ts")),
            is_test(path),
            path not in tree.change.by_path,
            PurePosixPath(path).suffix not in suffixes,
        )

    def defined_in(places: Sequence[str]) -> list[Mention]:
        lines = [one for place in places for one in _lines_with(tree, [bare], place)[bare]]
        return sorted((m for m in _mentions(tree, {bare: lines}) if m.defines), key=rank)

    if not bare:
        return []
    found = defined_in(_files_declaring(tree, owner)) if owner and not under else []
    if not found or rank(found[0])[0]:
        found = defined_in([under])
    owned = [one for one in found if not rank(one)[0]]
    return [list(group) for _, group in groupby(owned or found, key=rank)]


def extent(lines: Mapping[int, str], definition: Mention) -> tuple[int, int]:
    """The first and last line of a definition, with its decorators and attributes."""
    line = definition.found.line
    first, last = definition.syntax[:2] if definition.syntax else (line, 0)
    while lines.get(first - 1, "").lstrip().startswith(("@", "#[")):
        first -= 1
    return first, last or end_of_definition(lines, line)


def function_around(path: str, lines: Mapping[int, str], number: int) -> tuple[int, int]:
    """The first and last line of the whole function that holds a line, or else of those near it."""
    text = "\n".join(lines.values())
    is_whole_file = len(lines) == max(lines, default=0)
    if can_parse(path) and is_whole_file and len(text) <= PARSED_CHARACTERS:
        spans = list(functions_around(path, text, number))
    else:
        start = _start_of_definition(lines, number)
        spans = [(start, end_of_definition(lines, start))] if start else []
    fitting = (span for span in spans if span[1] - span[0] < LONGEST_FUNCTION)
    return next(fitting, (max(number - NEAR_LINES, 1), number + NEAR_LINES))


def callers(tree: Tree, name: str) -> list[SearchHit]:
    """The lines that call, import or otherwise use the name, not counting comments and strings."""
    return [mention.found for mention in _mentions_of(tree, name) if not mention.defines]


def used_elsewhere(tree: Tree, hunks: Sequence[str]) -> dict[str, list[SearchHit]]:
    """For each definition that the hunks change or remove, its uses outside their added lines.

    A name with too many uses is left out. One that cannot be told from its namesakes has none.
    """
    names = changed_definitions(tree, hunks)
    try:
        lines = _lines_with(tree, names)
    except TreeError:
        return {}
    rare = {name: found for name, found in lines.items() if is_rare(name, found)}
    sent = set(hunks)
    added: dict[str, set[int | None]] = {}
    for path in {found.path for each in rare.values() for found in each} & {*tree.change.by_path}:
        in_file = (hunk for hunk in tree.change.by_path[path].hunks if hunk.id in sent)
        shown = (line for hunk in in_file for line in hunk.lines())
        added[path] = {line.new for line in shown if line.sign == "+"}
    uses: dict[str, list[SearchHit]] = {
        name: [] for name, found in lines.items() if is_rare(name, _likely_uses(name, found))
    }
    homes = dict.fromkeys(uses, 0)
    for name, found, defines, _ in _mentions(tree, rare):
        homes[name] += defines
        if not defines and found.line not in added.get(found.path, ()):
            uses[name].append(found)
    return {name: found if homes[name] <= MOST_DEFINITIONS else [] for name, found in uses.items()}


def is_rare(name: str, lines: Sequence[SearchHit]) -> bool:
    """Whether the name is on so few lines that they probably all refer to the same thing."""
    return len(lines) <= (MOST_USES_OF_A_WORD if re.fullmatch("[a-z]+", name) else MOST_USES)


def is_distinctive(name: str) -> bool:
    return not _COMMON.fullmatch(name)


def bare_name(name: str) -> str:
    """The last identifier of a qualified name or call: `push` for `Queue.push()`."""
    return "".join(re.findall(r"\w+", name.partition("(")[0])[-1:])


def lines_using(tree: Tree, names: Collection[str]) -> dict[str, list[SearchHit]]:
    """A quick `callers` for many names. It parses nothing, so it also finds them in strings."""
    return {name: _likely_uses(name, found) for name, found in _lines_with(tree, names).items()}


def _likely_uses(name: str, lines: Sequence[SearchHit]) -> list[SearchHit]:
    code = (one for one in paced(lines) if not one.text.lstrip().startswith(_COMMENT))
    return [one for one in code if defined_name(one.text) != name]


def block_around(lines: Mapping[int, str], number: int) -> tuple[int, int]:
    """The first and last line of the function that holds this line, or of its neighbourhood."""
    if _IMPORT.match(lines.get(number, "")):
        return number, number
    first = _start_of_definition(lines, number)
    if first is None:
        return number - TOP_LEVEL_REACH, number + TOP_LEVEL_REACH
    last = end_of_definition(lines, first)
    while lines.get(first - 1, "").lstrip().startswith("@"):  # a decorator may hold a check
        first -= 1
    return max(first, number - BLOCK_REACH), min(last, number + BLOCK_REACH)


def enclosing_name(lines: Mapping[int, str], number: int) -> str | None:
    """The name that this line defines, or else the name of the definition that holds it."""
    first = _start_of_definition(lines, number)
    return None if first is None else defined_name(lines[first])


def end_of_definition(lines: Mapping[int, str], first: int) -> int:
    """The last line of the definition that starts at line `first`, going by indentation."""
    last, number = first, first + 1
    while (text := lines.get(number)) is not None:
        if text.strip():
            is_outdented = indent_of(text) <= indent_of(lines[first])
            if not is_outdented or text.strip()[0] in ")]}{":
                last = number
            elif not _INSIDE_AT_ANY_DEPTH.match(text.strip()):
                break
        number += 1
    return last


def _start_of_definition(lines: Mapping[int, str], number: int) -> int | None:
    text = lines.get(number, "")
    return number if defined_name(text) else _enclosing(lines, number, text)


def _mentions_of(tree: Tree, name: str) -> list[Mention]:
    name = bare_name(name)
    return _mentions(tree, _lines_with(tree, [name] if name else []))


def _files_declaring(tree: Tree, owner: str) -> list[str]:
    """The files with a class, a type or an `impl` block of this name, code before tests."""
    declares = re.compile(rf"\b(?:class|struct|enum|trait|interface|type|impl)\b[^(]*\b{owner}\b")
    lines = _lines_with(tree, [owner])[owner]
    paths = dict.fromkeys(one.path for one in lines if declares.search(one.text))
    return sorted(paths, key=is_test)[:OWNER_FILES]


def _lines_with(tree: Tree, names: Collection[str], under: str = "") -> dict[str, list[SearchHit]]:
    lines: dict[str, list[SearchHit]] = {name: [] for name in names}
    hits = tree.search("\n".join(names), under=under, word=True, fixed=True) if names else ()
    for path, in_file in groupby(hits, key=lambda found: found.path):
        for found in () if is_prose(path) else paced(in_file):
            for name in lines.keys() & _WORD.findall(found.text):
                lines[name].append(found)
    return lines


def _mentions(tree: Tree, lines: dict[str, list[SearchHit]]) -> list[Mention]:
    """Sorts found lines into definitions and uses, and drops comments. Tests come last."""
    by_path: dict[str, list[tuple[str, SearchHit]]] = {}
    for name, each in lines.items():
        for found in each:
            by_path.setdefault(found.path, []).append((name, found))
    parsed, left = {}, PARSED_CHARACTERS

    def parsing_order(path: str) -> tuple[bool, bool]:
        """A sort key that puts first the files that seem to define a name, and tests after others.

        Only so much text is parsed, so the files that sort last may not be.
        """
        defines = any(defined_name(found.text) == name for name, found in by_path[path])
        return not defines, is_test(path)

    wanted = sorted(filter(can_parse, by_path), key=parsing_order)[:100]
    for path, text in sorted(tree.texts(wanted), key=lambda pair: parsing_order(pair[0])):
        if len(text) <= left:
            left -= len(text)
            parsed[path] = identifiers(path, text, {name for name, _ in by_path[path]})
    mentions = []
    for path, hits in paced(by_path.items()):
        for name, found in hits:
            if path not in parsed:
                if defined_name(found.text) or not found.text.lstrip().startswith(_COMMENT):
                    mentions.append(Mention(name, found, defined_name(found.text) == name))
            elif (name, found.line) in parsed[path]:
                syntax = parsed[path][name, found.line]
                mentions.append(Mention(name, found, syntax is not None, syntax))
    return sorted(mentions, key=lambda mention: (is_test(mention.found.path), mention.found))


def changed_definitions(tree: Tree, hunks: Sequence[str]) -> list[str]:
    """The names of definitions whose first line the hunks change, then whose body they change."""
    known = (tree.change.by_hunk[hunk] for hunk in hunks if hunk in tree.change.by_hunk)
    edited = [
        (file, hunk)
        for file, hunk in known
        if file.status != "added" and is_code(file.path) and not is_test(file.path)
    ]
    names: dict[str, None] = {}
    for name in _candidates(tree, edited):
        if name and is_distinctive(name):
            names[name] = None
        if len(names) == NAMES:
            break
    return list(names)


def _candidates(tree: Tree, edited: list[tuple[FileChange, Hunk]]) -> Iterator[str | None]:
    for _, hunk in edited:
        yield from (defined_name(line.text) for line in hunk.lines() if line.sign == "-")
    by_file = groupby(edited, key=lambda pair: pair[0].path)
    for _, (path, pairs) in zip(range(ENCLOSING_FILES), by_file, strict=False):
        old = tree.lines(path, "old")
        for _, hunk in pairs:
            number, was_changed = hunk.old_start, False
            for line in hunk.lines():
                if line.sign in "+-" and line.text.strip() and not was_changed:
                    above = _enclosing(old, number, line.text)
                    yield defined_name(old[above]) if above else None
                    was_changed = True
                was_changed &= line.sign != " "
                number += line.old is not None


def _enclosing(lines: Mapping[int, str], number: int, text: str) -> int | None:
    """The line of the nearest definition above line `number` that is indented less than `text`."""
    depth = indent_of(text)
    for above in range(number - 1, max(number - 1000, 0), -1):
        if not depth or above not in lines:
            break
        line = lines[above]
        indent = indent_of(line)
        if line.strip() and indent < depth and line.lstrip()[0] not in ")]#{":
            if defined_name(line):
                return above
            depth = indent
    return None
