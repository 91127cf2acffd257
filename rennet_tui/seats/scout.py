"""Finds a project's conventions and test commands in its guidance files and manifests."""

import hashlib
import re
from typing import NamedTuple

from rennet_tui.changes.tree.reader import Tree, TreeError
from rennet_tui.review.bounds import bound_text, size
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.request import Request

GUIDANCE = (
    "agents.md", "claude.md", ".github/copilot-instructions.md",
    "contributing.md", "contributing.rst", ".github/contributing.md", "docs/contributing.md",
)  # fmt: skip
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

CONVENTIONS_BYTES = 1_200
SOURCES_BYTES = 8_000
MANIFEST_BYTES = 300


class GuidanceFiles(NamedTuple):
    """The text of a project's guidance files, with the useful lines of its manifests."""

    text: str
    key: str
    """A hash of the text, under which a model's summary of it is stored."""

    @property
    def needs_summary(self) -> bool:
        """Whether the text is too long to send as it is, so that a model must summarise it."""
        return size(self.text) > CONVENTIONS_BYTES


def find_guidance(tree: Tree) -> GuidanceFiles:
    """Reads guidance and manifests from the base, so that a change cannot instruct its review."""
    paths = {path.lower(): path for path in tree.paths("old") if path.count("/") < 2}
    texts: dict[str, str] = {}
    for name in (*MANIFESTS, *GUIDANCE):
        try:
            lines = tree.read(paths[name], "old").values() if name in paths else ()
        except TreeError:
            continue
        wanted = MANIFESTS.get(name, r"\s*\S")
        if text := "\n".join(line.strip() for line in lines if re.match(wanted, line)):
            kept = bound_text(text, limit=MANIFEST_BYTES) if name in MANIFESTS else text
            texts.setdefault(kept, paths[name])
    whole = "\n".join(f"{path}:\n{text}" for text, path in texts.items())
    return GuidanceFiles(whole, f"scout:{hashlib.sha256(whole.encode()).hexdigest()[:24]}")


def scout_request(sources: GuidanceFiles) -> Request:
    task = bound_text(sources.text, limit=SOURCES_BYTES)
    return Request(system=prompt("scout"), packet="", task=task, schema=None)


def conventions_section(text: str) -> str:
    conventions = bound_text(text.strip(), limit=CONVENTIONS_BYTES)
    return conventions and prompt("conventions", conventions=conventions)
