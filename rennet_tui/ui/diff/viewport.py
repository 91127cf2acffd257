"""The user's place in the diff: the cursor, the rows on screen and the selection."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from rennet_tui.review.anchors import hunk_anchor
from rennet_tui.review.change import Line, Side
from rennet_tui.ui.diff.rows import Note, Place, Row
from rennet_tui.ui.diff.sheet import Position, Sheet, indexes_from

MARGIN = 3
"""Rows kept between the cursor and the edge of the screen."""
SIGNS = {"old": " -", "new": " +"}


class Viewport:
    """Positions the screen relative to the cursor, so that far-off rows need no layout."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.height = 24
        self.cursor = Position()
        self.y = 0
        """The cursor's row on screen."""
        self.side: Side = "new"
        """In side-by-side view, the half that the cursor is in."""
        self.mark: Position | None = None
        """Where the selection began."""

    @property
    def row(self) -> Row:
        return self.sheet.row(self.cursor) if self.sheet.files else Row("blank", "")

    def window(self) -> list[tuple[Position, Row]]:
        """The rows on screen. Near either end of the diff, it scrolls so as to stay full."""
        if not self.sheet.files:
            return []
        y = max(0, min(self.y, self.height - 1))
        below = list(islice(self.sheet.walk(self.cursor), self.height))
        y = max(y, self.height - len(below))
        above = list(islice(self.sheet.walk(self.cursor, -1), 1, y + 1))
        self.y = len(above)
        return (above[::-1] + below)[: self.height]

    @contextmanager
    def keeping_place(self, paths: Iterable[str] | None = None) -> Iterator[None]:
        """Wrap any change of layout in this, so that the cursor stays on the same code.

        `paths` are the files to lay out again afterwards. None means all of them.
        """
        sheet, ends = self.sheet, (self.cursor, self.mark)
        cursor, mark = (
            at and sheet.bookmark(at, self.side) if sheet.files else None for at in ends
        )
        yield
        sheet.reset(paths)
        nearest = Position(max(0, min(self.cursor.file, len(sheet.files) - 1)))
        self.cursor = (cursor and sheet.locate(cursor)) or nearest
        self.mark = mark and sheet.locate(mark)

    def jump(self, to: Position, y: int | None = None) -> None:
        """Puts the cursor on a row, at screen row `y`. With no `y`, scrolls only if it must."""
        if y is None:
            inside = [at for at, _ in self.window()][: max(1, self.height - MARGIN)]
            y = inside.index(to) if to in inside else self.height // 3
        if self.mark and self.mark.file != to.file:
            self.mark = None
        self.cursor, self.y = to, y

    def move(self, rows: int, margin: int = MARGIN) -> None:
        """Moves the cursor, and the screen only when the cursor nears its edge."""
        y, margin = self.y + self._advance(rows), min(margin, (self.height - 1) // 2)
        if rows == 0:
            self.y = y
        elif rows > 0:
            self.y = min(y, max(self.y, self.height - 1 - margin))
        else:
            self.y = max(y, min(self.y, margin))

    def page(self, rows: int) -> None:
        """Moves the cursor and the screen together."""
        self._advance(rows)

    def scroll(self, rows: int) -> None:
        """Moves the screen, and the cursor only to keep it there."""
        self.y -= rows
        if self.y < 0:
            self.y += self._advance(-self.y)
        elif self.y >= self.height:
            self.y += self._advance(self.height - 1 - self.y)

    def step_file(self, step: int) -> None:
        at = self.cursor
        file = at.file if step < 0 and at > Position(at.file) else at.file + step
        if 0 <= file < len(self.sheet.files):
            self.mark = None
            self.jump(Position(file), 0)

    def step_hunk(self, step: int) -> None:
        """Goes to the first changed line of the next or previous hunk, or to its folded row."""
        at = self.cursor
        for file in indexes_from(at.file, len(self.sheet.files), step) if self.sheet.files else ():
            section = self.sheet.section(file)
            blocks = section.blocks
            for block in indexes_from(at.block if file == at.file else None, len(blocks), step):
                if blocks[block].kind not in ("hunk", "fold", "remark"):
                    continue
                changed = (n for n, row in enumerate(section.rows(block)) if row.is_changed)
                first_line = int(blocks[block].kind == "hunk")  # for ignored whitespace
                to = Position(file, block, next(changed, first_line))
                if (to > at) if step > 0 else (to < at):
                    self.jump(to, min(to.row + 1, self.height // 3))
                    return

    def is_selected(self, at: Position) -> bool:
        return self.mark is not None and (
            min(self.mark, self.cursor) <= at <= max(self.mark, self.cursor)
        )

    @property
    def note(self) -> Note | None:
        row = self.row
        notes = self.sheet.layout.notes.get(row.path, ()) if row.note else ()
        return next((note for note in notes if note.id == row.note), None)

    @property
    def place(self) -> Place:
        side = self._selected_side()
        ends = [found for step in (1, -1) for found in islice(self._selected(SIGNS[side], step), 1)]
        if ends:
            (first, hunk), (last, _) = ends
            start, end = (line.old if side == "old" else line.new for line in (first, last))
            return Place(self.row.path, side, start, end if end != start else None, hunk)
        if note := self.note:
            anchor = note.anchor
            return Place(anchor.path, anchor.side, anchor.line, anchor.end_line, anchor.hunk)
        row = self.row
        if row.kind == "gap":
            return Place(row.path, "new", row.hidden[0], row.hidden[-1])
        if row.kind in ("hunk", "fold") and row.hunk:  # the row stands for the hunk's lines
            file, whole = self.sheet.change.by_hunk[row.hunk]
            at = hunk_anchor(file, whole)
            end = whole.new_span.stop - 1 if at.side == "new" else None
            return Place(row.path, at.side, at.line, end if end != at.line else None, row.hunk)
        return Place(row.path, hunk=row.hunk)

    @property
    def text(self) -> str:
        """What copying gives: the lines as they are in the file, a note, a hunk or a path."""
        if lines := list(self._selected(SIGNS[self._selected_side()])):
            return "\n".join(line.text.removesuffix("\r") for line, _ in lines)
        if note := self.note:
            return "\n".join(filter(None, (note.title, note.text)))
        row = self.row
        if row.kind == "hunk" and row.hunk:
            return self.sheet.change.by_hunk[row.hunk][1].text
        return row.path

    def _selected_side(self) -> Side:
        """The side that the selection's line numbers refer to.

        Side by side, it is the cursor's half unless that is empty. In a unified diff it is the
        new side, unless lines were removed and none added.
        """
        if self.sheet.layout.shape.split:
            if any(self._selected(SIGNS[self.side])):
                return self.side
            return "old" if self.side == "new" else "new"
        return "new" if any(self._selected("+")) or not any(self._selected("-")) else "old"

    def _selected(self, signs: str, step: int = 1) -> Iterator[tuple[Line, str | None]]:
        """The selected lines that have one of these signs, from either end, with their hunks."""
        if not self.sheet.files:
            return
        start, end = sorted((self.mark or self.cursor, self.cursor))
        first = self.sheet.row(start)
        if first.passage:
            start = start._replace(row=start.row - first.part)
        for at, row in self.sheet.walk(start if step > 0 else end, step):
            if not start <= at <= end:
                return
            line = None if row.part else row.line(self.side)
            if line and line.sign in signs:
                yield line, row.hunk

    def _advance(self, rows: int) -> int:
        """Moves the cursor past blanks, within its file while selecting. Gives the rows moved."""
        step, moved = (1 if rows > 0 else -1), 0
        for count, (at, row) in enumerate(
            self.sheet.walk(self.cursor, step) if self.sheet.files else ()
        ):
            if self.mark and at.file != self.mark.file:
                break
            if row.kind != "blank":
                self.cursor, moved = at, count
                if count >= abs(rows):
                    break
        return moved * step
