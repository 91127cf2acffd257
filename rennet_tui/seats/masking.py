"""Masks the text of a request, whatever it came from: an ask, a setting, or an older store."""

import re
from functools import lru_cache

from rennet_tui.changes.secrets.credentials import mask

_FILE_DIFF = re.compile(r"(?m)^(=== (.+?)(?: \(.*\))?\n)((?:[-+ @\\].*(?:\n|\Z))+)")
"""A file's header and hunks, as `packet` writes them."""


@lru_cache(maxsize=64)  # every seat's request repeats the packet
def mask_prompt(text: str) -> str:
    """A diff is masked by the rules for its own file, so code that a capture left stays."""
    parts, done = [], 0
    for found in _FILE_DIFF.finditer(text):
        header, path, hunks = found.groups()
        parts += [mask(text[done : found.start()]), header, _masked_rows(hunks, path)]
        done = found.end()
    return "".join([*parts, mask(text[done:])])


def _masked_rows(hunks: str, path: str) -> str:
    rows = hunks.split("\n")
    masked = mask("\n".join([row[1:] for row in rows]), path).split("\n")
    return "\n".join([row[:1] + line for row, line in zip(rows, masked, strict=True)])
