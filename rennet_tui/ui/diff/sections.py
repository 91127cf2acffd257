"""Lays out one file as blocks: its header, hunks, folds and revealed context."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rennet_tui.review.change import FileChange, Hunk, Line, Side
from rennet_tui.review.text import counted, one_line
from rennet_tui.ui.diff.passages import Passage, is_crlf
from rennet_tui.ui.diff.rows import Note, Row, RowKind, Shape, code_rows, note_rows
from rennet_tui.ui.diff.whitespace import ignoring_whitespace
from rennet_tui.ui.state import LineSource

CONTEXT_BLOCK = 200
"""Unchanged lines are laid out and coloured this many at a time."""
AROUND_NOTE = 2
WHOLE_FILE = range(1, 2**31)
WITHHELD = {
    "credentials": "holds credentials: not shown, and never sent to a model",
    "too large": "too large: not read",
    "ignored": "git ignored it until a round: not read",
    "excluded": "moved or copied from an excluded file: not read",
}


@dataclass
class Layout:
    """Everything besides the change that decides which rows there are."""

    shape: Shape = field(default_factory=Shape)
    lines: LineSource | None = None
    notes: Mapping[str, Sequence[Note]] = field(default_factory=dict)
    noise: Mapping[str, str] = field(default_factory=dict)
    folded: dict[str, bool] = field(default_factory=dict)
    """Whether the user folded or unfolded a hunk, by its id. Otherwise only noise is folded."""
    revealed: dict[str, list[range]] = field(default_factory=dict)
    """Unchanged lines that are shown, by path and new number."""


@dataclass
class Block:
    """A run of rows of one kind. `old` and `new` are the line numbers that it covers."""

    kind: RowKind
    old: range = range(0)
    new: range = range(0)
    hunks: list[Hunk] = field(default_factory=list)
    hidden: range = range(0)
    notes: list[Note] = field(default_factory=list)
    rows: list[Row] | None = None

    def holds(self, side: Side, number: int) -> bool:
        return number in (self.old if side == "old" else self.new)


def extent(hunk: Hunk) -> tuple[range, range]:
    """The numbers of a hunk's old and new lines."""
    count = hunk.text.count("\n") + 1 - hunk.text.count("\n\\") if hunk.text else 0
    return (
        range(hunk.old_start, hunk.old_start + count - hunk.additions),
        range(hunk.new_start, hunk.new_start + count - hunk.deletions),
    )


