"""Makes a FileChange of a file's diff: its note, its noise rule, and its masked hunks."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256

from rennet_tui.changes.diff.encodings import NOT_UTF8, as_utf8, is_utf8
from rennet_tui.changes.diff.git_diff import FileDiff
from rennet_tui.changes.diff.hunks import ID_CHARACTERS, hunk_id, hunks_of
from rennet_tui.changes.diff.masking import masked_hunks
from rennet_tui.changes.git.objects import SUBMODULE, SYMLINK, read_blobs
from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.noise.kinds import BINARY, can_run, is_binary, noise_rule
from rennet_tui.changes.secrets.credentials import masking_state
from rennet_tui.review.change import FileChange, Hunk, Side

KINDS = {SYMLINK: "symlink", SUBMODULE: "submodule"}
_last_made: dict[Hashable, FileChange] = {}
"""The files that `file_changes` last made. Each key holds everything its file was made from."""


def file_changes(
    repository: Repository, diffs: Sequence[FileDiff], attributes: Mapping[str, Mapping[str, str]]
) -> list[FileChange]:
    """Makes a FileChange of each of git's diffs. `attributes` are the base's, by path.

    An open review is captured again and again, so a file whose diff is the same as in the last call
    is not masked again. Only one file's old content is in memory at a time.
    """
    global _last_made

    def attributes_of(diff: FileDiff) -> dict[str, str]:
        before, after = (attributes.get(path, {}) for path in (diff.base_path, diff.path))
        return {name: value for name, value in before.items() if after.get(name) == value}

    def convert(at: int, old: bytes | None = None) -> None:
        files[at] = file_change(diffs[at], taken, attributes_of(diffs[at]), old)
        diffs[at].raw_hunks = []

    last, state = _last_made, (repository.git_dir, masking_state())
    keys = [
        (state, repr((replace(diff, raw_hunks=[]), attributes_of(diff))), hash((*diff.raw_hunks,)))
        for diff in diffs
    ]
    files = {at: last[key] for at, key in enumerate(keys) if key in last}
    taken = {hunk.id for file in files.values() for hunk in file.hunks}
    unread: dict[str, list[int]] = {}
    for at, diff in enumerate(diffs):
        if at not in files and diff.old_blob and diff.raw_hunks and diff.old_mode != SUBMODULE:
            unread.setdefault(diff.old_blob, []).append(at)
    for blob, _, content in read_blobs(repository, list(unread)):
        for at in unread.pop(blob):
            convert(at, content)
    for at in sorted(set(range(len(diffs))) - files.keys()):
        convert(at)
    # Hunks whose ids collide depend on each other, so their files are always made anew.
    collided = {key[:ID_CHARACTERS] for key in taken if len(key) > ID_CHARACTERS}
    _last_made = {
        keys[at]: file
        for at, file in files.items()
        if file.old_blob not in unread
        and not (collided and any(hunk.id[:ID_CHARACTERS] in collided for hunk in file.hunks))
    }
    return [files[at] for at in range(len(diffs))]


def file_change(
    diff: FileDiff,
    taken: set[str],
    attributes: Mapping[str, str] | None = None,
    old: bytes | None = None,
) -> FileChange:
    """Makes the FileChange for a diff, and adds its hunks' ids to `taken`.

    `attributes` and `old` are the file's git attributes and content in the base, if there is one.
    """
    ordinary = diff.old_mode not in KINDS and diff.new_mode not in KINDS
    same_content = diff.same_content
    old = old and as_utf8(old, diff.encoding).content
    if ordinary and not same_content and is_binary(diff, attributes or {}, old):
        diff.binary, diff.raw_hunks = True, []
    if ordinary and diff.raw_hunks and old and not diff.note and not is_utf8(old):
        diff.note = NOT_UTF8  # the invalid bytes are in lines that the diff does not show
    raw_hunks, secret = masked_hunks(diff, old)
    happened = (diff.old_path, diff.status, diff.old_mode, diff.new_mode)
    content = () if same_content else (diff.old_blob, diff.new_blob)
    hides_values = raw_hunks != diff.raw_hunks and not (diff.old_blob or diff.new_blob)
    real_lines = [hunk.text for hunk in diff.raw_hunks]
    return FileChange(
        path=diff.path,
        old_path=diff.old_path,
        status=diff.status,
        old_blob=diff.old_blob if diff.old_mode != SUBMODULE else None,
        new_blob=diff.new_blob if diff.new_mode != SUBMODULE else None,
        hunks=hunks_of(diff.path, raw_hunks, taken)
        or (Hunk(id=hunk_id(repr((diff.path, happened, content, diff.identity)), taken)),),
        note=_note(diff),
        noise=noise_rule(diff, attributes or {}, old) if ordinary and not secret else None,
        withheld="credentials" if secret else None,
        encoding=diff.encoding,
        can_run=ordinary and can_run(diff),
        digest=sha256(ascii(real_lines).encode()).hexdigest() if hides_values else "",
    )


def kind_of(file: FileChange, side: Side) -> str:
    """What the file is on one side: `file`, `binary`, `symlink` or `submodule`."""
    first = file.note.partition(", ")[0].split(" → ")[0 if side == "old" else -1]
    if first in KINDS.values():
        return first
    return BINARY if BINARY in file.note.split(", ") else "file"


def hunk_lines(file: FileChange, side: Side) -> dict[int, str]:
    """The lines of one side that the hunks show, by number."""
    lines = (line for hunk in file.hunks for line in hunk.lines())
    return {number: line.text for line in lines if (number := getattr(line, side)) is not None}


def _note(diff: FileDiff) -> str:
    modes = [mode for mode in (diff.old_mode, diff.new_mode) if mode]
    kinds = list(dict.fromkeys(KINDS.get(mode, "file") for mode in modes))
    parts = [" → ".join(kinds)] if set(kinds) - {"file"} else []
    if diff.binary:
        parts.append(BINARY)
    if kinds == ["file"] and len(set(modes)) == 2:
        parts.append(f"mode {diff.old_mode} → {diff.new_mode}")
    if diff.note:
        parts.append(diff.note)
    if not parts and not diff.raw_hunks:
        parts.append("renamed, same content" if diff.status == "renamed" else "empty file")
    return ", ".join(parts + _line_ends(diff))


def _line_ends(diff: FileDiff) -> list[str]:
    if not any("\r" in hunk.text for hunk in diff.raw_hunks):
        return []
    rows = [row for hunk in diff.raw_hunks for row in hunk.text.split("\n")]
    old, new = ({row.endswith("\r") for row in rows if row[0] == sign} for sign in "-+")
    if len(old) == len(new) == 1 and old != new:
        return ["line ends CRLF → LF" if True in old else "line ends LF → CRLF"]
    return []
