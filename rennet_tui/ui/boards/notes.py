"""What the diff shows inline: findings, asks, questions and threads, and why a hunk is noise."""

from collections.abc import Iterator

from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.boards.verdict import open_findings
from rennet_tui.review.threads import raised_findings, thread_text
from rennet_tui.ui.boards.asks import answer_text, thread_tags
from rennet_tui.ui.diff.view import Note
from rennet_tui.ui.rows import prose
from rennet_tui.ui.state import ViewState


def inline_notes(state: ViewState) -> Iterator[Note]:
    review, generation = state.review, state.generation
    for finding in open_findings(generation, review.reading.dismissed):
        if anchor := next((cite for cite in finding.citations if not cite.lost), None):
            title = f"{finding.id} {finding.severity or ''}{' · blocks' if finding.blocks else ''}"
            yield Note(finding.id, anchor, "finding", title, prose(finding.title).plain)
    for ask in review.asks.values() if state.is_latest else ():  # anchors follow the latest
        if ask.state != "withdrawn" and ask.anchor.path:
            status = "" if ask.state == "staged" else f" · {ask.state}"
            gone = " · its code is gone" if ask.anchor.lost else ""
            yield Note(ask.id, ask.anchor, "ask", f"ask {ask.id}{status}{gone}", ask.text)
    for question in review.reading.questions.values():
        if question.generation == generation.number:
            answer = prose(answer_text(question)).plain
            yield Note(question.id, question.anchor, "question", question.text, answer)
    if (pull := review.pull) and state.is_latest:
        raised = raised_findings(review)
        posted = {(a.anchor.place, a.text) for a in review.asks.values() if a.state == "posted"}
        for thread in pull.threads:
            first, *answers = thread.comments
            if not answers and (thread.anchor.place, first.text) in posted:
                continue  # the ask's own note already shows it
            title = " · ".join(thread_tags(thread, pull, raised))
            yield Note(thread.id, thread.anchor, "thread", title, thread_text(thread, pull))


def noise_reasons(generation: Generation) -> dict[str, str]:
    """Why each hunk of noise can be skipped, by hunk id."""
    states = generation.hunk_states
    return {
        hunk: element.title
        for element in generation.boards["noise"].elements
        for hunk in element.hunks
        if states.get(hunk) == "noise"
    }
