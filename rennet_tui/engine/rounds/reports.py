"""A round's report: what became of each ask, judged from the worker's edits and nothing else."""

import re
from collections.abc import Sequence

from rennet_tui.engine.jobs import consult_model
from rennet_tui.engine.session import Session
from rennet_tui.review.anchors import Anchor, hunk_anchor
from rennet_tui.review.asks import Ask
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.bounds import bound, bound_text
from rennet_tui.review.change import Change, FileChange, Hunk
from rennet_tui.review.reports import ReportRow
from rennet_tui.review.text import one_line
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.request import LimitError, SeatError

EVIDENCE_BYTES = 255 << 10
"""The most that the asks and edits may take, so that the whole prompt stays within 256 KiB."""
ASKS_BYTES, ASK_BYTES, HUNK_BYTES = 64 << 10, 4_000, 16_000
BYTES_PER_WINDOW_TOKEN = 2
"""Bytes of asks and edits that are allowed for each token of the model's context window."""


async def judge_round(
    session: Session, asks: Sequence[Ask], edits: Change
) -> tuple[ReportRow, ...]:
    """Has a model judge, in at most one turn, how far the worker's edits answer each ask.

    A usage limit is raised. After any other model failure the asks are reported as unjudged.
    """
    if not edits.files:
        return all_untouched(asks)
    if not session.settings.has_model("report"):
        return _unjudged(asks, edits, "no model was asked for")
    if not any(file.is_sent for file in edits.files):
        return _unjudged(asks, edits, "no edited file is sent to a model")
    try:
        window = await session.seats.seat("report").window()
        asked = ReportPrompt(asks, edits, min(EVIDENCE_BYTES, window * BYTES_PER_WINDOW_TOKEN))
        return asked.rows(await consult_model(session, "report", asked.task))
    except LimitError:
        raise
    except SeatError as error:
        return _unjudged(asks, edits, str(error))


def all_untouched(asks: Sequence[Ask]) -> tuple[ReportRow, ...]:
    return tuple(ReportRow(ask=a.id, outcome="untouched", reason="nothing changed") for a in asks)


class ReportPrompt:
    """Writes the prompt that lists a round's asks and edits, and reads the model's answer."""

    def __init__(self, asks: Sequence[Ask], edits: Change, limit: int) -> None:
        self._asks, self._edits = asks, edits
        asked = {ask.anchor.path for ask in asks}
        hunks = sorted(edits.by_hunk.values(), key=lambda pair: pair[0].path not in asked)
        texts = [_edit_text(f"e{number}", *pair) for number, pair in enumerate(hunks, 1)]
        listed = bound([*map(_ask_text, asks)], limit=min(ASKS_BYTES, limit // 4), noun="asks")
        shown = bound(texts, limit=limit - len(listed.text.encode()), noun="edits")
        self.task = prompt("report", asks=listed.text, edits=shown.text)
        self._sent = {ask.id for ask in asks[: listed.kept]}
        self._labels = {
            f"e{n}": hunk_anchor(*pair) for n, pair in enumerate(hunks[: shown.kept], 1)
        }
        self._is_whole = shown.kept == len(hunks)

    def rows(self, answer: Sequence[Element]) -> tuple[ReportRow, ...]:
        """The report: a row for each ask, then rows for the edits that no ask accounts for."""
        said = {item.id.strip().upper(): item for item in answer if item.kind != "beyond"}
        rows = [self._row(ask, said.get(ask.id)) for ask in self._asks]
        for item in answer:
            if item.kind == "beyond" and (cited := self._cited(item)):
                rows.append(
                    ReportRow(ask=None, outcome="beyond", reason=item.title, citations=cited)
                )
        return (*rows, *_unaccounted(self._asks, self._edits, rows))

    def _row(self, ask: Ask, item: Element | None) -> ReportRow:
        row = ReportRow(ask=ask.id, outcome="unjudged", reason="the model gave no ruling on it")
        if item is None or ask.id not in self._sent:
            return row
        if item.kind == "untouched" and not self._is_whole:
            return row.replace(reason="the edits were too many to send them all")
        if item.kind == "untouched":
            return row.replace(outcome="untouched", reason=item.title)
        if item.kind not in ("addressed", "partial"):
            return row
        if not (cited := self._cited(item)):
            return row.replace(reason=f"the model called it {item.kind}, but cited no edit")
        return row.replace(outcome=item.kind, reason=item.title, citations=cited)

    def _cited(self, item: Element) -> tuple[Anchor, ...]:
        labels = re.findall(r"\be\d+\b", " ".join([*item.steps, item.text]).lower())
        return tuple(self._labels[each] for each in dict.fromkeys(labels) if each in self._labels)


def _ask_text(ask: Ask) -> str:
    return f"{ask.id} at {one_line(ask.anchor.place)}: {bound_text(ask.text, limit=ASK_BYTES)}"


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
    return f"{heading}\n{bound_text(hunk.text, limit=HUNK_BYTES)}".strip()


def _unjudged(asks: Sequence[Ask], edits: Change, why: str) -> tuple[ReportRow, ...]:
    rows = [ReportRow(ask=ask.id, outcome="unjudged", reason=why) for ask in asks]
    return (*rows, *_unaccounted(asks, edits, rows))


def _unaccounted(asks: Sequence[Ask], edits: Change, rows: Sequence[ReportRow]) -> list[ReportRow]:
    """A `beyond` row for each file that has edits which no row of the report cites.

    A file with an unjudged ask gets none, since its edits may well be for that ask.
    """
    cited = {anchor.hunk for row in rows for anchor in row.citations}
    unjudged = {row.ask for row in rows if row.outcome == "unjudged"}
    doubtful = {ask.anchor.path for ask in asks if ask.id in unjudged}
    reason = "no ask accounts for it" if not unjudged else "not judged, and may be for an ask"
    return [
        ReportRow(ask=None, outcome="beyond", reason=reason, citations=rest)
        for file in edits.files
        if doubtful.isdisjoint((file.path, file.old_path))
        and (rest := tuple(hunk_anchor(file, hunk) for hunk in file.hunks if hunk.id not in cited))
    ]
