"""Masks the secrets in one file's diff, and decides whether the whole file is withheld."""

from collections.abc import Callable, Sequence
from functools import partial

from rennet_tui.changes.diff.git_diff import FileDiff, RawHunk
from rennet_tui.changes.diff.hunks import HEADING_CHARACTERS
from rennet_tui.changes.git.repository import decoded
from rennet_tui.changes.secrets import credentials
from rennet_tui.review.change import FileChange


def is_named_for_credentials(file: FileChange | FileDiff) -> bool:
    return any(credentials.holds_credentials(path) for path in file.paths)


def masked_hunks(diff: FileDiff, old: bytes | None) -> tuple[list[RawHunk], bool]:
    """The file's hunks with their secrets masked, and whether the file is withheld from models.

    `old` is the file's earlier content, if that is known.
    """
    if is_named_for_credentials(diff):
        return _without_headings(_masked(diff.raw_hunks, credentials.mask_values)), True
    whole = "\n".join(f"{hunk.heading}\n{hunk.text}" for hunk in diff.raw_hunks)
    had_key = old and b"PRIVATE KEY" in old and credentials.holds_private_key(decoded(old))
    unlabelled = diff.path.lower().endswith(".pem") and old is None and "-----" not in whole
    if diff.raw_hunks and (had_key or unlabelled or credentials.holds_private_key(whole)):
        mask = partial(credentials.mask_key_fragments, path=diff.path)
        return _without_headings(_masked(diff.raw_hunks, mask)), True
    # In a manifest, lines far from a hunk can make it secret, as `kind: Secret` does.
    is_manifest = diff.path.lower().endswith((".yml", ".yaml")) or b'"Secret"' in (old or b"")
    old_lines = decoded(old).split("\n") if old and is_manifest else []
    return _masked(diff.raw_hunks, partial(credentials.mask, path=diff.path), old_lines), False


def _masked(
    raw_hunks: Sequence[RawHunk], mask: Callable[[str], str], old_lines: Sequence[str] = ()
) -> list[RawHunk]:
    """Masks the old and new sides separately, as plain text without the `+` and `-` signs."""
    rows: list[str] = []
    places, old_done = [], 0
    for hunk in raw_hunks:
        lines = hunk.text.split("\n")
        if old_lines:
            rows += (f" {line}" for line in old_lines[old_done : max(hunk.old_start - 1, 0)])
            old_done = hunk.old_start - 1 + sum(line[0] in " -" for line in lines)
        places.append(slice(len(rows), len(rows) + len(lines)))
        rows += lines
    rows += (f" {line}" for line in old_lines[old_done:])

    headings = mask("\n".join(_whole_words(hunk.heading) for hunk in raw_hunks)).split("\n")
    result = rows.copy()
    for signs in (" -", " +"):
        numbers = [number for number, row in enumerate(rows) if row[0] in signs]
        text = "\n".join([rows[number][1:] for number in numbers])
        if (masked := mask(text)) != text:
            for number, line in zip(numbers, masked.split("\n"), strict=True):
                if line != rows[number][1:]:
                    result[number] = rows[number][0] + line
    return [
        hunk._replace(heading=heading, text="\n".join(result[place]))
        for hunk, heading, place in zip(raw_hunks, headings, places, strict=False)
    ]


def _without_headings(raw_hunks: list[RawHunk]) -> list[RawHunk]:
    return [hunk._replace(heading="") for hunk in raw_hunks]


def _whole_words(heading: str) -> str:
    """Drops a long heading's last word: git may have cut a token too short to be recognised."""
    if len(heading.encode()) < HEADING_CHARACTERS - 3:
        return heading
    return heading.rpartition(" ")[0]
