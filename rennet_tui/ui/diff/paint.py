"""Turns a row of the diff into styled cells, in colours mixed from the theme.

An ink is the name of a text colour, and a paper is one or more names of background tints.
"""

from collections.abc import Iterable
from itertools import groupby
from typing import Any, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.app import App
from textual.color import Color
from textual.strip import Strip

from rennet_tui.review.change import FileChange
from rennet_tui.review.text import counted, one_line
from rennet_tui.ui.diff.cells import Span, clipped, columns, window
from rennet_tui.ui.diff.moves import Move
from rennet_tui.ui.diff.rows import Row, Shape
from rennet_tui.ui.diff.search import Query

Words = list[tuple[str, str]]
"""Pieces of text, each with its ink."""

STATES = {
    "viewed": ("✓ viewed", "added"),
    "edited": ("● edited since viewed", "warning"),
    "unread": ("○ unread", "faint"),
    "unexplained": ("? unexplained", "warning"),
    "noise": ("~ noise", "faint"),
}
STATUSES = {
    "added": ("A", "added"),
    "modified": ("M", "warning"),
    "deleted": ("D", "removed"),
    "renamed": ("R", "cursor"),
}
SIGNS = {"+": ("+", "added"), "-": ("-", "removed"), "\\": ("\\", "warning"), " ": (" ", "text")}
INKS = {
    "text": "foreground",
    "added": "text-success",
    "removed": "text-error",
    "moved": "text-primary",
    "cursor": "text-primary",
    "cited": "text-accent",
    "warning": "text-warning",
    "finding": "text-error",
    "ask": "text-warning",
    "question": "text-primary",
    "thread": "text-secondary",
    "keyword": "text-secondary",
    "name": "text-primary",
    "string": "text-success",
    "constant": "text-warning",
}
"""The theme variable behind each colour of text."""
FADED = {"muted": 0.62, "comment": 0.66, "faint": 0.48, "rule": 0.2}
"""How much of the foreground is in each grey."""
PAPERS = {
    "header": ("foreground", 0.11),
    "void": ("foreground", 0.025),
    "note": ("foreground", 0.06),
    "+": ("success", 0.13),
    "-": ("error", 0.17),
    "+word": ("success", 0.24),
    "-word": ("error", 0.34),
    "moved": ("primary", 0.13),
    "cursor": ("foreground", 0.13),
    "resting": ("foreground", 0.05),
    "selected": ("primary", 0.24),
}
"""Tints of the background. Several may lie on one another."""
PAPERS_256 = {
    "+": ("#005f00", "#d7ffd7"),
    "-": ("#5f0000", "#ffd7d7"),
    "+word": ("#008700", "#87ff87"),
    "-word": ("#af0000", "#ffafaf"),
    "moved": ("#00005f", "#d7d7ff"),
    "selected": ("#005f87", "#afd7ff"),
}
"""Backgrounds for a dark and a light theme in 256 colours, where a tint would round to nothing."""


class Palette:
    def __init__(self, app: App[Any], background: Color) -> None:
        self._variables = app.theme_variables
        self._background = background
        self._tints = background.ansi is None and self._colour("foreground").ansi is None
        self._colours = None if app.is_headless else app.console.color_system
        self._is_light = not app.current_theme.dark
        self.plain = app.no_color or not self._tints or self._colours == "standard"
        """True on a terminal with too few colours for tints. Bold and underline replace them."""
        self._styles: dict[tuple[str, str], Style] = {}

    def is_current(self, app: App[Any], background: Color) -> bool:
        return (app.theme_variables, background) == (self._variables, self._background)

    def style(self, ink: str = "text", paper: str = "") -> Style:
        """`ink` is a colour and perhaps `bold`. `paper` is any number of tints, or `match`."""
        style = self._styles.get((ink, paper))
        if style is None:
            style = self._styles[ink, paper] = self._mix(ink.split(), paper.split())
        return style

    def _mix(self, ink: list[str], papers: list[str]) -> Style:
        name, background = ink[0], self._background
        for paper in papers if self._tints else ():
            if self._colours == "256" and paper in PAPERS_256:
                background = Color.parse(PAPERS_256[paper][self._is_light])
            elif self._colours == "standard" and paper in ("+", "-"):
                name = SIGNS[paper][1]  # sixteen colours have no tints, so the text is coloured
            elif paper in PAPERS:
                variable, share = PAPERS[paper]
                background = background.blend(self._colour(variable), share, 1)
        colour = self._colour("text-warning" if "match" in papers else INKS.get(name, "foreground"))
        if name in FADED and self._tints and "match" not in papers:
            colour = background.blend(colour, FADED[name], 1)
        word = self.plain and any(paper.endswith("word") for paper in papers)
        return Style(
            color=colour.rich_color,
            bgcolor=background.rich_color,
            bold="bold" in ink or word or None,
            dim=(name in FADED and not self._tints) or None,
            italic=name in ("comment", "italic") or None,
            underline=word or None,
            reverse="match" in papers or None,
        )

    def _colour(self, variable: str) -> Color:
        return Color.parse(self._variables[variable])


