"""An open review: each event is stored, then folded, then shown."""

from __future__ import annotations

import threading
import time
from collections.abc import Awaitable, Callable, Iterable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.secrets import scan_cache
from rennet_tui.review.anchors import Anchor
from rennet_tui.review.asks import AskAdded, AsksMarked
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.errors import RennetError
from rennet_tui.review.model import Event
from rennet_tui.review.pacing import give_way
from rennet_tui.review.reading import FindingDismissed, FindingRestored
from rennet_tui.review.runs import RunEnded
from rennet_tui.review.settings import Settings
from rennet_tui.review.state import CHECK_EVENTS, Review, ReviewOpened, fold
from rennet_tui.review.summary import summarize
from rennet_tui.store.lazy_generations import LazyGeneration
from rennet_tui.store.log import NewEvents, Store

if TYPE_CHECKING:
    from rennet_tui.changes.interdiff import Interdiff
    from rennet_tui.changes.tree.reader import Tree
    from rennet_tui.seats.prompt_context import PromptContext
    from rennet_tui.seats.resolver import Seats

T = TypeVar("T")
Listener = Callable[[Review, Event], object]

SUMMARIZED = (
    ReviewOpened, RunEnded, AskAdded, AsksMarked, FindingDismissed, FindingRestored, *CHECK_EVENTS,
)  # fmt: skip
"""The events that can change the review's row in `rennet list`."""


class Session:
    """One open review: its current state, its store, its settings, and what reads its code.

    The engine's functions take a session, and change the review only by calling `emit`. The screen
    and the command line read `review`, and `subscribe` to hear of changes. Any thread may use a
    session, and since `review` is immutable, reading it needs no lock.
    """

    def __init__(self, review_id: str, store: Store, settings: Settings) -> None:
        scan_cache.keep_in(store.folder)
        self.store = store
        self.settings = settings
        self.review = Review(id=review_id)
        self.trees: dict[int, Tree] = {}
        """Each generation's files, by its number. A fresh capture can read uncommitted work."""
        self.interdiffs: dict[tuple[int, int], Interdiff] = {}
        """The diffs between generations that have been computed, by their two numbers."""
        self.prompt_context: PromptContext | None = None
        """What the latest generation's prompts are built from, once a seat has needed it."""
        self._position = 0
        self._listeners: list[Listener] = []
        self._lock = threading.RLock()
        self._open()

    def emit(self, *events: Event) -> Review:
        """Stores the events, all or none, and returns the review with them applied."""
        if not events:
            return self.review
        give_way()
        with self._lock:
            self._fold(self.store.append(self.review.id, events, self._position))
            if self.review.generations and any(isinstance(e, SUMMARIZED) for e in events):
                self.store.index(summarize(self.review, time.time()))
            return self.review

    def refresh(self) -> Review:
        """Applies the events that other processes have stored since, and returns the review."""
        with self._lock:
            self._fold(self.store.read(self.review.id, self._position))
            return self.review

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Calls `listener` after each event, on the emitting thread. Call the result to stop."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def use(self, settings: Settings) -> None:
        """Switches to these settings for all later seats. What the budget has counted is kept."""
        self.settings = settings
        self.prompt_context = None
        if "seats" in self.__dict__:
            self.seats.settings = settings

    @cached_property
    def repository(self) -> Repository | None:
        """The review's git checkout. None for a patch given outside one, or once it is gone."""
        try:
            return Repository.find(Path(self.review.root))
        except RennetError:
            return None

    @cached_property
    def seats(self) -> Seats:
        """Gives each job its model, and counts the tokens that it uses."""
        from rennet_tui.seats.resolver import Seats

        def place() -> tuple[int, int]:
            return self.review.latest.number, len(self.review.rounds)

        return Seats(self.settings, self.emit, place, self.review.turns.values())

    async def closing_seats(self, work: Awaitable[T]) -> T:
        """Awaits the work, then closes the connections to models that it opened."""
        try:
            return await work
        finally:
            await self.seats.close()

    def tree(self, generation: Generation | None = None) -> Tree:
        """The captured files of a generation, by default the latest."""
        from rennet_tui.changes.tree.reader import Tree

        generation = generation or self.review.latest
        if generation.number not in self.trees:
            tree = Tree(generation.change, self.repository, self.store.blob, self.settings.exclude)
            self.trees[generation.number] = tree
        return self.trees[generation.number]

    def keep_files(self, tree: Tree) -> None:
        """Stores both sides of each changed file, so that the review outlives git's objects."""
        self.store.add_blobs(self.review.id, tree.blobs(self.store.blob_ids(self.review.id)))

    def keep_cited(self, anchors: Iterable[Anchor], tree: Tree | None = None) -> None:
        """Stores the unchanged files that these places are in, so that they can still be shown."""
        tree = tree or self.tree()
        paths = {anchor.path for anchor in anchors} - tree.change.by_path.keys()
        self.store.add_blobs(self.review.id, filter(None, map(tree.blob, paths)))

    def _open(self) -> None:
        """Folds the stored events. Earlier generations are left to load their boards on demand."""
        news, outlined = self.store.read_outline(self.review.id)
        self._fold(news)
        events = partial(self.store.read_generation, self.review.id)
        generations = self.review.generations
        earlier = (LazyGeneration.of(one, events) for one in generations[:outlined])
        self.review = self.review.replace(generations=(*earlier, *generations[outlined:]))

    def _fold(self, news: NewEvents) -> None:
        self._position = news.position
        for event in news.events:
            self.review = fold(self.review, event)
        for event in news.events:
            for listener in tuple(self._listeners):
                listener(self.review, event)
