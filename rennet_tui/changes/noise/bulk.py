"""Recognises bulk by its content: embedded data, built code, tables and installed packages.

Bulk is named to Flagged and not sent. The ordinary lines around it are sent as usual, and bulk that
could hold code needs a person, so a change gains nothing by looking like bulk.
"""

import posixpath
import re
from collections.abc import Sequence
from hashlib import blake2b

from rennet_tui.changes.diff.git_diff import FileDiff
from rennet_tui.changes.git.repository import decoded
from rennet_tui.changes.source import is_prose
from rennet_tui.review.change import FileChange, Hunk, is_notebook

TABLE, DATA, BUNDLE, INSTALLED = "table", "bulk data", "built bundle", "installed package"
MAY_HOLD_CODE = (DATA, BUNDLE, INSTALLED)
FILE_CHARACTERS, CHANGE_CHARACTERS = 2_000, 20_000
"""Less bulk than this in one file, or in the whole change, is simply sent."""
LONG_LINE = 400
SAMPLE_CHARACTERS = 200_000
"""How much of a file's old content is looked at."""

_BASE64 = r"[A-Za-z0-9+/]"
_MEDIA = re.compile(
    rf"(?:iVBORw0KGg|/9j/|R0lGOD|UklGR|d09GRg|d09GMg|AAEAAA|T1RUTw){_BASE64}{{1000,}}+=*"
)
"""Base64 that starts as a picture, a sound or a font does."""
_ENCODED = re.compile(rf"(?<!{_BASE64}){_BASE64}{{1000,}}+=*")
_DATA_ROW = rf"""(?:{_BASE64}{{60,}}+=*|0x[\da-fA-F]++|\d[eE]|[-+\d.,;()\[\]{{}}"' \t\r\\])++"""
_DATA_ROWS = re.compile(rf"\n([-+]){_DATA_ROW}(?=\n)(?:\n\1{_DATA_ROW}(?=\n)){{11,}}+")
_MINIFIED_ROWS = re.compile(r"\n([-+ ])\0[^\n]*(?:\n\1\0[^\n]*)*")
_UNREAD = re.compile(r"‹[\d,]+ characters of (?!media)")

_BUILT_NAME = re.compile(r"\.(?:[cm]?js|css|html?)$")
_BUNDLER = re.compile(
    r"(?m)^\+?(?:/\*{6}/ .*webpackBootstrap|.{0,40}function __(?:webpack|nccwpck)_require__\("
    r"|\s*var __(?:commonJS|toESM|toCommonJS|export) = \(|/[/*]# sourceMappingURL=)"
)
_BUNDLER_WORDS = ("webpackBootstrap", "_require__(", "var __", "# sourceMappingURL=")
"""Each match of `_BUNDLER` has one of these, which are far quicker to look for."""
_TABLE_NAME = re.compile(r"\.(?:[ctp]sv|jsonl|ndjson)$")
_DATA_NAME = re.compile(r"\.(?:(?:geo|topo)?json|har|xml|svg|gpx|kml|sql|log|out|dat|txt|html?)$")
_MANIFEST_NAME = re.compile(r"(?:^|/)(?:package|composer|deno|pom|requirements|cmakelists)[^/]*$")
_VALUE = re.compile(r""""[^"\n]*+"(?!:)|'[^'\n]*+'|(?<=>)[^<>\n]++(?=</)|-?\d[\d.a-f-]*+""")
ROWS_PER_SHAPE = 40


def bulk_kind(diff: FileDiff, old: bytes | None) -> str | None:
    """The kind of bulk that a whole file is, such as `table`, or None.

    A file whose `old` content was not bulk is never bulk, so that an edit cannot hide code.
    """
    text = "\n".join(hunk.text for hunk in diff.raw_hunks)
    if len(text) < FILE_CHARACTERS or "100755" in (diff.old_mode, diff.new_mode):
        return None
    kind = _kind_of(diff.path, text)
    if diff.status in ("added", "deleted"):
        return kind
    was = _kind_of(diff.base_path, decoded((old or b"")[:SAMPLE_CHARACTERS]))
    is_rebuilt = was == BUNDLE and _BUILT_NAME.search(diff.path.lower())
    return was if is_rebuilt or was == kind else None


def with_bulk_left_out(files: Sequence[FileChange]) -> list[FileChange]:
    """Returns the files with installed packages marked as noise, and bulk inside hunks abridged.

    If all the change's bulk comes to less than CHANGE_CHARACTERS, it is sent after all: the marks
    from `bulk_kind` are removed, and only embedded media is left out.
    """
    installed = _installed_paths(files)
    marked = [
        file.replace(noise=INSTALLED)
        if file.is_sent and file.status == "added" and file.path in installed
        else _abridged(file)
        for file in files
    ]
    if sum(map(_omitted_characters, marked)) >= CHANGE_CHARACTERS:
        return marked
    unlabelled = (f.replace(noise=None) if f.noise in (TABLE, *MAY_HOLD_CODE) else f for f in files)
    pairs = zip(unlabelled, marked, strict=True)
    return [
        _abridged(file, only_media=True) if _omitted_characters(short) else file
        for file, short in pairs
    ]


