"""Deletes stored reviews."""

import time
from collections.abc import Sequence
from pathlib import Path

from rennet_tui.changes.secrets import scan_cache
from rennet_tui.engine.locks import lock_review
from rennet_tui.engine.rounds.leftovers import clear_leftovers
from rennet_tui.engine.session import Session
from rennet_tui.engine.settings import repository_record
from rennet_tui.engine.settings.folders import data_folder
from rennet_tui.engine.stored import stored_reviews
from rennet_tui.review.errors import IncompleteError, RennetError
from rennet_tui.review.settings import Settings
from rennet_tui.store.log import Store

DAY_SECONDS = 86_400


def reviews_to_delete(typed_ids: Sequence[str] = (), older_than: float | None = None) -> list[str]:
    """The ids to delete: those typed, or else those unused for `older_than` days, or else all."""
    used_at = {summary.id: summary.at for summary in stored_reviews()}
    chosen = list(dict.fromkeys(typed.lower() for typed in typed_ids))
    if unknown := [review_id for review_id in chosen if review_id not in used_at]:
        raise RennetError(
            f"There is no stored review {unknown[0]}, so nothing was deleted. "
            "`rennet list` shows them all."
        )
    before = float("inf") if older_than is None else time.time() - older_than * DAY_SECONDS
    return chosen or [review_id for review_id, at in used_at.items() if at < before]


def delete_reviews(
    review_ids: list[str], settings: Settings, *, everything: bool = False
) -> list[Path]:
    """Deletes these reviews, or none of them if one is running.

    With `everything`, each repository's lasting dismissals and accepted command go too.
    Returns the set-aside files that it kept, since each may be the only copy of a user's file.
    """
    store, kept = Store(data_folder()), []
    for review_id in review_ids:
        with lock_review(Session(review_id, store, settings)):
            pass
    try:
        # One at a time: a lock is an open file, and there may be too many to hold them all.
        for review_id in review_ids:
            with lock_review(session := Session(review_id, store, settings)):
                kept += clear_leftovers(session)
                store.delete([review_id])
        scan_cache.clear(store.folder)
        if everything:
            store.delete([repository_record.LOG])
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
