"""Stages asks at places in the captured code."""

from rennet_tui.engine.session import Session
from rennet_tui.review.anchors import Anchor, line_anchor
from rennet_tui.review.asks import Ask, AskAdded
from rennet_tui.review.change import Side
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import counted


def anchor_at(
    session: Session,
    path: str,
    line: int | None = None,
    end_line: int | None = None,
    side: Side = "new",
) -> Anchor:
    """A place in the latest generation, changed or not. `path` is from the repository's root."""
    change, lines = session.review.latest.change, session.tree().lines(path, side)
    if not lines and path not in change.by_path:
        raise RennetError(
            f"The reviewed code has no text file {path}. Give its path from the root."
        )
    if line is None:
        return Anchor(path=path, side=side)
    if end_line is not None and end_line < line:
        raise RennetError(f"{path}:{line}-{end_line} runs backwards. Put the first line first.")
    for number in (line, end_line or line):
        if number not in lines:
            known = counted(len(lines), "line")
            raise RennetError(f"{path} has no line {number}: the review holds {known} of it.")
    return line_anchor(change, lines, path, line, end_line, side)


def add_ask(session: Session, text: str, anchor: Anchor, finding: str | None = None) -> Ask:
    if not text.strip():
        raise RennetError("The ask is empty. Say what you want changed or answered.")
    if anchor.code is None and anchor.line is not None and not anchor.lost:
        # A cited hunk's id dies with any edit to it, but an ask must stay on its line.
        anchor = anchor_at(session, anchor.path, anchor.line, anchor.end_line, anchor.side)
    session.keep_cited([anchor])
    review = session.emit(AskAdded(text=text, anchor=anchor, finding=finding))
    return next(reversed(review.asks.values()))
