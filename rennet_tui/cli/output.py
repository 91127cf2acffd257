"""The result goes to standard output, and everything else to standard error."""

import sys
from contextlib import suppress
from typing import TextIO

from rennet_tui.review.errors import IncompleteError
from rennet_tui.review.text import visible

SCHEMA_VERSION = 1
CLEAR_LINE = "\r\x1b[K"


class ClosedPipeError(Exception):
    """The reader of standard output has gone, as `head` does once it has enough."""


def write(text: str) -> None:
    """Prints the result. Whatever it quotes, no escape sequence takes effect."""
    write_trusted(visible(text))


def write_json(value: object) -> None:
    """Prints JSON as ASCII, which is the same in any encoding and holds no control character."""
    import json

    write_trusted(json.dumps(value, indent=2))


def write_fields(**fields: object) -> None:
    """Prints these fields as one JSON object, after the schema's version."""
    write_json({"schema_version": SCHEMA_VERSION, **fields})


def write_result(form: str, text: str, **fields: object) -> None:
    """Prints the fields for `--format json`, and otherwise the text."""
    if form == "json":
        write_fields(**fields)
    else:
        write(text)


def write_trusted(text: str) -> None:
    """Prints text as it is. Whatever it quotes must already be escaped."""
    try:
        _put(sys.stdout, text)
        _put(sys.stdout, "\n")  # under `python -u` a short write is silent, and only the next fails
    except BrokenPipeError:
        raise ClosedPipeError from None
    except OSError as error:
        raise IncompleteError(
            f"Cannot write the result: {error.strerror}. Send it somewhere else."
        ) from error


def say(text: str) -> None:
    """A line on standard error, in place of the status line if there is one."""
    with suppress(OSError):
        _put(sys.stderr, f"{CLEAR_LINE if is_terminal(sys.stderr) else ''}{visible(text)}\n")


def show_status(line: str) -> None:
    """Rewrites the terminal's last line."""
    with suppress(OSError):
        _put(sys.stderr, f"{CLEAR_LINE}{visible(line)}")


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def _put(stream: TextIO | None, text: str) -> None:
    if stream is not None:
        encoding = stream.encoding or "utf-8"
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
