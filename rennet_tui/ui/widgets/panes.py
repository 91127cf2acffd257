"""The two panes: a board, the files or the asks beside the diff. When narrow, they take turns."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards import LENSES, Board
from rennet_tui.review.guide import Step, reading_steps
from rennet_tui.ui.boards.asks import ask_items
from rennet_tui.ui.boards.lenses import FOLD, board_items
from rennet_tui.ui.boards.notes import noise_reasons
from rennet_tui.ui.diff.files import FileTree
from rennet_tui.ui.diff.view import DiffView, Note
from rennet_tui.ui.rows import GOOD, MUTED, Item, bar, line, remark
from rennet_tui.ui.widgets.items import ItemList

if TYPE_CHECKING:
    from rennet_tui.ui.desk import Desk

TABS = (*LENSES, "files", "asks")
NARROW = 110
"""Columns below which the panes take turns."""


def widget_bindings() -> dict[str, list[Binding]]:
    """The widgets' own keys by action. Those with the same name and keys are one action."""
    named: dict[str, list[Binding]] = {}
    for binding in (*DiffView.BINDINGS, *ItemList.BINDINGS, *FileTree.BINDINGS):
        if isinstance(binding, Binding) and binding.id:
            name = binding.id.rpartition(".")[2]
            if name in named and named[name][0].key != binding.key:
                name = binding.id.replace(".", "-")
            named.setdefault(name, []).append(binding)
    return named


