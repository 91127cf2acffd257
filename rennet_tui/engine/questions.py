"""Answers the reviewer's question about a place in the code."""

import secrets

from rennet_tui.changes.tree.reader import TreeError
from rennet_tui.engine.jobs import consult_model
from rennet_tui.engine.runs import stoppable
from rennet_tui.engine.session import Session
from rennet_tui.review.anchors import Anchor
from rennet_tui.review.bounds import bound, bound_text
from rennet_tui.review.reading import Question, QuestionUpdated
from rennet_tui.review.text import one_line
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.request import SeatError

CODE_BYTES = 4_000
QUESTION_BYTES = 8_000
EARLIER_BYTES = 2_000


async def ask_question(session: Session, text: str, anchor: Anchor) -> Question:
    """Puts a question to a model, and stores the answer as it streams. A failure is stored too."""
    generation = session.review.latest.number
    question = Question(
        id=f"Q{secrets.token_hex(4)}", text=text, anchor=anchor, generation=generation
    )
    task = _prompt_for(session, question)

    def update(**changes: str) -> None:
        nonlocal question
        question = question.replace(**changes)
        session.emit(QuestionUpdated(question=question))

    update()
    try:
        with stoppable(session):
            items = await consult_model(
                session,
                "question",
                task,
                hunks=_hunks_at(session, anchor),
                on_text=lambda prose: update(answer=prose),
            )
            parts = [part for item in items for part in (item.title, item.text) if part]
            if not parts:
                raise SeatError("The model gave no answer.")
            update(answer="\n".join(parts), state="answered")
    except SeatError as error:
        update(state="failed", reason=str(error))
    finally:
        if question.state == "answering":
            update(state="failed", reason="stopped")
    return question


def _hunks_at(session: Session, anchor: Anchor) -> list[str]:
    file = session.review.latest.change.by_path.get(anchor.path)
    if anchor.line is None and file:
        return [hunk.id for hunk in file.hunks]
    return [anchor.hunk] if anchor.hunk else []


def _prompt_for(session: Session, question: Question) -> str:
    anchor = question.anchor
    try:
        lines = session.tree().read(anchor.path, anchor.side)
    except TreeError:
        lines = {}
    code = [f"{number} {lines[number]}" for number in anchor.line_numbers if number in lines]
    earlier = [
        one_line(f"Asked before: {other.text} Answered: {other.answer}")
        for other in reversed(session.review.reading.questions.values())
        if other.anchor.place == anchor.place and other.state == "answered"
    ]
    return prompt(
        "question",
        place=one_line(anchor.place) + (" in the base" if anchor.side == "old" else ""),
        code=bound(code, limit=CODE_BYTES, noun="lines", remedy="read the file").text,
        earlier=bound(earlier, limit=EARLIER_BYTES, noun="earlier questions").text,
        question=bound_text(question.text, limit=QUESTION_BYTES),
    )
