"""The two panes: a board, the files or the asks beside the diff. When narrow, they take turns."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards import LENSES
from rennet_tui.ui.boards.asks import ask_items
from rennet_tui.ui.boards.lenses import FOLD, board_items
from rennet_tui.ui.boards.notes import noise_reasons
from rennet_tui.ui.diff.files import FileTree
from rennet_tui.ui.diff.view import DiffView, Note
from rennet_tui.ui.identity import Seen
from rennet_tui.ui.progress import Progress
from rennet_tui.ui.rows import MUTED, Item, line, remark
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
        self.progress = Progress()
        self._unfolded = False
        self._places: dict[str, str] = {}
        self._seen: defaultdict[str, Seen] = defaultdict(Seen)
        self._notes: list[Note] = []
        self.in_diff = True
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
        return not self.in_diff or self.app.size.width >= NARROW

    @property
    def subject(self) -> str | None:
        if self.in_diff:
            return None if self.diff.selecting else self.diff.note
        return self.board.current.key if self.tab != "files" and self.board.current else None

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
            self._seen["board"].changed(*self._board_sources())
        self.in_diff = self.in_diff and not focus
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
        self.in_diff = wanted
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
        if self._seen["generation"].changed(generation.change):
            self.citations.clear()
        if self._seen["change"].changed(change, review.id):
            self.diff.show(change, desk.lines if review.id else None)
        parts = (reading.viewed, reading.dismissed, reading.questions, review.asks, review.pull)
        if self._seen["notes"].changed(change, generation, *parts, review.rounds, desk.is_latest):
            notes = (note for feature in desk.screen.features for note in feature.notes(desk))
            self._notes = [n._replace(anchor=at) for n in notes if (at := desk.placed(n.anchor))]
            states = generation.hunk_states
            self.diff.annotate(self._notes, reading.viewed, states, noise_reasons(generation))
        if self.tab == "files":
            if self._seen["files"].changed(generation, self._notes):
                marks = Counter(note.anchor.path for note in self._notes)
                self.files.show(change, reading.viewed, generation.hunk_states, marks)
        elif self._seen["board"].changed(*self._board_sources()):
            was = self.subject
            self.board.show(self.items_of(self.tab))
            if self.subject != was and self.board.current:
                self.show_code(self.board.current)
        if review.id:
            self.progress.update(generation, change, reading.viewed)
        self._title()

    def on_resize(self) -> None:
        self._arrange()

    def on_descendant_focus(self) -> None:
        if self.in_diff != (self.screen.focused is self.diff):
            self.focus_diff(not self.in_diff)

    def on_diff_view_moved(self, event: DiffView.Moved) -> None:
        if self.in_diff:
            self.files.follow(event.place.path)
        self._title()
        self.desk.screen.update_lines()

    def on_diff_view_refused(self, event: DiffView.Refused) -> None:
        self.desk.screen.tell(event.reason)

    def on_file_tree_chosen(self, event: FileTree.Chosen) -> None:
        self.diff.go_to(Anchor(path=event.path))
        if event.opened:
            self.focus_diff()

    def _choose(self, item: Item) -> None:
        if item.key == FOLD:
            self._unfolded = not self._unfolded
            self.update()
        elif item.anchors:
            self.show_code(item)
            self.focus_diff()

    def _take_focus(self) -> None:
        self._arrange()
        self.screen.set_focus(self.diff if self.in_diff else self.side, scroll_visible=False)
        self.desk.screen.update_lines()

    def _arrange(self) -> None:
        self.set_class(self.app.size.width < NARROW, "narrow")
        for widget in (self.board, self.files):
            widget.display = widget is self.side and self.side_shows

    def _board_sources(self) -> tuple[object, ...]:
        review, generation = self.desk.review, self.desk.generation
        own = (review.id, review.run, review.asks, review.pull, self._unfolded, self.desk.is_latest)
        if self.tab == "asks":
            return (*own, review.reading.questions)
        marks = (review.reading.viewed, review.reading.dismissed, review.opinions)
        board = generation.boards[LENSES[TABS.index(self.tab)]]
        return (*own, generation.change, board, *marks)

    def _title(self) -> None:
        review, place = self.desk.review, self.diff.selection
        doing = review.activity.get(self.tab, "") if self.desk.is_latest else ""
        _set_titles(self.side, line(self.tab.title()), line(doing, MUTED))
        _set_titles(
            self.diff,
            line(place.path if place else ""),
            self.progress.label(place.hunk if place else None),
        )


def _set_titles(widget: Widget, title: Content, subtitle: Content) -> None:
    """Setting either repaints the whole widget."""
    if widget.border_title != (title.markup or None):
        widget.border_title = title or None
    if widget.border_subtitle != (subtitle.markup or None):
        widget.border_subtitle = subtitle or None
