"""Cuts a log down to the end that says why something failed."""

import re
from itertools import groupby

from rennet_tui.changes.secrets.credentials import mask
from rennet_tui.review.bounds import bound_line, last_lines

READ_CHARACTERS = 300_000
LINE_BYTES = 400
SUMMARY_CHARACTERS = 4000
"""The most that is kept of a check's own summary."""
_COLOUR = re.compile(r"\x1b(?:\[[\d;:?]*|\()[A-Za-z]")
_PROGRESS = re.compile(r"^.*\r(?=.)", re.MULTILINE)


def log_end(log: str, limit: int) -> str:
    """The last `limit` bytes of a log, with credentials masked and repeated lines dropped."""
    recent = log[-READ_CHARACTERS:].replace("\r\n", "\n")
    plain = mask(_PROGRESS.sub("", uncoloured(recent)))
    rows = (row.rstrip() for row in plain.split("\n")[len(log) > READ_CHARACTERS :])
    lines = [bound_line(line, limit=LINE_BYTES) for line, _ in groupby(row for row in rows if row)]
    return last_lines(lines, limit=limit)


def uncoloured(text: str) -> str:
    """Removes colour codes. Do so before masking: a code's last letter hides a token's start."""
    return _COLOUR.sub("", text)
