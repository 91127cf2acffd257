"""Finds text in the diff, without laying out the files and blocks that lack it."""

import re
from collections.abc import Iterator

from rennet_tui.review.change import FileChange
from rennet_tui.ui.diff.cells import Span
from rennet_tui.ui.diff.rows import Row
from rennet_tui.ui.diff.sections import Block, Section
from rennet_tui.ui.diff.sheet import Position, Sheet, indexes_from


class Query:
    """Literal text. Case matters only if it has a capital."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._any_case = text == text.lower()
        self._pattern = re.compile(re.escape(text), re.IGNORECASE if self._any_case else 0)

    def is_in(self, text: str) -> bool:
        """Whether the text contains the query. Over a whole change it is far quicker than `re`."""
        if not self._any_case:
            return self.text in text
        if self.text.isascii() and not text.isascii():  # bytes are lowered at twice the speed
            return self.text.encode() in text.encode(errors="replace").lower()
        return self.text in text.lower()

    def spans(self, text: str, start: int, end: int) -> list[Span]:
        """The matches that reach into this part of the text."""
        reach = len(self.text) - 1
        return [m.span() for m in self._pattern.finditer(text, max(0, start - reach), end + reach)]

    def in_row(self, row: Row) -> Iterator[tuple[int, int]]:
        """For each half of a row in which a match begins: the half's index, and the offset."""
        if row.passage is None:
            text = row.path if row.kind == "file" else row.text if row.note else ""
            if self.is_in(text):
                yield 0, 0
            return
        for index, piece in enumerate(row.pieces):
            if piece is None or row.passage.lines[piece.at].sign == "\\":
                continue
            text = row.passage.text(piece.at)
            start, end = piece.span or (0, len(text))
            if match := self._pattern.search(text, start, end + len(self.text) - 1):
                yield index, match.start()
            elif not start and self.is_in(row.passage.lines[piece.at].text) > self.is_in(text):
                yield index, 0  # the match has a tab or a hidden character, drawn as something else


def next_match(sheet: Sheet, query: Query, start: Position | None, step: int) -> Position | None:
    """The first row past `start` with a match, or a fold that hides one."""
    for file in indexes_from(start and start.file, len(sheet.files), step):
        if not _may_hold(sheet, sheet.files[file], query):
            continue
        section = sheet.section(file)
        first = start.block if start and start.file == file else None
        for index in indexes_from(first, len(section.blocks), step):
            block = section.blocks[index]
            if block.kind == "fold" and any(query.is_in(hunk.text) for hunk in block.hunks):
                return Position(file, index)
            if not _block_may_hold(section, block, query):
                continue
            rows = section.rows(index)
            for row in indexes_from(
                start.row + step if start and index == first else None, len(rows), step
            ):
                if any(query.in_row(rows[row])):
                    return Position(file, index, row)
    return None


def _may_hold(sheet: Sheet, file: FileChange, query: Query) -> bool:
    return (
        query.is_in(file.path)
        or any(query.is_in(hunk.text) for hunk in file.hunks)
        or file.path in sheet.layout.revealed
        or file.path in sheet.layout.notes
    )


def _block_may_hold(section: Section, block: Block, query: Query) -> bool:
    if block.kind == "file" or block.notes:
        return True
    if block.kind == "code":
        return query.is_in("\n".join([section.unchanged[number] for number in block.new]))
    return any(query.is_in(hunk.text) for hunk in block.hunks)
