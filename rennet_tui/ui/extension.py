"""How a feature adds to the app: actions, inline notes, banner lines and kinds of draft.

A feature is one `Extension`, listed in `features.py`:

    def press_round(desk: Desk) -> None:
        from rennet_tui.engine.rounds.running import run_round  # off the path to the first frame

        desk.run(run_round(desk.session), then=lambda _: desk.show_generation())

    ROUNDS = Extension("Rounds", actions=[Action("round", "r", "Run a round", press_round)])

Its actions get their bindings, remapping, help and palette entries from that one table. Everything
a handler needs is on the `Desk`. A RennetError that it raises is shown as a line.

Screens to open with `desk.open`, imported inside the handler: `screens.page.Page` (text that
follows the review), `screens.chooser.Chooser` (a filtered list), `screens.editor.Editor` (several
lines) and `screens.prompt.Prompt` (one line). `rows.py` has what they are filled with.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from rennet_tui.review.reading import Draft
    from rennet_tui.ui.desk import Desk
    from rennet_tui.ui.diff.view import Note
    from rennet_tui.ui.rows import Item


class Action(NamedTuple):
    id: str
    """Its name under `[keys]` in the settings."""
    keys: str
    """Comma-separated. Empty for an action that is only in the palette."""
    description: str
    handler: Callable[[Desk], object]
    stored: bool = True
    """It needs the stored review, and so waits until that is open."""


class Banner(NamedTuple):
    """A line above the panes."""

    text: str
    tone: Literal["info", "warning", "error"] = "info"
    offers: Sequence[tuple[str, str]] = ()
    """Action ids with a word for each. They are shown with the user's own keys."""


class Choice(NamedTuple):
    """One row of the picker."""

    kind: str
    title: str
    detail: str
    choose: Callable[[Desk], object]


def _nothing(_: Desk) -> tuple[()]:
    return ()


@dataclass(frozen=True)
class Extension:
    title: str
    """Its heading in the help."""
    actions: Sequence[Action] = ()
    notes: Callable[[Desk], Iterable[Note]] = _nothing
    """Drawn inline in the diff. Called whenever more than usage and activity has changed."""
    banners: Callable[[Desk], Iterable[Banner]] = _nothing
    """Called after every event, so it must be quick."""
    listed: Callable[[Desk], Iterable[Item]] = _nothing
    """Items for the Asks tab. An item's key is the id of its note."""
    savers: Mapping[str, Callable[[Desk, Draft], object]] = field(default_factory=dict)
    """What saving does, by the purpose of a draft that `desk.write` opened."""
    choices: Callable[[Desk], Iterable[Choice]] = _nothing
    """Targets for the picker. Called off the UI thread, so it may wait."""
