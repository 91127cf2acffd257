"""Opens the review of a target, and starts a generation whenever the target has moved."""

import hashlib
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from rennet_tui.changes.capture import Capture, capture
from rennet_tui.changes.repository import Repository
from rennet_tui.engine.claims import BusyError, claim, recover
from rennet_tui.engine.rounds.following import still_followed
from rennet_tui.engine.session import Session
from rennet_tui.engine.settings import data_folder
from rennet_tui.review.anchors import relocated
from rennet_tui.review.boards import LENSES, Board
from rennet_tui.review.carry import first_boards, same_hunks
from rennet_tui.review.change import Change, Target
from rennet_tui.review.errors import RennetError
from rennet_tui.review.generations import Generation, GenerationStarted
from rennet_tui.review.reading import HunksViewed
from rennet_tui.review.rounds import open_round
from rennet_tui.review.settings import Settings
from rennet_tui.review.state import Review, ReviewOpened, TargetFollowed
from rennet_tui.store.log import Store

if TYPE_CHECKING:
    from rennet_tui.engine.pulls.resolving import ResolvedPull

CLAIM_PATIENCE_SECONDS = 0.2
CLAIM_TRIES = 25


class Opening:
    """`preview` gives a diff to show at once; `session` does the rest."""

    def __init__(
        self,
        target: Target,
        settings: Settings,
        *,
        patch: bytes | None = None,
        fresh: bool = False,
        folder: Path | None = None,
    ) -> None:
        self.target = target
        self.settings = settings
        self._patch = patch
        self.fresh = fresh
        self._folder = folder or Path.cwd()
        self._captured: Capture | None = None

    @cached_property
    def repository(self) -> Repository | None:
        try:
            return Repository.find(self._folder)
        except RennetError:
            if self.target.kind == "patch":
                return None
            raise

    @cached_property
    def _pull(self) -> "ResolvedPull | None":
        if self.target.kind != "pull" or self.repository is None:
            return None
        from rennet_tui.engine.pulls.resolving import ResolvedPull

        return ResolvedPull(self.target, self.repository)

    def preview(self) -> Review:
        """Not stored, and with empty boards. Of a huge change it holds only the first files."""
        self._captured = self._captured or self._capture(preview=True)
        boards = dict.fromkeys(LENSES, Board())
        generation = Generation(number=1, change=self._captured.change, boards=boards)
        return Review(id="", target=self.target, generations=(generation,))

    def captured(self) -> Capture:
        if self._captured is None or self._captured.partial:
            self._captured = self._capture(preview=False)
        return self._captured

    def locate(self) -> tuple[Session, Capture]:
        """The target's review as stored, which may be empty, and what it now comes to."""
        captured = self.captured()
        root = self.repository.root if self.repository else self._folder
        name = "\0".join([str(root), captured.key, *self.target.paths])
        review_id = hashlib.sha256(name.encode("utf-8", "replace")).hexdigest()[:8]
        session = Session(review_id, Store(data_folder()), self.settings)
        session.repository = self.repository
        return session, self.unless_followed(session, captured)

    def session(self) -> Session:
        """The stored review, on a generation of the target as it is now. No model is called."""
        session, captured = self.locate()
        root = self.repository.root if self.repository else self._folder
        branch = self.repository.branch if self.repository else ""
        recover(session)
        if open_round(session.review.rounds):
            branch = session.review.branch  # the round belongs to that branch's working tree
        elif session.review.follows and branch != session.review.branch:
            session.emit(TargetFollowed(follows=None))
        session.emit(ReviewOpened(root=str(root), branch=branch, target=self.target))
        if not open_round(session.review.rounds):
            self.advance(session, captured)
        return session

    def advance(self, session: Session, captured: Capture) -> None:
        _advance(session, captured, self.fresh)
        session.emit(*self._pull.news(session.review, captured) if self._pull else ())

    def unless_followed(self, session: Session, captured: Capture) -> Capture:
        pushed = self._pull and self._pull.was_pushed_to(session.review)
        return capture_now(session) if _followed(session) and not pushed else captured

    def _capture(self, preview: bool) -> Capture:
        if self._pull:
            return self._pull.capture(self.settings.exclude, preview)
        return _capture(self.target, self.repository, self.settings, self._patch, preview)