class Panes(Widget):
    DEFAULT_CSS = """
    Panes { height: 1fr; layout: horizontal; layers: diff side; }
    Panes > * { height: 1fr; border: round $border-blurred; border-title-color: $foreground;
                background: $background; }
    Panes > *:focus { border: round $primary; border-title-style: bold; }
    Panes > DiffView { width: 1fr; }
    Panes > .side { width: 38%; max-width: 76; }
    Panes.narrow > .side { layer: side; width: 100%; max-width: 100%; }
    """

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self.tab = "sequence"
        self.diff, self.files = DiffView(), FileTree()
        self.board = ItemList(moved=self.show_code, chosen=self._choose)
        self.citations: dict[str, int] = {}
        """By item, the citation that the diff shows."""
        self._steps: list[Step] = []
        self._unfolded = False
        self._places: dict[str, str] = {}
        self._seen: dict[str, tuple[object, ...]] = {}
        self._notes: list[Note] = []
        self._in_diff = True
        self.board.add_class("side")
        self.files.add_class("side")
        self.diff.split, self.diff.wrap = desk.settings.layout == "split", desk.settings.wrap

    def compose(self) -> ComposeResult:
        self._arrange()
        yield from (self.board, self.files, self.diff)

    @property
    def side(self) -> Widget:
        return self.files if self.tab == "files" else self.board

    @property
    def side_shows(self) -> bool:
        return not self._in_diff or self.app.size.width >= NARROW

    @property
    def in_diff(self) -> bool:
        return self._in_diff

    @property
    def subject(self) -> str | None:
        if self._in_diff:
            return None if self.diff.selecting else self.diff.note
        return self.board.current.key if self.tab != "files" and self.board.current else None

    @property
    def steps(self) -> list[Step]:
        generation, change = self.desk.generation, self.desk.change
        boards = generation.boards
        if self._changed("steps", change, boards["sequence"], boards["noise"]):
            if self.desk.commit:
                generation = generation.but(change=change, boards=dict.fromkeys(LENSES, Board()))
            self._steps = reading_steps(generation)
        return self._steps

    def items_of(self, tab: str) -> list[Item]:
        desk = self.desk
        if tab in LENSES:
            lens = LENSES[TABS.index(tab)]
            return board_items(desk.review, desk.generation, lens, self.citations, self._unfolded)
        listed = [item for feature in desk.screen.features for item in feature.listed(desk)]
        how = f"No asks yet. Press {desk.keys.label('ask')} on a line, a file or a finding."
        return [*([] if desk.review.asks else [remark(how)]), *ask_items(desk.review), *listed]

    def open_tab(self, tab: str, key: str | None = None, focus: bool = True) -> None:
        """With the keys in it, unless `focus` is False. Its current item's code is shown."""
        if self.board.current and self.board.current.key and self.tab != "files":
            self._places[self.tab] = self.board.current.key
        self.tab = tab
        if tab != "files":
            self.board.show(self.items_of(tab), start_at=key or self._places.get(tab, ""))
            self._changed("board", *self._board_sources())
        self._in_diff = self._in_diff and not focus
        self._take_focus()
        self.update()
        if tab == "files" and self.diff.selection:
            self.files.follow(self.diff.selection.path)
        if tab != "files" and self.board.current and focus:
            self.show_code(self.board.current)

    def open_element(self, key: str) -> None:
        """Opens whichever tab lists it."""
        boards = self.desk.generation.boards
        tab = next((t for t in LENSES if any(e.id == key for e in boards[t].elements)), "asks")
        element = self.desk.generation.elements.get(key)
        if key in self.desk.review.reading.dismissed or (element and element.is_folded):
            self._unfolded = True
        self.open_tab(tab, key)

    def focus_diff(self, wanted: bool = True) -> None:
        self._in_diff = wanted
        self._take_focus()

    def reveal(self, anchor: Anchor) -> None:
        """Goes back to the whole change for a place that the commit on screen lacks."""
        if (placed := self.desk.placed(anchor)) is None:
            self.desk.show_commit(None)
        self.diff.go_to(placed or anchor)

    def show_code(self, item: Item) -> None:
        if item.anchors:
            self.reveal(item.anchors[self.citations.get(item.key or "", 0) % len(item.anchors)])
        self.diff.cite(filter(None, map(self.desk.placed, item.anchors)))
        self._title()
        self.desk.screen.update_lines()

    def update(self) -> None:
        """Touches only the parts whose sources are no longer the same objects."""
        desk = self.desk
        review, generation = desk.review, desk.generation
        reading, change = review.reading, desk.change
        if self._changed("change", change, review.id):
            self.diff.show(change, desk.lines if review.id else None)
        parts = (reading.viewed, reading.dismissed, reading.questions, review.asks, review.pull)
        if self._changed("notes", change, generation, *parts, review.rounds, desk.is_latest):
            notes = (note for feature in desk.screen.features for note in feature.notes(desk))
            self._notes = [n._replace(anchor=at) for n in notes if (at := desk.placed(n.anchor))]
            states = generation.hunk_states
            self.diff.annotate(self._notes, reading.viewed, states, noise_reasons(generation))
        if self.tab == "files":
            if self._changed("files", generation, self._notes):
                marks = Counter(note.anchor.path for note in self._notes)
                self.files.show(change, reading.viewed, generation.hunk_states, marks)
        elif self._changed("board", *self._board_sources()):
            self.board.show(self.items_of(self.tab))
        self._title()

    def on_resize(self) -> None:
        self._arrange()

    def on_descendant_focus(self) -> None:
        if self._in_diff != (self.screen.focused is self.diff):
            self.focus_diff(not self._in_diff)

    def on_diff_view_moved(self, event: DiffView.Moved) -> None:
        if self._in_diff:
            self.files.follow(event.place.path)
        self._title()
        self.desk.screen.update_lines()

    def on_file_tree_chosen(self, event: FileTree.Chosen) -> None:
        self.diff.go_to(Anchor(path=event.path))
        self.focus_diff(event.opened)

    def _choose(self, item: Item) -> None:
        if item.key == FOLD:
            self._unfolded = not self._unfolded
            self.update()
        elif item.anchors:
            self.show_code(item)
            self.focus_diff()

    def _take_focus(self) -> None:
        self._arrange()
        self.screen.set_focus(self.diff if self._in_diff else self.side, scroll_visible=False)
        self.desk.screen.update_lines()

    def _arrange(self) -> None:
        self.set_class(self.app.size.width < NARROW, "narrow")
        for widget in (self.board, self.files):
            widget.display = widget is self.side and self.side_shows

    def _board_sources(self) -> tuple[object, ...]:
        review, generation = self.desk.review, self.desk.generation
        own = (review.id, review.run, review.asks, self._unfolded, generation.number, self.tab)
        if self.tab == "asks":
            return (*own, review.reading.questions, review.pull)
        marks = (review.reading.viewed, review.reading.dismissed, review.opinions, review.pull)
        board = generation.boards[LENSES[TABS.index(self.tab)]]
        return (*own, board, *marks)

    def _changed(self, part: str, *sources: object) -> bool:
        seen, self._seen[part] = self._seen.get(part, ()), sources
        return len(seen) != len(sources) or any(
            a is not b for a, b in zip(seen, sources, strict=True)
        )

    def _title(self) -> None:
        review, place = self.desk.review, self.diff.selection
        doing = review.activity.get(self.tab, "") if self.desk.is_latest else ""
        _set_titles(self.side, line(self.tab.title()), line(doing, MUTED))
        _set_titles(
            self.diff, line(place.path if place else ""), self._progress(place and place.hunk)
        )

    def _progress(self, hunk: str | None) -> Content:
        if not self.desk.review.id or not (steps := self.steps):
            return Content()
        viewed = self.desk.review.reading.viewed
        if self._changed("progress", steps, viewed):
            self._step_of = {h: number for number, step in enumerate(steps, 1) for h in step.hunks}
            self._done = len(viewed & self._step_of.keys())
        total, number = len(self._step_of), self._step_of.get(hunk or "")
        return Content.assemble(
            (f"step {number:,} of {len(steps):,} · " if number else "", MUTED),
            (f"viewed {self._done:,}/{total:,} ", GOOD if self._done == total else MUTED),
            bar(self._done / total, 10, GOOD),
        )


def _set_titles(widget: Widget, title: Content, subtitle: Content) -> None:
    """Setting either repaints the whole widget."""
    if widget.border_title != (title.markup or None):
        widget.border_title = title or None
    if widget.border_subtitle != (subtitle.markup or None):
        widget.border_subtitle = subtitle or None
