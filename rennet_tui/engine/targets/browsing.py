"""Lists other targets in an open review's checkout, and steps through the review's commits."""

from pathlib import Path
from typing import NamedTuple

from rennet_tui.changes.capture import capture
from rennet_tui.changes.targets import candidates
from rennet_tui.changes.targets.bases import Branches
from rennet_tui.changes.tree.reader import Tree
from rennet_tui.engine.session import Session
from rennet_tui.engine.targets.loader import ReviewLoader
from rennet_tui.review.change import Change, Target
from rennet_tui.review.errors import RennetError

RECENT_COMMITS = 200
RANGE_COMMITS = 10_000
COMMIT_DIGITS = 7


class TargetChoice(NamedTuple):
    """A branch, a commit or a state of the checkout that the picker offers for review."""

    kind: str
    name: str
    subject: str
    target: Target


class Commit(NamedTuple):
    """One commit of a range, shown inside the range's review. Nothing of it is stored."""

    number: int
    """The commit's position in the range, from 1 for the oldest."""
    of: int
    name: str
    subject: str
    tree: Tree


def target_choices(session: Session) -> list[TargetChoice]:
    """What could be reviewed here: the checkout, staged work, each branch, recent commits."""
    if (repository := session.repository) is None:
        return []
    found = [
        TargetChoice("checkout", repository.branch or "HEAD", "with uncommitted work", Target()),
        TargetChoice("checkout", "staged", "the index against HEAD", Target(kind="staged")),
    ]
    default = next((each.name for each in Branches(repository).defaults()), "")
    for branch in candidates.branches(repository):
        if default and branch.name != default:
            target = Target(kind="range", spec=f"{default}...{branch.name}")
            found.append(TargetChoice("branch", branch.name, branch.subject, target))
    for commit in candidates.commits(repository, limit=RECENT_COMMITS):
        target = Target(kind="commit", spec=commit.name)
        found.append(TargetChoice("commit", commit.name[:COMMIT_DIGITS], commit.subject, target))
    return found


def loader_beside(session: Session, target: Target) -> ReviewLoader:
    """A loader for another target in the same checkout, with the same settings."""
    return ReviewLoader(target, session.settings, folder=Path(session.review.root))


def commit_of(session: Session, change: Change, number: int) -> Commit | None:
    """Captures the change's commit with this number, or its last for -1. None if out of range."""
    repository = session.repository
    if repository is None or change.head is None:
        raise RennetError("This change has no commits to step through.")
    span = f"{change.base}..{change.head}" if change.base else change.head
    commits = candidates.commits(repository, span, RANGE_COMMITS)[::-1]
    if not commits:
        raise RennetError("Nothing in this change is committed yet.")
    number = len(commits) if number == -1 else number
    if not 1 <= number <= len(commits):
        return None
    ref = commits[number - 1]
    target = Target(kind="commit", spec=ref.name, paths=session.review.target.paths)
    tree = capture(target, repository, settings=session.settings).tree
    return Commit(number, len(commits), ref.name[:COMMIT_DIGITS], ref.subject, tree)
