"""Reads the Markdown files in `prompts/` and fills in their values."""

import re
from functools import cache
from hashlib import blake2b
from pathlib import Path

_MARKER = re.compile(r"\{\{([a-z-]+)\}\}")

_PACKAGE = Path(__file__).parents[1]
FOLDER = _PACKAGE / "prompts" if (_PACKAGE / "prompts").is_dir() else _PACKAGE.parent / "prompts"
"""The prompts' folder, which is inside the package in a wheel and beside it in a clone."""


class PromptError(Exception):
    """A prompt file has a placeholder with no value."""


def prompt(name: str, /, **values: str) -> str:
    """The text of `prompts/NAME.md`, with each `{{a-value}}` replaced by the argument `a_value`.

    A placeholder inside a value is not replaced.
    """

    def fill(marker: re.Match[str]) -> str:
        key = marker[1].replace("-", "_")
        if key not in values:
            raise PromptError(f"prompts/{name}.md has {marker[0]}, and no value was given for it")
        return values[key]

    return _MARKER.sub(fill, _read(FOLDER / f"{name}.md")).strip()


@cache
def prompts_digest() -> str:
    """Identifies this release's wording of all the prompts."""
    return blake2b("".join(map(_read, sorted(FOLDER.glob("*.md")))).encode()).hexdigest()


@cache
def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
