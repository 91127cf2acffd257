"""The rows of the diff, and how code and notes break into them."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Literal, NamedTuple

from textual.content import Content

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.change import Line, Side
from rennet_tui.ui.diff.cells import Span, shown, wrapped
from rennet_tui.ui.diff.passages import Pair, Passage
from rennet_tui.ui.markdown import markdown_rows
from rennet_tui.ui.themes import BAD, CODE, GOOD, MUTED

NoteKind = Literal["finding", "ask", "question", "thread"]
RowKind = Literal["file", "hunk", "code", "note", "fold", "gap", "remark", "blank"]
MARKDOWN_INKS = {CODE: "cited", GOOD: "added", BAD: "removed", MUTED: "muted"}


class Note(NamedTuple):
    """Something said about code, drawn under its line."""

    id: str
    anchor: Anchor
    kind: NoteKind
    title: str
    text: str = ""
    """Markdown."""
    replaced: tuple[str, ...] = ()
    """The lines that a suggestion in the text would replace."""


class Place(NamedTuple):
    """What the cursor or the selection is on. With no line, a whole hunk or file."""

    path: str
    side: Side = "new"
    line: int | None = None
    end_line: int | None = None
    hunk: str | None = None


class Piece(NamedTuple):
    """A line of a passage, or with wrapping one part of it."""

    at: int
    span: Span | None = None


class Row(NamedTuple):
    """One row of the screen. Equal rows look the same, so a row is also a cache key."""

    kind: RowKind
    path: str
    hunk: str | None = None
    text: str = ""
    passage: Passage | None = None
    pieces: tuple[Piece | None, ...] = ()
    """One piece, or side by side the old and the new."""
    part: int = 0
    """How many rows of the same line or note come before this one."""
    hidden: range = range(0)
    """The unchanged lines left out here, by their new numbers."""
    note: str | None = None
    ink: str = ""
    digits: int = 0
    """The width of a line number in this file."""
    inks: tuple[tuple[int, int, str], ...] = ()
    """In a note, the spans of `text` that stand out, each with its ink."""

    def line(self, side: Side) -> Line | None:
        """The row's line of code on this side, or on the other if this side has none."""
        pieces = self.pieces if side == "old" else self.pieces[::-1]
        piece = next(filter(None, pieces), None)
        return self.passage.lines[piece.at] if self.passage and piece else None

    @property
    def is_changed(self) -> bool:
        """Whether it shows an added or a removed line."""
        return any(line and line.sign in "+-" for line in (self.line("old"), self.line("new")))

    def number(self, side: Side) -> int | None:
        line = self.line(side)
        return line and (line.old if side == "old" else line.new)


class Shape(NamedTuple):
    """The pane's width and view options, which decide how lines break into rows."""

    width: int = 80
    split: bool = False
    wrap: bool = False
    no_whitespace: bool = False

    def gutter(self, digits: int) -> int:
        """The cells before code: the cursor, the numbers, the citation mark and the sign."""
        return 4 + (digits if self.split else 2 * digits + 1)

    def room(self, digits: int) -> int:
        """How many cells wide the code of one side may be."""
        return max(1, (self.width // 2 if self.split else self.width) - self.gutter(digits))


def code_rows(first: Row, shape: Shape) -> Iterator[Row]:
    """The rows of `first.passage`, each a copy of `first` with its own pieces."""
    kind, path, hunk, _, passage, *_ = first
    assert passage is not None
    room, rest = shape.room(first.digits), first[7:]
    lines: Iterator[Pair | tuple[int]] = (
        passage.side_by_side() if shape.split else zip(range(len(passage.lines)))
    )

    def parts(at: int | None) -> list[Piece]:
        if at is None:
            return []
        if not shape.wrap:
            return [Piece(at)]
        return [Piece(at, span) for span in wrapped(passage.text(at), room)]

    for sides in lines:
        for part, pieces in enumerate(zip_longest(*map(parts, sides))):
            yield Row(kind, path, hunk, "", passage, pieces, part, *rest)


def note_rows(
    note: Note, hunk: str | None, shape: Shape, digits: int, is_displaced: bool
) -> list[Row]:
    """A note's rows. If it is not drawn under its own line, its title names that line."""
    anchor, title = note.anchor, note.title or note.kind
    if anchor.lost:
        title += " · its code is gone"
    elif anchor.line and anchor.end_line and anchor.end_line != anchor.line:
        title += f" · lines {anchor.line}–{anchor.end_line}"
    elif anchor.line and is_displaced:
        title += f" · line {anchor.line}"
    room = max(8, shape.width - shape.gutter(digits) - 1)
    texts = [
        Content.styled(line[start:end], f"{note.kind} bold")
        for line in map(shown, title.replace("\r\n", "\n").split("\n"))
        for start, end in wrapped(line, room)
    ]
    for text, lead, _ in markdown_rows(note.text, note.replaced):
        lead = lead[: room // 2]
        for start, end in wrapped(text.plain, room - len(lead)):
            texts.append((Content(" " * len(lead)) if start else lead) + text[start:end])
    blank = Row("note", anchor.path, hunk, note=note.id, ink=note.kind, digits=digits)
    return [blank._replace(text=t.plain, part=n, inks=_inks(t)) for n, t in enumerate(texts)]


def _inks(text: Content) -> tuple[tuple[int, int, str], ...]:
    spans = ((start, end, str(style)) for start, end, style in text.spans if style)
    return tuple((start, end, MARKDOWN_INKS.get(style, style)) for start, end, style in spans)