class RowState(NamedTuple):
    """A row with its cursor, selection and marks. It is the key of the painted rows' cache."""

    row: Row
    cursor: str = ""
    """"cursor" on the cursor's row, "resting" there while another pane has focus, or empty."""
    selected: bool = False
    half: int = 0
    """Side by side, the half that the cursor or the selection is on: 0 for old, 1 for new."""
    state: str = ""
    cited: tuple[bool, ...] = ()
    moves: tuple[Move | None, ...] = ()
    coloured: bool = False
    edited: tuple[bool, ...] = ()
    """For each half, whether its line is new in a hunk that was viewed. Empty in other hunks."""


def counts(additions: int, deletions: int) -> Words:
    both = ((f" +{additions:,}", "added", additions), (f" −{deletions:,}", "removed", deletions))
    return [(text, ink) for text, ink, number in both if number]


def spread(
    palette: Palette, left: Words, right: Words, width: int, paper: str, fill: str = " "
) -> Strip:
    """A row with text at both ends. The left text is cut if both do not fit."""
    room = width - sum(cell_len(text) for text, _ in right)
    words = []
    for text, ink in left:
        words.append((clipped(text, room), ink))
        room -= cell_len(words[-1][0])
    words += [(fill * room, "rule"), *right]
    segments = [Segment(text, palette.style(ink, paper)) for text, ink in words if text]
    return Strip(segments).adjust_cell_length(width, palette.style("text", paper))


