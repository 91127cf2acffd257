"""Reads the Markdown files in `prompts/` and fills in their values."""

import re
from functools import cache
from pathlib import Path

from rennet_tui.review.boards.elements import Lens

INVESTIGATE = "investigate-before-you-draft"
_MARKER = re.compile(r"\{\{([a-z-]+)\}\}")

_PACKAGE = Path(__file__).parents[1]
FOLDER = _PACKAGE / "prompts" if (_PACKAGE / "prompts").is_dir() else _PACKAGE.parent / "prompts"
"""The prompts' folder, which is inside the package in a wheel and beside it in a clone."""


class PromptError(Exception):
    """A prompt file has a placeholder with no value, or lacks one that it must have."""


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


def lens_prompt(lens: Lens, **values: str) -> str:
    marker = "{{" + INVESTIGATE + "}}"
    if _read(FOLDER / f"{lens}.md").count(marker) != 1:
        raise PromptError(f"prompts/{lens}.md must have {marker} exactly once")
    return prompt(lens, investigate_before_you_draft=prompt(INVESTIGATE), **values)


@cache
def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
