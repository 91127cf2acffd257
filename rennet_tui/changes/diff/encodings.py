"""Decodes text that is not UTF-8, by its byte-order mark or by git's `encoding` attribute.

No encoding is guessed.
"""

import codecs
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from rennet_tui.changes.diff.git_diff import FileDiff, diff_contents
from rennet_tui.changes.git.attributes import base_attributes
from rennet_tui.changes.git.objects import BINARY_PROBE, SUBMODULE, SYMLINK, read_blobs
from rennet_tui.changes.git.repository import Repository

NOT_UTF8 = "not UTF-8: set git's encoding attribute"
MARKS = {
    "UTF-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),  # first, as its mark starts like UTF-16's
    "UTF-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}
START_BYTES = 8
_ESCAPED_BYTE = re.compile(r"\\x[89a-f][0-9a-f]")
_ASCII = r"\n +- " + "".join(map(chr, range(0x20, 0x5C))) + "abcdefghijklmnopqrstuvwxyz\n"


class Recoded(NamedTuple):
    """A file's content after conversion to UTF-8."""

    content: bytes
    encoding: str | None
    """The encoding that it was converted from. None if the bytes are unchanged."""


def as_utf8(content: bytes, named: str | None = None) -> Recoded:
    """Converts content to UTF-8 by its byte-order mark, or by `named`, its `encoding` attribute."""
    marked = [encoding for encoding, marks in MARKS.items() if content.startswith(marks)]
    # The ISO-2022 encodings use only bytes that are valid in UTF-8 too.
    if named and (not is_utf8(content) or "2022" in named):
        marked.append(named)
    for encoding in marked:
        with suppress(LookupError, ValueError):
            if "\0" not in (text := content.decode(encoding)):
                return Recoded(text.encode(), encoding)
    return Recoded(content, None)


def encoded_like(original: bytes, text: str, encoding: str) -> bytes:
    """`text` in the encoding that `original` was decoded from, with the same byte-order mark."""
    for mark, order in zip(MARKS.get(encoding, ()), ("LE", "BE"), strict=False):
        if original.startswith(mark):
            return mark + text.encode(f"{encoding}-{order}")
    return text.encode(encoding)


def is_utf8(content: bytes) -> bool:
    """Whether the content is UTF-8 text, and not other text or a binary."""
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return not has_nul(content)


def has_nul(content: bytes) -> bool:
    return b"\0" in content[:BINARY_PROBE]


def has_escapes(diff: FileDiff) -> bool:
    """Whether the diff has escapes such as `\\xe9`, which may be bytes that are not UTF-8."""
    return any(_ESCAPED_BYTE.search(hunk.text) for hunk in diff.raw_hunks)


def decode_diffs(
    repository: Repository,
    diffs: Sequence[FileDiff],
    attributes: Mapping[str, Mapping[str, str]],
    new_tree: str,
) -> None:
    """Replaces the hunks of files that are not UTF-8 with a diff of their decoded text.

    A file that cannot be decoded gets a note. `attributes` are the base's. This reads every binary,
    and keeps its first bytes in `FileDiff.start`.
    """
    for diff in diffs:
        known = attributes.get(diff.path) or attributes.get(diff.old_path or "") or {}
        diff.encoding = known.get("encoding")
    suspects = [
        diff
        for diff in diffs
        if diff.binary
        or (diff.raw_hunks and diff.encoding)
        or has_escapes(diff)
        or _only_mode_changed(diff)
        if {diff.old_mode, diff.new_mode}.isdisjoint((SYMLINK, SUBMODULE))
    ]
    if not suspects:
        return
    _add_own_encodings(repository, new_tree, [diff for diff in suspects if not diff.binary])
    texts = _texts(repository, suspects)
    recoded = [(diff, sides) for diff in suspects if (sides := _decoded_sides(diff, texts))]
    for (diff, _), hunks in zip(recoded, diff_contents([s for _, s in recoded]), strict=True):
        diff.binary, diff.raw_hunks = False, hunks


def _only_mode_changed(diff: FileDiff) -> bool:
    """Whether only the file's mode changed. Git then does not say if it is a binary."""
    return diff.same_content and diff.old_blob == diff.new_blob and diff.old_mode != diff.new_mode


def _add_own_encodings(repository: Repository, new_tree: str, diffs: Sequence[FileDiff]) -> None:
    """Applies `encoding` attributes that the change adds, except any that could disguise ASCII."""
    own = base_attributes(repository, new_tree, [diff.path for diff in diffs]) if diffs else {}
    for diff in diffs:
        if named := own.get(diff.path, {}).get("encoding"):
            with suppress(LookupError, ValueError):
                if _ASCII.encode().decode(named) == _ASCII:
                    diff.encoding = named


def _texts(
    repository: Repository, diffs: Sequence[FileDiff]
) -> dict[tuple[str, str | None], Recoded]:
    """Decodes both sides of each file. Returns the sides that are text, by blob and encoding."""
    users: dict[str, list[FileDiff]] = {}
    for diff in diffs:
        for blob in filter(None, (diff.old_blob, diff.new_blob)):
            users.setdefault(blob, []).append(diff)
    texts = {}
    for blob, _, content in read_blobs(repository, users):
        for diff in users[blob]:
            if blob == diff.new_blob:
                diff.start = content[:START_BYTES]
            if not has_nul((text := as_utf8(content, diff.encoding)).content):
                texts[blob, diff.encoding] = text
    return texts


def _decoded_sides(
    diff: FileDiff, texts: Mapping[tuple[str, str | None], Recoded]
) -> tuple[bytes, bytes] | None:
    """Notes a file's encodings. Returns its old and new text, if either had to be decoded."""
    blobs = {"old": diff.old_blob, "new": diff.new_blob}
    if any(blob and (blob, diff.encoding) not in texts for blob in blobs.values()):
        return None
    sides = {side: texts[blob, diff.encoding] for side, blob in blobs.items() if blob}
    unknown = f"not UTF-8, nor {diff.encoding} as git's encoding attribute says"
    labels = dict.fromkeys(
        text.encoding
        or ("UTF-8" if is_utf8(text.content) else unknown if diff.encoding else NOT_UTF8)
        for text in sides.values()
    )
    if list(labels) != ["UTF-8"]:
        diff.note = ", ".join(filter(None, [diff.note, " → ".join(labels)]))
    if not any(text.encoding for text in sides.values()):
        return None
    old, new = (sides[side].content if side in sides else b"" for side in blobs)
    return old, new