def capture_now(session: Session) -> Capture:
    if session.review.target.kind == "pull":
        from rennet_tui.engine.pulls.resolving import capture_known

        return capture_known(session, _followed(session))
    target = _followed(session) or session.review.target
    return _capture(target, session.repository, session.settings)


def has_moved(session: Session) -> bool:
    """Whether the code under an open review has changed. No forge is asked."""
    if session.review.target.kind == "pull" and session.review.pull and session.review.pull.pushed:
        return True
    target = _followed(session) or session.review.target
    if target.kind in ("patch", "pull") or not _on_own_branch(session):
        return False
    return capture_now(session).change.files != session.review.latest.change.files


def is_checked_out(session: Session) -> bool:
    """Whether the working tree holds the reviewed code."""
    change = session.review.latest.change
    if session.repository is None or change.head is None:
        return False
    target = Target(kind="worktree", base=change.base, paths=session.review.target.paths)
    return _capture(target, session.repository, session.settings).change.files == change.files


def recapture(session: Session) -> None:
    """Moves an open review on to its target as it is now."""
    if session.review.target.kind == "pull":
        opening = Opening(session.review.target, session.settings, folder=Path(session.review.root))
        return opening.advance(session, opening.unless_followed(session, opening.captured()))
    if not _on_own_branch(session):
        raise RennetError(f"This review was made from {session.review.branch}. Switch back first.")
    return _advance(session, capture_now(session), fresh=False)


def start_generation(session: Session, captured: Capture, fresh: bool = False) -> None:
    """Starts one unless the latest holds this very change. The caller has the claim."""
    if fresh or not holds(session, captured):
        # Only a first draft of committed work is sure to follow, and to store them as it runs.
        if captured.change.uncommitted or session.review.generations or not captured.change.sent:
            session.keep_files(captured.tree)
        started = next_generation(session, captured, fresh)
        cited = [c for b in started.boards.values() for e in b.elements for c in e.citations]
        session.keep_cited([*cited, *started.moved_asks.values()], captured.tree)
        session.trees[len(session.review.generations) + 1] = captured.tree
        session.emit(*_unviewed(session.review, captured.change), started)


def next_generation(session: Session, captured: Capture, fresh: bool) -> GenerationStarted:
    from rennet_tui.changes.rules import rule_elements

    review, change = session.review, captured.change
    before = review.latest.change if review.generations else Change()
    relocate = partial(relocated, before=before, after=change, lines=cache(captured.tree.lines))
    threads = review.pull.threads if review.pull else ()
    return GenerationStarted(
        change=change,
        boards=first_boards(review, change, rule_elements(change), relocate, fresh),
        moved_asks={key: relocate(ask.anchor) for key, ask in review.asks.items()},
        moved_threads={thread.id: relocate(thread.anchor) for thread in threads},
    )


def _unviewed(review: Review, change: Change) -> list[HunksViewed]:
    """A hunk whose lines were only moved keeps its id, but has to be read again."""
    if not review.reading.viewed:
        return []
    before = review.latest.change
    both = review.reading.viewed.intersection(before.by_hunk, change.by_hunk)
    moved = both - same_hunks(before, change)
    return [HunksViewed(hunks=tuple(sorted(moved)), viewed=False)] if moved else []


def _advance(session: Session, captured: Capture, fresh: bool) -> None:
    """Another process may be opening the same change: then its generation serves both."""
    for tries_left in reversed(range(CLAIM_TRIES)):
        if not fresh and holds(session, captured):
            session.trees[session.review.latest.number] = captured.tree
            return
        try:
            with claim(session, CLAIM_PATIENCE_SECONDS):
                start_generation(session, captured, fresh)
                return
        except BusyError:
            if not tries_left:
                raise
            session.refresh()


def _capture(
    target: Target,
    repository: Repository | None,
    settings: Settings,
    patch: bytes | None = None,
    preview: bool = False,
) -> Capture:
    return capture(target, repository, exclude=settings.exclude, patch=patch, preview=preview)


def holds(session: Session, captured: Capture) -> bool:
    return bool(session.review.generations) and session.review.latest.change == captured.change


def _on_own_branch(session: Session) -> bool:
    return session.repository is not None and session.repository.branch == session.review.branch


def _followed(session: Session) -> Target | None:
    follows = session.review.follows
    return still_followed(session) if follows and _on_own_branch(session) else None
