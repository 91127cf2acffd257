"""The state that flows down from the controller to every screen and widget."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from textual.message import Message

from rennet_tui.review.anchors import Anchor, follow
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.change import Change, Side
from rennet_tui.review.reports import Report
from rennet_tui.review.settings import Settings
from rennet_tui.review.state import Review
from rennet_tui.ui.keys import Keymap

if TYPE_CHECKING:
    from rennet_tui.engine.api import Commit, Interdiff

LineSource = Callable[[str, Side], dict[int, str]]
"""Reads one side of a file, by path, as its lines by number."""


class Since(NamedTuple):
    """What has changed since an earlier generation, which has this number."""

    earlier: int
    edits: Interdiff


@dataclass(frozen=True)
class ViewState:
    """All that the screen shows: the review, and which part of it the user has chosen to see."""

    review: Review
    """Until the stored review is open, this is a preview with an empty `id`."""
    settings: Settings
    keys: Keymap
    generation_number: int
    """The generation on screen, from 1. A newer one never takes its place unasked."""
    commit: Commit | None = None
    """One commit of the range, which the diff shows in place of the whole change."""
    lines: LineSource | None = None
    """Reads the files of `change`. None while the review is opening."""
    since: Since | None = None
    """The edits that led to this generation, which the diff shows in place of the whole change."""
    outdated: Change | None = None
    """A captured change that the working tree or target no longer matches."""
    installed_models: Sequence[str] = ()
    """Models found on this machine, after a run failed because none was set."""
    reports_read: int = 0
    """The number of the last report that has been on screen."""
    dialog_open: bool = False

    @property
    def generation(self) -> Generation:
        return self.review.generations[self.generation_number - 1]

    @property
    def change(self) -> Change:
        """What the diff shows."""
        if self.since:
            return self.since.edits.change
        return self.commit.tree.change if self.commit else self.generation.change

    @property
    def is_latest(self) -> bool:
        return self.generation_number == len(self.review.generations)

    @property
    def unread_report(self) -> Report | None:
        """The report on the latest generation, until it has been on screen."""
        last = next(iter(self.review.reports[self.reports_read :][::-1]), None)
        return last if last and last.generation == len(self.review.generations) else None

    @property
    def lacks_model(self) -> bool:
        return bool(self.review.run and self.review.run.lacks_model)

    def replaced_by(self, text: str, anchor: Anchor) -> tuple[str, ...]:
        """The lines that a suggestion in this text would replace. Empty if it has none."""
        if "suggestion" not in text or not (self.lines and self.is_latest) or anchor.lost:
            return ()
        at = self.in_diff(anchor)
        lines = self.lines(at.path, at.side) if at and at.line else {}
        return tuple(lines.get(n, "").removesuffix("\r") for n in at.line_numbers) if at else ()

    def in_diff(self, anchor: Anchor) -> Anchor | None:
        """Where an anchor is in the diff. None if only a part is shown, and it lacks that code."""
        if self.since:
            if anchor.line is None:
                return anchor if anchor.path in self.change.by_path else None
            hunk = self.change.hunk_at(anchor.path, "new", anchor.line)
            return anchor.replace(hunk=hunk.id) if hunk and anchor.side == "new" else None
        if self.commit is None:
            return anchor
        if anchor.path not in self.change.by_path:
            return None
        lines = self.commit.tree.lines(anchor.path, anchor.side)
        found = follow(anchor, self.change, anchor.path, lines)
        return None if found.lost else found


class StateChanged(Message, bubble=False):
    """Tells a screen to draw the controller's state again. One stands for any number."""

    def can_replace(self, message: Message) -> bool:
        return isinstance(message, StateChanged)


@dataclass
class Notice(Message, bubble=False):
    """One line for a screen to show in place of its key hints. Empty text clears it."""

    text: str
    is_error: bool = False