def without_media(text: str) -> str:
    """The text with a marker in place of each picture or font that is embedded as base64."""
    return _MEDIA.sub(lambda found: _marker(found[0], "media"), text)


def may_hide_code(file: FileChange) -> bool:
    """Whether the change adds bulk to this file that could be code, and that no model is sent."""
    rows = (row for hunk in file.hunks for row in hunk.abridged.split("\n") if row[:1] == "+")
    return (file.noise in MAY_HOLD_CODE and file.additions > 0) or any(map(_UNREAD.search, rows))


def _kind_of(path: str, text: str) -> str | None:
    path = path.lower()
    may_be_built = _BUILT_NAME.search(path) and any(word in text for word in _BUNDLER_WORDS)
    if may_be_built and _BUNDLER.search(text):
        return BUNDLE
    if _TABLE_NAME.search(path):
        rows = text.split("\n")
        return TABLE if sum(bool(re.search("[,;|\t]", r)) for r in rows) > 0.9 * len(rows) else None
    if not _DATA_NAME.search(path) or _MANIFEST_NAME.search(path):
        return None
    # Records differ in their values alone. What a person wrote has lines of many shapes.
    shapes = _VALUE.sub("", text).split("\n")
    return (
        DATA if len({row.strip("+- ,") for row in shapes}) * ROWS_PER_SHAPE < len(shapes) else None
    )


def _installed_paths(files: Sequence[FileChange]) -> set[str]:
    """The paths that pip lists, in a package's `RECORD` file, as installed by it."""
    paths: set[str] = set()
    for file in files:
        folder, name = posixpath.split(file.path)
        if name == "RECORD" and folder.endswith(".dist-info"):
            home = posixpath.dirname(folder)
            for hunk in file.hunks:
                listed = re.findall(r"(?m)^\+([^,\n]+),(?:sha256=|,)", hunk.text)
                paths.update(posixpath.join(home, each) for each in listed)
    return paths


def _abridged(file: FileChange, only_media: bool = False) -> FileChange:
    if not file.is_sent or sum(len(hunk.text) for hunk in file.hunks) < FILE_CHARACTERS:
        return file
    has_long_lines = is_prose(file.path) or is_notebook(file.path)  # that a person may have written

    def abridge(hunk: Hunk) -> Hunk:
        if not _may_hold_bulk(hunk.text):
            return hunk
        text = without_media(hunk.text)
        text = text if only_media else _without_data(text, keep_long_lines=has_long_lines)
        return hunk if text == hunk.text else hunk.replace(abridged=text)

    if (hunks := tuple(map(abridge, file.hunks))) == file.hunks:
        return file
    short = file.replace(hunks=hunks)
    if only_media or _omitted_characters(short) >= FILE_CHARACTERS:
        return short
    return _abridged(file, only_media=True) if _omitted_characters(short) else file


def _may_hold_bulk(text: str) -> bool:
    """A quick test that spares most hunks the slow ones: bulk has a long line, or rows of data."""
    has_long_line = max(map(len, text.split("\n"))) > LONG_LINE
    return has_long_line or "\0" in text or bool(_DATA_ROWS.search(f"\n{text}\n"))


def _without_data(text: str, keep_long_lines: bool) -> str:
    """A hunk's text with markers in place of base64, of rows of numbers and of minified lines."""

    def shortened(row: str) -> str:
        line = _ENCODED.sub(lambda found: _marker(found[0], "encoded data"), row[1:])
        is_minified = not keep_long_lines and _is_minified(line)
        return f"{row[0]}\0{line}" if is_minified else row[0] + line

    def collapsed(found: re.Match[str], what: str) -> str:
        is_long = len(found[0]) > LONG_LINE
        return f"\n{found[1]}{_marker(found[0], what)}" if is_long else found[0]

    rows = (shortened(row) if len(row) > LONG_LINE else row for row in text.split("\n"))
    text = "\n".join(["", *rows, ""])
    text = _MINIFIED_ROWS.sub(lambda found: collapsed(found, "minified code or data"), text)
    return _DATA_ROWS.sub(lambda found: collapsed(found, "numbers or encoded data"), text)[1:-1]


def _is_minified(line: str) -> bool:
    punctuation = sum(map(line.count, ';{}(),"<.'))
    return (
        len(line) > LONG_LINE and punctuation > len(line) / 20 and line.count(" ") < len(line) / 6
    )


def _marker(text: str, what: str) -> str:
    """The placeholder for omitted text. Its digest shows whether two omissions are the same."""
    digest = blake2b(text.encode(errors="replace"), digest_size=4).hexdigest()
    return f"‹{len(text):,} characters of {what}, not sent #{digest}›"


def _omitted_characters(file: FileChange) -> int:
    """How many of the file's characters are not sent because they are bulk."""
    if file.noise in (TABLE, *MAY_HOLD_CODE):
        return sum(len(hunk.text) for hunk in file.hunks)
    return sum(len(hunk.text) - len(hunk.abridged) for hunk in file.hunks if hunk.abridged)
