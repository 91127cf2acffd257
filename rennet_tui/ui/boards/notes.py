"""What the diff shows inline: findings, asks, questions and threads, and why a hunk is noise."""

from collections.abc import Iterator

from rennet_tui.review.asks import Ask
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.boards.verdict import open_findings
from rennet_tui.review.pulls import Pull
from rennet_tui.review.threads import raised_findings, shown_asks, thread_tags, thread_text
from rennet_tui.ui.boards.asks import answer_text
from rennet_tui.ui.diff.view import Note
from rennet_tui.ui.state import ViewState


def inline_notes(state: ViewState) -> Iterator[Note]:
    """The notes on the code that the diff shows, placed in it."""
    for note in _notes(state):
        if at := state.in_diff(note.anchor):
            yield note._replace(anchor=at, replaced=state.replaced_by(note.text, note.anchor))


def _notes(state: ViewState) -> Iterator[Note]:
    review, generation = state.review, state.generation
    for finding in open_findings(generation, review.reading.dismissed):
        if anchor := next((cite for cite in finding.citations if not cite.lost), None):
            title = f"{finding.id} {finding.severity or ''}{' · blocks' if finding.blocks else ''}"
            if review.agent.dispute_of(finding):
                title += " · the agent disputes it"
            yield Note(finding.id, anchor, "finding", title, finding.title)
    for ask in shown_asks(review) if state.is_latest else ():  # anchors follow the latest
        if ask.anchor.path:
            yield _ask_note(ask, review.pull)
    for question in review.reading.questions.values():
        if question.generation == generation.number:
            answer = answer_text(question)
            yield Note(question.id, question.anchor, "question", question.text, answer)
    if (pull := review.pull) and state.is_latest:
        raised = raised_findings(review)
        for thread in pull.threads:
            if not thread.ask and not thread.is_general:
                title = " · ".join(thread_tags(thread, pull, raised))
                text = "" if pull.is_folded(thread) else thread_text(thread, pull)
                yield Note(thread.id, thread.anchor, "thread", title, text)


def _ask_note(ask: Ask, pull: Pull | None) -> Note:
    """An ask, and the replies in the thread that it began."""
    tags, text = [f"ask {ask.id}", "" if ask.state == "staged" else ask.state], ask.text
    if pull and (thread := pull.thread_of(ask.id)):
        tags += thread_tags(thread, pull, {})
        text = "" if pull.is_folded(thread) else f"{text}\n{thread_text(thread, pull)}".rstrip()
    return Note(ask.id, ask.anchor, "ask", " · ".join(filter(None, tags)), text)


def noise_reasons(generation: Generation) -> dict[str, str]:
    """Why each hunk of noise can be skipped, by hunk id."""
    states = generation.hunk_states
    return {
        hunk: element.title
        for element in generation.boards["noise"].elements
        for hunk in element.hunks
        if states.get(hunk) == "noise"
    }
