"""The open review as the screen has it, and all that an action's handler can do."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, TypeVar

from textual.screen import Screen

from rennet_tui.engine.background import Background, aside
from rennet_tui.engine.session import Session
from rennet_tui.review.anchors import Anchor, follow, line_anchor, moved_path
from rennet_tui.review.change import Change, Side
from rennet_tui.review.errors import RennetError
from rennet_tui.review.generations import Generation
from rennet_tui.review.model import Event
from rennet_tui.review.reading import Draft
from rennet_tui.review.settings import Settings
from rennet_tui.review.state import Review
from rennet_tui.ui.keys import Keys
from rennet_tui.ui.work import Work

if TYPE_CHECKING:
    from rennet_tui.engine.browsing import Commit
    from rennet_tui.engine.opening import Opening
    from rennet_tui.ui.review_screen import ReviewScreen

T = TypeVar("T")


class Desk:
    """Use it on the UI thread. Only `say` and `refresh` may be called from others."""

    def __init__(
        self,
        screen: ReviewScreen,
        preview: Review,
        settings: Settings,
        keys: Keys,
        background: Background,
    ) -> None:
        self.screen = screen
        self.keys = keys
        self.opened = asyncio.Event()
        self.outdated: Change | None = None
        """A change that the target was last seen to have moved on from."""
        self.installed: list[str] = []
        """Models that were found on this machine, when none was set."""
        self.undoing: list[tuple[str, Event]] = []
        """What each undo would say and emit, latest last."""
        self.query = ""
        self.commit: Commit | None = None
        """The one commit of the range that the diff shows, in place of the whole change."""
        self._preview, self._settings = preview, settings
        self._session: Session | None = None
        self._shown = len(preview.generations)
        self._work = Work(background, self.later)
        self._unsubscribe: Callable[[], None] = lambda: None

    @property
    def session(self) -> Session:
        if self._session is None:
            raise RennetError("The review is still opening. Try again in a moment.")
        return self._session

    @property
    def review(self) -> Review:
        """Until the stored review is open, a preview with no id."""
        return self._session.review if self._session else self._preview

    @property
    def settings(self) -> Settings:
        return self._session.settings if self._session else self._settings

    @property
    def generation(self) -> Generation:
        """The one on screen. A newer one never takes its place unasked."""
        return self.review.generations[self._shown - 1]

    @property
    def change(self) -> Change:
        """What the diff shows."""
        return self.commit.tree.change if self.commit else self.generation.change

    @property
    def lines(self) -> Callable[[str, Side], dict[int, str]]:
        """Reads a side of a file as the diff shows it."""
        return (self.commit.tree if self.commit else self.session.tree(self.generation)).lines

    @property
    def is_latest(self) -> bool:
        return self._shown == len(self.review.generations)

    @property
    def lacks_model(self) -> bool:
        return bool(self.review.run and self.review.run.lacks_model)

    @property
    def subject(self) -> str | None:
        """The id of the element, ask, question or thread under the cursor, in either pane."""
        return self.screen.panes.subject

    def anchor(self) -> Anchor:
        """The place under the cursor, in the latest generation."""
        self.require_latest()
        if (place := self.screen.panes.diff.selection) is None:
            raise RennetError("There is no code here.")
        if place.line is None:
            return self.follow(Anchor(path=place.path))
        lines = self.lines(place.path, place.side)
        here = line_anchor(self.change, lines, place.path, place.line, place.end_line, place.side)
        return self.follow(here) if self.commit else here

    def follow(self, anchor: Anchor) -> Anchor:
        """Where a place of an earlier generation, or of one commit, is in the latest."""
        latest = self.review.latest.change
        path = moved_path(anchor.path, self.change, latest)
        return follow(anchor, latest, path, self.session.tree().lines(path, anchor.side))

    def placed(self, anchor: Anchor) -> Anchor | None:
        """Where the diff shows a place of the generation. None if the commit shown lacks it."""
        if self.commit is None:
            return anchor
        if anchor.path not in self.change.by_path:
            return None
        found = follow(anchor, self.change, anchor.path, self.lines(anchor.path, anchor.side))
        return None if found.lost else found

    def require_latest(self) -> None:
        if not self.is_latest:
            key = self.keys.label("next-generation")
            raise RennetError(f"This generation is read-only. {key} steps to the latest.")

    def show_generation(self, number: int | None = None) -> None:
        """By default the latest."""
        self._shown, self.commit = number or len(self.review.generations), None
        self.screen.update()

    def show_commit(self, commit: Commit | None) -> None:
        self.commit = commit
        self.screen.update()

    def go_to(self, anchor: Anchor) -> None:
        """Shows the place in the diff, and puts the keys there."""
        self.screen.panes.reveal(anchor)
        self.screen.panes.focus_diff()

    def emit(self, *events: Event) -> None:
        self.session.emit(*events)
        self.screen.update()

    def run(
        self, work: Coroutine[Any, Any, T], then: Callable[[T], object] = lambda _: None
    ) -> Future[T]:
        """Runs it on the worker thread, and `then` on the UI's. A RennetError shows as a line.

        Wrap a blocking function in `aside`. Switching target or quitting cancels it.
        """
        return self._work.start(work, then)

    def later(self, function: Callable[[], object]) -> None:
        """Calls it on the UI thread. A RennetError shows as a line."""
        self.screen.call_later(self.attempt, function)

    def attempt(self, function: Callable[[], object]) -> None:
        try:
            function()
        except RennetError as error:
            self.screen.tell(str(error), error=True)

    def say(self, text: str, error: bool = False) -> None:
        """One line, in place of the key hints, until the next key."""
        self.screen.call_later(self.screen.tell, text, error)

    def refresh(self) -> None:
        """Redraws after a change that no event told of."""
        self.screen.post_message(self.screen.Changed())

    def open(self, screen: Screen[T], then: Callable[[T], object] = lambda _: None) -> None:
        """`then` gets the screen's result, unless it was closed without one."""

        def closed(result: T | None) -> None:
            if result is not None:
                self.attempt(lambda: then(result))

        self.screen.present(screen, closed)

    def write(self, draft: Draft) -> None:
        """Opens the editor. The text is stored as it is typed; saving calls its purpose's saver."""
        from rennet_tui.ui.commands.drafts import write

        write(self, draft)

    def switch(self, opening: Opening) -> None:
        """Moves on to another target's review. If that cannot be opened, this one stays."""
        self.say("Opening…")
        self.run(aside(opening.session), self.adopt)

    def adopt(self, session: Session) -> None:
        """Puts a review on screen, and starts whatever it lacks."""
        from rennet_tui.ui.attending import attend

        if self.review.phase == "working" and self._session:
            raise RennetError(f"A worker is running. {self.keys.label('stop')} stops it.")
        is_shown = (session.review.id, session.review.latest.number) == (
            self.review.id,
            self._shown,
        )
        if is_shown and self._session:
            raise RennetError("That review is the one on screen.")
        self.close()
        self._session, self._shown = session, len(session.review.generations)
        self.undoing, self.commit = [], None
        self._unsubscribe = session.subscribe(self._heard)
        self.opened.set()
        self.screen.tell("")
        self.screen.update()
        attend(self)

    def _heard(self, review: Review, _: Event) -> None:
        """On the emitting thread, which also counts the coverage so that no key waits for it."""
        _counted = review.latest.coverage
        self.refresh()

    def close(self) -> None:
        self._unsubscribe()
        self._unsubscribe = lambda: None
        self._work.cancel()
