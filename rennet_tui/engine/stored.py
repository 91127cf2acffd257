"""Stored reviews: finding, listing and deleting them."""

from pathlib import Path

from rennet_tui.changes.repository import Repository
from rennet_tui.engine.claims import claim, recover
from rennet_tui.engine.session import Session
from rennet_tui.engine.settings import data_folder
from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import Settings
from rennet_tui.review.summary import Summary
from rennet_tui.review.usage import Turn
from rennet_tui.store.log import Store


def open_stored(review_id: str | None, settings: Settings) -> Session:
    """The review with this id, or the latest one made from this checkout's current branch."""
    store = Store(data_folder())
    if review_id is None:
        review_id = _latest_here(store)
    session = Session(review_id.lower(), store, settings)
    if not session.review.generations:
        raise RennetError(f"There is no stored review {review_id}. `rennet list` shows them all.")
    recover(session)
    return session


def stored_reviews() -> list[Summary]:
    """Newest first."""
    return Store(data_folder()).summaries()


def stored_turns() -> list[tuple[str, Turn]]:
    """Every turn of every review, with the review's id."""
    return Store(data_folder()).turns()


def delete_reviews(review_ids: list[str], settings: Settings) -> None:
    """Deletes all of them, or none if one is running."""
    store = Store(data_folder())
    for review_id in review_ids:
        if (store.folder / "claims" / review_id).exists():
            with claim(Session(review_id, store, settings)):
                pass
    store.delete(review_ids)


def _latest_here(store: Store) -> str:
    try:
        repository = Repository.find(Path.cwd())
    except RennetError:
        if patched := store.latest(str(Path.cwd()), ""):
            return patched
        raise
    if found := store.latest(str(repository.root), repository.branch):
        return found
    raise RennetError(
        f"No review has been made from {repository.branch or 'this detached HEAD'} yet. "
        "Run `rennet review`, or name one from `rennet list` with --review ID."
    )
