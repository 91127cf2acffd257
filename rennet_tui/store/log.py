"""Stores every review's events, and the contents of the files that the reviews show."""

import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rennet_tui.review.boards.generations import ElementsAccepted, GenerationStarted
from rennet_tui.review.change import Change, Target
from rennet_tui.review.errors import RennetError
from rennet_tui.review.model import Event
from rennet_tui.review.state import ReviewOpened
from rennet_tui.review.summary import Summary
from rennet_tui.review.usage import Turn, UsageUpdated
from rennet_tui.store.codec import Decoder, blob_key, encode
from rennet_tui.store.database import DamagedError, connect, translate_errors, writing
from rennet_tui.store.lazy_generations import SKIPPED_FIELDS, WHOLE_GENERATIONS

BLOBS_AT_ONCE = 50
"""Blobs in one transaction: few, so that a key press which stores an event never waits long."""


class NewEvents(NamedTuple):
    """Events read from the log, in order."""

    events: list[Event]
    position: int
    """The value to pass as `after` to get only later events."""


class Store:
    """The database of all reviews. Threads may share it, and several processes may open it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "reviews.db"
        self._lock = threading.RLock()
        with translate_errors(self.path):
            self._db = connect(self.path)

    def read(self, review: str, after: int = 0) -> NewEvents:
        """The review's events that come after the position `after`."""
        decoder = Decoder(self._blob)
        with self._using():
            query = "SELECT seq, type, body FROM events WHERE review = ? AND seq > ? ORDER BY seq"
            rows = self._db.execute(query, (review, after)).fetchall()
            events = [decoder.decode(kind, body) for _, kind, body in rows]
        return NewEvents(events, rows[-1][0] if rows else after)

    def read_outline(self, review: str) -> tuple[NewEvents, int]:
        """The review's events, and how many of its generations have SKIPPED_FIELDS left out."""
        decoder = Decoder(self._blob)
        query = (
            "SELECT seq, type, CASE WHEN seq < ? AND type IN (?, ?)"
            f" THEN json_remove(body{', ?' * len(SKIPPED_FIELDS)}) ELSE body END"
            " FROM events WHERE review = ? ORDER BY seq"
        )
        kinds = (GenerationStarted.__name__, ElementsAccepted.__name__)
        with self._using():
            starts = self._generation_starts(review)
            outlined = max(len(starts) - WHOLE_GENERATIONS, 0)
            whole_from = starts[outlined] if outlined else 0
            rows = self._db.execute(query, (whole_from, *kinds, *SKIPPED_FIELDS, review)).fetchall()
            events = [decoder.decode(kind, body) for _, kind, body in rows]
        return NewEvents(events, rows[-1][0] if rows else 0), outlined

    def read_generation(self, review: str, number: int) -> list[Event]:
        """The events from the start of an earlier generation up to the start of the next."""
        decoder = Decoder(self._blob)
        query = (
            "SELECT type, body FROM events WHERE review = ? AND seq >= ? AND seq < ? ORDER BY seq"
        )
        with self._using():
            span = self._generation_starts(review)[number - 1 : number + 1]
            if len(span) < 2:
                raise RennetError(f"Review {review} has been deleted.")
            return [
                decoder.decode(*row) for row in self._db.execute(query, (review, *span)).fetchall()
            ]

    def _generation_starts(self, review: str) -> list[int]:
        query = "SELECT seq FROM events WHERE review = ? AND type = ? ORDER BY seq"
        return [seq for (seq,) in self._db.execute(query, (review, GenerationStarted.__name__))]

    def append(self, review: str, events: Sequence[Event], after: int) -> NewEvents:
        """Stores all the events or none. Returns any other events since `after`, then these."""
        rows = []
        for event in events:
            body, blobs = encode(event)
            held = self.blob_ids(review) if blobs else set()
            self.add_blobs(review, ((key, data) for key, data in blobs.items() if key not in held))
            rows.append((review, event.slot, type(event).__name__, body))
        with self._using(), writing(self._db):
            others = self.read(review, after).events
            insert = "INSERT OR REPLACE INTO events (review, slot, type, body) VALUES (?, ?, ?, ?)"
            self._db.executemany(insert, rows)
            position = self._db.execute("SELECT last_insert_rowid()").fetchone()[0]
        return NewEvents([*others, *events], position)

    def add_blobs(self, review: str, blobs: Iterable[tuple[str, bytes]]) -> None:
        """Stores blobs for a review. Ids come from content, so reviews share equal blobs."""
        remaining = iter(blobs)
        while batch := list(islice(remaining, BLOBS_AT_ONCE)):
            packed = [(key, zlib.compress(data, 1)) for key, data in batch]
            with self._using(), writing(self._db):
                self._db.executemany("INSERT OR IGNORE INTO blobs VALUES (?, ?)", packed)
                uses = [(review, key) for key, _ in batch]
                self._db.executemany("INSERT OR IGNORE INTO uses VALUES (?, ?)", uses)

    def blob_ids(self, review: str) -> set[str]:
        """The ids of the blobs that are stored for this review."""
        with self._using():
            rows = self._db.execute("SELECT blob FROM uses WHERE review = ?", (review,))
            return {key for (key,) in rows}

    def blob(self, key: str) -> bytes | None:
        with self._using():
            return self._blob(key)

    def _blob(self, key: str) -> bytes | None:
        row = self._db.execute("SELECT data FROM blobs WHERE id = ?", (key,)).fetchone()
        return zlib.decompress(row[0]) if row else None

    def index(self, summary: Summary) -> None:
        """Adds or replaces a review's row in the list of reviews."""
        row = (summary.id, summary.root, summary.branch, summary.at, summary.model_dump_json())
        with self._using():
            self._db.execute("INSERT OR REPLACE INTO reviews VALUES (?, ?, ?, ?, ?)", row)

    def summaries(self) -> list[Summary]:
        """The summary of every stored review, newest first."""
        with self._using():
            rows = self._db.execute("SELECT summary FROM reviews ORDER BY at DESC")
            return [Summary.model_validate_json(summary) for (summary,) in rows]

    def reviews_of_branch(self, root: str, branch: str) -> list[tuple[str, Target]]:
        """The ids and targets of the reviews made from this branch, the last opened first."""
        query = (
            "SELECT id, body FROM reviews JOIN events ON review = id AND slot = 'opened'"
            " WHERE root = ? AND branch = ? ORDER BY seq DESC"
        )
        with self._using():
            rows = self._db.execute(query, (root, branch))
            return [(each, ReviewOpened.model_validate_json(body).target) for each, body in rows]

    def has_reviews(self, root: str) -> bool:
        """Whether any review was made in this checkout."""
        with self._using():
            query = "SELECT 1 FROM reviews WHERE root = ?"
            return self._db.execute(query, (root,)).fetchone() is not None

    def reviews_with(self, change: Change) -> list[str]:
        """The reviews that hold this change's first and last file's diffs, latest first."""
        ends = (*change.files[:1], *change.files[-1:])
        keys = [blob_key("diff", file.model_dump_json()) for file in ends]
        holds = "EXISTS (SELECT 1 FROM uses WHERE review = reviews.id AND blob = ?)"
        query = f"SELECT id FROM reviews WHERE {holds} AND {holds} ORDER BY at DESC"
        with self._using():
            return [review for (review,) in self._db.execute(query, keys)] if keys else []

    def turns(self) -> list[tuple[str, Turn]]:
        """Every stored turn, with its review's id."""
        with self._using():
            query = "SELECT review, body FROM events WHERE type = ?"
            rows = self._db.execute(query, (UsageUpdated.__name__,))
            return [(review, UsageUpdated.model_validate_json(body).turn) for review, body in rows]

    def delete(self, reviews: Sequence[str]) -> None:
        """Removes reviews and the blobs that only they used. `compact` then erases the bytes."""
        ids = [(review,) for review in reviews]
        with self._using(), writing(self._db):
            self._db.executemany("DELETE FROM reviews WHERE id = ?", ids)
            self._db.executemany("DELETE FROM events WHERE review = ?", ids)
            self._db.executemany("DELETE FROM uses WHERE review = ?", ids)
            self._db.execute("DELETE FROM blobs WHERE id NOT IN (SELECT blob FROM uses)")

    def compact(self) -> bool:
        """Rewrites the file and empties its write-ahead log, where deleted content lingers.

        False if another program is reading the store, which keeps the log from being emptied.
        """
        with self._using():
            self._db.execute("VACUUM")
            is_busy, _, _ = self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not is_busy

    def check(self) -> None:
        """Raises if any page of the file is damaged."""
        with self._using():
            if self._db.execute("PRAGMA quick_check").fetchone()[0] != "ok":
                raise DamagedError

    @contextmanager
    def _using(self) -> Iterator[None]:
        with self._lock, translate_errors(self.path):
            yield
