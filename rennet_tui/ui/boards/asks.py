"""The Asks tab: the reviewer's asks and questions, and the pull request's threads."""

from functools import partial
from typing import NamedTuple

from textual.content import Content

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.asks import Ask
from rennet_tui.review.pulls import Pull, Thread
from rennet_tui.review.reading import Draft, Question
from rennet_tui.review.threads import raised_findings, thread_tags, thread_text
from rennet_tui.ui.boards.elements import place_rows
from rennet_tui.ui.markdown import markdown_rows
from rennet_tui.ui.rows import (
    GAP,
    Item,
    Row,
    dotted,
    heading,
    indented,
    line,
    prose,
    remark,
)
from rennet_tui.ui.state import ViewState
from rennet_tui.ui.themes import BAD, GOOD, KEY, MUTED, WARN

ASK_MARKS = {
    "staged": ("●", KEY),
    "addressed": ("✓", GOOD),
    "partial": ("◐", WARN),
    "untouched": ("○", WARN),
    "posted": ("↑", GOOD),
    "withdrawn": ("–", MUTED),
}
PREVIEW_LINES = 3
THREAD_PREVIEW_LINES = 2


class GeneratedText(NamedTuple):
    name: str
    action: str
    """The action that shows the text."""


GENERATED_TEXTS = {
    "order": GeneratedText("work order", "round"),
    "description": GeneratedText("description", "open-pr"),
}
"""By a draft's purpose, the texts that Rennet generates and the user may edit."""


def draft_title(draft: Draft) -> str:
    """What a half-typed text is, such as `Ask on app.py:12`."""
    if draft.purpose in GENERATED_TEXTS:
        return f"Edit of the {GENERATED_TEXTS[draft.purpose].name}"
    if draft.purpose == "intent":
        return "Intent: the task that this change answers"
    subject = f" ({draft.subject})" if draft.subject and draft.purpose == "ask" else ""
    removed = ", removed" if draft.anchor.side == "old" else ""
    return f"{draft.purpose.title()} on {draft.anchor.place}{removed}{subject}"


def ask_items(state: ViewState) -> list[Item]:
    review = state.review
    how = f"No asks yet. Press {state.keys.label('ask')} on a line, a file or a finding."
    asks = sorted(review.asks.values(), key=lambda ask: not ask.is_open)
    items = [Item(ask.id, partial(_ask_rows, state, ask), _places(ask.anchor)) for ask in asks] or [
        remark(how)
    ]
    if questions := review.reading.questions.values():
        items.append(heading("Questions"))
        items += [Item(q.id, partial(_question_rows, state, q), [q.anchor]) for q in questions]
    return items + thread_items(state, asks=False)


def thread_items(state: ViewState, *, asks: bool = True) -> list[Item]:
    """The open threads, then the resolved ones. With `asks`, also those that an ask began."""
    review = state.review
    if not (pull := review.pull):
        return []
    raised, items = raised_findings(review), []
    for thread in sorted(pull.threads, key=lambda thread: thread.resolved):
        if not thread.ask:
            rows = partial(_thread_rows, state, pull, raised, thread)
            items.append(Item(thread.id, rows, _places(thread.anchor)))
        elif asks:
            ask = review.asks[thread.ask]
            items.append(Item(ask.id, partial(_ask_rows, state, ask), _places(ask.anchor)))
    return [heading("Threads"), *items] if items else []


def _places(anchor: Anchor) -> list[Anchor]:
    return [anchor] if anchor.path else []


def answer_text(question: Question) -> str:
    if question.state == "failed":
        return f"{question.answer}\nNot answered: {question.reason}".strip()
    return f"{question.answer} …".lstrip() if question.state == "answering" else question.answer


def _body(state: ViewState, text: str, anchor: Anchor, lines: int | None, style: str) -> list[Row]:
    """Markdown about some code: all of it, or its first few `lines`."""
    rows = markdown_rows(text, state.replaced_by(text, anchor))
    if lines and rows:
        start = Content("\n").join([row.lead + row.text for row in rows if row.text][: lines + 1])
        rows = [Row(start, lines=lines)]
    return indented(row._replace(text=row.text.stylize_before(style)) for row in rows)


def _ask_rows(state: ViewState, ask: Ask, selected: bool) -> list[Row]:
    pull, (glyph, style) = state.review.pull, ASK_MARKS[ask.state]
    thread = pull and pull.thread_of(ask.id)
    more = thread_tags(thread, pull, {}) if pull and thread else []
    tags = dotted(line(ask.state, style), ask.finding and f"from {ask.finding}", *more)
    lines = None if selected else PREVIEW_LINES
    return [
        Row(line(f"{ask.id} ", "bold") + tags, line(f"{glyph} ", style)),
        *_body(state, ask.text, ask.anchor, lines, "" if ask.is_open else MUTED),
        *(_comment_rows(state, thread, pull, selected) if pull and thread else ()),
        *indented(place_rows([ask.anchor])),
        GAP,
    ]


def _question_rows(state: ViewState, question: Question, selected: bool) -> list[Row]:
    style = BAD if question.state == "failed" else "" if selected else MUTED
    lines = None if selected else PREVIEW_LINES
    return [
        Row(prose(question.text, "bold"), line("? ", KEY)),
        *_body(state, answer_text(question), question.anchor, lines, style),
        *indented(place_rows([question.anchor])),
        GAP,
    ]


def _comment_rows(state: ViewState, thread: Thread, pull: Pull, selected: bool) -> list[Row]:
    if not (text := thread_text(thread, pull)) or (pull.is_folded(thread) and not selected):
        return []
    lines, style = (None, "") if selected else (THREAD_PREVIEW_LINES, MUTED)
    return _body(state, text, thread.anchor, lines, style)


def _thread_rows(
    state: ViewState, pull: Pull, raised: dict[str, Thread], thread: Thread, selected: bool
) -> list[Row]:
    return [
        Row(
            dotted(*thread_tags(thread, pull, raised)),
            line("» ", MUTED if thread.resolved else KEY),
        ),
        *_comment_rows(state, thread, pull, selected),
        *indented(place_rows([thread.anchor])),
        GAP,
    ]
