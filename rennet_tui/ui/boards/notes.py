"""What the diff shows inline: findings, asks and questions, and why a hunk is noise."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rennet_tui.review.generations import Generation
from rennet_tui.review.verdict import open_findings
from rennet_tui.ui.boards.asks import answer_text
from rennet_tui.ui.diff.view import Note
from rennet_tui.ui.rows import prose

if TYPE_CHECKING:
    from rennet_tui.ui.desk import Desk


def inline_notes(desk: Desk) -> Iterator[Note]:
    review, generation = desk.review, desk.generation
    for finding in open_findings(generation, review.reading.dismissed):
        if anchor := next((cite for cite in finding.citations if not cite.lost), None):
            title = f"{finding.id} {finding.severity or ''}{' · blocks' * finding.blocks}"
            yield Note(finding.id, anchor, "finding", title, prose(finding.title).plain)
    for ask in review.asks.values() if desk.is_latest else ():  # anchors follow the latest
        if ask.state != "withdrawn":
            state = "" if ask.state == "staged" else f" · {ask.state}"
            gone = " · its code is gone" * ask.anchor.lost
            yield Note(ask.id, ask.anchor, "ask", f"ask {ask.id}{state}{gone}", ask.text)
    for question in review.reading.questions.values():
        if question.generation == generation.number:
            yield Note(
                question.id,
                question.anchor,
                "question",
                question.text,
                prose(answer_text(question)).plain,
            )


def noise_reasons(generation: Generation) -> dict[str, str]:
    states = generation.hunk_states
    return {
        hunk: element.title
        for element in generation.boards["noise"].elements
        for hunk in element.hunks
        if states.get(hunk) == "noise"
    }
