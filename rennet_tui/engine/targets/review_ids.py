"""Which stored review a change belongs to."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.targets.detached import (
    came_from,
    earlier_heads,
    earlier_names,
    is_colocated,
    jj_change_id,
    was_never_at,
)
from rennet_tui.changes.targets.endpoints import follows_head
from rennet_tui.engine.session import Session
from rennet_tui.review.change import Change, Target
from rennet_tui.review.errors import RennetError
from rennet_tui.review.rounds import open_round
from rennet_tui.review.settings import Settings
from rennet_tui.review.state import Review
from rennet_tui.store.log import Store

if TYPE_CHECKING:
    from rennet_tui.changes.capture import Capture

DETACHED_REVIEWS = 20
"""How many of the latest reviews made on a detached HEAD are compared with a change."""


class ReviewFinder:
    """Finds the stored reviews of one checkout, or of the folder where a patch was given."""

    def __init__(
        self, root: str, repository: Repository | None, store: Store, settings: Settings
    ) -> None:
        self._root, self._repository = root, repository
        self._store, self._settings = store, settings
        self._sessions: dict[str, Session] = {}

    def session(self, review_id: str) -> Session:
        """Opens a review. One that was looked at on the way to its id is not loaded again."""
        if review_id not in self._sessions:
            self._sessions[review_id] = Session(review_id, self._store, self._settings)
        return self._sessions[review_id]

    def id_of(self, target: Target, captured: "Capture") -> str:
        """The id of the review that this target belongs to, whether or not it is stored yet.

        It usually comes from the target's name. Staged work, a detached HEAD and jj changes share
        one name among many changes, so those are told apart by their commits and hunks.
        """
        repository, change = self._repository, captured.change
        plain = self._id(captured.key, target)
        if repository is None or not follows_head(target):
            return plain
        if target.kind == "staged":  # release 0.1.0 stored these under the plain name
            older = self._load(plain)
            is_same = older.generations and older.latest.change.head == change.head
            return plain if is_same else self._id(f"{captured.key}:{change.head}", target)
        branch, jj_id = repository.branch, jj_change_id(repository, change)
        by_content = self._id(f"{captured.key}:{change.head}:{list(change.by_hunk)}", target)
        if branch and not jj_id:
            if target.kind != "branch":
                return plain
            # The plain id may belong to work that has left this branch, or to an earlier branch.
            found = next(self._of_branch(repository, target, change), None)
            return found or (by_content if self._load(plain).generations else plain)
        earlier = self._made_from(branch, target)
        if jj_id:  # jj may leave HEAD on a branch while it goes from one change to the next
            own = self._id(f"jj:{jj_id}:{target.kind}:{target.spec}:{target.base}", target)
            earlier = [plain] if plain in earlier and not self._load(own).generations else []
        else:
            own = by_content
        heads = earlier_heads(repository, change) if earlier else set()
        scores = {
            each: _likeness(self._load(each), change, heads) for each in earlier[:DETACHED_REVIEWS]
        }
        return max(
            (each for each in scores if any(scores[each])), key=scores.__getitem__, default=own
        )

    def latest(self) -> str | None:
        """The id of the latest review of the current branch, or of a detached HEAD's work."""
        branch = self._repository.branch if self._repository else ""

        @cache
        def current(target: Target) -> str | None:
            from rennet_tui.changes.capture import capture  # `show` seldom needs it, and it is slow

            with suppress(RennetError):
                return self.id_of(
                    target, capture(target, self._repository, settings=self._settings)
                )
            return None

        is_named = branch and self._repository and not is_colocated(self._repository)
        for review_id, target in self._store.reviews_of_branch(self._root, branch):
            if is_named or not follows_head(target) or review_id == current(target):
                return review_id
        # The work may have been reviewed before HEAD left a branch, or before it was given one.
        here = current(Target()) if self._repository else None
        return here if here and self._load(here).generations else None

    def _id(self, key: str, target: Target) -> str:
        name = "\0".join([self._root, key, *target.paths])
        return hashlib.sha256(name.encode("utf-8", "replace")).hexdigest()[:8]

    def _of_branch(self, repository: Repository, target: Target, change: Change) -> Iterator[str]:
        """The reviews of the current branch's work, best first.

        A branch keeps its review when it is renamed. One that is made for detached or uncommitted
        work takes over that work's review. One that only reuses a deleted branch's name does not.
        """
        if not self._store.has_reviews(self._root):  # spares reading two reflogs
            return
        branch = repository.branch

        def last_changes(name: str) -> Iterator[tuple[str, Change]]:
            for review_id in self._made_from(name, target)[:DETACHED_REVIEWS]:
                review = self._load(review_id)
                # An open round can be finished only on the branch where it began.
                if name in (branch, "") or not open_round(review.rounds):
                    yield review_id, review.latest.change

        for review_id, before in last_changes(branch):
            is_unrelated = change.files and before.by_path.keys().isdisjoint(change.by_path)
            if not (is_unrelated and was_never_at(repository, branch, before.head)):
                yield review_id
        for name in earlier_names(repository, branch):
            yield from (each for each, _ in last_changes(name))
        yield from (each for each, before in last_changes("") if _is_within(before, change))
        for review_id, before in last_changes(left) if (left := came_from(repository)) else ():
            if before.base == before.head and before.by_hunk.keys() & change.by_hunk.keys():
                yield review_id

    def _made_from(self, branch: str, target: Target) -> list[str]:
        return [
            each
            for each, made in self._store.reviews_of_branch(self._root, branch)
            if made == target
        ]

    def _load(self, review_id: str) -> Review:
        return self.session(review_id).review


def _is_within(before: Change, now: Change) -> bool:
    """Whether `now` has every hunk of `before`, which is not empty."""
    return bool(before.files) and before.by_hunk.keys() <= now.by_hunk.keys()


def _likeness(review: Review, now: Change, heads: set[str]) -> tuple[bool, ...]:
    """How strongly `now` looks like this review's work, as a tuple of signs, strongest first.

    `heads` are the earlier commits that led to `now`.
    """
    before = review.latest.change
    led_here = before.head in heads
    has_round = bool(review.follows or open_round(review.rounds))
    return (
        before.by_hunk.keys() == now.by_hunk.keys() and bool(before.files),
        _is_within(before, now),
        led_here and not before.by_path.keys().isdisjoint(now.by_path),
        led_here and has_round,
        before.head == now.head and not before.uncommitted,
    )
