"""Stored reviews: finding and listing them."""

from functools import cache
from pathlib import Path

from rennet_tui.changes.git.repository import Repository
from rennet_tui.engine.dismissals.applying import apply_dismissals
from rennet_tui.engine.locks import close_abandoned_work
from rennet_tui.engine.session import Session
from rennet_tui.engine.settings.config_file import settings_for
from rennet_tui.engine.settings.folders import data_folder, main_checkout
from rennet_tui.engine.targets.review_ids import ReviewFinder
from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import Settings
from rennet_tui.review.summary import Summary
from rennet_tui.review.usage import Turn
from rennet_tui.store.log import Store


def open_stored(review_id: str | None, settings: Settings) -> Session:
    """The review with this id, or the latest one made from this checkout's current branch."""
    store = Store(data_folder())
    session = (
        _latest_here(store, settings)
        if review_id is None
        else Session(review_id.lower(), store, settings)
    )
    if not session.review.generations:
        raise RennetError(f"There is no stored review {review_id}. `rennet list` shows them all.")
    return reopened(session)


def reopened(session: Session) -> Session:
    """Brings a stored review up to date with its settings, its runs and the lasting dismissals."""
    session.use(settings_for(Path(session.review.root), session.settings))
    close_abandoned_work(session)
    apply_dismissals(session)
    return session


def stored_reviews() -> list[Summary]:
    """A summary of every stored review, newest first."""
    return Store(data_folder()).summaries()


def stored_turns() -> list[tuple[str, Turn]]:
    """Every turn of every review, with the review's id."""
    return Store(data_folder()).turns()


def repository_names() -> dict[str, str]:
    """For each review's id, its repository's folder, as in `~/src/shop`. Worktrees share one."""

    @cache
    def name(root: str) -> str:
        folder, home = main_checkout(Path(root)), Path.home()
        return f"~/{folder.relative_to(home)}" if folder.is_relative_to(home) else str(folder)

    return {summary.id: name(summary.root) for summary in stored_reviews()}


def _latest_here(store: Store, settings: Settings) -> Session:
    try:
        repository = Repository.find(Path.cwd())
    except RennetError:
        if patched := ReviewFinder(str(Path.cwd()), None, store, settings).latest():
            return Session(patched, store, settings)
        raise
    reviews = ReviewFinder(str(repository.root), repository, store, settings)
    if found := reviews.latest():
        session = reviews.session(found)
        session.repository = repository
        return session
    raise RennetError(
        f"No review has been made from {repository.branch or 'this detached HEAD'} yet. "
        "Run `rennet review`, or name one from `rennet list` with --review ID."
    )
