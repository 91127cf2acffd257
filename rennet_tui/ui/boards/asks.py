"""The Asks tab: the reviewer's asks and questions, and the pull request's threads."""

from functools import partial
from typing import NamedTuple

from rennet_tui.review.asks import Ask
from rennet_tui.review.pulls import Pull, Thread
from rennet_tui.review.reading import Draft, Question
from rennet_tui.review.state import Review
from rennet_tui.review.threads import raised_findings, thread_text
from rennet_tui.ui.boards.elements import place_rows
from rennet_tui.ui.rows import (
    GAP,
    INDENT,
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
    items = [
        Item(ask.id, partial(_ask_rows, ask), [ask.anchor] if ask.anchor.path else [])
        for ask in asks
    ] or [remark(how)]
    if questions := review.reading.questions.values():
        items.append(heading("Questions"))
        items += [Item(q.id, partial(_question_rows, q), [q.anchor]) for q in questions]
    return items + thread_items(review)


def thread_items(review: Review) -> list[Item]:
    if not (pull := review.pull) or not pull.threads:
        return []
    rows = partial(_thread_rows, pull, raised_findings(review))
    return [heading("Threads"), *(Item(t.id, partial(rows, t), [t.anchor]) for t in pull.threads)]


def thread_tags(thread: Thread, pull: Pull, raised: dict[str, Thread]) -> list[str]:
    """`raised` gives, by finding id, a thread that seems to make the same point."""
    makes = ", ".join(key for key, made in raised.items() if made.id == thread.id)
    tags = [
        thread.id,
        "outdated" if thread.anchor.lost else "",
        makes and f"may make {makes}",
        "reply staged" if thread.id in pull.replies else "",
    ]
    return list(filter(None, tags))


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


def _thread_rows(
    pull: Pull, raised: dict[str, Thread], thread: Thread, selected: bool
) -> list[Row]:
    text = prose(thread_text(thread, pull), "" if selected else MUTED)
    return [
        Row(dotted(*thread_tags(thread, pull, raised)), line("» ", KEY)),
        Row(text, INDENT, None if selected else THREAD_PREVIEW_LINES),
        *indented(place_rows([thread.anchor])),
        GAP,
    ]
