"""Cuts a log down to the end that says why something failed."""

import re
from itertools import groupby

from rennet_tui.changes.secrets.credentials import mask
from rennet_tui.review.bounds import bound_line, last_lines

READ_CHARACTERS = 300_000
LINE_BYTES = 400
_STAMP = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z ?", re.MULTILINE)
_COLOUR = re.compile(r"\x1b(?:\[[\d;:?]*|\()[A-Za-z]")
_PROGRESS = re.compile(r"^.*\r(?=.)", re.MULTILINE)
_ERROR = "##[error]"


def log_end(log: str, limit: int) -> str:
    """Masked, and within `limit` bytes. The clean-up that follows the last error is dropped."""
    if (error := log.rfind(_ERROR)) >= 0:
        log = log[:error] + log[error:].partition("\n")[0]
    recent = log[-READ_CHARACTERS:].replace("\r\n", "\n")
    plain = mask(_PROGRESS.sub("", uncoloured(_STAMP.sub("", recent))))
    rows = (row.rstrip() for row in plain.split("\n")[len(log) > READ_CHARACTERS :])
    lines = [
        bound_line(line, limit=LINE_BYTES)
        for line, _ in groupby(row for row in rows if row and row != "##[endgroup]")
    ]
    return last_lines(lines, limit=limit)


def uncoloured(text: str) -> str:
    """Comes before masking: a colour code ends in a letter, which hides where a token begins."""
    return _COLOUR.sub("", text)
