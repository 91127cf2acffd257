"""Converts events to and from JSON. Each file's diff is a blob, which generations can share."""

import hashlib
from collections.abc import Callable
from functools import cache

import rennet_tui.review.state  # noqa: F401  # defines every event
from rennet_tui.review.boards.generations import GenerationStarted
from rennet_tui.review.change import FileChange
from rennet_tui.review.model import Event, Frozen
from rennet_tui.store.database import UnknownEventError


class StoredGeneration(Frozen, frozen=True):
    """A GenerationStarted event as it is stored: blob keys take the place of its change's files."""

    started: GenerationStarted
    files: tuple[str, ...]


def encode(event: Event) -> tuple[str, dict[str, bytes]]:
    """The event as JSON, and the blobs that the JSON refers to, by key."""
    if not isinstance(event, GenerationStarted):
        return event.model_dump_json(), {}
    bodies = [file.model_dump_json().encode() for file in event.change.files]
    keys = tuple(f"diff:{hashlib.sha256(body).hexdigest()[:24]}" for body in bodies)
    stored = StoredGeneration(
        started=event.replace(change=event.change.replace(files=())), files=keys
    )
    return stored.model_dump_json(exclude_defaults=True), dict(zip(keys, bodies, strict=True))


def decode(kind: str, body: str, file: Callable[[str], FileChange]) -> Event:
    """The event of the class named `kind`. `file` loads one file's diff by its blob key."""
    if kind == GenerationStarted.__name__:
        stored = StoredGeneration.model_validate_json(body)
        change = stored.started.change.replace(files=tuple(map(file, stored.files)))
        return stored.started.replace(change=change)
    if kind not in _events():
        raise UnknownEventError(kind)
    return _events()[kind].model_validate_json(body)


@cache
def _events() -> dict[str, type[Event]]:
    return {event.__name__: event for event in Event.__subclasses__()}
