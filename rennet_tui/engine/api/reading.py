"""What the reviewer records while reading: viewed marks, their place and half-typed text."""

from collections.abc import Iterable

from rennet_tui.engine.api.asks import find_element
from rennet_tui.engine.session import Session
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.errors import RennetError
from rennet_tui.review.reading import (
    Draft,
    DraftSaved,
    GenerationSeen,
    HunksViewed,
    Position,
    PositionSaved,
)


def mark_viewed(session: Session, hunk_ids: Iterable[str], viewed: bool = True) -> None:
    session.emit(HunksViewed(hunks=tuple(hunk_ids), viewed=viewed))


def mark_seen(session: Session, generation: int) -> None:
    """Records that a generation has been on screen, so that later ones can be compared with it."""
    if generation not in session.review.reading.seen:
        session.emit(GenerationSeen(generation=generation))


def save_position(session: Session, position: Position) -> None:
    """Stores where the reviewer was, unless the review has been deleted while it was open."""
    if position != session.review.reading.position and session.store.blob_ids(session.review.id):
        session.emit(PositionSaved(position=position))


def save_editor_text(session: Session, draft: Draft | None) -> None:
    """Stores half-typed text, in place of any before. None or a blank text discards it."""
    session.emit(DraftSaved(draft=draft if draft and draft.text.strip() else None))


def find_finding(session: Session, finding_id: str) -> Element:
    element = find_element(session.review, finding_id)
    if element.kind != "bug":
        raise RennetError(f"{element.id} is not a finding. Findings' ids begin with B.")
    return element
