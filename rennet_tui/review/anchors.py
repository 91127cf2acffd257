"""Places in code, and how they follow their lines from one change to the next."""

from collections.abc import Callable, Iterable, Mapping
from itertools import dropwhile

from rennet_tui.review.change import Change, FileChange, Hunk, Side
from rennet_tui.review.model import Frozen

NEIGHBOURS = (-2, -1, 1, 2)
QUOTE_CHARACTERS = 200

NumberedLines = Mapping[int, str]
"""A file's old or new text, by line number. It has gaps where only a patch is known."""


class Anchor(Frozen, frozen=True):
    """A place in the code: a file, a hunk, or lines. Asks, citations and threads each have one."""

    path: str
    """Empty for the whole change."""
    side: Side = "new"
    line: int | None = None
    """The number of the first line pointed at. None if the whole file is meant."""
    end_line: int | None = None
    hunk: str | None = None
    """The hunk that shows the line. None for unchanged code."""
    code: str | None = None
    """The first line's text, by which it is found again. None where a whole hunk is meant."""
    around: tuple[str, ...] = ()
    """The two lines before it and the two after, which tell it from lines with the same text."""
    unique: bool = False
    """Whether the first line's text occurred only once in its file."""
    lost: bool = False
    """Whether the code pointed at has since gone. `line` is then the nearest place known."""

    @property
    def line_numbers(self) -> range:
        """The numbers of the lines that it points at. Empty for a whole file."""
        return range(self.line, (self.end_line or self.line) + 1) if self.line else range(0)

    @property
    def place(self) -> str:
        """The place as a user would type it, such as `a.py`, `a.py:3` or `a.py:3-7`."""
        if self.line is None:
            return self.path or "the whole change"
        span = f"-{self.end_line}" if self.end_line and self.end_line != self.line else ""
        return f"{self.path}:{self.line}{span}"


WHOLE_CHANGE = Anchor.model_construct(path="")  # so that importing builds no validator


def hunk_anchor(file: FileChange, hunk: Hunk) -> Anchor:
    """An anchor for a whole hunk, placed at its first added line, or else its first removed one."""
    side: Side = "new" if hunk.additions or not hunk.deletions else "old"
    sign = "+" if side == "new" else "-"
    first = next((getattr(line, side) for line in hunk.lines() if line.sign == sign), None)
    return Anchor(path=file.path, side=side, line=first, hunk=hunk.id)


def cite_hunks(files: Iterable[FileChange]) -> tuple[Anchor, ...]:
    return tuple(hunk_anchor(file, hunk) for file in files for hunk in file.hunks)


def line_anchor(
    change: Change,
    lines: NumberedLines,
    path: str,
    line: int,
    end_line: int | None = None,
    side: Side = "new",
) -> Anchor:
    """An anchor for these lines, with the text by which they can be found again after an edit."""
    hunk, code = change.hunk_at(path, side, line), _quote(lines, line)
    return Anchor(
        path=path,
        side=side,
        line=line,
        end_line=end_line,
        hunk=hunk.id if hunk else None,
        code=code,
        around=tuple(_quote(lines, line + step) for step in NEIGHBOURS),
        unique=len(_lines_quoting(lines, code)) == 1,
    )


def anchor_after_edits(
    anchor: Anchor, edits: Change, change: Change, lines: NumberedLines
) -> Anchor:
    """Turns a place in a diff of `edits` into one in `change`, the version that they led to.

    `lines` is the file there. A removed line is not in it, so the line that follows stands in.
    """
    line, end_line = anchor.line, anchor.end_line
    if line and anchor.side == "old":
        hunk = edits.hunk_at(anchor.path, "old", line)
        rows = dropwhile(lambda row: row.old != anchor.line, hunk.lines() if hunk else ())
        line, end_line = next((row.new for row in rows if row.new), max(lines, default=None)), None
    if line is None or line not in lines:
        return Anchor(path=anchor.path)
    return line_anchor(change, lines, anchor.path, line, end_line)


def quote_of(line: str) -> str:
    """The part of a line that an anchor stores: stripped, and cut to a fixed length."""
    return line.strip()[:QUOTE_CHARACTERS]


def moved_path(path: str, before: Change, after: Change) -> str:
    """The name in `after` of the file that `before` knew as `path`."""
    if path in after.by_path:
        return path
    file = before.by_path.get(path)
    original = (file and file.old_path) or path
    return next((other.path for other in after.files if other.old_path == original), original)


def relocated(
    anchor: Anchor, before: Change, after: Change, lines: Callable[[str, Side], NumberedLines]
) -> Anchor:
    """Moves an anchor from the change `before` to where its code is in the change `after`.

    `lines` reads a file of `after`. If the code is gone, the result is marked `lost`.
    """
    file = after.by_path.get(anchor.path)
    if file and not anchor.lost and file == before.by_path.get(anchor.path):
        return anchor
    if anchor.code is None and anchor.hunk in after.by_hunk:
        return hunk_anchor(*after.by_hunk[anchor.hunk])
    path = moved_path(anchor.path, before, after)
    if anchor.code is None and anchor.hunk is not None:
        edited = _edited_hunk(anchor.hunk, before, after.by_path.get(path))
        return edited or anchor.replace(lost=True)
    return follow(anchor, after, path, lines(path, anchor.side))


def follow(anchor: Anchor, change: Change, path: str, lines: NumberedLines) -> Anchor:
    """Finds an anchor's line again in `lines`, the file's new text, by its text and neighbours."""
    if not path:
        return anchor
    if anchor.code is None or anchor.line is None:
        return anchor.replace(path=path, lost=not lines and path not in change.by_path)
    was = anchor.line

    def likeness(number: int) -> tuple[int, int]:
        pairs = zip(NEIGHBOURS, anchor.around, strict=True)
        same = sum(bool(text) and _quote(lines, number + step) == text for step, text in pairs)
        return same, -abs(number - was)

    twins = _lines_quoting(lines, anchor.code)
    best = max(twins, key=likeness, default=None)
    if best is not None and (likeness(best)[0] or (anchor.unique and len(twins) == 1)):
        end = anchor.end_line and min(anchor.end_line + best - was, max(lines))
        return line_anchor(change, lines, path, best, end, anchor.side)
    nearest = max(lines, key=likeness, default=was)
    return anchor.replace(path=path, line=nearest, end_line=None, hunk=None, lost=True)


def _edited_hunk(hunk_id: str, before: Change, file: FileChange | None) -> Anchor | None:
    """The new hunk that an edited one has become: the one that shares most changed lines."""

    def changed(hunk: Hunk) -> set[str]:
        return {row for row in hunk.text.split("\n") if row[:1] != " " and row[1:].strip()}

    if file is None or hunk_id not in before.by_hunk:
        return None
    was = changed(before.by_hunk[hunk_id][1])
    fresh = [hunk for hunk in file.hunks if hunk.id not in before.by_hunk]
    best = max(fresh, key=lambda hunk: len(was & changed(hunk)), default=None)
    return hunk_anchor(file, best) if best and was & changed(best) else None


def _quote(lines: NumberedLines, number: int) -> str:
    return quote_of(lines.get(number, ""))


def _lines_quoting(lines: NumberedLines, code: str) -> list[int]:
    return [n for n, text in lines.items() if code in text and _quote(lines, n) == code]
