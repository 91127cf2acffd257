"""Remembers the results of scanning texts for secrets, as the same files are masked many times.

Results stay in memory for this process. That a scan found nothing is also written to a file, as a
digest, for later commands. The digest covers the rules too, so an upgrade has all scanned again.
"""

import atexit
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

FILE_NAME = "scanned"
DIGEST_BYTES, MOST_BYTES = 16, 1 << 20
SCANNERS = ("betterleaks", "pybetterleaks")
MOST_RESULTS = 40_000
_file: Path | None = None
_unsaved: list[bytes] = []
_results: dict[bytes, tuple[Any, ...]] = {}


def keep_in(folder: Path) -> None:
    """Sets the folder of the cache. Until this is called, nothing is written."""
    global _file
    save()
    _file = folder / FILE_NAME


@atexit.register
def save() -> None:
    """Adds the latest digests to the file. If that fails, the texts are simply scanned again."""
    global _unsaved
    digests, _unsaved = _unsaved, []
    if _file and digests:
        with suppress(OSError):
            _file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _file.touch(mode=0o600)
            with _file.open("ab") as stream:
                stream.write(b"".join(digests))


def clear(folder: Path) -> None:
    (folder / FILE_NAME).unlink(missing_ok=True)


def scanned(key: bytes, scan: Callable[[], Iterable[T]], *, lasting: bool) -> tuple[T, ...]:
    """The result of `scan`, which must depend only on `key`. If `lasting`, the file is tried."""
    if (found := _results.get(key)) is None:
        file = _file if lasting else None
        if file and _digest(key) in _digests_in(file):
            return ()
        if len(_results) >= MOST_RESULTS:
            _results.clear()
        found = _results[key] = tuple(scan())
    return found


def keep_if_empty(*keys: bytes) -> None:
    """Records for later commands which of the scans with these keys found nothing."""
    if _file:
        known = _digests_in(_file)
        new = {_digest(key) for key in keys if _results.get(key) == ()} - known
        known.update(new)
        _unsaved.extend(new)


@cache
def _digests_in(file: Path) -> set[bytes]:
    """What earlier processes have written. A file that is full, or was cut short, is begun anew."""
    with suppress(OSError):
        data = file.read_bytes()
        if len(data) <= MOST_BYTES and len(data) % DIGEST_BYTES == 0:
            return {data[at : at + DIGEST_BYTES] for at in range(0, len(data), DIGEST_BYTES)}
        file.unlink()
    return set()


def _digest(key: bytes) -> bytes:
    return sha256(_rules() + key).digest()[:DIGEST_BYTES]


@cache
def _rules() -> bytes:
    """A digest of the code that finds secrets, and of the scanner's installed files."""
    here, rules = Path(__file__).parent, sha256()
    for source in (*sorted(here.glob("*.py")), here.parent / "source.py"):
        rules.update(source.read_bytes())
    for spec in filter(None, map(find_spec, SCANNERS)):
        for file in sorted(Path(spec.origin or "").parent.glob("*.*")):
            rules.update(repr((file, file.stat().st_size, file.stat().st_mtime_ns)).encode())
    return rules.digest()
