"""Captures an open review's target again, and says whether the code has changed since."""

from rennet_tui.changes.capture import Capture, capture
from rennet_tui.changes.git.worktree import is_dirty, snapshot
from rennet_tui.changes.targets.endpoints import endpoints
from rennet_tui.engine.session import Session
from rennet_tui.engine.targets.checkout import still_followed
from rennet_tui.review.change import Target

COMMITTED_KINDS = ("range", "commit", "branch")


def capture_now(session: Session) -> Capture:
    """Captures the review's target as it is now, or the working tree if the review follows it."""
    if session.review.target.kind == "pull":
        from rennet_tui.engine.targets.pull import capture_known

        return capture_known(session, followed_target(session))
    return _capture(session, followed_target(session) or session.review.target)


def has_moved(session: Session) -> bool:
    """Whether the code under an open review has changed. No forge is asked."""
    review = session.review
    if review.target.kind == "pull" and review.pull and review.pull.pushed:
        return True
    target = followed_target(session) or review.target
    if target.kind in ("patch", "pull") or not is_on_own_branch(session):
        return False
    if _is_at_same_commits(session):
        return False
    return capture_now(session).change.files != session.review.latest.change.files


def is_checked_out(session: Session) -> bool:
    """Whether the working tree holds the reviewed code."""
    change = session.review.latest.change
    if session.repository is None or change.head is None:
        return False
    target = Target(kind="worktree", base=change.base, paths=session.review.target.paths)
    return _capture(session, target).change.files == change.files


def is_on_own_branch(session: Session) -> bool:
    return session.repository is not None and session.repository.branch == session.review.branch


def followed_target(session: Session) -> Target | None:
    """The working-tree target that a round switched the review to, while on its own branch."""
    return still_followed(session) if session.review.follows and is_on_own_branch(session) else None


def _capture(session: Session, target: Target) -> Capture:
    return capture(target, session.repository, settings=session.settings)


def _is_at_same_commits(session: Session) -> bool:
    """A quick test that the target has not moved, which saves a poll from capturing it.

    False only means that a capture is needed to tell.
    """
    review, repository = session.review, session.repository
    change, kind = review.latest.change, review.target.kind
    if not repository or review.follows or change.uncommitted or kind not in COMMITTED_KINDS:
        return False
    ends = endpoints(review.target, repository)
    if ends.head != change.head or (ends.base != change.base and not ends.when_clean):
        return False
    if kind != "branch":
        return True
    return not is_dirty(repository, snapshot(repository, base=ends.base), ends.head)
