"""Stored reviews: finding, listing and deleting them."""

from pathlib import Path

from rennet_tui.changes.repository import Repository
from rennet_tui.engine.claims import claim, recover
from rennet_tui.engine.review_ids import Reviews
from rennet_tui.engine.session import Session
from rennet_tui.engine.settings import data_folder
from rennet_tui.review.errors import IncompleteError, RennetError
from rennet_tui.review.settings import Settings
from rennet_tui.review.summary import Summary
from rennet_tui.review.usage import Turn
from rennet_tui.store.log import Store


def open_stored(review_id: str | None, settings: Settings) -> Session:
    """The review with this id, or the latest one made from this checkout's current branch."""
    store = Store(data_folder())
    if review_id is None:
        review_id = _latest_here(store, settings)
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


def delete_reviews(review_ids: list[str], settings: Settings) -> list[Path]:
    """Deletes all of them, or none if one is running.

    Gives the files that stay, since each may be the only copy of one of the user's.
    """
    from rennet_tui.engine.rounds.leftovers import clear_leftovers

    store, kept = Store(data_folder()), []
    for review_id in review_ids:
        with claim(Session(review_id, store, settings)):
            pass
    try:
        # One at a time: a lock is an open file, and there may be too many to hold them all.
        for review_id in review_ids:
            with claim(session := Session(review_id, store, settings)):
                kept += clear_leftovers(session)
                store.delete([review_id])
    except OSError as error:
        raise IncompleteError(f"Review {review_id} was not deleted: {error}.") from error
    finally:
        is_wiped = store.compact()
    if not is_wiped:
        raise IncompleteError(
            f"The reviews are deleted, but another program is reading {store.path}, so traces "
            "of them stay in that file. Close the program, and the next delete wipes them."
        )
    return kept


def _latest_here(store: Store, settings: Settings) -> str:
    try:
        repository = Repository.find(Path.cwd())
    except RennetError:
        if patched := Reviews(str(Path.cwd()), None, store, settings).latest():
            return patched
        raise
    if found := Reviews(str(repository.root), repository, store, settings).latest():
        return found
    raise RennetError(
        f"No review has been made from {repository.branch or 'this detached HEAD'} yet. "
        "Run `rennet review`, or name one from `rennet list` with --review ID."
    )
