"""Decides a board's status once drafting ends, telling a failure from a partial or empty result."""

from rennet_tui.review.boards.elements import Lens
from rennet_tui.review.boards.generations import BoardSettled, Generation
from rennet_tui.review.text import counted

TITLES_NAMED = 3


def final_status(
    generation: Generation, lens: Lens, *, left_out: tuple[str, ...], failure: str, was_tried: bool
) -> BoardSettled:
    """The event that gives a board its status, now that its seats have ended.

    `failure` is the error that ended one, if any. `was_tried` is false if that was only Stop, a
    usage limit or the budget.
    """
    board = generation.boards[lens]
    event = BoardSettled(generation=generation.number, lens=lens, status="ready", left_out=left_out)
    if failure:
        status = "partial" if board.covered else "failed" if was_tried else "not_run"
        return event.replace(status=status, reason=failure, due=True)
    if stale := sum(element.stale for element in board.elements):
        reason = f"{counted(stale, 'element')} not looked at again yet"
        return event.replace(status="partial", reason=reason, due=True)
    if left_out:
        more = "; …" if len(left_out) > TITLES_NAMED else ""
        named = "; ".join(left_out[:TITLES_NAMED]) + more
        return event.replace(status="partial", reason=f"left out: {named}")
    return event


def status_when_skipped(generation: Generation, lens: Lens) -> BoardSettled:
    """The event for a board that was not asked for. It stays due, for a later run to draft."""
    board = generation.boards[lens]
    return BoardSettled(
        generation=generation.number,
        lens=lens,
        status="partial" if board.covered else "not_run",
        reason="not asked for"
        + (", so what changed since is not drafted" if board.covered else ""),
        due=True,
        left_out=board.left_out,
    )


def status_without_model(generation: Generation, lens: Lens) -> BoardSettled:
    """The status of a board that no model drafts. It stays due, so that one can draft it later."""
    board = generation.boards[lens]
    event = BoardSettled(
        generation=generation.number, lens=lens, status="not_run", due=True, left_out=board.left_out
    )
    if board.covered:
        return event.replace(status="partial", reason="no model has read what changed since")
    match lens:
        case "design":
            return event.replace(status="partial", reason="no model: the stated intent only")
        case "sequence":
            return event.replace(status="ready", reason="no model: a computed order")
        case "noise":
            return event.replace(status="ready", reason="no model: noise by rule only")
        case "flagged":
            return event.replace(reason="no model: rule findings only")
    return event.replace(reason="no model")
