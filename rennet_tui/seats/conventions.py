"""Finds a project's conventions and test commands in its contributors' guide and manifests."""

import re
from collections.abc import Collection

from rennet_tui.changes.tree.reader import Tree, TreeError
from rennet_tui.review.bounds import bound_text, size
from rennet_tui.seats.prompts import prompt

GUIDANCE = (
    "contributing.md",
    "contributing.rst",
    ".github/contributing.md",
    "docs/contributing.md",
)
MANIFESTS = {
    "package.json": r'^\s*"(test|lint|check|typecheck)":\s*"',
    "pyproject.toml": r"^(\[tool\.(pytest|tox|mypy|ruff)[\w.]*\]|requires-python\b)",
    "makefile": r"^(test|check|lint):",
    "justfile": r"^(test|check|lint)\b",
    "tox.ini": r"^commands\s*=\s*\S",
    "cargo.toml": r"^(edition|rust-version)\s*=",
    "go.mod": r"^go \d",
}
"""By manifest name, a pattern for the lines that say how the project is built and tested."""

CONVENTIONS_BYTES = 800
MANIFEST_BYTES = 300
_STATES_A_RULE = re.compile(r"\b(?:must|never|always|avoid|do not|don't|should not)\b", re.I)


def conventions_section(tree: Tree) -> str:
    """The conventions for the prompt. They come from the base, so the change cannot alter them."""
    paths = {path.lower(): path for path in tree.paths("old") if path.count("/") < 2}
    paths = {name: path for name, path in paths.items() if path not in tree.change.policy.sent}
    texts: dict[str, str] = {}
    for name in (*MANIFESTS, *GUIDANCE):
        try:
            lines = tree.read(paths[name], "old").values() if name in paths else ()
        except TreeError:
            continue
        if name in MANIFESTS:
            wanted = (line.strip() for line in lines if re.match(MANIFESTS[name], line))
            text = bound_text("\n".join(wanted), limit=MANIFEST_BYTES)
        else:
            text = _gist(lines)
        if text:
            texts.setdefault(text, paths[name])
    whole = "\n".join(f"{path}:\n{text}" for text, path in texts.items())
    conventions = bound_text(whole, limit=CONVENTIONS_BYTES, remedy="read the files")
    return conventions and prompt("conventions", conventions=conventions)


def _gist(lines: Collection[str]) -> str:
    """Returns a short guide whole, and of a longer one only the sentences that state a rule."""
    text = "\n".join(filter(None, map(str.strip, lines)))
    if size(text) <= CONVENTIONS_BYTES:
        return text
    sentences = re.split(r"\s*\n\s*[-*#]+ +|(?<=[.!?])\s+|\n\s*\n", "\n".join(lines))
    return "\n".join(" ".join(one.split()) for one in sentences if _STATES_A_RULE.search(one))
