"""The changed files as a tree, with counts and reading state."""

from collections.abc import Mapping
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any, ClassVar, NamedTuple

from rich.cells import cell_len
from textual import events
from textual.binding import BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from rennet_tui.review.boards.generations import HunkState
from rennet_tui.review.change import Change, FileChange
from rennet_tui.review.text import counted, one_line
from rennet_tui.ui.diff.cells import clipped
from rennet_tui.ui.diff.paint import STATES, STATUSES, Palette, counts, spread
from rennet_tui.ui.keys import FILE_TREE_KEYS, LIST_KEYS, MOVEMENT_KEYS
from rennet_tui.ui.memo import KEPT_CHANGES, Memo


class Entry(NamedTuple):
    path: str
    """The path of a folder ends in a slash."""
    name: str
    depth: int
    files: list[FileChange]

    @property
    def is_folder(self) -> bool:
        return self.path.endswith("/")


def entries(files: list[FileChange], under: str = "", depth: int = 0) -> list[Entry]:
    """Folders and files in diff order. A folder that holds only a folder shares its row."""
    groups: dict[str, list[FileChange]] = {}
    for file in files:
        groups.setdefault(file.path[: file.path.find("/", len(under)) + 1 or None], []).append(file)
    listed = []
    for path, group in groups.items():
        if not path.endswith("/"):
            listed.append(Entry(path, path[len(under) :], depth, group))
            continue
        shared = commonprefix([file.path for file in group])  # noqa: RUF071
        path = shared[: shared.rfind("/") + 1]
        listed += [Entry(path, path[len(under) :], depth, group), *entries(group, path, depth + 1)]
    return listed


