"""The two panes: a board, the files or the asks beside the diff, or above it when narrow."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from textual.actions import SkipAction, parse
from textual.app import ComposeResult
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from rennet_tui.review.anchors import Anchor, follow, hunk_anchor
from rennet_tui.review.boards.elements import LENSES
from rennet_tui.review.boards.guided_read import Step
from rennet_tui.review.reading import Position
from rennet_tui.ui.boards.asks import ask_items
from rennet_tui.ui.boards.board import FOLD, board_items
from rennet_tui.ui.boards.notes import inline_notes, noise_reasons
from rennet_tui.ui.diff.view import DiffView, Note, Place
from rennet_tui.ui.keys import PANE_KEYS, TABS
from rennet_tui.ui.memo import KEPT_CHANGES, ChangeDetector, Memo
from rennet_tui.ui.rows import Item, dotted, line
from rennet_tui.ui.state import ViewState
from rennet_tui.ui.themes import MUTED, WARN
from rennet_tui.ui.widgets.file_tree import FileTree
from rennet_tui.ui.widgets.item_list import ItemList
from rennet_tui.ui.widgets.progress import ReadingProgress

NARROW = 110
"""Columns below which the panes do not fit side by side."""
SIDE_COLUMNS, SIDE_SHARE, STACKED_SHARE = 56, 0.38, 0.55
"""The board's size until the user changes it: the less of two beside the diff, and above it."""
RESIZE_STEP, LEAST_SHARE, MOST_SHARE = 0.05, 0.15, 0.8


class Cursor(NamedTuple):
    """Where the user is in the panes."""

    tab: str = "sequence"
    in_diff: bool = True
    subject: str | None = None
    """The id of the element, ask, question or thread under the cursor, in either pane."""


