"""Detects edits that are certain to have changed only whitespace that has no meaning."""

import re
from collections.abc import Sequence
from itertools import groupby

from rennet_tui.changes.diff.git_diff import FileDiff, RawHunk

_PYTHON = re.compile(r"\.pyi?$")
_FREE_FORM = re.compile(r"\.(?:c|h|cc|cpp|hpp|cs|java|go|rs|[cm]?js|ts|css|json|proto)$")
_COMPARED_BYTES = re.compile(r"(?i)(?:^|/)_*(?:test[_-]?data|fixtures?|goldens?|snapshots?)_*/")
_READ_BY_POSITION = re.compile(r"#!|coding[:=]")
"""A shebang counts only on a file's first line, and Python's encoding only on the first two."""
_SPACING_MATTERS = re.compile(
    r'"""|\'\'\'|`|\\[ \t\r]*\n|[R@]\$?"|r#+"'  # a string or macro over several lines
    r"|</|<\?"  # markup, whose text keeps its spacing
    r'|//(?:go:|line |export )|\+build|import "C"'  # Go reads these by column, or by what follows
    r"|@ts-|(?i:next-?line)"  # a directive for the very next line
    r"|__LINE__|line!|#\s*line\b"
)


def is_only_whitespace(diff: FileDiff, old: str) -> bool:
    """Whether only blank lines, trailing spaces or meaningless indentation changed in the file."""
    python = bool(_PYTHON.search(diff.path))
    if (
        diff.status != "modified"
        or not diff.raw_hunks
        or not (python or _FREE_FORM.search(diff.path))
    ):
        return False
    if not all(_same_but_for_space(hunk, keep_indentation=python) for hunk in diff.raw_hunks):
        return False
    new = _edited(old, diff.raw_hunks)
    old_top, new_top = ("\n".join(text.split("\n", 2)[:2]) for text in (old, new))
    if old_top != new_top and _READ_BY_POSITION.search(old_top + new_top):
        return False
    if _COMPARED_BYTES.search(diff.path):
        return False
    if python:
        return _same_python(old, new)
    # These languages are not parsed, so any sign in the file that spacing may matter rules it out.
    return not _SPACING_MATTERS.search(old) and not _has_open_quote(old)


def _has_open_quote(text: str) -> bool:
    bare = re.sub(r"""\\.|'"'""", "", text)
    return any(line.count('"') % 2 for line in bare.split("\n"))


def _same_but_for_space(hunk: RawHunk, *, keep_indentation: bool) -> bool:
    sides: dict[str, list[str]] = {"-": [], "+": []}
    for is_context, rows in groupby(hunk.text.split("\n"), key=lambda row: row[0] == " "):
        for row in () if is_context else rows:
            line = row[1:].rstrip(" \t") if keep_indentation else row[1:].strip(" \t")
            if line.endswith(("\\", "\\\r")):
                return False
            if row[0] != "\\" and line not in ("", "\r"):
                sides[row[0]].append(line)
        if sides["-"] != sides["+"]:
            return False
    return True


def _edited(old: str, raw_hunks: Sequence[RawHunk]) -> str:
    """The file's new text, made by applying the hunks to its old text."""
    lines = old.split("\n")
    for hunk in reversed(raw_hunks):
        rows = hunk.text.split("\n")
        end = hunk.old_start - 1 + sum(row[0] in " -" for row in rows)
        lines[hunk.old_start - 1 : end] = [row[1:] for row in rows if row[0] in " +"]
    return "\n".join(lines)


def _same_python(old: str, new: str) -> bool:
    import ast
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.dump(ast.parse(old)) == ast.dump(ast.parse(new))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
