"""Writes the work order: the open asks, word for word, in reading order, with their code."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from rennet_tui.changes.capture import capture
from rennet_tui.engine.generations import relocator
from rennet_tui.engine.preconditions import failed_runs, require_open_asks
from rennet_tui.engine.quoting import quoted_code
from rennet_tui.engine.session import Session
from rennet_tui.engine.targets.checkout import reviewed_checkout, target_after_edits
from rennet_tui.review.anchors import Anchor
from rennet_tui.review.asks import Ask, origin_of, other_places
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.boards.guided_read import reading_steps
from rennet_tui.review.bounds import bound, bound_text
from rennet_tui.review.change import is_notebook
from rennet_tui.review.errors import RennetError
from rennet_tui.review.state import Review
from rennet_tui.review.text import fenced, one_line
from rennet_tui.review.wording.elements import plain_finding
from rennet_tui.seats.prompts import prompt

FINDING_BYTES, ORDER_BYTES = 2_000, 512 << 10


class WorkOrder(NamedTuple):
    """The text that a worker is sent, and the asks that it holds."""

    asks: tuple[Ask, ...]
    """The open asks that fit the size limit. The others wait for the next round."""
    text: str


def work_order(session: Session, review: Review | None = None) -> WorkOrder:
    """Builds the work order for the open asks, and stores nothing.

    Its line numbers are those of the checkout now, which may have been edited since the capture.
    `review` stands in for the session's, to preview asks that are not stored.
    """
    review = review or session.review
    asks = require_open_asks(review)
    repository = reviewed_checkout(session)
    target = target_after_edits(session, repository) or review.target
    now = capture(target, repository, settings=session.settings)
    relocate = relocator(session, now)
    asks.sort(key=_reading_order(review.latest))

    def section(ask: Ask) -> str:
        anchor = relocate(ask.anchor)
        elsewhere = [
            "\n\n".join([f"Also at {_place(other)}:", *quoted_code(other, now.tree)])
            for other in map(relocate, other_places(ask, review.latest))
        ]
        context = "\n\n".join([*quoted_code(anchor, now.tree), *elsewhere, *_history(review, ask)])
        place = _place(anchor)
        return prompt("work-order-ask", id=ask.id, place=place, text=ask.text, context=context)

    sections = bound([section(ask) for ask in asks], limit=ORDER_BYTES, noun="asks", joiner="\n\n")
    if asks and not sections.kept:
        raise RennetError(f"{asks[0].id} is over {ORDER_BYTES >> 10} KiB, the limit. Shorten it.")
    checks = (
        prompt(
            "work-order-check",
            command=fenced(ran.source, "sh"),
            output=fenced(ran.output, "output"),
        )
        for ran in failed_runs(review)
    )
    work = "\n\n".join(filter(None, [sections.text, *checks]))
    text = prompt("work-order", change=one_line(review.latest.change.title), asks=work)
    return WorkOrder(tuple(asks[: sections.kept]), f"{text}\n")


def _reading_order(generation: Generation) -> Callable[[Ask], tuple[int, str, int]]:
    """A sort key that puts asks in the order in which their hunks are read.

    An ask outside any hunk sorts with its file's first hunk, or last if the file is unchanged.
    """
    hunks = (hunk for step in reading_steps(generation) for hunk in step.hunks)
    ranks = {hunk: rank for rank, hunk in enumerate(hunks)}

    def key(ask: Ask) -> tuple[int, str, int]:
        anchor = ask.anchor
        file = generation.change.by_path.get(anchor.path)
        near = [ranks[hunk.id] for hunk in file.hunks if hunk.id in ranks] if file else []
        rank = ranks.get(anchor.hunk or "", min(near, default=len(ranks)))
        return rank, anchor.path, anchor.line or 0

    return key


def _place(anchor: Anchor) -> str:
    if anchor.lost:
        return f"{one_line(anchor.place)} (its code has since changed)"
    place = one_line(anchor.place) + (" (in the base version)" if anchor.side == "old" else "")
    is_decoded = anchor.line and is_notebook(anchor.path)
    return f"{place} (the file holds a cell's lines as JSON strings)" if is_decoded else place


def _history(review: Review, ask: Ask) -> Iterator[str]:
    """Code blocks of the finding that an ask came from, and of what the last round left undone."""
    if finding := origin_of(ask, review.generations):
        yield fenced(bound_text(plain_finding(finding), limit=FINDING_BYTES), "finding")
        if (proof := finding.proof) and proof.holds and proof.head:
            script, output = (
                fenced(proof.script.rstrip(), "sh"),
                fenced(proof.head.output, "output"),
            )
            yield prompt("work-order-proof", script=script, output=output)
    rows = [row for report in review.reports for row in report.rows if row.outcome == "partial"]
    if ask.state == "partial" and (left := [row.reason for row in rows if row.ask == ask.id]):
        yield fenced(bound_text(f"partial: {left[-1]}", limit=FINDING_BYTES), "last-round")