class Panes(Widget):
    """Shows the state that it is given, and keeps its two sides in step with each other."""

    BLANK = True
    DEFAULT_CSS = """
    Panes { height: 1fr; layout: horizontal; }
    Panes > * { height: 1fr; border: round $border-blurred; border-title-color: $foreground;
                background: $background; }
    Panes > *:focus { border: round $primary; border-title-style: bold; }
    Panes > DiffView { width: 1fr; }
    Panes.narrow { layout: vertical; }
    """

    class Moved(Message):
        """The tab, the pane with the keys, or what is under the cursor has changed."""

        def can_replace(self, message: Message) -> bool:
            return isinstance(message, Panes.Moved)

    @dataclass
    class WholeChangeNeeded(Message):
        """The diff shows a part of the change that lacks the code that the user wants to see."""

        anchor: Anchor
        cited: Sequence[Anchor] | None

    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self.state = state
        self.tab, self.in_diff = "sequence", True
        self.diff, self.files, self.board = DiffView(), FileTree(), ItemList()
        self.citations: dict[str, int] = {}
        """By an item's key, the index of the citation that the diff shows."""
        self.progress = ReadingProgress()
        self._unfolded = False
        self._last_key_in_tab: dict[str, str] = {}
        self._inputs: defaultdict[str, ChangeDetector] = defaultdict(ChangeDetector)
        self._notes: list[Note] = []
        self._noise = Memo(noise_reasons, KEPT_CHANGES)
        self._opened_at: Place | None = None
        """Where the guided read began. A new order moves it, unless the user has moved."""
        self._zoomed = False
        self._added_share = 0.0
        self.diff.split, self.diff.wrap = state.settings.layout == "split", state.settings.wrap

    def compose(self) -> ComposeResult:
        self._arrange()
        yield from (self.board, self.files, self.diff)

    @property
    def side(self) -> Widget:
        return self.files if self.tab == "files" else self.board

    @property
    def side_shows(self) -> bool:
        return not self.in_diff or self.is_side_by_side

    @property
    def is_side_by_side(self) -> bool:
        return self.app.size.width >= NARROW and not self._zoomed

    @property
    def has_moved(self) -> bool:
        """Whether the user has left the top of the diff, where the first frame puts them."""
        place, files = self.diff.selection, self.state.change.files
        is_at_top = not (place and files) or (place.path, place.line) == (files[0].path, None)
        return not (self.in_diff and is_at_top)

    @property
    def item(self) -> Item | None:
        """The current item of the open tab, even while the keys are in the diff."""
        return None if self.tab == "files" else self.board.current

    @property
    def subject(self) -> str | None:
        """The id of the element, ask, question or thread under the cursor, in either pane."""
        if self.in_diff:
            return None if self.diff.selecting else self.diff.note
        return self.item.key if self.item else None

    def open_tab(self, tab: str, key: str | None = None, focus: bool = True) -> None:
        """Opens a tab at the item with this key. With `focus`, the keys go there too."""
        if self.item and self.item.key:
            self._last_key_in_tab[self.tab] = self.item.key
        self.tab = tab
        if tab != "files":
            self.board.show(self._items(), start_at=key or self._last_key_in_tab.get(tab, ""))
            self._inputs["board"].changed(*self._board_inputs())
        self.in_diff = self.in_diff and not focus
        self._take_focus()
        self.show(self.state)
        if tab == "files" and self.diff.selection:
            self.files.follow(self.diff.selection.path)
        if self.item and focus:
            self.show_code(self.item)

    def open_element(self, key: str) -> None:
        """Opens the tab that lists this element, ask, question or thread, with the cursor on it."""
        boards = self.state.generation.boards
        tab = next((t for t in LENSES if any(e.id == key for e in boards[t].elements)), "asks")
        element = self.state.generation.elements.get(key)
        if key in self.state.review.reading.dismissed or (element and element.is_ruled_out):
            self._unfolded = True
        self.open_tab(tab, key)

    def resume(self, left_at: Position | None) -> None:
        """Goes back to where the reader left off, or else to the first hunk that is not viewed."""
        state = self.state
        if left_at and state.lines and (path := left_at.anchor.path) in state.change.by_path:
            self.in_diff = left_at.in_diff
            self.open_tab(left_at.tab, left_at.item, focus=False)
            lines = state.lines(path, left_at.anchor.side)
            at = follow(left_at.anchor, state.change, path, lines).replace(lost=False)
            self.reveal(at, self.item.anchors if self.item else ())
            self.files.follow(path)
        elif first := self.progress.first_unviewed(state.review.reading.viewed):
            self.show_step(*first)
            self._opened_at = self.diff.selection

    def show_step(self, step: Step, hunk: str) -> None:
        """Shows a hunk of the guided read in the diff, and its step on the Sequence board."""
        if self.tab == "sequence" and step.element:
            self.board.move_to(step.element)
        anchors = [hunk_anchor(*self.state.change.by_hunk[one]) for one in step.hunks]
        self.diff.cite(anchors)
        self.diff.go_to(anchors[step.hunks.index(hunk)], from_start=True)

    def toggle_zoom(self) -> None:
        self._zoomed = not self._zoomed
        self._take_focus()

    def resize_side(self, steps: int) -> None:
        """Gives the board more of the screen, or less."""
        share = self._share()
        wanted = min(max(share + steps * RESIZE_STEP, LEAST_SHARE), MOST_SHARE)
        self._added_share, self._zoomed = self._added_share + wanted - share, False
        self._take_focus()

    def focus_diff(self, wanted: bool = True) -> None:
        self.in_diff = wanted
        self._take_focus()

    def go_to(self, anchor: Anchor) -> None:
        """Shows this code in the diff, and puts the keys there."""
        self.reveal(anchor)
        self.focus_diff()

    def reveal(self, anchor: Anchor, cited: Sequence[Anchor] | None = None) -> None:
        """Scrolls the diff to this code. If given, `cited` replaces the marks in the gutter."""
        if (found := self.state.in_diff(anchor)) is None:
            self.post_message(self.WholeChangeNeeded(anchor, cited))
            return
        self.diff.go_to(found)
        if cited is not None:
            self.diff.cite(filter(None, map(self.state.in_diff, cited)))

    def show_code(self, item: Item) -> None:
        """Scrolls the diff to the item's current citation, and marks all that it cites."""
        if anchors := item.anchors:
            self.reveal(anchors[self.citations.get(item.key or "", 0) % len(anchors)], anchors)
        else:
            self.diff.cite(())
        self._moved()

    def run_key(self, name: str) -> None:
        """Runs one of `PANE_KEYS` in the pane that has the keys, or else in the diff."""
        binding = PANE_KEYS[name]
        widget = self.side if not self.in_diff and binding in self.side.BINDINGS else self.diff
        _, action, arguments = parse(binding.action)
        if binding in widget.BINDINGS and widget.check_action(action, arguments):
            self.focus_diff(widget is self.diff)
            with suppress(SkipAction):
                getattr(widget, f"action_{action}")(*arguments)

    def show(self, state: ViewState) -> None:
        """Redraws only the parts whose inputs have changed."""
        self.state = state
        review, generation = state.review, state.generation
        reading, change = review.reading, state.change
        if self._inputs["generation"].changed(generation.change):
            self.citations.clear()
        if self._inputs["change"].changed(change, review.id):
            self.diff.show(change, state.lines)
            self._opened_at = None
        parts = (reading.viewed, reading.dismissed, reading.questions, review.asks, review.pull)
        if self._inputs["notes"].changed(
            review.agent,
            change,
            generation,
            *parts,
            reading.lines_left,
            review.rounds,
            state.is_latest,
        ):
            self._notes = list(inline_notes(state))
            states, left = generation.hunk_states, reading.lines_left if state.is_latest else {}
            self.diff.annotate(self._notes, reading.viewed, states, self._noise(generation), left)
        if self.tab == "files":
            if self._inputs["files"].changed(generation, self._notes):
                marks = Counter(note.anchor.path for note in self._notes)
                self.files.show(change, reading.viewed, generation.hunk_states, marks)
        elif self._inputs["board"].changed(*self._board_inputs()):
            was = self.subject
            self.board.show(self._items())
            if self.subject != was and self.board.current:
                self.show_code(self.board.current)
        if review.id:
            self.progress.update(generation, change, reading.viewed)
            if self._inputs["steps"].changed(self.progress.steps) and self._is_where_it_opened():
                self.resume(None)
            self._follow_diff()
        self._update_titles()

    def on_resize(self) -> None:
        self._arrange()

    def on_descendant_focus(self) -> None:
        if self.in_diff != (self.screen.focused is self.diff):
            self.focus_diff(not self.in_diff)

    def on_diff_view_moved(self, event: DiffView.Moved) -> None:
        if self.in_diff:
            self.files.follow(event.place.path)
            self._follow_diff()
        self._moved()

    def on_file_tree_chosen(self, event: FileTree.Chosen) -> None:
        self.diff.go_to(Anchor(path=event.path))
        if event.opened:
            self.focus_diff()

    def on_item_list_highlighted(self, event: ItemList.Highlighted) -> None:
        self.show_code(event.item)

    def on_item_list_opened(self, event: ItemList.Opened) -> None:
        item = event.item
        if item.key == FOLD:
            self._unfolded = not self._unfolded
            self.show(self.state)
        elif item.anchors:
            self.show_code(item)
            self.focus_diff()

    def _is_where_it_opened(self) -> bool:
        is_reading = self.in_diff and not (self.state.dialog_open or self.diff.selecting)
        return is_reading and self._opened_at is not None and self._opened_at == self.diff.selection

    def _follow_diff(self) -> None:
        """Keeps the Sequence board's cursor on the step that the diff's cursor is in."""
        place = self.diff.selection if self.in_diff and self.tab == "sequence" else None
        file, item = place and self.state.change.by_path.get(place.path), self.item
        if not (place and file and item):
            return
        hunk = place.hunk if place.line else file.hunks[0].id
        index = self.progress.step_of.get(hunk or "")
        key = None if index is None else self.progress.steps[index].element
        if key and key != item.key and all(at.hunk != hunk for at in item.anchors):
            self.board.move_to(key)

    def _moved(self) -> None:
        self._update_titles()
        self.post_message(self.Moved())

    def _items(self) -> list[Item]:
        if self.tab == "asks":
            return ask_items(self.state)
        lens, state = LENSES[TABS.index(self.tab)], self.state
        return board_items(state.review, state.generation, lens, self.citations, self._unfolded)

    def _take_focus(self) -> None:
        self._arrange()
        self.screen.set_focus(self.diff if self.in_diff else self.side, scroll_visible=False)
        self.post_message(self.Moved())

    def _arrange(self) -> None:
        is_narrow = self.app.size.width < NARROW
        self.set_class(is_narrow, "narrow")
        self.diff.display = self.in_diff or not self._zoomed
        size = f"{self._share():.0%}" if self.diff.display else "100%"
        for widget in (self.board, self.files):
            widget.display = widget is self.side and self.side_shows
            widget.styles.width = "100%" if is_narrow else size
            widget.styles.height = size if is_narrow else "100%"

    def _share(self) -> float:
        """How much of the width the board has, or when narrow of the height."""
        width = self.app.size.width
        usual = STACKED_SHARE if width < NARROW else min(SIDE_SHARE, SIDE_COLUMNS / width)
        return min(max(usual + self._added_share, LEAST_SHARE), MOST_SHARE)

    def _board_inputs(self) -> tuple[object, ...]:
        review, generation = self.state.review, self.state.generation
        own = (
            review.id,
            review.run,
            review.asks,
            review.pull,
            self._unfolded,
            self.state.is_latest,
        )
        if self.tab == "asks":
            return (*own, review.reading.questions, self.state.change)
        marks = (review.reading.viewed, review.reading.dismissed, review.opinions, review.agent)
        board = generation.boards[LENSES[TABS.index(self.tab)]]
        return (*own, generation.change, board, *marks)

    def _update_titles(self) -> None:
        review, place = self.state.review, self.diff.selection
        doing = review.activity.get(self.tab, "") if self.state.is_latest else ""
        ignoring = line("whitespace ignored", WARN) if self.diff.no_whitespace else None
        _set_titles(self.side, line(self.tab.title()), line(doing, MUTED))
        _set_titles(
            self.diff,
            dotted(line(place.path if place else ""), ignoring),
            self.progress.label(place.hunk if place else None),
        )


def _set_titles(widget: Widget, title: Content, subtitle: Content) -> None:
    """Sets a border's titles only if they differ, since setting one repaints the whole widget."""
    if widget.border_title != (title.markup or None):
        widget.border_title = title or None
    if widget.border_subtitle != (subtitle.markup or None):
        widget.border_subtitle = subtitle or None
