"""Stages, edits and withdraws asks, and replies to a pull request's threads."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from rennet_tui.engine.session import Session
from rennet_tui.review.anchors import WHOLE_CHANGE, Anchor, line_anchor
from rennet_tui.review.asks import Ask, AskAdded, AskEdited, AsksMarked, AsksReopened, AskState
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.boards.verdict import open_findings
from rennet_tui.review.change import Side
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pulls import Reply, ReplyChanged
from rennet_tui.review.state import Review
from rennet_tui.review.text import counted

PLACE = re.compile(r"(?P<path>.*?)(?::(?P<line>[0-9]{1,9})(?:-(?P<end>[0-9]{1,9}))?)?", re.DOTALL)


def parse_place(session: Session, typed: str, *, old: bool = False) -> Anchor:
    """The place that `PATH[:LINE[-LINE]]` names. A deleted file's lines are its old ones."""
    parts = PLACE.fullmatch(typed)
    assert parts
    path = _path_from_root(session, os.fsencode(parts["path"]).decode("utf-8", "backslashreplace"))
    line, end = (int(number) if number else None for number in parts.group("line", "end"))
    file = session.review.latest.change.by_path.get(path)
    is_deleted = file is not None and file.status == "deleted"
    return anchor_at(session, path, line, end, "old" if old or is_deleted else "new")


def anchor_at(
    session: Session,
    path: str,
    line: int | None = None,
    end_line: int | None = None,
    side: Side = "new",
) -> Anchor:
    """An anchor for a file or lines of the latest generation. `path` is from the root."""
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


def add_ask(
    session: Session, text: str, anchor: Anchor = WHOLE_CHANGE, finding: str | None = None
) -> Ask:
    """Stages a new ask. `finding` is the id of the element that it came from."""
    if not text.strip():
        raise RennetError("The ask is empty. Say what you want changed or answered.")
    if anchor.code is None and anchor.line is not None and not anchor.lost:
        # A cited hunk's id dies with any edit to it, but an ask must stay on its line.
        anchor = anchor_at(session, anchor.path, anchor.line, anchor.end_line, anchor.side)
    session.keep_cited([anchor])
    review = session.emit(AskAdded(text=text, anchor=anchor, finding=finding))
    return next(reversed(review.asks.values()))


def add_ask_from(
    session: Session, element_id: str, text: str | None = None, anchor: Anchor | None = None
) -> Ask:
    """Stages an ask from a finding or other element, by default with its text and place."""
    added = _ask_from(find_element(session.review, element_id))
    return add_ask(
        session, added.text if text is None else text, anchor or added.anchor, added.finding
    )


def stage_findings(session: Session) -> list[Ask]:
    """Stages an ask from each open finding that has no unsettled ask yet, worst first."""
    return [add_ask(session, **dict(added)) for added in asks_for_findings(session.review)]


def asks_for_findings(review: Review) -> list[AskAdded]:
    asked = {ask.finding for ask in review.asks.values() if ask.is_unsettled}
    findings = open_findings(review.latest, review.reading.dismissed)
    return [_ask_from(finding) for finding in findings if finding.id not in asked]


def _ask_from(element: Element) -> AskAdded:
    first = next(iter(element.live_citations or element.citations), WHOLE_CHANGE)
    return AskAdded(text=ask_text_from(element), anchor=first, finding=element.id)


def ask_text_from(element: Element) -> str:
    """The text that an ask made from this element starts as: its title, then its fix."""
    return "\n".join(filter(None, [element.title, element.fix]))


def edit_ask(session: Session, ask_id: str, text: str) -> Ask:
    """Replaces an ask's text. A withdrawn ask stays withdrawn."""
    ask = changeable_ask(session.review, ask_id)
    if not text.strip():
        raise RennetError(f"The text is empty. To drop the ask: rennet ask withdraw {ask.id}")
    return session.emit(AskEdited(ask=ask.id, text=text)).asks[ask.id]


def withdraw_asks(session: Session, ask_ids: Iterable[str]) -> list[Ask]:
    """Keeps these asks out of rounds and posts. If one is refused, none changes."""
    return restage_asks(session, ask_ids, "withdrawn")


def restage_asks(session: Session, ask_ids: Iterable[str], state: AskState = "staged") -> list[Ask]:
    """Stages withdrawn asks again, or gives them the `state` that they had before."""
    states = {changeable_ask(session.review, ask_id).id: state for ask_id in ask_ids}
    asks = session.emit(AsksMarked(states=states)).asks
    return [asks[ask_id] for ask_id in states]


def finish_asks(session: Session, ask_ids: Iterable[str]) -> list[Ask]:
    """Marks asks as addressed on the reviewer's word, which no later report overrules."""
    ids = [find_ask(session.review, ask_id).id for ask_id in ask_ids]
    marked = AsksMarked(states=dict.fromkeys(ids, "addressed"), rulings=dict.fromkeys(ids))
    asks = session.emit(marked).asks
    return [asks[ask_id] for ask_id in marked.states]


def reopen_asks(session: Session, ask_ids: Iterable[str]) -> list[Ask]:
    """Opens asks again, whatever a report said. Only later edits can then settle them."""
    ids = tuple(dict.fromkeys(find_ask(session.review, ask_id).id for ask_id in ask_ids))
    asks = session.emit(AsksReopened(asks=ids)).asks
    return [asks[ask_id] for ask_id in ids]


def stage_reply(session: Session, thread_id: str, text: str) -> None:
    """Stages a reply for the next post, in place of any before. An empty text withdraws it.

    `thread_id` may also be the id of a posted ask.
    """
    pull = session.review.pull
    key = f"#{thread_id}" if thread_id.isdigit() else thread_id.upper()
    thread = pull.thread_of(key) if pull else None
    if thread is None:
        raise RennetError(f"This review has no thread {thread_id}. `rennet threads` lists them.")
    reply = Reply(text=text, after=thread.comments[-1].id) if text.strip() else None
    session.emit(ReplyChanged(thread=thread.id, reply=reply))


def find_ask(review: Review, ask_id: str) -> Ask:
    """The ask with this id, in any letter case."""
    if (ask := review.asks.get(ask_id.upper())) is None:
        raise RennetError(f"This review has no ask {ask_id}. `rennet ask list` shows them.")
    return ask


def changeable_ask(review: Review, ask_id: str) -> Ask:
    """`find_ask`, but refuses one that is posted or addressed."""
    ask = find_ask(review, ask_id)
    if ask.posted:
        raise RennetError(f"{ask.id} is already posted. Stage a new ask instead.")
    if ask.state == "addressed":
        raise RennetError(f"{ask.id} is already addressed. Reopen it first.")
    return ask


def find_element(review: Review, element_id: str) -> Element:
    """The latest generation's element with this id, in any letter case."""
    elements = review.latest.elements
    if element := elements.get(element_id) or elements.get(element_id.upper()):
        return element
    raise RennetError(f"This review has no finding {element_id}. `rennet show` lists them.")


def _path_from_root(session: Session, typed: str) -> str:
    """A typed path as a path from the root. It is tried from the working directory first."""
    absolute = Path(os.path.normpath(Path.cwd() / typed))
    here = absolute.parent.resolve() / absolute.name
    root = Path(session.review.root).resolve()
    from_root = Path(os.path.normpath(typed)).as_posix()
    if not here.is_relative_to(root):
        return from_root
    nearby = here.relative_to(root).as_posix()

    def is_known(path: str) -> bool:
        return path in session.review.latest.change.by_path or bool(session.tree().lines(path))

    return from_root if not is_known(nearby) and is_known(from_root) else nearby
