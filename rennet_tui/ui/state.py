"""The state that flows down from the controller to every screen and widget."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from textual.message import Message

from rennet_tui.review.anchors import Anchor, follow
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.change import Change, Side
from rennet_tui.review.settings import Settings
from rennet_tui.review.state import Review
from rennet_tui.ui.keys import Keymap

if TYPE_CHECKING:
    from rennet_tui.engine.api import Commit

LineSource = Callable[[str, Side], dict[int, str]]
"""Reads one side of a file, by path, as its lines by number."""


class Narrowing(NamedTuple):
    """Limits the diff to some hunks of a change. `description` is the banner that says so."""

    change: Change
    hunks: Sequence[str]
    description: str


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
    narrowing: Narrowing | None = None
    outdated: Change | None = None
    """A captured change that the working tree or target no longer matches."""
    installed_models: Sequence[str] = ()
    """Models found on this machine, after a run failed because none was set."""
    unread_round: int | None = None
    """The number of a round whose report has not been on screen yet."""
    dialog_open: bool = False

    @property
    def generation(self) -> Generation:
        return self.review.generations[self.generation_number - 1]

    @property
    def change(self) -> Change:
        """What the diff shows."""
        return self.commit.tree.change if self.commit else self.generation.change

    @property
    def is_latest(self) -> bool:
        return self.generation_number == len(self.review.generations)

    @property
    def lacks_model(self) -> bool:
        return bool(self.review.run and self.review.run.lacks_model)

    def in_diff(self, anchor: Anchor) -> Anchor | None:
        """Where an anchor is in the diff. None if one commit is shown, and it lacks that code."""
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
