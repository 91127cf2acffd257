"""Keeps the rows on screen drawn, and repaints only those whose look has changed."""

import asyncio
from collections.abc import Callable, Collection, Coroutine, Mapping
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any

from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from rennet_tui.review.boards.generations import HunkState
from rennet_tui.review.change import Change, Line, Side
from rennet_tui.review.errors import RennetError
from rennet_tui.ui.diff.moves import Moves, find_moves
from rennet_tui.ui.diff.paint import STATES, Painter, Palette, RowState, spread
from rennet_tui.ui.diff.passages import Passage
from rennet_tui.ui.diff.rows import Row
from rennet_tui.ui.diff.search import Query
from rennet_tui.ui.diff.seen import SeenLines
from rennet_tui.ui.diff.sheet import Position, Sheet
from rennet_tui.ui.diff.viewport import Viewport

KEPT_STRIPS = 300
REST_SECONDS = 0.2


class DiffCanvas(ScrollView, can_focus=True, inherit_bindings=False):
    """Paints the viewport's rows. The scrollbar follows the viewport, by an estimated height."""

    ALLOW_SELECT = False
    DEFAULT_CSS = """
    DiffCanvas {
        background: $background;
        overflow: hidden scroll;
        scrollbar-size-vertical: 1;
    }
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._sheet = Sheet()
        self._viewport = Viewport(self._sheet)
        self._viewed: frozenset[str] = frozenset()
        self._lines_left: Mapping[str, Collection[int]] = {}
        self._states: Mapping[str, HunkState] = {}
        self._cited: dict[tuple[str, Side], list[range]] = {}
        self._cited_hunks: set[str] = set()
        self._seen = SeenLines()
        self._query: Query | None = None
        self._left = 0
        self._window: list[tuple[Position, Row]] = []
        self._looks: list[RowState] = []
        self._strips: dict[RowState, Strip] = {}
        self._palette: Palette | None = None
        self._painted_with: object = None
        self._moves: Moves = {}
        self._moves_of: Change | None = None
        self._read = ""
        """The path of the last file that was read ahead."""
        self._ahead_of: int | None = None
        self._jobs: dict[object, asyncio.Event] = {}
        self._following = False

    async def decorated(self) -> None:
        """Waits until syntax colours and moved blocks are on screen."""
        while self._jobs:
            await next(iter(self._jobs.values())).wait()

    def notify_style_update(self) -> None:
        """Textual also calls this when the focus moves, which leaves the colours as they are."""
        super().notify_style_update()
        if self._palette and not self._palette.is_current(self.app, self.background_colors[1]):
            self._palette = None
            self._strips.clear()

    def render_line(self, y: int) -> Strip:
        if self._palette is None:
            self._palette = Palette(self.app, self.background_colors[1])
        shape = self._sheet.layout.shape
        if y >= len(self._looks):
            text = "  No changes." if y == 1 and not self._looks else ""
            return spread(self._palette, [(text, "muted")], [], shape.width, "")
        look = self._looks[y]
        if look not in self._strips:
            if len(self._strips) > KEPT_STRIPS:
                self._strips.clear()
            painter = Painter(self._palette, shape, self._left, self._query)
            self._strips[look] = painter.paint(look, self._sheet.files[self._window[y][0].file])
        return self._strips[look]

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self._redraw()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        self.vertical_scrollbar.position = new_value
        dragged = self.vertical_scrollbar.grabbed is not None
        if dragged and not self._following and self._sheet.files:
            at_end = new_value >= self.max_scroll_y
            self._viewport.jump(self._sheet.end if at_end else self._sheet.at_depth(new_value), 0)
            self._redraw()

    def remember_screen(self) -> None:
        """Counts the rows on screen as seen. Call it as the user acts, not for every frame."""
        for _, row in self._window if self.display else ():
            if row.passage and row.hunk:
                self._seen.add(row, self._sheet.change.by_hunk[row.hunk][1])

    def _redraw(self) -> None:
        sheet, before = self._sheet, self._looks
        self._window = self._viewport.window()
        self._looks = [self._look(at, row) for at, row in self._window]
        painted_with = (sheet.layout.shape, self._left, self._query)
        if painted_with != self._painted_with:
            self._painted_with = painted_with
            self._strips.clear()
            self.refresh()
        elif rows := [y for y, (a, b) in enumerate(zip_longest(before, self._looks)) if a != b]:
            self.refresh(*(Region(0, y, sheet.layout.shape.width, 1) for y in rows))
        if self.is_mounted and self.size:
            self._follow_with_scrollbar()
            if self._uncoloured() or self._ahead_of != self._viewport.cursor.file:
                self._ahead_of = self._viewport.cursor.file
                self._start_job(self._colour_passages)
            if self._read != self._viewport.row.path and sheet.layout.lines:
                self._start_job(self._read_ahead)
            if self._moves_of is not sheet.change and sheet.files:
                self._start_job(self._mark_moves)

    def _look(self, at: Position, row: Row) -> RowState:
        viewport = self._viewport
        cursor = ("cursor" if self.has_focus else "resting") if at == viewport.cursor else ""
        selected = viewport.is_selected(at)
        if row.passage is None:
            return RowState(row, cursor, selected, state=self._state(at, row))
        half = int(len(row.pieces) > 1 and viewport.side == "new") if cursor or selected else 0
        lines, moves = row.passage.lines, self._moves.get(row.hunk or "", {})
        left, origins = self._lines_left.get(row.hunk or ""), row.passage.origins
        return RowState(
            row,
            cursor,
            selected,
            half,
            "",
            tuple([bool(piece and self._is_cited(row, lines[piece.at])) for piece in row.pieces]),
            tuple([piece and moves.get(origins[piece.at]) for piece in row.pieces]),
            row.passage.colours is not None,
            tuple([bool(p and origins[p.at] in left) for p in row.pieces]) if left else (),
        )

    def _state(self, at: Position, row: Row) -> str:
        if row.kind in ("file", "fold"):
            section = self._sheet.section(at.file)
            hunks = section.blocks[at.block].hunks or section.file.hunks
            return "viewed" if hunks and all(hunk.id in self._viewed for hunk in hunks) else ""
        if row.kind not in ("hunk", "remark"):
            return ""
        if row.hunk in self._lines_left:
            return "edited"
        state = "viewed" if row.hunk in self._viewed else self._states.get(row.hunk or "", "")
        return state if state in STATES else ""

    def _is_cited(self, row: Row, line: Line) -> bool:
        if row.hunk in self._cited_hunks and line.sign in "+-":
            return True
        sides: tuple[tuple[Side, int | None], ...] = (("old", line.old), ("new", line.new))
        return any(
            number in span
            for side, number in (sides if self._cited else ())
            if number
            for span in self._cited.get((row.path, side), ())
        )

    def _follow_with_scrollbar(self) -> None:
        sheet, window, height = self._sheet, self._window, self._viewport.height
        at_start = not window or window[0][0] == Position()
        at_end = not window or len(list(islice(sheet.walk(window[-1][0]), 2))) == 1
        rows = height if at_start and at_end else max(sheet.height, height + height // 4)
        self._following = True
        self.virtual_size = Size(0, rows)
        if self.vertical_scrollbar.grabbed is None:
            depth = 0 if at_start else rows if at_end else sheet.depth(window[0][0])
            # The thumb moves by eighths of a cell, so a smaller step would repaint it for nothing.
            eighth = max(1, rows // (8 * height))
            self.scroll_target_y = self.scroll_y = depth // eighth * eighth
        self._following = False

    def _uncoloured(self) -> list[Passage]:
        passages = dict.fromkeys(row.passage for _, row in self._window)
        return [passage for passage in passages if passage and passage.colours is None]

    def _ahead(self) -> list[Passage]:
        """The uncoloured passages of the next page and the next file, to colour in advance."""
        sheet, viewport = self._sheet, self._viewport
        starts = (self._window[-1][0], Position(viewport.cursor.file + 1)) if self._window else ()
        rows = (row for start in starts for _, row in islice(sheet.walk(start), viewport.height))
        passages = dict.fromkeys(row.passage for row in rows)
        return [passage for passage in passages if passage and passage.colours is None]

    def _start_job(self, job: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Runs a job once the rows are on screen, unless it is already running."""

        async def run() -> None:
            try:
                await job()
            finally:
                self._jobs.pop(job).set()

        if job not in self._jobs:
            self._jobs[job] = asyncio.Event()
            self.call_after_refresh(lambda: self.run_worker(run(), group="diff"))

    async def _colour_passages(self) -> None:
        while passages := self._uncoloured() or self._ahead()[:1]:
            await asyncio.to_thread(_colour, passages)
            if not {row.passage for _, row in self._window}.isdisjoint(passages):
                self._redraw()

    async def _read_ahead(self) -> None:
        """Has the file where the cursor rests read and masked, before a key needs its lines."""
        while (row := self._viewport.row).path != self._read and (
            lines := self._sheet.layout.lines
        ):
            await asyncio.sleep(REST_SECONDS)
            if row.path == self._viewport.row.path:
                self._read = row.path
                with suppress(RennetError):  # the key that needs them will say why
                    for side in ("new", "old"):
                        await asyncio.to_thread(lines, row.path, side)

    async def _mark_moves(self) -> None:
        def wanted() -> bool:
            return change is self._sheet.change and self.is_running

        while self.is_running and (change := self._sheet.change) is not self._moves_of:
            moves = await asyncio.to_thread(find_moves, change, wanted)
            if wanted():
                self._moves, self._moves_of = moves, change
                self._redraw()


def _colour(passages: list[Passage]) -> None:
    from rennet_tui.ui.diff.syntax import colour

    for passage in passages:
        try:
            passage.colours = colour(passage)
        except Exception:  # a lexer's fault on a fragment must not end the review
            passage.colours = {}