class Painter(NamedTuple):
    palette: Palette
    shape: Shape
    left: int
    """The cells of code scrolled off to the left."""
    query: Query | None

    def paint(self, look: RowState, file: FileChange) -> Strip:
        row, width = look.row, self.shape.width
        if row.kind == "code":
            halves = range(len(row.pieces))
            return Strip([part for index in halves for part in self._half(look, index)])
        if row.kind == "file":
            return self._header(look, file)
        edge, paper = self._edge(look)
        indent = self.shape.gutter(row.digits) - 3
        if row.kind == "note":
            bar = spread(self.palette, [edge], [("┃", row.ink)], indent + 2, paper)
            text, paper = f" {row.text}", f"note {paper}"
            inks = [(start + 1, end + 1, ink) for start, end, ink in row.inks]
            body = self._text(text, (0, len(text)), inks, [], paper, width - indent - 2)
            return Strip([*bar, *body])
        state = [(f" {STATES[look.state][0]} ", STATES[look.state][1])] if look.state else []
        if row.kind == "hunk":
            skipped = f"⋯ {counted(len(row.hidden), 'line')} " if row.hidden else ""
            rule = "─" * max(1, indent + 1 - len(skipped))
            words = [
                edge,
                (skipped, "faint"),
                (rule, "rule"),
                (row.text and f" {row.text} ", "muted"),
            ]
            return spread(self.palette, words, state, width, paper, "─")
        if row.kind == "gap":
            words = [(f"⋯ {counted(len(row.hidden), 'unchanged line')}", "faint")]
        else:
            words = [("▸ " if row.kind == "fold" else "  ", "cursor"), (row.text, "muted")]
        return spread(self.palette, [edge, (" " * indent, "text"), *words], state, width, paper)

    def _edge(self, look: RowState, half: int = 0) -> tuple[tuple[str, str], str]:
        """The cursor or selection mark for a row's first cell, and the row's background tint."""
        if half != look.half or not (look.cursor or look.selected):
            return (" ", "text"), ""
        mark = {"cursor": "▶", "resting": "▷", "": "┃"}[look.cursor]
        return (mark, "cursor"), "selected" if look.selected else look.cursor

    def _header(self, look: RowState, file: FileChange) -> Strip:
        (edge, paper), width = self._edge(look), self.shape.width
        letter, ink = STATUSES[file.status] if file.hunks else ("·", "muted")
        right = [*counts(file.additions, file.deletions), (" ", "text")]
        if look.state:
            right.insert(0, (" ✓", "added"))
        room = width - 3 - sum(cell_len(text) for text, _ in right)
        path = clipped(one_line(file.path), room, keep_end=True)
        details = [
            f"← {file.old_path}" if file.old_path else "",
            file.note if not file.withheld and any(hunk.text for hunk in file.hunks) else "",
            "" if file.hunks else "not part of the change",
        ]
        detail = one_line(" · ".join(filter(None, details)))
        paper, name, used = f"header {paper}", path.rfind("/") + 1, cell_len(path)
        inks = [(name, len(path), "text bold")]
        status = spread(self.palette, [edge, (letter, f"{ink} bold")], [], 3, paper)
        left = [(detail and f"  {detail}", "muted")]
        rest = spread(self.palette, left, right, max(0, width - 3 - used), paper)
        return Strip([*status, *self._text(path, (0, len(path)), inks, [], paper, used), *rest])

    def _half(self, look: RowState, index: int) -> Iterable[Segment]:
        row, style = look.row, self.palette.style
        piece, passage, digits = row.pieces[index], row.passage, row.digits
        room, gutter = self.shape.room(digits), self.shape.gutter(digits)
        if index:
            room += self.shape.width % 2
        edge, tint = self._edge(look, index)
        if index and edge[0] == " ":
            edge = ("│", "rule")
        if piece is None or passage is None:
            return spread(self.palette, [edge], [], gutter + room, f"void {tint}")
        line, text, move = passage.lines[piece.at], passage.text(piece.at), look.moves[index]
        sign, ink = SIGNS[line.sign]
        paper = f"{'moved' if move else line.sign} {tint}"
        both = (line.old, line.new)
        numbers = " ".join(
            str(number if number and not row.part else "").rjust(digits)
            for number in (both[index : index + 1] if self.shape.split else both)
        )
        span = piece.span or window(text, self.left, room)
        more = piece.span is None and span[1] < len(text)
        if more:
            span = window(text, self.left, room - 1)
        lead = "↪" if row.part else "‹" if self.left and text else "»" if move else " "
        cited = "▌" if look.cited[index] else " "
        cells = [
            edge,
            (numbers, "text" if tint else "faint"),
            ("●", "warning") if look.edited and look.edited[index] else (cited, "cited"),
            (sign, ink),
            (lead, "moved" if lead == "»" else "faint"),
        ]
        inks = (passage.colours or {}).get(piece.at, [])
        if line.sign == "\\":
            inks = [(0, len(text), "comment")]
        words = [] if move else [(*word, f"{line.sign}word") for word in passage.words(piece.at)]
        tail = "›" if more else ""
        if move and move.label and not row.part and not more:
            tail = f" {move.label} "
            tail = tail if cell_len(tail) + cell_len(text[slice(*span)]) < room else ""
        # A wide character cut by the left edge leaves a cell to fill.
        cut = 0 if piece.span else max(0, columns(text)[span[0]] - self.left)
        cells.append((" " * cut, "text"))
        return [
            *(Segment(cell, style(ink, paper)) for cell, ink in cells if cell),
            *self._text(text, span, inks, words, paper, room - cut - cell_len(tail)),
            *([Segment(tail, style("muted" if more else "moved", paper))] if tail else []),
        ]

    def _text(
        self,
        text: str,
        span: Span,
        inks: Iterable[tuple[int, int, str]],
        tints: Iterable[tuple[int, int, str]],
        paper: str,
        width: int,
    ) -> list[Segment]:
        """Part of a text, with the search's matches laid over its inks and tints."""
        start, end = span
        matches = self.query.spans(text, start, end) if self.query else []
        tints = [*tints, *((first, last, "match") for first, last in matches)]
        layers = ["text"] * (end - start), [""] * (end - start)
        for layer, spans in zip(layers, (inks, tints), strict=True):
            for first, last, name in spans:
                if first < end and last > start:
                    first, last = max(first, start), min(last, end)
                    layer[first - start : last - start] = [name] * (last - first)
        segments = []
        for (ink, tint), run in groupby(zip(*layers, strict=True)):
            end = start + len(list(run))
            segments.append(Segment(text[start:end], self.palette.style(ink, f"{paper} {tint}")))
            start = end
        return Segment.adjust_line_length(
            segments, max(0, width), self.palette.style("text", paper)
        )
