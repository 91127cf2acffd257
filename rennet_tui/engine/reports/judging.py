"""Writes the report on the latest generation, whether a round, an edit or a push made it.

Each unsettled ask is judged by all that has changed since it was written. Those that the new edits
may bear on share one model turn, and the others cost nothing.
"""

import asyncio
from collections.abc import Iterator, Sequence
from functools import cache

from rennet_tui.engine.between_generations import changes_between, lapsed_rulings
from rennet_tui.engine.drafts.proof_runs import rerun_proofs
from rennet_tui.engine.jobs import consult_model
from rennet_tui.engine.quoting import quoted_code
from rennet_tui.engine.reports.prompt import Case, ReportPrompt
from rennet_tui.engine.reports.relevance import Edits
from rennet_tui.engine.session import Session
from rennet_tui.review.anchors import hunk_anchor
from rennet_tui.review.asks import (
    Ask,
    AsksMarked,
    AskState,
    has_fixed_finding,
    origin_of,
    other_places,
)
from rennet_tui.review.change import Change, FileChange
from rennet_tui.review.reports import GenerationReported, ReportRow, RoundReported, last_reported
from rennet_tui.review.rounds import Round
from rennet_tui.review.state import Review
from rennet_tui.review.text import one_line
from rennet_tui.seats.request import LimitError, SeatError

EVIDENCE_BYTES = 255 << 10
"""The most that the asks and edits may take, so that the whole prompt stays within 256 KiB."""
BYTES_PER_WINDOW_TOKEN = 2
"""Bytes of asks and edits that are allowed for each token of the model's context window."""


async def report_on_generation(session: Session) -> None:
    """Reports on edits, commits or pushes that came from outside a round."""
    review = session.review
    is_again = last_reported(review.reports) == review.latest.number
    since = review.reports[-1].since if is_again else last_reported(review.reports)
    edits = (await asyncio.to_thread(changes_between, session, since)).change
    rows, asks = await _judge(session, edits, None)
    session.emit(GenerationReported(rows=rows), _marking_event(session.refresh(), rows, asks, ()))


async def report_on_round(session: Session, one: Round, edits: Change) -> None:
    """Reports on a worker's edits, which closes its round."""
    rows, asks = await _judge(session, edits, one)
    reported = RoundReported(round=one.number, rows=rows)
    session.emit(reported, _marking_event(session.refresh(), rows, asks, one.asks))


def report_no_edits(session: Session, one: Round) -> None:
    """Closes a round whose worker was stopped before it changed anything."""
    asks = {ask.id: ask for ask in one.staged}
    rows = tuple(_standing_row(ask, "nothing changed") for ask in one.staged)
    session.emit(
        RoundReported(round=one.number, rows=rows),
        _marking_event(session.refresh(), rows, asks, one.asks),
    )


async def planned_task(session: Session) -> str | None:
    """The prompt that the latest generation's report would send. None if it needs no model."""
    cases = [case for case in _triage(session, Change(), None) if isinstance(case, Case)]
    if not session.settings.has_model("report") or not _has_sent_edits(cases):
        return None
    try:
        return (await _prompt(session, cases)).task
    except SeatError:  # a plan needs no key
        return ReportPrompt(cases, session.review.latest.number, EVIDENCE_BYTES).task


async def _judge(
    session: Session, edits: Change, one: Round | None
) -> tuple[tuple[ReportRow, ...], dict[str, Ask]]:
    """The report's rows, and the asks as they stood when they were judged."""
    session.emit(*await asyncio.to_thread(lapsed_rulings, session))
    await rerun_proofs(session)
    asks = session.review.asks
    sorted_out = await asyncio.to_thread(lambda: list(_triage(session, edits, one)))
    rows = [row for row in sorted_out if isinstance(row, ReportRow)]
    if cases := [case for case in sorted_out if isinstance(case, Case)]:
        rows += (_with_proof(session.review, row) for row in await _rulings(session, cases))
    on_asks = sorted((row for row in rows if row.ask), key=lambda row: int(str(row.ask)[1:]))
    beyond = [row for row in rows if not row.ask]
    return (*on_asks, *_rows_beyond_asks(edits, on_asks, beyond, asks)), asks


def _triage(session: Session, edits: Change, one: Round | None) -> Iterator[ReportRow | Case]:
    """Yields for each unsettled ask its report row, or a `Case` if a model must judge it."""
    review, tree = session.review, session.tree()
    now, unreviewed = review.latest.number, tuple(_outside_review(session, edits, one))

    @cache
    def edits_after(generation: int) -> Edits:
        return Edits(changes_between(session, generation).change, tree)

    for ask in review.asks.values():
        ruling, judged = ask.ruling, (ask.ruling and ask.ruling.generation) or ask.written
        if not ask.is_unsettled:
            if ruling and judged == now and one is None:  # the report is being written again
                yield ruling
            continue
        evidence = (*changes_between(session, ask.written).change.files, *unreviewed)
        finding = origin_of(ask, review.generations)
        about = " ".join([finding.title, finding.text, finding.fix]) if finding else ""
        if (one and ask.id in one.asks) or has_fixed_finding(ask, review.latest):
            is_due = bool(unreviewed or changes_between(session, judged).change.files)
        else:
            places = [ask.anchor, *other_places(ask, review.latest)]
            is_due = edits_after(judged).may_answer(f"{ask.text} {about}", places)
        if is_due and evidence:
            found = f"Its finding: {one_line(about)}" if about else ""
            gone = ask.anchor.lost and ask.anchor.code and not tree.is_hidden(ask.anchor.path)
            line = f"It was on this line, since changed: {ask.anchor.code}" if gone else ""
            context = "\n".join(filter(None, [found, line, *quoted_code(ask.anchor, tree)]))
            yield Case(ask, context, evidence)
        elif evidence:
            yield _standing_row(ask, "nothing near it has changed")
        else:
            yield _standing_row(ask, "nothing changed").replace(generation=now)