class FileTree(ScrollView, can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False
    DEFAULT_CSS = """
    FileTree {
        background: $background;
        overflow: hidden auto;
        scrollbar-size-vertical: 1;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [*MOVEMENT_KEYS, *LIST_KEYS, *FILE_TREE_KEYS]

    @dataclass
    class Chosen(Message):
        """The user moved onto a file."""

        path: str
        opened: bool = False
        """They pressed enter on it."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._change: Change | None = None
        self._viewed: frozenset[str] = frozenset()
        self._states: Mapping[str, HunkState] = {}
        self._marks: Mapping[str, int] = {}
        self._list_all = Memo(lambda change: entries(list(change.files)), KEPT_CHANGES)
        self._all: list[Entry] = []
        self._entries: list[Entry] = []
        self._folded: set[str] = set()
        self._cursor = 0
        self._palette: Palette | None = None

    def show(
        self,
        change: Change,
        viewed: frozenset[str],
        states: Mapping[str, HunkState],
        marks: Mapping[str, int],
    ) -> None:
        """`marks` counts the notes on each file."""
        if change is not self._change:
            self._change, self._all = change, self._list_all(change)
            self._list()
        if (viewed, states, marks) != (self._viewed, self._states, self._marks):
            self._viewed, self._states, self._marks = viewed, states, marks
            self.refresh()

    def follow(self, path: str) -> None:
        """Puts the cursor on this file, or on the folded folder that holds it."""
        if path != self.path:
            for index, entry in enumerate(self._entries):
                if entry.path == path or (
                    entry.path in self._folded and path.startswith(entry.path)
                ):
                    self._place(index)
                    return

    @property
    def path(self) -> str | None:
        """The file under the cursor, or the folder with a slash at its end."""
        return self._entries[self._cursor].path if self._entries else None

    @property
    def hunks(self) -> tuple[str, ...]:
        """The ids of the hunks in the file or folder under the cursor."""
        files = self._entries[self._cursor].files if self._entries else []
        return tuple(hunk.id for file in files for hunk in file.hunks)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._palette = None

    def render_line(self, y: int) -> Strip:
        if self._palette is None:
            self._palette = Palette(self.app, self.background_colors[1])
        index, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        if index >= len(self._entries):
            return Strip.blank(width, self._palette.style())
        entry, here = self._entries[index], index == self._cursor
        paper = ("cursor" if self.has_focus else "resting") if here else ""
        edge = ("▶" if self.has_focus else "▷") if here else " "
        closed, name = entry.path in self._folded, one_line(entry.name)
        if entry.is_folder and not closed:
            badge, ink, right = ("▾", "faint"), "muted", []
        else:
            state, marks = self._state(entry), sum(self._marks.get(f.path, 0) for f in entry.files)
            badge = ("▸", "muted") if closed else STATUSES[entry.files[0].status]
            ink = "faint" if state in ("viewed", "noise") else "text"
            sizes = counts(
                *map(sum, zip(*((f.additions, f.deletions) for f in entry.files), strict=True))
            )
            words, state_ink = STATES.get(state, (" ", "text"))
            right = [
                (f" ●{marks}" if marks else "", "finding"),
                *([(f" {counted(len(entry.files), 'file')}", "faint")] if closed else sizes),
                (f" {words[0]} ", state_ink),
            ]
        indent = " " * min(entry.depth * (2 if width > 44 else 1), width // 4)
        room = width - len(indent) - 3 - sum(cell_len(text) for text, _ in right)
        name = clipped(name, room, keep_end=entry.is_folder)
        left = [(edge + indent, "cursor"), badge, (f" {name}", f"{ink} bold" if here else ink)]
        return spread(self._palette, left, right, width, paper)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return bool(self._entries)

    def action_move(self, rows: int) -> None:
        self._place(max(0, min(self._cursor + rows, len(self._entries) - 1)))
        entry = self._entries[self._cursor]
        if not entry.is_folder:
            self.post_message(self.Chosen(entry.path))

    def action_page(self, pages: float) -> None:
        self.action_move(int(pages * self.size.height))

    def action_end(self, step: int) -> None:
        self.action_move(step * len(self._entries))

    def action_open(self) -> None:
        entry = self._entries[self._cursor]
        if entry.is_folder:
            self._folded ^= {entry.path}
            self._list()
        else:
            self.post_message(self.Chosen(entry.path, opened=True))

    def action_fold(self) -> None:
        """Folds the nearest open folder at or above the cursor."""
        path = self._entries[self._cursor].path
        for index in range(self._cursor, -1, -1):
            entry = self._entries[index]
            if entry.is_folder and entry.path not in self._folded and path.startswith(entry.path):
                self._place(index)
                self.action_open()
                return

    def action_unfold(self) -> None:
        if self.path in self._folded:
            self.action_open()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and (index := offset.y + self.scroll_offset.y) < len(self._entries):
            self.action_move(index - self._cursor)
            if self._entries[index].is_folder or event.chain > 1:
                self.action_open()

    def on_resize(self) -> None:
        self._place(self._cursor)

    def _state(self, entry: Entry) -> str:
        """The most pressing state among the unviewed hunks of a file or folder."""
        hunks = (hunk.id for file in entry.files for hunk in file.hunks)
        states = {self._states.get(hunk, "") for hunk in hunks if hunk not in self._viewed}
        pressing = next((state for state in ("unexplained", "unread") if state in states), "")
        return "viewed" if not states else "noise" if states == {"noise"} else pressing

    def _list(self) -> None:
        path, closed = self.path, tuple(self._folded)
        shown = (entry for entry in self._all if not entry.path[:-1].startswith(closed))
        self._entries = list(shown) if closed else self._all
        self._cursor = next((n for n, entry in enumerate(self._entries) if entry.path == path), 0)
        self.virtual_size = Size(0, len(self._entries))
        self.refresh()

    def _place(self, index: int) -> None:
        self.refresh_line(self._cursor)
        self._cursor = index
        self.refresh_line(index)
        if self.is_mounted and self.size:
            self.scroll_to_region(Region(0, max(0, index - 1), 1, 3), animate=False, immediate=True)
