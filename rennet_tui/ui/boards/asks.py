"""The Asks tab: what the reviewer has asked for, and asked the model."""

from functools import partial

from rennet_tui.review.asks import Ask
from rennet_tui.review.reading import Question
from rennet_tui.review.state import Review
from rennet_tui.ui.boards.elements import place_rows
from rennet_tui.ui.rows import (
    BAD,
    GAP,
    GOOD,
    INDENT,
    KEY,
    MUTED,
    WARN,
    Item,
    Row,
    dotted,
    heading,
    indented,
    line,
    prose,
)

ASK_MARKS = {
    "staged": ("●", KEY),
    "addressed": ("✓", GOOD),
    "partial": ("◐", WARN),
    "untouched": ("○", WARN),
    "posted": ("↑", GOOD),
    "withdrawn": ("–", MUTED),
}
PREVIEW_LINES = 3


def ask_items(review: Review) -> list[Item]:
    asks = sorted(review.asks.values(), key=lambda ask: not ask.is_open)
    items = [Item(ask.id, partial(_ask_rows, ask), [ask.anchor]) for ask in asks]
    if questions := review.reading.questions.values():
        items.append(heading("Questions"))
        items += [Item(q.id, partial(_question_rows, q), [q.anchor]) for q in questions]
    return items


def answer_text(question: Question) -> str:
    if question.state == "failed":
        return f"{question.answer}\nNot answered: {question.reason}".strip()
    return f"{question.answer} …".lstrip() if question.state == "answering" else question.answer


def _ask_rows(ask: Ask, selected: bool) -> list[Row]:
    glyph, style = ASK_MARKS[ask.state]
    tags = dotted(line(ask.state, style), ask.finding and f"from {ask.finding}")
    text = prose(ask.text, "" if ask.is_open else MUTED)
    return [
        Row(line(f"{ask.id} ", "bold") + tags, line(f"{glyph} ", style)),
        Row(text, INDENT, None if selected else PREVIEW_LINES),
        *indented(place_rows([ask.anchor])),
        GAP,
    ]


def _question_rows(question: Question, selected: bool) -> list[Row]:
    style = BAD if question.state == "failed" else "" if selected else MUTED
    return [
        Row(prose(question.text, "bold"), line("? ", KEY)),
        Row(prose(answer_text(question), style), INDENT, None if selected else PREVIEW_LINES),
        *indented(place_rows([question.anchor])),
        GAP,
    ]
