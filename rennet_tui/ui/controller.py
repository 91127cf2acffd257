"""The controller: it owns the view's state, and is what every action works through."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from textual.actions import parse
from textual.app import App
from textual.screen import Screen

from rennet_tui.engine import api
from rennet_tui.review.anchors import Anchor, anchor_after_edits, follow, line_anchor, moved_path
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.change import Change
from rennet_tui.review.errors import RennetError
from rennet_tui.review.model import Event
from rennet_tui.review.preview import Preview
from rennet_tui.review.reading import Position
from rennet_tui.review.rounds import WorkerKind
from rennet_tui.review.state import Review
from rennet_tui.ui.diff.view import Place
from rennet_tui.ui.keys import ACTIONS, WORK_WHILE_OPENING, Keymap
from rennet_tui.ui.state import Notice, StateChanged, ViewState
from rennet_tui.ui.widgets.panes import Panes
from rennet_tui.ui.work import Autosave, Jobs

if TYPE_CHECKING:
    from rennet_tui.engine.api import Session

T = TypeVar("T")

FRAME_SECONDS = 0.08
"""The least time between two redraws for events, however fast seats stream."""
LONGEST_HOLD_SECONDS = 2
STILL_OPENING = "The review is still opening. Try again in a moment."


def _ignore(_: object) -> None:
    pass


class ReviewController:
    """Holds the open review and the `ViewState`, and sends that state down to whatever shows it.

    An action is a function of the controller, which it calls `ui`. It reads `state` and `panes`,
    calls `engine.api` with `session`, and may `update`, `say`, `open` a screen or `run` slow work.
    After any action or callback the screen is redrawn, and a RennetError shows as a line.

    Use it on the UI thread. Only `later` may be called from others.
    """

    def __init__(self, app: App[Any], preview: Preview, open_review: Callable[[], Session]) -> None:
        self.app = app
        self.keys = Keymap(preview.settings.keys)
        self._state = ViewState(preview.as_review(), preview.settings, self.keys, 1)
        self.panes = Panes(self._state)
        self.opened = asyncio.Event()
        self.undo_stack: list[tuple[str, Callable[[], object]]] = []
        """For each step that ctrl+z can take back: what to say, and the call that does it."""
        self.way_back: list[Callable[[], object]] = []
        """For each jump, the call that returns to where it began."""
        self.search_text = ""
        self.worker: WorkerKind | None = None
        """The worker that the user last chose for this review."""
        self.redraw_due = False
        self._open_review = open_review
        self._session: Session | None = None
        self._unsubscribe: Callable[[], None] = lambda: None
        self._jobs, self._autosave = Jobs(self.later), Autosave()
        self._mounting: list[Callable[[], Awaitable[object]]] = []
        self._notice = ""

    @property
    def session(self) -> Session:
        if self._session is None:
            raise RennetError(STILL_OPENING)
        return self._session

    @property
    def state(self) -> ViewState:
        state, session = self._state, self._session
        if session is None:
            return state
        review = session.review
        generation = review.generations[state.generation_number - 1]
        tree = state.commit.tree if state.commit else session.tree(generation)
        lines = state.since.edits.lines if state.since else tree.lines
        current = replace(state, review=review, settings=session.settings, lines=lines)
        return replace(current, dialog_open=len(self.app.screen_stack) > 1)

    @property
    def review(self) -> Review:
        return self._session.review if self._session else self._state.review

    def update(self, **fields: Any) -> None:
        """Sets fields of the `ViewState`, and redraws."""
        self._state = replace(self._state, **fields)
        self.redraw()

    def show_generation(self, number: int | None = None) -> None:
        """Shows a generation's whole change, by default the latest one's."""
        number = number or len(self.review.generations)
        api.mark_seen(self.session, number)
        self.update(generation_number=number, commit=None, since=None)

    def redraw(self) -> None:
        """The panes are updated at once, so that a key typed ahead finds them current."""
        self.redraw_due = False
        self.panes.show(self.state)
        for screen in self.app.screen_stack:
            if screen.is_mounted:  # one that is still opening will draw the state as it is then
                screen.post_message(StateChanged())

    def say(self, text: str, error: bool = False) -> None:
        """Shows one line in place of the key hints, until the next key."""
        if text or self._notice:
            self._notice = text
            for screen in self.app.screen_stack:
                screen.post_message(Notice(text, error))

    def show_error(self, error: RennetError) -> None:
        self.say(str(error), error=True)

    def selection(self) -> Place:
        """The lines, hunk or file under the diff's cursor."""
        if (place := self.panes.diff.selection) is None:
            raise RennetError("There is no code here.")
        return place

    def anchor(self) -> Anchor:
        """The selection, as an anchor in the latest generation."""
        self.require_latest()
        place, state = self.selection(), self.state
        if place.line is None or state.lines is None:
            return self.in_latest(Anchor(path=place.path))
        if state.since:
            return self.after_edits(place, state.change, state.generation)
        lines = state.lines(place.path, place.side)
        here = line_anchor(state.change, lines, place.path, place.line, place.end_line, place.side)
        return self.in_latest(here) if state.commit else here

    def after_edits(self, place: Place, edits: Change, generation: Generation) -> Anchor:
        """A place in the diff of the edits that led to `generation`, as an anchor in the latest."""
        at = Anchor(path=place.path, side=place.side, line=place.line, end_line=place.end_line)
        lines = self.session.tree(generation).lines(place.path)
        return self.in_latest(anchor_after_edits(at, edits, generation.change, lines))

    def in_latest(self, anchor: Anchor) -> Anchor:
        """Follows an anchor from an earlier generation, or from one commit, to the latest."""
        latest = self.review.latest.change
        path = moved_path(anchor.path, self.state.change, latest)
        return follow(anchor, latest, path, self.session.tree().lines(path, anchor.side))

    def require_latest(self) -> None:
        if not self.state.is_latest:
            key = self.keys.label("next-generation")
            raise RennetError(f"This generation is read-only. {key} steps to the latest.")

    def perform(self, name: str) -> None:
        """Runs the action, or the pane's key, that has this name in `keys.py`."""
        if name not in ACTIONS:
            return self.panes.run_key(name)
        if self._session is None and name not in WORK_WHILE_OPENING:
            return self.say(STILL_OPENING)
        module, function, arguments = parse(ACTIONS[name].action)
        handler = getattr(import_module(f"rennet_tui.ui.{module}"), function)
        return self.handle(lambda: handler(self, *arguments))

    def handle(self, function: Callable[[], object]) -> None:
        """Calls it as an action is called: its RennetError shows as a line, then all is redrawn."""
        with self.showing_errors():
            function()
        self.redraw()

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        try:
            yield
        except RennetError as error:
            self.show_error(error)

    def later(self, function: Callable[[], object]) -> None:
        """`handle`s the function on the UI thread. Any thread may call this."""
        # The app's own queue would not do: the key router holds it up while the review opens.
        self.panes.call_later(self.handle, function)

    def run(
        self,
        work: Callable[[Session], Awaitable[T]],
        then: Callable[[T], object] = _ignore,
        failed: Callable[[RennetError], object] | None = None,
        doing: str = "",
    ) -> None:
        """Awaits `work` on the worker thread, and gives its result to `then` on the UI thread.

        `doing` is said at once, and taken away when the work ends. Any error shows as a line,
        unless `failed` takes it. Leaving the review cancels the work.
        """

        def ending(callback: Callable[[Any], object], outcome: object) -> None:
            if self._notice == doing:
                self.say("")
            callback(outcome)

        start, failed = partial(work, self.session), failed or self.show_error
        self._jobs.start(start, partial(ending, then), partial(ending, failed))
        if doing:
            self.say(doing)

    def run_blocking(
        self,
        work: Callable[[Session], T],
        then: Callable[[T], object] = _ignore,
        failed: Callable[[RennetError], object] | None = None,
        doing: str = "",
    ) -> None:
        """`run`, for a plain function. It gets a thread of its own."""
        self.run(lambda session: api.run_in_thread(partial(work, session)), then, failed, doing)

    def autosave(self, save: Callable[[], object]) -> None:
        """Stores a text as it is typed, off the UI thread. Closing any screen finishes the save."""
        self._autosave.put(save)
        self.run_blocking(lambda _: self._autosave.flush())

    def finish_autosave(self) -> None:
        with self.showing_errors():
            self._autosave.flush()

    def open(
        self,
        screen: Screen[T],
        then: Callable[[T], object] = _ignore,
        cancelled: Callable[[], object] = lambda: None,
    ) -> None:
        """Opens a screen over this one. `then` gets its result, or else `cancelled` is called."""

        def closed(result: T | None) -> None:
            self.finish_autosave()
            self.handle(cancelled if result is None else partial(then, result))

        self._mounting.append(self.app.push_screen(screen, closed))

    def hold_keys_until(self, ready: asyncio.Event) -> None:
        """Keeps keys that are typed ahead for a screen that is still being filled."""
        self._mounting.append(lambda: asyncio.wait_for(ready.wait(), LONGEST_HOLD_SECONDS))

    async def screens_mounted(self) -> None:
        """Waits until each screen that was just opened is ready for keys."""
        while self._mounting:
            with suppress(TimeoutError):
                await self._mounting.pop()()

    def start(self) -> None:
        """Loads the review in the background and then shows it. If that fails, the app exits.

        Until then the screen shows a preview, which is only the diff.
        """
        self._jobs.start(lambda: api.run_in_thread(self._open_review), self._adopt, self.app.exit)

    def switch(self, load: Callable[[], Session]) -> None:
        """Moves on to another review. If that cannot be opened, this one stays."""
        self.run_blocking(lambda _: load(), self._adopt, doing="Opening…")

    def close(self) -> None:
        """Stores the reader's place and any half-typed text, and ends all background work."""
        self._unsubscribe()
        self._save_position()
        try:
            self._autosave.flush()  # an error ends the app with its line, as no screen is left
        finally:
            self._jobs.close()

    def _adopt(self, session: Session) -> None:
        """Puts a review on screen, and starts its watchers."""
        from rennet_tui.ui import watchers  # they import the engine

        review, number = session.review, session.review.latest.number
        if self._session and self.review.phase == "working":
            raise RennetError(f"A worker is running. {self.keys.label('stop')} stops it.")
        if self._session and (review.id, number) == (self.review.id, self._state.generation_number):
            raise RennetError("That review is the one on screen.")
        self._autosave.flush()
        self._save_position()
        has_moved = self._session is None and self.panes.has_moved
        self._unsubscribe()
        self._jobs.cancel()
        self._session, self._unsubscribe = session, session.subscribe(self._on_event)
        read = len(review.reports) if number in review.reading.seen else 0
        self._state = ViewState(review, session.settings, self.keys, number, reports_read=read)
        api.mark_seen(session, number)
        self.undo_stack, self.way_back, self.worker = [], [], None
        self.panes.show(self.state)
        if not has_moved:
            self.panes.resume(review.reading.position)
        self.opened.set()
        self.say("")

        def update(**fields: Any) -> None:
            self.later(lambda: self.update(**fields) if self._session is session else None)

        def report(error: RennetError) -> None:
            self.later(partial(self.show_error, error))

        for watcher in watchers.WATCHERS:
            self.run(partial(watchers.keep_running, watcher, update=update, report=report))

    def _save_position(self) -> None:
        panes = self.panes
        with suppress(RennetError):  # no code is shown, or the store is full: leave all the same
            item, anchor = panes.item and panes.item.key, self.anchor()
            position = Position(tab=panes.tab, item=item, in_diff=panes.in_diff, anchor=anchor)
            api.save_position(self.session, position)

    def _on_event(self, review: Review, _: Event) -> None:
        """Called on whichever thread emitted the event."""
        _cached = review.latest.coverage  # counted here, so that no key has to wait for it
        if not self.redraw_due:
            self.redraw_due = True
            self.panes.call_later(self.panes.set_timer, FRAME_SECONDS, self.redraw)
