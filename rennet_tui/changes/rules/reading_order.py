"""Orders a change's files for reading, so that each comes after the files that it depends on."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from typing import NamedTuple

from rennet_tui.changes.intent import spec_files
from rennet_tui.changes.source import defined_name, is_code, is_prose, is_test, stem
from rennet_tui.review.anchors import cite_hunks
from rennet_tui.review.boards.elements import Element, rule_element
from rennet_tui.review.change import Change, FileChange
from rennet_tui.review.text import first_few

STEPS = 80
NAMES_SHOWN = 5
SCANNED_CHARACTERS = 2_000_000
"""How much of the diff is scanned for imports and names, shared evenly among source files."""
_IMPORT = re.compile(
    r"^[ \t]{0,20}(?:from ([\w.]{1,200}) import \(?(\w*)|(?:import|use|mod) ([\w.:]{1,200}))"
    r"""|(?:from |require\(|import\(?|include |require_relative ) ?["']([^"'\n]{1,200})["']""",
    re.MULTILINE,
)
_WORD = re.compile(r"[A-Za-z_]\w{3,}")


class Outline(NamedTuple):
    """The names that one file's hunks define, import and mention."""

    defines: list[str]
    imports: set[str]
    """The last part of each imported module's name."""
    words: set[str]


def reading_order(change: Change) -> list[Element]:
    """The Sequence steps, which cite each sent hunk once. A test goes with the code it tests."""
    return list(_steps(tuple(file for file in change.files if file.is_sent)))


@lru_cache(maxsize=1)  # the rules and the schedule both ask
def _steps(sent: tuple[FileChange, ...]) -> list[Element]:
    by_path = {file.path: file for file in sent}
    specs = {said.source for said in spec_files(sent)}
    sources = [file for file in sent if is_code(file.path) and not is_test(file.path)]
    share = SCANNED_CHARACTERS // max(len(sources), 1)
    outlines = {file.path: _outline(file, share) for file in sources}
    step_of = _steps_of(list(outlines))
    file_needs = _dependencies(outlines)
    needs: dict[str, set[str]] = {step: set() for step in step_of.values()}
    for path, others in file_needs.items():
        needs[step_of[path]] |= {step_of[other] for other in others} - {step_of[path]}

    names = ["The plan", "Settings and data", *_foundations_first(needs), "Tests", "Documentation"]
    steps: dict[str, list[FileChange]] = {name: [] for name in names}
    for path in _foundations_first(file_needs):
        steps[step_of[path]].append(by_path[path])
    by_stem = _by_stem(outlines)
    for file in sent:
        if file.path in specs:
            steps["The plan"].append(file)
        elif is_test(file.path):
            subject = re.sub(r"^test_|[_-](?:tests?|spec)$|Tests?$", "", stem(file.path))
            tested = _nearest(file.path, by_stem.get(subject.lstrip("_"), []))
            steps[step_of[tested] if tested else "Tests"].append(file)
        elif file.path not in outlines:
            steps["Documentation" if is_prose(file.path) else "Settings and data"].append(file)
    return [
        rule_element(
            "step", title, _described(files, outlines, needs.get(title, set())), cite_hunks(files)
        )
        for title, files in steps.items()
        if files
    ]


def _steps_of(paths: list[str]) -> dict[str, str]:
    """Each path's step title: the path, or a folder above it if the steps would be too many."""
    steps = {path: path for path in paths}
    for depth in range(8, 0, -1):
        if len(set(steps.values())) > STEPS:
            steps = {path: f"{'/'.join(path.split('/')[:-1][:depth]) or '.'}/" for path in paths}
    return steps


def _outline(file: FileChange, characters: int) -> Outline:
    rows = "\n".join(hunk.text for hunk in file.hunks)[:characters].split("\n")
    changed = (row[1:] for row in rows if row[:1] in "+-" and row[1:9].strip())
    text = "\n".join(row[1:] for row in rows if row[:1] != "-")
    imports = set()
    for module, member, plain, quoted in _IMPORT.findall(text):
        words = re.split(r"[.:]+", module or plain)
        if not (file.path.endswith(".py") and words[0] in sys.stdlib_module_names):
            imports |= {member, stem(quoted), words[-1]}
    defines = [name for name in map(defined_name, changed) if name and name[:2] != "__"]
    return Outline(list(dict.fromkeys(defines)), imports - {""}, set(_WORD.findall(text)))


def _by_stem(outlines: Mapping[str, Outline]) -> dict[str, list[str]]:
    paths: dict[str, list[str]] = {}
    for path in outlines:
        paths.setdefault(stem(path).lstrip("_"), []).append(path)
    return paths


def _nearest(path: str, others: Sequence[str]) -> str | None:
    """The path among the first 50 `others` that shares the most folder names with `path`."""
    folders = set(path.split("/"))
    return max(others[:50], key=lambda o: len(folders.intersection(o.split("/"))), default=None)


def _dependencies(outlines: Mapping[str, Outline]) -> dict[str, set[str]]:
    """For each file, the files that it imports or whose distinctive names it uses."""
    by_stem = _by_stem(outlines)
    homes: dict[str, str | None] = {}
    for path, outline in outlines.items():
        for name in outline.defines:
            if not re.fullmatch("[A-Z]?[a-z]{0,5}|[a-z]+", name):
                homes[name] = None if name in homes else path
    needs = {}
    for path, outline in outlines.items():
        imported = {_nearest(path, by_stem.get(name.lstrip("_"), [])) for name in outline.imports}
        used = {homes[word] for word in outline.words if word in homes}
        needs[path] = {other for other in imported | used if other and other != path}
    return needs


def _foundations_first(needs: Mapping[str, set[str]]) -> Iterator[str]:
    """Yields each name after its dependencies. Breaks a cycle at the name that others need most."""
    users: dict[str, list[str]] = {name: [] for name in needs}
    for name, others in needs.items():
        for other in others:
            users[other].append(name)
    missing = {name: len(others) for name, others in needs.items()}

    def rank(name: str) -> tuple[float, int, str]:
        return missing[name] / (len(users[name]) + 0.01), -len(users[name]), name

    waiting = sorted(map(rank, needs))
    while waiting:
        name = heappop(waiting)[-1]
        if missing.pop(name, None) is None:
            continue
        yield name
        for user in users[name]:
            if user in missing:
                missing[user] -= 1
                heappush(waiting, rank(user))


def _described(files: list[FileChange], outlines: Mapping[str, Outline], needs: set[str]) -> str:
    sources = [file.path for file in files if file.path in outlines]
    others = [file.path for file in files if file.path not in outlines]
    if not sources:
        return f"{first_few(others, NAMES_SHOWN)}."
    parts = {
        "Changes": list(dict.fromkeys(name for path in sources for name in outlines[path].defines)),
        "Builds on": sorted(needs),
        "Tested in": others,
    }
    return " ".join(
        f"{verb} {first_few(names, NAMES_SHOWN)}." for verb, names in parts.items() if names
    )
