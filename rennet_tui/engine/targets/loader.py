"""Opens the review of a target, and moves it on to the target as it is now."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from rennet_tui.changes.capture import Capture, capture
from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.secrets import scan_cache
from rennet_tui.changes.targets.endpoints import follows_head
from rennet_tui.engine.locks import close_abandoned_work
from rennet_tui.engine.session import Session
from rennet_tui.engine.settings.config_file import settings_for
from rennet_tui.engine.settings.folders import data_folder
from rennet_tui.engine.targets.recapture import capture_now, followed_target, is_on_own_branch
from rennet_tui.engine.targets.review_ids import ReviewFinder
from rennet_tui.review.change import Target
from rennet_tui.review.errors import RennetError
from rennet_tui.review.preview import Preview
from rennet_tui.review.rounds import open_round
from rennet_tui.review.settings import Settings
from rennet_tui.review.state import IntentGiven, ReviewOpened, TargetFollowed
from rennet_tui.store.log import Store

if TYPE_CHECKING:
    from rennet_tui.engine.targets.pull import ResolvedPull


class ReviewLoader:
    """Opens a target's review in two steps, so that the screen need not wait for the store.

    `preview` quickly gives the diff alone. `session` then finds or creates the stored review, and
    brings it up to date.
    """

    def __init__(
        self,
        target: Target,
        settings: Settings,
        *,
        patch: bytes | None = None,
        fresh: bool = False,
        intent: IntentGiven | None = None,
        folder: Path | None = None,
    ) -> None:
        self.target = target
        self.settings = settings_for(folder, settings) if folder else settings
        self._patch = patch
        self.fresh = fresh
        self.intent = intent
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

    @property
    def _root(self) -> str:
        return str(self.repository.root if self.repository else self._folder)

    @cached_property
    def _pull(self) -> "ResolvedPull | None":
        if self.target.kind != "pull" or self.repository is None:
            return None
        from rennet_tui.engine.targets.pull import ResolvedPull

        return ResolvedPull(self.target, self.repository)

    def preview(self) -> Preview:
        """Its capture is not kept, so nothing that is stored or sent can come from it."""
        return Preview(self._capture(preview=True).change, self.target, self.settings)

    def captured(self) -> Capture:
        scan_cache.keep_in(data_folder())
        self._captured = self._captured or self._capture(preview=False)
        return self._captured

    def locate(self, *, for_model: bool = False) -> tuple[Session, Capture]:
        """Finds the target's stored review, which may be empty, and captures its code now.

        `for_model` starts loading the model's SDK as soon as there is sure to be code to send.
        """
        if for_model and (self.fresh or self._is_first_from_branch()):
            self._load_sdk()
        captured = self.captured()
        store = Store(data_folder())
        reviews = ReviewFinder(self._root, self.repository, store, self.settings)
        session = reviews.session(reviews.id_of(self.target, captured))
        session.repository = self.repository
        captured, review = self.unless_followed(session, captured), session.review
        if for_model and review.generations and review.latest.change.files != captured.change.files:
            self._load_sdk()
        return session, captured

    def session(self, *, for_model: bool = False) -> Session:
        """Opens the stored review, with a generation of the code as it is now. Calls no model."""
        session, captured = self.locate(for_model=for_model)
        branch = self.repository.branch if self.repository else ""
        close_abandoned_work(session)
        if open_round(session.review.rounds):
            branch = session.review.branch  # the round belongs to that branch's working tree
        elif session.review.follows and branch != session.review.branch:
            session.emit(TargetFollowed(follows=None))
        session.emit(ReviewOpened(root=self._root, branch=branch, target=self.target))
        if self.intent:
            session.emit(self.intent)
        if not open_round(session.review.rounds):
            self.advance(session, captured)
        return session

    def advance(self, session: Session, captured: Capture) -> None:
        """Starts a generation of `captured` if need be, and stores the pull request's state."""
        _advance(session, captured, self.fresh)
        session.emit(*self._pull.news(session.review, captured) if self._pull else ())

    def unless_followed(self, session: Session, captured: Capture) -> Capture:
        """Gives `captured`, or a capture of the working tree if the review follows that."""
        pushed = self._pull and self._pull.was_pushed_to(session.review)
        return capture_now(session) if followed_target(session) and not pushed else captured

    def _is_first_from_branch(self) -> bool:
        branch = self.repository.branch if self.repository else ""
        return not Store(data_folder()).reviews_of_branch(self._root, branch)

    def _load_sdk(self) -> None:
        from rennet_tui.engine.sdks import load_sdk_early  # the first frame has no use for asyncio

        load_sdk_early(self.settings)

    def _capture(self, preview: bool) -> Capture:
        if self._pull:
            return self._pull.capture(self.settings, preview)
        return capture(
            self.target, self.repository, settings=self.settings, patch=self._patch, preview=preview
        )


def recapture(session: Session) -> None:
    """Captures an open review's target again, and starts a new generation if it has changed."""
    if session.review.target.kind == "pull":
        opening = ReviewLoader(
            session.review.target, session.settings, folder=Path(session.review.root)
        )
        return opening.advance(session, opening.unless_followed(session, opening.captured()))
    if not is_on_own_branch(session):
        raise RennetError(f"This review was made from {session.review.branch}. Switch back first.")
    captured = capture_now(session)
    if _is_another_change(session, captured):
        raise RennetError("HEAD has moved on to another change. Open that as a review of its own.")
    return _advance(session, captured)


def _advance(session: Session, captured: Capture, fresh: bool = False) -> None:
    from rennet_tui.engine.generations import (
        ensure_generation,  # the first frame must not wait for the rules
    )

    ensure_generation(session, captured, fresh)


def _is_another_change(session: Session, captured: Capture) -> bool:
    """Whether the target now means different work, which belongs in a review of its own.

    That happens to staged work after a commit, and to a detached HEAD that was moved elsewhere.
    """
    review = session.review
    is_unnamed = review.target.kind == "staged" or (
        not review.branch and follows_head(review.target)
    )
    if not is_unnamed or followed_target(session):
        return False
    reviews = ReviewFinder(review.root, session.repository, session.store, session.settings)
    return reviews.id_of(review.target, captured) != review.id
