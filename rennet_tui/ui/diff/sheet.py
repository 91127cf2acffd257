"""All files as one long sheet of rows, of which only those near the screen ever exist."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from rennet_tui.review.change import Change, FileChange, Side
from rennet_tui.ui.diff.rows import Row, RowKind
from rennet_tui.ui.diff.sections import Layout, Section
from rennet_tui.ui.memo import KEPT_CHANGES, Memo

KEPT_SECTIONS = 48


class Position(NamedTuple):
    """A row's indexes in the sheet, valid only until the layout changes."""

    file: int = 0
    block: int = 0
    row: int = 0


class Bookmark(NamedTuple):
    """Identifies a row by its content, so that it can be found again in a new layout."""

    path: str
    kind: RowKind = "file"
    side: Side = "new"
    line: int | None = None
    hunk: str | None = None
    note: str | None = None
    part: int = 0


class Sheet:
    def __init__(self) -> None:
        self.change = Change.model_construct()  # so that the first frame builds no validator
        self.layout = Layout()
        self.visited: str | None = None
        """The path of an unchanged file that the user went to. It is shown after the change."""
        self.files: list[FileChange] = []
        self.indexes: dict[str, int] = {}
        self._sections: dict[str, Section] = {}
        self._starts = [0]
        self._heights = Memo(lambda change: list(map(_rough_height, change.files)), KEPT_CHANGES)

    def load(self, change: Change) -> None:
        """Switches to another change. Files that are the same in both keep their colours."""
        self.change, before = change, self._sections
        self._sections = {
            path: Section(section.file, self.layout, section.coloured())
            for path, section in before.items()
            if change.by_path.get(path) == section.file
        }
        self.list_files()

    def list_files(self) -> None:
        outside = [*self.layout.notes, *([self.visited] if self.visited else [])]
        others = (path for path in dict.fromkeys(outside) if path not in self.change.by_path)
        unchanged = [FileChange(path=path, hunks=()) for path in others]
        self.files = [*self.change.files, *unchanged]
        self.indexes = {file.path: index for index, file in enumerate(self.files)}
        heights = [*self._heights(self.change), *map(_rough_height, unchanged)]
        self._starts = list(accumulate(heights, initial=0))

    def reset(self, paths: Iterable[str] | None = None) -> None:
        """Lays out these files, or all, again when they are next wanted."""
        for path in self._sections if paths is None else self._sections.keys() & paths:
            self._sections[path].reset()

    def section(self, index: int) -> Section:
        file = self.files[index]
        section = self._sections.pop(file.path, None) or Section(file, self.layout, {})
        self._sections[file.path] = section
        if len(self._sections) > KEPT_SECTIONS:
            del self._sections[next(iter(self._sections))]
        return section

    def row(self, at: Position) -> Row:
        return self.section(at.file).rows(at.block)[at.row]

    @property
    def end(self) -> Position:
        return self.end_of(len(self.files) - 1)

    def end_of(self, file: int) -> Position:
        section = self.section(file)
        block = len(section.blocks) - 2
        return Position(file, block, len(section.rows(block)) - 1)

    def walk(self, start: Position, step: int = 1) -> Iterator[tuple[Position, Row]]:
        """The rows from `start` on, down or up."""
        for file in indexes_from(start.file, len(self.files), step):
            section, here = self.section(file), file == start.file
            count = len(section.blocks) - (file == len(self.files) - 1)  # no blank at the end
            for block in indexes_from(start.block if here else None, count, step):
                rows = section.rows(block)
                first = start.row if here and block == start.block else None
                for row in indexes_from(first, len(rows), step):
                    yield Position(file, block, row), rows[row]

    def bookmark(self, at: Position, side: Side) -> Bookmark:
        row = self.row(at)
        if row.kind == "blank":
            return self.bookmark(next(p for p, r in self.walk(at, -1) if r.kind != "blank"), side)
        if row.kind in ("code", "note"):
            for _, above in self.walk(at, -1):
                line = above.line(side)
                if line and line.sign != "\\":
                    side = "old" if line.new is None else "new" if line.old is None else side
                    number = above.number(side)
                    return Bookmark(row.path, row.kind, side, number, row.hunk, row.note, row.part)
                if above.kind not in ("code", "note"):
                    break
        number = row.hidden.start if row.kind == "gap" else None
        return Bookmark(row.path, row.kind, "new", number, row.hunk, row.note, row.part)

    def locate(self, bookmark: Bookmark) -> Position | None:
        """The bookmarked row, or else the nearest in its file. None if the file is not shown."""
        file = self.indexes.get(bookmark.path)
        if file is None:
            return None
        section = self.section(file)
        for index, block in enumerate(section.blocks if bookmark.note else ()):
            if any(note.id == bookmark.note for note in block.notes):
                own = [n for n, row in enumerate(section.rows(index)) if row.note == bookmark.note]
                return Position(file, index, own[min(bookmark.part, len(own) - 1)])
        if bookmark.line and (found := section.block_at(bookmark.side, bookmark.line)):
            rows = section.rows(found)
            own = [
                n for n, row in enumerate(rows) if row.number(bookmark.side) == bookmark.line
            ] or [0]
            return Position(
                file, found, own[min(0 if bookmark.note else bookmark.part, len(own) - 1)]
            )
        if bookmark.hunk and (found := section.block_of(bookmark.hunk)):
            return Position(file, found)
        if bookmark.line:
            blocks = enumerate(section.blocks)
            above = (n for n, b in blocks if 0 < (b.hidden or b.new).start <= bookmark.line)
            return Position(file, max(above, default=0))
        return Position(file, int(bookmark.kind == "remark"))

    @property
    def height(self) -> int:
        """Roughly how many rows there are, for the scrollbar."""
        return self._starts[-1]

    def depth(self, at: Position) -> float:
        """Roughly how many rows lie above this one."""
        section = self.section(at.file)
        sizes = _block_sizes(section)
        within = sum(sizes[: at.block]) + sizes[at.block] * at.row / len(section.rows(at.block))
        start, stop = self._starts[at.file : at.file + 2]
        return start + (stop - start) * within / sum(sizes)

    def at_depth(self, depth: float) -> Position:
        file = min(bisect_right(self._starts, depth), len(self.files)) - 1
        section, (start, stop) = self.section(file), self._starts[file : file + 2]
        edges = list(accumulate(_block_sizes(section), initial=0))
        within = min((depth - start) / (stop - start) * edges[-1], edges[-2] - 0.001)
        block = bisect_right(edges, within) - 1
        share = (within - edges[block]) / (edges[block + 1] - edges[block])
        return Position(file, block, int(share * len(section.rows(block))))


def indexes_from(start: int | None, count: int, step: int) -> range:
    """Indexes below `count` from `start` on, up or down by `step`. None starts at that end."""
    if step > 0:
        return range(start or 0, count)
    return range(count - 1 if start is None else start, -1, -1)


def _rough_height(file: FileChange) -> int:
    if not file.is_sent:
        return 3
    return 2 + sum([hunk.additions + hunk.deletions + 7 for hunk in file.hunks])


def _block_sizes(section: Section) -> list[int]:
    return [
        1 + max(len(block.old), len(block.new)) * (block.kind != "fold") for block in section.blocks
    ]
