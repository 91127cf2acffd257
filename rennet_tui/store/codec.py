"""Converts events to and from JSON.

Each file's diff and each long list of citations is a blob. Generations share equal ones, in the
store and in memory, so that a small generation of a large change adds little to either.
"""

import hashlib
from collections.abc import Callable
from functools import cache

import rennet_tui.review.dismissals
import rennet_tui.review.state  # noqa: F401  # the two define every event
from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.boards.generations import GenerationStarted
from rennet_tui.review.change import FileChange
from rennet_tui.review.model import Event, Frozen
from rennet_tui.store.database import DamagedError, UnknownEventError

LONG_CITATIONS = 8


class StoredGeneration(Frozen, frozen=True):
    """A GenerationStarted event as it is stored: blob keys take the place of its change's files."""

    started: GenerationStarted
    files: tuple[str, ...]
    citations: dict[str, str] = {}  # noqa: RUF012
    """By element id, the key of the blob that holds its citations, if it has many."""


class _Citations(Frozen, frozen=True):
    anchors: tuple[Anchor, ...]


def blob_key(kind: str, body: str) -> str:
    return f"{kind}:{hashlib.sha256(body.encode()).hexdigest()[:24]}"


def encode(event: Event) -> tuple[str, dict[str, bytes]]:
    """The event as JSON, and the blobs that the JSON refers to, by key."""
    if not isinstance(event, GenerationStarted):
        return event.model_dump_json(), {}
    blobs: dict[str, bytes] = {}
    citations: dict[str, str] = {}

    def key_of(kind: str, body: str) -> str:
        key = blob_key(kind, body)
        blobs[key] = body.encode()
        return key

    def without_citations(element: Element) -> Element:
        if len(element.citations) < LONG_CITATIONS:
            return element
        body = _Citations(anchors=element.citations).model_dump_json(exclude_defaults=True)
        citations[element.id] = key_of("cites", body)
        return element.replace(citations=())

    files = tuple(key_of("diff", file.model_dump_json()) for file in event.change.files)
    started = _rebuilt(event, (), without_citations)
    stored = StoredGeneration(started=started, files=files, citations=citations)
    return stored.model_dump_json(exclude_defaults=True), blobs


class Decoder:
    """Decodes one review's events, and loads each blob only once. `blob` loads one by its key."""

    def __init__(self, blob: Callable[[str], bytes | None]) -> None:
        def load(key: str) -> bytes:
            if (body := blob(key)) is None:
                raise DamagedError(key)
            return body

        self._file = cache(lambda key: FileChange.model_validate_json(load(key)))
        self._citations = cache(lambda key: _Citations.model_validate_json(load(key)).anchors)

    def decode(self, kind: str, body: str) -> Event:
        """The event of the class named `kind`."""
        if kind not in _events():
            raise UnknownEventError(kind)
        if kind != GenerationStarted.__name__:
            return _events()[kind].model_validate_json(body)
        stored = StoredGeneration.model_validate_json(body)

        def with_citations(element: Element) -> Element:
            key = stored.citations.get(element.id)
            return element.replace(citations=self._citations(key)) if key else element

        return _rebuilt(stored.started, tuple(map(self._file, stored.files)), with_citations)


def _rebuilt(
    event: GenerationStarted, files: tuple[FileChange, ...], edit: Callable[[Element], Element]
) -> GenerationStarted:
    """The event with these files, and with `edit` applied to each element."""
    boards = {
        lens: board.replace(elements=tuple(map(edit, board.elements)))
        for lens, board in event.boards.items()
    }
    return event.replace(change=event.change.replace(files=files), boards=boards)


@cache
def _events() -> dict[str, type[Event]]:
    return {event.__name__: event for event in Event.__subclasses__()}
