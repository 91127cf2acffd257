"""Captures a pull request as the range of its commits."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from rennet_tui.changes.capture import Capture, capture
from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.tree.reader import Tree
from rennet_tui.engine.session import Session
from rennet_tui.engine.targets.checkout import checkout_of
from rennet_tui.forge.intent import (
    ISSUES,
    is_from_forge,
    issue_statement,
    linked_issues,
    pull_statement,
)
from rennet_tui.forge.registry import find_pull, forge_of_checkout, forge_of_pull
from rennet_tui.forge.remotes import fetch_pull, remote_urls
from rennet_tui.review.change import Statement, Target
from rennet_tui.review.errors import RennetError
from rennet_tui.review.model import Event
from rennet_tui.review.pulls import Pull, PullFound, PullRequest
from rennet_tui.review.settings import Settings
from rennet_tui.review.state import Review, TargetFollowed

KEY = "pull:"


class ResolvedPull:
    """A pull request that has been looked up and fetched once, and can be captured many times."""

    def __init__(self, target: Target, repository: Repository) -> None:
        self._target, self._repository = target, repository
        forge, number = find_pull(repository, target.spec)
        self.request = forge.pull(number)
        self._forge = forge_of_pull(repository.root, self.request.url)
        fetch_pull(repository, self._forge, self.request)

    def capture(self, settings: Settings, preview: bool = False) -> Capture:
        """A preview does not wait for the linked issues."""
        request, numbers = self.request, linked_issues(self._forge, self.request)
        read = partial(issue_statement, self._forge)
        with ThreadPoolExecutor(ISSUES) as threads:
            issues = threads.map(read, () if preview else numbers)
            target = _range(request, self._target)
            diff = capture(
                target,
                self._repository,
                settings=settings,
                base_branch=request.base_name,
                preview=preview,
            )
            named = _named(diff, request, [pull_statement(request), *issues])
        return named._replace(key=KEY + request.url.lower())

    def was_pushed_to(self, review: Review) -> bool:
        """Whether the head is new to the review, which then stops following the working tree."""
        return review.pull is None or review.pull.head != self.request.head

    def news(self, review: Review, captured: Capture) -> list[Event]:
        """The events that record this pull request, once the review holds `captured`."""
        is_back = review.follows and captured.key.startswith(KEY)
        left = [TargetFollowed(follows=None)] if is_back else []
        return [*left, *pull_events(review, self.request)]


def capture_known(session: Session, followed: Target | None) -> Capture:
    """The pull request as last resolved, or the working tree that a round moved on to."""
    review, repository = session.review, checkout_of(session)
    assert review.pull is not None
    if followed is None:
        fetch_pull(repository, forge_of_pull(repository.root, review.pull.url), review.pull)
    target = followed or _range(review.pull, review.target)
    stated = [said for said in review.latest.change.intent if is_from_forge(said, review.pull)]
    diff = capture(target, repository, settings=session.settings, base_branch=review.pull.base_name)
    return _named(diff, review.pull, stated)


def list_pulls(session: Session) -> list[PullRequest]:
    """The open pull requests, most recently updated first. Empty if there is no remote."""
    repository = session.repository
    if repository is None or not remote_urls(repository):
        return []
    return forge_of_checkout(repository).open_pulls()


def known_pull(session: Session) -> Pull:
    if session.review.pull is None:
        raise RennetError("This review's pull request was not read. Open it again with --pr.")
    return session.review.pull


def pull_events(review: Review, request: PullRequest) -> list[Event]:
    """The event that records `request` in the review, or none if it is there already."""
    known = review.pull and review.pull.request == request and not review.pull.pushed
    return [] if known else [PullFound(request=request)]


def _range(request: PullRequest, target: Target) -> Target:
    return Target(kind="range", spec=f"{request.base}...{request.head}", paths=target.paths)


def _named(diff: Capture, request: PullRequest, stated: Sequence[Statement]) -> Capture:
    change = diff.change.replace(
        base_name=request.base_name,
        head_name=f"{request.reference} {request.head_name}",
        intent=(*stated, *diff.change.intent),
    )
    tree = Tree(change, diff.tree.repository, lambda blob: None, diff.tree.exclude)
    return diff._replace(change=change, tree=tree)
