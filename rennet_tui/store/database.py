"""Opens the SQLite file, creates or migrates its tables, and turns its failures into messages.

The file is in WAL mode, and `PRAGMA user_version` is the version of its format. Its tables:

- `events` is the log. `seq` gives the order, `type` the event's class name, and `body` its fields
  as JSON. A cumulative event, such as a turn's usage, replaces the earlier one in its `slot`.
- `blobs` holds content, compressed with zlib and stored once. The id is a git object id for one
  side of a file, masked; `diff:HASH` for one file's hunks; `round:HASH` for a round's checkpoint
  or result; and `raw:ID` for bytes that undo restores.
- `uses` says which review uses which blob, so that deleting one removes only what no other uses.
- `reviews` has a summary of each review, so that `rennet list` opens none of them.

Beside the file, `claims/` has a lock for each review, held by the process that is running it.
"""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from rennet_tui.review.errors import IncompleteError, RennetError

FORMAT_VERSION = 2
BUSY_SECONDS = 30

TABLES = (
    "CREATE TABLE reviews (id TEXT PRIMARY KEY, root TEXT, branch TEXT, at REAL, summary TEXT)",
    "CREATE TABLE events (seq INTEGER PRIMARY KEY AUTOINCREMENT, review TEXT NOT NULL,"
    " slot TEXT, type TEXT NOT NULL, body TEXT NOT NULL)",
    "CREATE INDEX events_in_order ON events (review, seq)",
    "CREATE UNIQUE INDEX events_by_slot ON events (review, slot)",
    "CREATE INDEX events_by_type ON events (type)",
    "CREATE TABLE blobs (id TEXT PRIMARY KEY, data BLOB NOT NULL)",
    "CREATE TABLE uses (review TEXT, blob TEXT, PRIMARY KEY (review, blob)) WITHOUT ROWID",
)
MIGRATIONS: dict[int, tuple[str, ...]] = {
    2: (),  # new event types only, which a release that reads format 1 would take for damage
}
"""By format version, the statements that upgrade a store from the version before."""


class UnknownEventError(Exception):
    """A stored event is of a type that only a newer Rennet has."""


class DamagedError(Exception):
    """Stored data is not what was written."""


class UnwritableError(IncompleteError):
    """The disk is full or read-only."""


def connect(path: Path) -> sqlite3.Connection:
    """Opens the store. A new one is readable only by its user, as it holds source code."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)
    connection = sqlite3.connect(
        path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )
    version = _version(connection, path)
    if version == 0:
        _create(connection, path)
    elif version < FORMAT_VERSION:
        _migrate(connection, path)
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA secure_delete = FAST")
    return connection


@contextmanager
def writing(connection: sqlite3.Connection) -> Iterator[None]:
    """A write transaction, which is rolled back if the block raises."""
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


@contextmanager
def translate_errors(path: Path) -> Iterator[None]:
    """Turns a failure of the store at `path` into a RennetError with its cause and remedy."""
    try:
        yield
    except (sqlite3.OperationalError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UnwritableError(
            f"Cannot use the store at {path}: {cause}.",
            "Free some space, or set RENNET_HOME to a folder that you can write to.",
        ) from error
    except UnknownEventError as error:
        raise RennetError(
            f"This review was stored by a newer Rennet, with events ({error}) that this one "
            "cannot read.",
            "Upgrade Rennet, or set RENNET_HOME to another folder.",
        ) from error
    except (sqlite3.DatabaseError, ValidationError, zlib.error, DamagedError) as error:
        raise RennetError(
            f"The store at {path} is damaged, and was left as it is.",
            "Move it aside, or set RENNET_HOME to another folder.",
        ) from error


def _version(connection: sqlite3.Connection, path: Path) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise RennetError(
            f"The store at {path} has format {version}, from a newer Rennet; this one reads "
            f"format {FORMAT_VERSION}.",
            "Upgrade Rennet, or set RENNET_HOME to another folder.",
        )
    return version


def _create(connection: sqlite3.Connection, path: Path) -> None:
    from filelock import FileLock

    # A change of journal mode fails at once, with no busy wait, if another process is there too.
    with FileLock(path.with_suffix(".lock"), timeout=BUSY_SECONDS):
        if _version(connection, path):
            return
        if connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise DamagedError
        connection.execute("PRAGMA journal_mode = WAL")
        with writing(connection):
            for statement in TABLES:
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    with writing(connection):
        # Read again under the write lock: another process may have just migrated it.
        for version in range(_version(connection, path) + 1, FORMAT_VERSION + 1):
            for statement in MIGRATIONS[version]:
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {version}")
