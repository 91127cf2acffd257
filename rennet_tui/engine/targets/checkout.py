"""Whether a round may edit this checkout, and what the review captures once one has."""

from rennet_tui.changes.capture import capture
from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.targets.endpoints import endpoints
from rennet_tui.engine.session import Session
from rennet_tui.review.change import Change, Target
from rennet_tui.review.errors import RennetError
from rennet_tui.review.rounds import standing_round
from rennet_tui.review.state import Review
from rennet_tui.review.text import one_line


def checkout_of(session: Session) -> Repository:
    """The repository that the review was made in. Refuses for a patch, or if it is gone."""
    if session.review.target.kind == "patch":
        raise RennetError(
            "A round edits a checkout, and this review is of a patch. "
            "Apply the patch, then review the working tree."
        )
    if session.repository is None:
        raise RennetError(f"This review's checkout, {one_line(session.review.root)}, is gone.")
    return session.repository


def tracks_working_tree(review: Review) -> bool:
    """Whether the review's new side is the working tree, rather than a fixed commit."""
    return review.follows is not None or review.target.kind in ("branch", "worktree")


def reviewed_checkout(session: Session) -> Repository:
    """The repository, if the reviewed commit, or its branch with newer commits, is checked out.

    Otherwise it refuses, since a worker would edit other code than was reviewed.
    """
    repository, review = checkout_of(session), session.review
    change, head, branch = review.latest.change, repository.commit_id("HEAD"), repository.branch
    if (
        tracks_working_tree(review)
        and branch == review.branch
        and (branch or _holds_head(repository, change))
    ):
        return repository
    if head == change.head and (branch == review.branch or not tracks_working_tree(review)):
        return repository
    reviewed = f"{change.head_name} ({(change.head or 'no commit')[:7]})"
    here = f"{branch or 'a detached HEAD'} ({(head or 'no commit')[:7]})"
    raise RennetError(
        one_line(f"A round edits this checkout, which is on {here}, but the review is of")
        + one_line(f" {reviewed}. Check that out, or review what is here. Nothing was changed.")
    )


def target_after_edits(session: Session, repository: Repository) -> Target | None:
    """The target to capture so as to include a worker's edits. None if the review's own will.

    On a default branch the review's own may not: its base moves as the tree turns dirty or clean.
    """
    review = session.review
    if followed := still_followed(session):
        return followed
    base = review.latest.change.base
    if review.target.kind in ("branch", "worktree"):
        if not endpoints(review.target, repository).when_clean:
            return None
        base = capture(review.target, repository, preview=True).change.base
    return Target(kind="worktree", base=base, paths=review.target.paths)


def still_followed(session: Session) -> Target | None:
    """The working-tree target that a round switched the review to, if that still applies.

    It stops applying once the reviewer's next commit, pull or rebase moves the review's own target.
    """
    review, repository = session.review, session.repository
    last = standing_round(review.rounds)
    if not (review.follows and repository) or (last and last.is_open):
        return review.follows
    head = repository.commit_id("HEAD")
    began_at = review.followed_at or (last and last.receipt and last.receipt.head)
    if began_at in (None, head) or review.target.kind == "pull":
        return review.follows
    return None if endpoints(review.target, repository).head == head else review.follows


def _holds_head(repository: Repository, change: Change) -> bool:
    """Whether the change's head is the checked-out commit, or one of its ancestors."""
    if change.head is None:
        return False
    common = repository.git("merge-base", change.head, "HEAD", ok=(0, 1, 128))
    return common.decode().strip() == change.head