class Section:
    """One file's blocks. A block's rows are made when they are first wanted."""

    def __init__(
        self, file: FileChange, layout: Layout, passages: dict[str | range, Passage]
    ) -> None:
        self.file = file
        self._layout = layout
        self._passages = passages
        self._blocks: list[Block] | None = None
        self.hunks = [] if file.withheld else [hunk for hunk in file.hunks if hunk.text]
        self._extents = [extent(hunk) for hunk in self.hunks]
        self._digits = 3

    def coloured(self) -> dict[str | range, Passage]:
        """The passages of hunks, by hunk id. Those of unchanged lines are left out."""
        return {key: passage for key, passage in self._passages.items() if isinstance(key, str)}

    def reset(self) -> None:
        self._blocks = None

    @property
    def blocks(self) -> list[Block]:
        if self._blocks is None:
            self._blocks = [Block("file"), *self._body(), Block("blank")]
            last = max(max(block.old.stop, block.new.stop) for block in self._blocks)
            self._digits = max(3, len(str(last - 1)))
            for note in self._layout.notes.get(self.file.path, ()):
                self._attach(note, self._blocks)
        return self._blocks

    @cached_property
    def unchanged(self) -> dict[int, str]:
        """The whole new file by line number. Empty if it has no lines outside its hunks."""
        file, source = self.file, self._layout.lines
        if source is None or file.withheld or file.status in ("added", "deleted"):
            return {}
        return source(file.path, "new")

    def rows(self, index: int) -> list[Row]:
        block = self.blocks[index]
        if block.rows is None:
            block.rows = self._rows(block)
        return block.rows

    def block_at(self, side: Side, number: int) -> int | None:
        return next((n for n, block in enumerate(self.blocks) if block.holds(side, number)), None)

    def block_of(self, hunk: str) -> int | None:
        found = (n for n, block in enumerate(self.blocks) for h in block.hunks if h.id == hunk)
        return next(found, None)

    def hunk_at(self, side: Side, number: int) -> Hunk | None:
        spans = zip(self.hunks, self._extents, strict=True)
        return next((hunk for hunk, both in spans if number in both[side == "new"]), None)

    def new_number(self, side: Side, number: int) -> int:
        """The number on the new side of an unchanged line."""
        before = [(old, new) for old, new in self._extents if side == "old" and old.stop <= number]
        return number + before[-1][1].stop - before[-1][0].stop if before else number

    def is_ruled_out(self, hunk: Hunk) -> bool:
        return self._layout.folded.get(hunk.id, bool(self._noise(hunk)))

    def _noise(self, hunk: Hunk) -> str:
        return self._layout.noise.get(hunk.id) or self.file.noise or ""

    def _body(self) -> list[Block]:
        wanted = self._wanted()
        blocks: list[Block] = [] if self.hunks or not self.file.hunks else [Block("remark")]
        after, shift = 1, 0
        for hunk, (old, new) in zip(self.hunks, self._extents, strict=True):
            blocks += self._between(range(after, new.start), old.start - new.start, wanted)
            after, shift = new.stop, old.stop - new.stop
            hidden = blocks.pop().hidden if blocks and blocks[-1].kind == "gap" else range(0)
            if not self.is_ruled_out(hunk):
                blocks.append(Block("hunk", old, new, [hunk], hidden))
                continue
            last = blocks[-1] if blocks else None
            if last and last.kind == "fold" and self._noise(last.hunks[0]) == self._noise(hunk):
                last.old = range(last.old.start, old.stop)
                last.new = range(last.new.start, new.stop)
                last.hunks.append(hunk)
            else:
                blocks.append(Block("fold", old, new, [hunk]))
        if wanted:
            blocks += self._between(range(after, max(self.unchanged) + 1), shift, wanted)
        return blocks or [Block("remark")]

    def _wanted(self) -> list[range]:
        """The unchanged lines to show: those that the user revealed, and those near a note."""
        wanted = list(self._layout.revealed.get(self.file.path, ()))
        for note in self._layout.notes.get(self.file.path, ()):
            side, number = note.anchor.side, note.anchor.end_line or note.anchor.line
            if number and not note.anchor.lost and not self.hunk_at(side, number):
                number = self.new_number(side, number)
                wanted.append(range(number - AROUND_NOTE, number + AROUND_NOTE + 1))
        return sorted(wanted, key=lambda span: span.start) if wanted and self.unchanged else []

    def _between(self, gap: range, shift: int, wanted: list[range]) -> Iterator[Block]:
        """The blocks for unchanged lines, whose old numbers are `shift` more than their new."""
        at = gap.start
        for span in wanted:
            start, stop = max(span.start, at), min(span.stop, gap.stop)
            for first in range(start, stop, CONTEXT_BLOCK):
                new = range(first, min(first + CONTEXT_BLOCK, stop))
                if all(map(self.unchanged.__contains__, new)):
                    if at < first:
                        yield Block("gap", hidden=range(at, first))
                    yield Block("code", range(first + shift, new.stop + shift), new)
                    at = new.stop
        if at < gap.stop:
            yield Block("gap", hidden=range(at, gap.stop))

    def _attach(self, note: Note, blocks: list[Block]) -> None:
        anchor, index = note.anchor, None
        if anchor.line and not anchor.lost:
            index = self.block_at(anchor.side, anchor.end_line or anchor.line)
            index = index or self.block_at(anchor.side, anchor.line)
            if index is None and self.hunk_at(anchor.side, anchor.line):
                return  # its hunk is narrowed away
        blocks[index or (1 if blocks[1].kind == "remark" else 0)].notes.append(note)

    def _rows(self, block: Block) -> list[Row]:
        path, shape, digits = self.file.path, self._layout.shape, self._digits
        hunks = block.hunks or (self.file.hunks if block.kind == "remark" else ())
        hunk = hunks[0].id if hunks else None
        first = Row(block.kind, path, hunk, self._words(block), hidden=block.hidden, digits=digits)
        rows = [] if block.kind == "code" else [first]
        if block.kind in ("hunk", "code"):
            code = Row("code", path, hunk, passage=self._passage(block), digits=digits)
            rows += code_rows(code, shape)
        for note in block.notes:
            side, number = note.anchor.side, note.anchor.end_line or note.anchor.line
            under = (n for n, row in enumerate(rows) if number and row.number(side) == number)
            line = next(under, None)
            at = len(rows) if line is None else line + 1
            while at < len(rows) and (rows[at].part or rows[at].note):
                at += 1
            rows[at:at] = note_rows(note, hunk, shape, digits, is_displaced=line is None)
        return rows

    def _passage(self, block: Block) -> Passage:
        hunk = block.hunks[0] if block.hunks else None
        compared = hunk and hunk.additions and hunk.deletions and self._layout.shape.no_whitespace
        key = block.new if hunk is None else f"{hunk.id} -w" if compared else hunk.id
        if key not in self._passages:
            if hunk:
                lines, crlf = list(hunk.lines()), self._is_crlf
            else:
                numbers = zip(block.old, block.new, strict=True)
                lines, crlf = [Line(" ", o, n, self.unchanged[n]) for o, n in numbers], True
            self._passages[key] = passage = Passage(self.file.path, lines, crlf=crlf)
            if compared:
                shown = ignoring_whitespace(lines)
                passage.origins, passage.lines = [at for at, _ in shown], [one for _, one in shown]
        return self._passages[key]

    @cached_property
    def _is_crlf(self) -> bool:
        return is_crlf(self.file)

    def _words(self, block: Block) -> str:
        file = self.file
        if block.kind == "hunk":
            return one_line(block.hunks[0].heading.strip())
        if block.kind == "fold":
            lines = sum(hunk.additions + hunk.deletions for hunk in block.hunks)
            reason = self._noise(block.hunks[0])
            return one_line(f"{counted(lines, 'changed line')} folded{reason and ' · '}{reason}")
        if block.kind != "remark":
            return ""
        if file.withheld:
            return WITHHELD[file.withheld]
        if not file.hunks:
            return "not part of the change, and it has no lines to show"
        plain = "renamed, with no line changed" if file.old_path else "no line changed"
        return one_line(file.note or file.noise or plain)
