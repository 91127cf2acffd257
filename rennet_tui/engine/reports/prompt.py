"""The one turn in which a model rules on asks: its prompt, and the reading of its answer."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rennet_tui.review.anchors import Anchor, hunk_anchor
from rennet_tui.review.asks import Ask
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.bounds import bound, bound_text
from rennet_tui.review.change import FileChange, Hunk
from rennet_tui.review.reports import ReportRow
from rennet_tui.review.text import one_line
from rennet_tui.seats.prompts import prompt

ASKS_BYTES, ASK_BYTES, HUNK_BYTES = 64 << 10, 4_000, 16_000


class Case(NamedTuple):
    """An ask that needs a ruling, with all that a model is shown for it."""

    ask: Ask
    context: str
    """The finding that the ask was made from, and the current code at its place."""
    edits: tuple[FileChange, ...]
    """All that has changed since the ask was written."""


class ReportPrompt:
    """Writes the prompt that lists the asks and edits, and reads the model's answer."""

    def __init__(self, cases: Sequence[Case], generation: int, limit: int) -> None:
        self._cases, self._generation = cases, generation
        asked = {case.ask.anchor.path for case in cases}
        by_id = {h.id: (file, h) for case in cases for file in case.edits for h in file.hunks}
        hunks = sorted(by_id.values(), key=lambda pair: pair[0].path not in asked)
        self._labels = {hunk.id: f"e{number}" for number, (_, hunk) in enumerate(hunks, 1)}
        texts = [_edit_text(self._labels[hunk.id], file, hunk) for file, hunk in hunks]
        listed = bound(
            [*map(self._ask_text, cases)], limit=min(ASKS_BYTES, limit // 4), noun="asks"
        )
        shown = bound(texts, limit=limit - len(listed.text.encode()), noun="edits")
        self.task = prompt("report", asks=listed.text, edits=shown.text)
        self._sent = {case.ask.id for case in cases[: listed.kept]}
        self._shown = {self._labels[h.id]: _citation(file, h) for file, h in hunks[: shown.kept]}

    def rows(self, answer: Sequence[Element]) -> list[ReportRow]:
        """A row for each ask, then rows for the edits that the model says no ask called for."""
        said = {item.id.strip().upper(): item for item in answer if item.kind != "beyond"}
        rows = [self._row(case, said.get(case.ask.id)) for case in self._cases]
        for item in answer:
            if item.kind == "beyond" and (cited := self._cited(item)):
                rows.append(
                    ReportRow(ask=None, outcome="beyond", reason=item.title, citations=cited)
                )
        return rows

    def _own_labels(self, case: Case) -> list[str]:
        return [self._labels[hunk.id] for file in case.edits for hunk in file.hunks]

    def _ask_text(self, case: Case) -> str:
        """One ask as the model reads it. If some edits are older than it, the later are named."""
        ask, own = case.ask, self._own_labels(case)
        only = (
            f"Only these edits came after it: {' '.join(own)}"
            if len(own) < len(self._labels)
            else ""
        )
        parts = (
            bound_text(part, limit=ASK_BYTES) for part in (ask.text, only, case.context) if part
        )
        return f"{ask.id} at {one_line(ask.anchor.place)}: " + "\n".join(parts)

    def _row(self, case: Case, item: Element | None) -> ReportRow:
        row = ReportRow(
            ask=case.ask.id,
            outcome="unjudged",
            reason="the model gave no ruling on it",
            generation=self._generation,
        )
        if item is None or case.ask.id not in self._sent:
            return row
        own = set(self._own_labels(case))
        if item.kind == "untouched" and not own <= self._shown.keys():
            return row.replace(reason="the edits were too many to send them all")
        if item.kind == "untouched":
            return row.replace(outcome="untouched", reason=item.title)
        if item.kind not in ("addressed", "partial"):
            return row
        cited = tuple(cite for cite in self._cited(item) if self._labels[cite.hunk or ""] in own)
        if not cited:
            return row.replace(reason=f"the model called it {item.kind}, but cited no edit")
        return row.replace(outcome=item.kind, reason=item.title, citations=cited)

    def _cited(self, item: Element) -> tuple[Anchor, ...]:
        labels = re.findall(r"\be\d+\b", " ".join([*item.steps, item.text]).lower())
        return tuple(self._shown[each] for each in dict.fromkeys(labels) if each in self._shown)


def _citation(file: FileChange, hunk: Hunk) -> Anchor:
    """An anchor for all of a hunk's changed lines, so that it can be matched in another diff."""
    anchor, span = hunk_anchor(file, hunk), hunk.new_span
    return anchor.replace(end_line=span[-1]) if anchor.side == "new" and len(span) > 1 else anchor


def _edit_text(label: str, file: FileChange, hunk: Hunk) -> str:
    about = [
        f"{file.path}:{hunk.new_start}",
        file.status if file.status != "modified" else "",
        f"from {file.old_path}" if file.old_path else "",
        file.note,
    ]
    if not file.is_sent:
        return one_line(" ".join(filter(None, [label, *about, f"[{file.withheld or file.noise}]"])))
    heading = one_line(" ".join(filter(None, [label, *about, hunk.heading])))
    return f"{heading}\n{bound_text(hunk.abridged or hunk.text, limit=HUNK_BYTES)}".strip()
