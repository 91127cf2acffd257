"""What the screen remembers about rounds for as long as a review is open."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from rennet_tui.engine.session import Session
from rennet_tui.review.rounds import WorkerKind
from rennet_tui.ui.desk import Desk


@dataclass
class Memory:
    worker: WorkerKind | None = None
    unread: int | None = None
    """The round whose report has not been on screen."""
    since: str = ""
    """What the diff is narrowed to, in words."""


_MEMORIES: WeakKeyDictionary[Session, Memory] = WeakKeyDictionary()


def memory_of(desk: Desk) -> Memory:
    return _MEMORIES.setdefault(desk.session, Memory())
