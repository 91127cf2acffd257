"""Finds where a name is defined and used: `git grep` for the lines, then a parser to sort them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from importlib.util import find_spec
from itertools import groupby
from pathlib import PurePosixPath
from typing import NamedTuple

from rennet_tui.changes.source import defined_name, indent_of, is_code, is_prose, is_test
from rennet_tui.changes.tree.reader import Tree, TreeError
from rennet_tui.changes.tree.search import Found
from rennet_tui.review.change import FileChange, Hunk

LANGUAGES = {
    suffix: language
    for language, suffixes in {
        "python": ".py .pyi",
        "javascript": ".js .mjs .cjs .jsx",
        "typescript": ".ts .mts .cts",
        "tsx": ".tsx",
        "go": ".go",
        "rust": ".rs",
        "java": ".java",
        "c": ".c",
        "cpp": ".cc .cpp .h .hpp",
        "csharp": ".cs",
        "ruby": ".rb",
        "php": ".php",
    }.items()
    for suffix in suffixes.split()
}
"""ast-grep panics, past `except Exception`, on a language that it lacks."""
PARSED_CHARACTERS = 600_000
"""For one question. Files beyond it are judged a line at a time."""
NAMES, ENCLOSING_FILES, MOST_USES, MOST_DEFINITIONS = 40, 40, 60, 4
MOST_USES_OF_A_WORD = 12
"""For a name that is one plain word, which unrelated things may share."""
_COMMON = re.compile(
    r".{1,3}|__.*|main|init|name|data|values?|self|this|test|setup|close|open|read|write|update"
    r"|create|delete|index|items|keys|type|list|call|start|stop|next|copy|logger|constructor|exports"
)
_DEFINES = re.compile(
    r"(?:definition|declaration|declarator|signature|_item|_spec|_def)$|^(?:\w*method|class|module)$"
)
_COMMENT = ("#", "//", "/*", "* ", "--")
_IMPORT = re.compile(r"(?:from|import|use|using|#include)\b|.*\brequire\(")
BLOCK_REACH, TOP_LEVEL_REACH = 200, 3
"""Lines on each side of a line: at most in its function, and always where it is in none."""


class Mention(NamedTuple):
    name: str
    found: Found
    defines: bool


def definitions(tree: Tree, name: str) -> list[Found]:
    return [mention.found for mention in _mentions_of(tree, name) if mention.defines]


def callers(tree: Tree, name: str) -> list[Found]:
    """Calls, imports and other uses in code: not comments, strings or the definition."""
    return [mention.found for mention in _mentions_of(tree, name) if not mention.defines]


def used_elsewhere(tree: Tree, hunks: Sequence[str]) -> dict[str, list[Found]]:
    """Definitions that the hunks change or remove, with the uses that they do not add."""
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
    uses: dict[str, list[Found]] = {name: [] for name in rare}
    homes = dict.fromkeys(rare, 0)
    for name, found, defines in _mentions(tree, rare):
        homes[name] += defines
        if not defines and found.line not in added.get(found.path, ()):
            uses[name].append(found)
    return {
        name: found for name, found in uses.items() if found and homes[name] <= MOST_DEFINITIONS
    }


def is_rare(name: str, lines: Sequence[Found]) -> bool:
    """Whether so few lines hold the name that they are likely to mean the same thing by it."""
    return len(lines) <= (MOST_USES_OF_A_WORD if re.fullmatch("[a-z]+", name) else MOST_USES)


def is_distinctive(name: str) -> bool:
    return not _COMMON.fullmatch(name)


def bare_name(name: str) -> str:
    """`Queue.push()` is looked up as `push`."""
    return "".join(re.findall(r"\w+", name.partition("(")[0])[-1:])


def lines_using(tree: Tree, names: Collection[str]) -> dict[str, list[Found]]:
    """A quick `callers` for many names, which judges each line alone and so takes in strings."""

    def uses(name: str, text: str) -> bool:
        return defined_name(text) != name and not text.lstrip().startswith(_COMMENT)

    lines = _lines_with(tree, names)
    return {name: [one for one in lines[name] if uses(name, one.text)] for name in lines}


def block_around(lines: Mapping[int, str], number: int) -> tuple[int, int]:
    """The first and last line of the function that holds this line, or of its neighbourhood."""
    if _IMPORT.match(lines.get(number, "")):
        return number, number
    first = _start_of_definition(lines, number)
    if first is None:
        return number - TOP_LEVEL_REACH, number + TOP_LEVEL_REACH
    last = end_of_definition(lines, first)
    while lines.get(first - 1, "").lstrip().startswith("@"):  # a decorator can be the guard
        first -= 1
    return max(first, number - BLOCK_REACH), min(last, number + BLOCK_REACH)


def enclosing_name(lines: Mapping[int, str], number: int) -> str | None:
    """What this line defines, or else the definition that holds it."""
    first = _start_of_definition(lines, number)
    return None if first is None else defined_name(lines[first])


def end_of_definition(lines: Mapping[int, str], first: int) -> int:
    """A definition runs until the next line that is indented no further and closes nothing."""
    last, number = first, first + 1
    while (text := lines.get(number)) is not None:
        if text.strip():
            if indent_of(text) <= indent_of(lines[first]) and text.strip()[0] not in ")]}{":
                break
            last = number
        number += 1
    return last


def _start_of_definition(lines: Mapping[int, str], number: int) -> int | None:
    text = lines.get(number, "")
    return number if defined_name(text) else _enclosing(lines, number, text)


def _mentions_of(tree: Tree, name: str) -> list[Mention]:
    name = bare_name(name)
    return _mentions(tree, _lines_with(tree, [name] if name else []))


def _lines_with(tree: Tree, names: Collection[str]) -> dict[str, list[Found]]:
    lines: dict[str, list[Found]] = {name: [] for name in names}
    for found in tree.search("\n".join(names), word=True, fixed=True) if names else ():
        if not is_prose(found.path):
            for name in lines.keys() & re.findall(r"\w+", found.text):
                lines[name].append(found)
    return lines


def _mentions(tree: Tree, lines: dict[str, list[Found]]) -> list[Mention]:
    """Code before tests, then by place."""
    by_path: dict[str, list[tuple[str, Found]]] = {}
    for name, each in lines.items():
        for found in each:
            by_path.setdefault(found.path, []).append((name, found))
    parsed, left = {}, PARSED_CHARACTERS
    languages = LANGUAGES if find_spec("ast_grep_py") else {}  # some Pythons have no build of it
    known = [path for path in by_path if PurePosixPath(path).suffix in languages]
    for path, text in tree.texts(sorted(known, key=is_test)[:100]):
        if len(text) <= left:
            left -= len(text)
            parsed[path] = _parsed(path, text, {name for name, _ in by_path[path]})
    mentions = []
    for path, hits in by_path.items():
        for name, found in hits:
            if path in parsed:
                defines = parsed[path].get((name, found.line))
            elif found.text.lstrip().startswith(_COMMENT) and not defined_name(found.text):
                defines = None
            else:
                defines = defined_name(found.text) == name
            if defines is not None:
                mentions.append(Mention(name, found, defines))
    return sorted(mentions, key=lambda mention: (is_test(mention.found.path), mention.found))


def _parsed(path: str, text: str, names: Collection[str]) -> dict[tuple[str, int], bool]:
    """By name and line, whether an identifier there defines the name."""
    from ast_grep_py import SgRoot

    root = SgRoot(text, LANGUAGES[PurePosixPath(path).suffix]).root()
    places: dict[tuple[str, int], bool] = {}
    for node in root.find_all(regex=f"^(?:{'|'.join(names)})$"):
        parent = node.parent()
        if parent is None or not re.search("identifier$|^constant$|^name$", node.kind()):
            continue
        field = "left" if parent.kind() == "assignment" else "name"
        named = parent.field(field) or parent.field("declarator")
        is_named = named is not None and named.range().start.index == node.range().start.index
        defines = is_named and (field == "left" or bool(_DEFINES.search(parent.kind())))
        place = (node.text(), node.range().start.line + 1)
        places[place] = defines or places.get(place, False)
    return places


def changed_definitions(tree: Tree, hunks: Sequence[str]) -> list[str]:
    """Those whose own line changed or went, then those whose body did."""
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