def _standing_row(ask: Ask, reason: str) -> ReportRow:
    """The row of an ask that no new edit bears on: its last ruling, or else `untouched`."""
    if ask.ruling and ask.ruling.generation:
        return ask.ruling
    return ReportRow(
        ask=ask.id, outcome="untouched", reason=ask.ruling.reason if ask.ruling else reason
    )


def _with_proof(review: Review, row: ReportRow) -> ReportRow:
    """Adds the proof's result to a row, and lowers `addressed` to `partial` if it still fails."""
    finding = origin_of(review.asks[row.ask], review.generations) if row.ask else None
    if finding is None or (proof := finding.proof) is None or not (proof.holds or proof.passes):
        return row
    outcome = "partial" if proof.holds and row.outcome == "addressed" else row.outcome
    result = "still fails" if proof.holds else "passes now"
    return row.replace(outcome=outcome, reason=f"{row.reason} (the proof of {finding.id} {result})")


def _outside_review(session: Session, edits: Change, one: Round | None) -> Iterator[FileChange]:
    """A worker's edits that no generation holds, such as those outside the review's paths."""
    reviewed = changes_between(session, one.generation).change.by_path if one else edits.by_path
    for file in edits.files:
        if file.path not in reviewed:
            is_hidden = any(map(session.tree().is_hidden, file.paths))
            yield file.replace(noise="excluded") if is_hidden else file


async def _rulings(session: Session, cases: Sequence[Case]) -> list[ReportRow]:
    """Asks a model to judge the cases, and returns their rows.

    A usage limit is raised. After any other failure the asks are reported as unjudged.
    """
    now = session.review.latest.number

    def unjudged(why: str, generation: int = 0) -> list[ReportRow]:
        row = ReportRow(ask=None, outcome="unjudged", reason=why, generation=generation)
        return [row.replace(ask=case.ask.id) for case in cases]

    if not session.settings.has_model("report"):
        return unjudged("no model was asked for")
    if not _has_sent_edits(cases):
        return unjudged("no edited file is sent to a model", now)
    try:
        asked = await _prompt(session, cases)
        return asked.rows(await consult_model(session, "report", asked.task))
    except LimitError:
        raise
    except SeatError as error:
        return unjudged(str(error))


def _has_sent_edits(cases: Sequence[Case]) -> bool:
    return any(file.is_sent for case in cases for file in case.edits)


async def _prompt(session: Session, cases: Sequence[Case]) -> ReportPrompt:
    window = await session.seats.seat("report").window()
    limit = min(EVIDENCE_BYTES, window * BYTES_PER_WINDOW_TOKEN)
    return ReportPrompt(cases, session.review.latest.number, limit)


def _rows_beyond_asks(
    edits: Change, on_asks: Sequence[ReportRow], named: Sequence[ReportRow], asks: dict[str, Ask]
) -> Iterator[ReportRow]:
    """Rows for the edits that no ask called for: first those the model `named`, then one per file.

    A file with an unjudged ask gets none, since its edits may well be for that ask.
    """
    left = {key: hunk_anchor(*pair) for key, pair in edits.by_hunk.items()}
    for row in (*on_asks, *named):
        # A ruling cites edits since its ask was written, so its hunks may be cut differently.
        spans = [(cite.path, cite.line_numbers, cite.hunk) for cite in row.citations]
        taken = [
            left.pop(key)
            for key, at in tuple(left.items())
            if any(
                key == hunk or (at.path == path and at.line in span) for path, span, hunk in spans
            )
        ]
        if row.ask is None and taken:
            yield row.replace(citations=tuple(taken))
    unjudged = [asks[str(row.ask)] for row in on_asks if row.outcome == "unjudged"]
    doubtful = {ask.anchor.path for ask in unjudged}
    reason = "not judged, and may be for an ask" if unjudged else "no ask accounts for it"
    for file in edits.files:
        rest = tuple(left[hunk.id] for hunk in file.hunks if hunk.id in left)
        if rest and doubtful.isdisjoint(file.paths):
            why = reason if on_asks else f"{file.status}, +{file.additions:,} −{file.deletions:,}"
            yield ReportRow(ask=None, outcome="beyond", reason=why, citations=rest)


def _marking_event(
    review: Review, rows: Sequence[ReportRow], judged: dict[str, Ask], sent: Sequence[str]
) -> AsksMarked:
    """The event that gives each ask its row's state and ruling. It skips asks edited meanwhile."""
    states: dict[str, AskState] = {}
    rulings: dict[str, ReportRow | None] = {}
    for row in rows:
        if (ask := review.asks.get(row.ask or "")) is None or ask != judged.get(ask.id):
            continue
        if row.outcome in ("addressed", "partial"):
            states[ask.id] = row.outcome
        elif (
            row.outcome == "untouched"
            and ask.is_open
            and (ask.id in sent or ask.state == "untouched")
        ):
            states[ask.id] = "untouched"
        else:
            states[ask.id] = ask.unjudged_state
        rulings[ask.id] = row if row.generation and row.outcome != "unjudged" else None
    return AsksMarked(states=states, rulings=rulings)
