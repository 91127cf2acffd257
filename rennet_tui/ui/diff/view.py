"""The diff widget: its public methods, and its keys and mouse."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from textual import events
from textual.actions import SkipAction
from textual.binding import BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.reactive import var
from textual.scrollbar import ScrollDown, ScrollUp
from textual.strip import Strip

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards.generations import HunkState
from rennet_tui.review.change import Change, Line, Side
from rennet_tui.ui.diff import unfolding
from rennet_tui.ui.diff.canvas import DiffCanvas
from rennet_tui.ui.diff.cells import columns
from rennet_tui.ui.diff.rows import Note, Place, Shape
from rennet_tui.ui.diff.search import Query
from rennet_tui.ui.diff.sheet import Position
from rennet_tui.ui.keys import DIFF_KEYS, MOVEMENT_KEYS
from rennet_tui.ui.state import LineSource

__all__ = ["DiffView", "Note", "Place"]

SIDEWAYS_CELLS = 16
WHEEL_ROWS = 3


class DiffView(DiffCanvas, inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [*MOVEMENT_KEYS, *DIFF_KEYS]

    split = var(False, init=False)
    wrap = var(False, init=False)
    no_whitespace = var(False, init=False)

    @dataclass
    class Moved(Message):
        """The cursor has moved to another line or note, or the selection has changed."""

        place: Place

        def can_replace(self, message: Message) -> bool:
            return isinstance(message, DiffView.Moved)

    @dataclass
    class Refused(Message):
        """A key changed nothing on screen, for this reason."""

        reason: str

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._last_posted: tuple[Place, str | None] | None = None
        self._failed_search: tuple[str, bool, Position] | None = None
        self._pressed: Position | None = None
        self._shaped_for = Size()

    def show(self, change: Change, lines: LineSource | None) -> None:
        """Shows a whole change, with the cursor on the same code if that is still there."""
        sheet = self._sheet
        if change is sheet.change and lines == sheet.layout.lines:
            return
        if (change.base, change.head) != (sheet.change.base, sheet.change.head):
            self._moves = {}
        with self._viewport.keeping_place():
            sheet.layout.lines = lines
            sheet.load(change)
        self._painted_with, self._read = None, ""
        self._redraw()

    def annotate(
        self,
        notes: Sequence[Note],
        viewed: frozenset[str],
        states: Mapping[str, HunkState],
        noise: Mapping[str, str],
        lines_left: Mapping[str, Collection[int]] | None = None,
    ) -> None:
        sheet, layout = self._sheet, self._sheet.layout
        self._viewed, self._states = viewed, states
        self._lines_left = {
            key: left for key, left in (lines_left or {}).items() if key not in viewed
        }
        by_path: dict[str, list[Note]] = {}
        for note in notes:
            by_path.setdefault(note.anchor.path, []).append(note)
        stale = {p for p in {*by_path, *layout.notes} if by_path.get(p) != layout.notes.get(p)}
        refold = noise is not layout.noise and noise != layout.noise
        if stale or refold:
            with self._viewport.keeping_place(None if refold else stale):
                row = self._viewport.row
                if refold and row.passage and row.hunk:  # code is never folded under the cursor
                    layout.folded[row.hunk] = False
                outside = (by_path.keys() ^ layout.notes.keys()) - sheet.change.by_path.keys()
                layout.notes, layout.noise = by_path, noise
                if outside:
                    sheet.list_files()
        self._redraw()

    def go_to(self, anchor: Anchor, from_start: bool = False) -> None:
        """Moves the cursor to the anchor, or with `from_start` to its hunk's first changed line."""
        unfolding.go_to(self._viewport, anchor)
        if from_start and self.on_code:
            self._viewport.cursor = self._viewport.cursor._replace(row=0)
            self._viewport.step_hunk(1)
        self._left = 0
        self._redraw()

    def unseen(self, hunk: str) -> list[Line]:
        """The hunk's changed lines that have not been on screen, and were not viewed before."""
        return self._seen.missing(*self._sheet.change.by_hunk[hunk], self._lines_left.get(hunk))

    def read_on(self, hunk: str, line: Line) -> None:
        """Puts this line of the hunk near the top. Pages on if it is taller than the screen."""
        viewport, before = self._viewport, self._viewport.row
        side: Side = "old" if line.sign == "-" else "new"
        path, number = self._sheet.change.by_hunk[hunk][0].path, getattr(line, side)
        is_there = before.hunk == hunk and before.number(side) == number
        if is_there and self.wrap and viewport.y <= 2 and self._window[-1][1].part > before.part:
            viewport.page(viewport.height - 3)
        else:
            unfolding.go_to(viewport, Anchor(path=path, side=side, line=number, hunk=hunk))
            viewport.y = min(viewport.y, 2)
        self._left = 0
        self._redraw()

    def make_room(self) -> None:
        """Scrolls the cursor's line up, so that a note which is to come under it will show."""
        self._viewport.y = min(self._viewport.y, self._viewport.height // 3)
        self._redraw()

    def cite(self, anchors: Iterable[Anchor]) -> None:
        """Marks these lines in the gutter, in place of those marked before."""
        self._cited, self._cited_hunks = {}, set()
        for anchor in anchors:
            if anchor.hunk and anchor.code is None and not anchor.end_line:
                self._cited_hunks.add(anchor.hunk)
            elif anchor.line and not anchor.lost:
                span = anchor.line_numbers
                self._cited.setdefault((anchor.path, anchor.side), []).append(span)
        self._redraw()

    def find(self, query: str, backwards: bool = False, *, restart: bool = False) -> bool:
        """Goes to the next match. False if there is none; repeating the search then wraps round.

        An empty query clears the highlights.
        """
        viewport = self._viewport
        if not self._query or self._query.text != query:
            self._query = Query(query) if query else None
        search = (query, backwards, viewport.cursor)
        start = None if restart or search == self._failed_search else viewport.cursor
        found = bool(self._query and self._sheet.files) and unfolding.go_to_match(
            viewport, self._query or Query(query), start, -1 if backwards else 1
        )
        self._failed_search = None if found else search
        if found:
            self._bring_match_into_view()
        self._redraw()
        return found

    @property
    def selection(self) -> Place | None:
        """The selected lines, or what the cursor is on. None if nothing is shown."""
        return self._viewport.place if self._sheet.files else None

    @property
    def selected_text(self) -> str:
        return self._viewport.text

    @property
    def selecting(self) -> bool:
        return self._viewport.mark is not None

    @property
    def note(self) -> str | None:
        """The id of the note under the cursor."""
        return self._viewport.row.note

    @property
    def on_code(self) -> bool:
        return self._viewport.row.kind == "code"

    @property
    def names(self) -> list[str]:
        """The identifiers on the cursor's line."""
        row = self._viewport.row
        line = row.line(self._viewport.side)
        return row.passage.names(row.passage.lines.index(line)) if row.passage and line else []

    def unselect(self) -> None:
        self._viewport.mark = None
        self._redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return bool(self._sheet.files) or action in ("split", "wrap")

    def action_move(self, rows: int) -> None:
        self._viewport.move(rows)
        self._redraw()

    def action_page(self, pages: float) -> None:
        self._viewport.page(int(pages * max(2, self._viewport.height - 2)))
        self._redraw()

    def action_end(self, step: int) -> None:
        """Goes to the top or the bottom of the diff, or of the file while selecting."""
        file = self._viewport.cursor.file
        if not self.selecting:
            file = 0 if step < 0 else len(self._sheet.files) - 1
        self._viewport.jump(Position(file) if step < 0 else self._sheet.end_of(file))
        self._redraw()

    def action_file(self, step: int) -> None:
        self._viewport.step_file(step)
        self._left = 0
        self._redraw()

    def action_hunk(self, step: int) -> None:
        self._viewport.step_hunk(step)
        self._redraw()

    def action_sideways(self, step: int) -> None:
        furthest = max((self._overflow(y) for y in range(len(self._window))), default=0)
        self._left = max(0, min(self._left + step * SIDEWAYS_CELLS, furthest))
        self._redraw()

    def action_line_start(self) -> None:
        self._left = 0
        self._redraw()

    def action_line_end(self) -> None:
        self._left = self._overflow(self._viewport.y)
        self._redraw()

    def action_select(self) -> None:
        self._viewport.mark = None if self.selecting else self._viewport.cursor
        self._redraw()

    def action_unselect(self) -> None:
        if not self.selecting:
            raise SkipAction
        self.unselect()

    def action_split(self) -> None:
        self.split = not self.split

    def action_wrap(self) -> None:
        self.wrap = not self.wrap

    def action_whitespace(self) -> None:
        self.no_whitespace = not self.no_whitespace
        self.post_message(self.Moved(self._viewport.place))  # the pane's title tells of it

    def action_other_side(self) -> None:
        self._viewport.side = "old" if self._viewport.side == "new" else "new"
        self._redraw()

    def action_more_context(self) -> None:
        before = [row for _, row in self._window]
        revealed = unfolding.more_context(self._viewport)
        self._after_revealing(revealed)
        if revealed and before == [row for _, row in self._window]:
            self.post_message(self.Refused("Added more context, above or below the screen."))

    def action_whole_file(self) -> None:
        self._after_revealing(unfolding.toggle_whole_file(self._viewport))

    def action_less_context(self) -> None:
        unfolding.less_context(self._viewport)
        self._redraw()

    def action_fold(self) -> None:
        unfolding.toggle_fold(self._viewport, whole_file=self._viewport.row.kind == "file")
        self._redraw()

    def action_unfold(self) -> None:
        row = self._viewport.row
        if row.kind in ("fold", "file"):
            self.action_fold()
        elif row.hidden:
            self.action_more_context()
        else:
            raise SkipAction

    def on_resize(self) -> None:
        self._reshape()

    watch_split = watch_wrap = watch_no_whitespace = on_resize

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual paints a widget before it tells it of a new size, which would show as a jump."""
        if self.size != self._shaped_for:
            self._reshape()
        return super().render_lines(crop)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        offset = event.get_content_offset(self)
        if event.button == 1 and offset and offset.y < len(self._window):
            viewport = self._viewport
            viewport.mark = (viewport.mark or viewport.cursor) if event.shift else None
            viewport.side = "old" if self.split and offset.x < self.size.width // 2 else "new"
            viewport.jump(self._window[offset.y][0], offset.y)
            viewport.move(0)
            self._pressed = viewport.cursor
            self.capture_mouse()
            self._redraw()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        rows = event.get_content_offset_capture(self).y - self._viewport.y
        if self._pressed and rows:
            self._viewport.mark = self._viewport.mark or self._viewport.cursor
            self._viewport.move(rows, margin=0)
            self._redraw()

    def on_mouse_up(self) -> None:
        clicked, self._pressed = self._pressed and not self.selecting, None
        self.release_mouse()
        if clicked and self._viewport.row.kind in ("fold", "gap"):
            self.action_unfold()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, 1, sideways=event.shift)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, -1, sideways=event.shift)

    def on_mouse_scroll_right(self, event: events.MouseScrollRight) -> None:
        self._wheel(event, 1, sideways=True)

    def on_mouse_scroll_left(self, event: events.MouseScrollLeft) -> None:
        self._wheel(event, -1, sideways=True)

    def on_scroll_down(self, event: ScrollDown) -> None:
        event.prevent_default().stop()
        self.action_page(1)

    def on_scroll_up(self, event: ScrollUp) -> None:
        event.prevent_default().stop()
        self.action_page(-1)

    def _wheel(self, event: events.MouseEvent, step: int, *, sideways: bool) -> None:
        event.prevent_default().stop()
        self.remember_screen()
        if sideways:
            self.action_sideways(step)
        else:
            self._viewport.scroll(step * WHEEL_ROWS)
            self._redraw()

    def _redraw(self) -> None:
        super()._redraw()
        now = (self._viewport.place, self.note)
        if self._sheet.files and now != self._last_posted and self.post_message(self.Moved(now[0])):
            self._last_posted = now

    def _reshape(self) -> None:
        layout, (width, height) = self._sheet.layout, self.size
        self._shaped_for = self.size
        if 0 < height < self._viewport.height:  # so that a note under the cursor stays in sight
            self._viewport.y = min(self._viewport.y, height // 3)
        self._viewport.height = height or self._viewport.height
        width = max(1, width - 1) if width else layout.shape.width
        shape = Shape(width, self.split, self.wrap, self.no_whitespace)
        if shape != layout.shape:
            with self._viewport.keeping_place():
                layout.shape, self._left = shape, 0
        self._redraw()

    def _after_revealing(self, revealed: bool) -> None:
        if not revealed:
            self.post_message(self.Refused("No more lines of this file to show here."))
        self._redraw()

    def _overflow(self, y: int) -> int:
        """How many cells of the code on screen row `y` lie beyond the pane's width."""
        row = self._window[y][1]
        if self.wrap or row.passage is None:
            return 0
        widest = max(columns(row.passage.text(piece.at))[-1] for piece in row.pieces if piece)
        return max(0, widest - self._sheet.layout.shape.room(row.digits))

    def _bring_match_into_view(self) -> None:
        viewport, row, query = self._viewport, self._viewport.row, self._query
        if query is None or row.passage is None:
            return
        index, start = max(query.in_row(row))
        viewport.side = "old" if self.split and index == 0 else "new"
        if (piece := row.pieces[index]) and not self.wrap:
            edges = columns(row.passage.text(piece.at))
            room = self._sheet.layout.shape.room(row.digits)
            end = edges[min(start + len(query.text), len(edges) - 1)]
            self._left = 0 if end < room else max(0, edges[start] - room // 3)
