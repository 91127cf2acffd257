"""Recognises the rule files of Rennet and of coding agents, and the paths that each applies to."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

_RULE_PATH = re.compile(
    r"(?P<folder>(?:.*?/)??)(?:"
    r"(?P<review>review\.md|\.github/review\.md|\.cursor/bugbot\.md)"
    r"|(?P<cursor>\.cursor/rules/.+\.mdc?)"
    r"|(?P<copilot>\.github/instructions/.+\.instructions\.md)"
    r"|(?P<claude>\.claude/rules/.+\.md)"
    r"|(?P<general>agents(?:\.override)?\.md|(?:\.claude/)?claude\.md|\.cursorrules"
    r"|\.github/copilot-instructions\.md))",
    re.IGNORECASE,
)
_PAGE = re.compile(r"(?:^|/)(?:docs?|commands|agents|prompts|skills)/(?:.*/)?[a-z]+\.md$")
"""A page such as `docs/agents.md` is about that subject, and holds no rules."""
GLOB_FIELDS = {"cursor": "globs", "copilot": "applyto", "claude": "paths"}
"""By kind of file, the field of its front matter that lists the paths it applies to."""
MOST_GLOBS = 200


class Scope(NamedTuple):
    """The paths that a rule file applies to: those under `folder` that match any `globs` given."""

    folder: str
    """With its final slash. Empty for the root."""
    globs: tuple[str, ...] = ()
    unused: str = ""
    """Why the file applies to no review at all."""

    @property
    def label(self) -> str:
        return ", ".join(self.folder + glob for glob in self.globs) or self.folder

    def holds(self, path: str) -> bool:
        if self.unused or not path.startswith(self.folder):
            return False
        # People write a nested file's globs both from its folder and from the root.
        forms = {path, path.removeprefix(self.folder)}
        return not self.globs or any(_matches(f, glob) for f in forms for glob in self.globs)


def rule_kind(path: str) -> str | None:
    """`review`, `general` or a key of GLOB_FIELDS for a rule file. None for any other file."""
    if not path.lower().endswith((".md", ".mdc", ".cursorrules")):
        return None
    found = _RULE_PATH.fullmatch(path)
    kind = found.lastgroup if found else None
    return None if kind not in GLOB_FIELDS and _PAGE.search(path) else kind


def scope_of(path: str, lines: Sequence[str]) -> Scope:
    """The scope of the rule file at `path`, from its place and its front matter."""
    found = _RULE_PATH.fullmatch(path)
    assert found
    folder, kind = found["folder"], found.lastgroup or ""
    if kind not in GLOB_FIELDS:
        return Scope(folder)
    fields = _fields(
        [line for line in lines[: front_matter_length(lines)] if line.strip() != "---"]
    )
    if "code-review" in fields.get("excludeagent", ()):
        return Scope(folder, unused="its excludeAgent keeps it from reviews")
    globs = _expanded(fields.get(GLOB_FIELDS[kind], []))
    is_always = [value.lower() for value in fields.get("alwaysapply", ())] == ["true"]
    if is_always or {"*", "**", "**/*"}.intersection(globs) or (kind == "claude" and not globs):
        return Scope(folder)
    return Scope(folder, globs, "" if globs else "it names no paths, so is used only on request")


def front_matter_length(lines: Sequence[str]) -> int:
    """How many lines the block between two `---` at the top of a file takes, with those two."""
    marks = [number for number, line in enumerate(lines, 1) if line.strip() == "---"]
    if len(marks) < 2 or any(line.strip() for line in lines[: marks[0] - 1]):
        return 0
    return marks[1] if re.match(r"[\w-]+ *:|---|#|$", lines[marks[0]].strip()) else 0


def _fields(lines: Sequence[str]) -> dict[str, list[str]]:
    """Parses front matter into each field's values.

    It uses no YAML parser, as none accepts what Cursor writes: `globs: *.ts,*.js`.
    """
    fields: dict[str, list[str]] = {}
    values: list[str] = []
    for line in lines:
        if field := re.match(r"([\w-]+) *:(.*)", line):
            values, line = fields.setdefault(field[1].lower(), []), field[2]
        text = re.sub(r"(?:^|\s)#.*", "", line).strip().removeprefix("- ")
        if text.startswith("[") or (text.endswith("]") and "[" not in text):
            text = text.removeprefix("[").removesuffix("]")
        parts = re.findall(r"(?:\{[^{}]*\}|[^,])+", text)
        values += filter(None, (part.strip(" \t'\"") for part in parts))
    return fields


def _expanded(globs: list[str]) -> tuple[str, ...]:
    """The globs with each `{a,b}` written out."""
    done: list[str] = []
    while globs and len(done) + len(globs) <= MOST_GLOBS:
        glob = globs.pop(0)
        if braces := re.search(r"\{([^{}]*)\}", glob):
            before, after = glob[: braces.start()], glob[braces.end() :]
            globs += [before + choice.strip() + after for choice in braces[1].split(",")]
        else:
            done.append(glob.replace("\\", "/").removeprefix("./"))
    return ("**",) if globs else tuple(done)


def _matches(path: str, glob: str) -> bool:
    """Matches as .gitignore does: `*` stays within one name, and a bare name is at any depth."""
    names = path.split("/")
    parts = glob.strip("/").split("/") if "/" in glob.rstrip("/") else ["**", glob.rstrip("/")]
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
        else:
            fits = (n for n in reached if n < len(names))
            reached = {n + 1 for n in fits if names[n] == part or fnmatchcase(names[n], part)}
    return bool(reached)
