"""A review as the JSON object that scripts read."""

from collections.abc import Iterable
from typing import Any

from rennet_tui.cli.output import SCHEMA_VERSION
from rennet_tui.review.anchors import Anchor
from rennet_tui.review.asks import Ask
from rennet_tui.review.boards.elements import LENSES, Board, Element, Lens, shown_order
from rennet_tui.review.boards.evidence import Opinion
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.boards.verdict import verdict_of
from rennet_tui.review.change import FileChange
from rennet_tui.review.pulls import Check, Pull, Thread
from rennet_tui.review.reports import Report, ReportRow, report_on
from rennet_tui.review.rounds import Round
from rennet_tui.review.state import Review
from rennet_tui.review.threads import raised_findings, raised_in
from rennet_tui.review.usage import Spend, Usage, total
from rennet_tui.review.wording.markdown import set_aside

Json = dict[str, Any]


def review_json(review: Review, generation: Generation) -> Json:
    change, dismissed = generation.change, review.reading.dismissed
    verdict, run, number = verdict_of(generation, dismissed), review.run, generation.number
    return {
        "schema_version": SCHEMA_VERSION,
        "review_id": review.id,
        "generation": number,
        "generations": len(review.generations),
        "title": change.title,
        "base": change.base,
        "base_name": change.base_name or None,
        "base_reason": change.base_reason or None,
        "head": change.head,
        "uncommitted": change.uncommitted,
        "narrowed": change.narrowed_by > 0,
        "narrowed_by": change.narrowed_by,
        "intent": {said.given_by: said.text for said in change.intent if said.given_by},
        "phase": review.phase,
        "reason": (run.reason or None) if run else None,
        "limited_until": run.limited_until if run and review.phase == "limited" else None,
        "files": [_file(file) for file in change.files],
        "boards": {lens: _board(lens, generation.boards[lens], review) for lens in LENSES},
        "coverage": dict(generation.coverage),
        "usage": usage_json(review.usage(number)),
        "review_usage": usage_json(review.usage()),
        "verdict": verdict.name,
        "verdict_reason": verdict.reason,
        "asks": [ask_json(ask, review.pull) for ask in review.asks.values()],
        "report": _report(report) if (report := report_on(review.reports, number)) else None,
        "rounds": [_round(review, one) for one in review.rounds],
        "evidence": [
            item.model_dump(exclude={"generation"})
            for item in review.evidence
            if item.generation == number
        ],
        "opinions": [_opinion(one) for one in review.opinions if one.generation == number],
        "pull": pull_json(review),
    }


def spend_json(spend: Spend) -> Json:
    return {
        **{f"{kind}_tokens": count for kind, count in spend.tokens},
        "total_tokens": spend.tokens.total,
        "usd": None if spend.usd is None else float(spend.usd),
        "saved_usd": None if spend.saved_usd is None else float(spend.saved_usd),
    }


def usage_json(usage: Usage) -> Json:
    rate = usage.cache_hit_rate
    return {
        "turns": usage.turns,
        **spend_json(usage),
        "cache_hit_rate": None if rate is None else round(rate, 4),
        "unreported_turns": usage.unreported_turns,
        "running_turns": usage.running_turns,
    }


def ask_json(ask: Ask, pull: Pull | None) -> Json:
    thread = pull and pull.thread_of(ask.id)
    about = {"state": ask.state, "posted": ask.posted, "finding": ask.finding}
    place = place_json(ask.anchor)
    return {"id": ask.id, "text": ask.text, **place, **about, "thread": thread and thread.id}


def place_json(anchor: Anchor) -> Json:
    place = {name: getattr(anchor, name) for name in ("line", "end_line", "side", "lost")}
    return {"path": anchor.path or None, **place}


def citations_json(citations: Iterable[Anchor]) -> Json:
    return {"citations": [place_json(cite) | {"hunk": cite.hunk} for cite in citations]}


def _file(file: FileChange) -> Json:
    fields = ("path", "old_path", "status", "additions", "deletions", "noise", "withheld")
    return {name: getattr(file, name) for name in fields} | {"note": file.note or None}


def _board(lens: Lens, board: Board, review: Review) -> Json:
    standing, folded = [], []
    for element in shown_order(lens, board):
        shown = element_json(element)
        if dispute := review.agent.dispute_of(element):
            shown["dispute"] = dispute
        if aside := set_aside(element, review.reading.dismissed):
            ruling = {"outcome": aside[0], "reason": aside[1]}
            folded.append(shown | {"ruling": ruling})
        elif thread := raised_in(element, review.pull):
            standing.append(shown | {"thread": thread.id})
        else:
            standing.append(shown)
    return {
        "status": board.status,
        **({} if board.status == "ready" else {"reason": board.reason}),
        "elements": standing,
        "folded": folded,
        "left_out": list(board.left_out),
        **({"reused_from": board.reused_from} if board.reused_from else {}),
    }


def element_json(claim: Element | ReportRow) -> Json:
    hidden: dict[str, Any] = {
        "generation": True,
        "citations": True,
        "fingerprints": True,
        "ruling": {"basis"},
    }
    hidden["proof"] = {"exact_script", "failed_as", "has_passed"}
    return claim.model_dump(mode="json", exclude=hidden) | citations_json(claim.citations)


def _report(report: Report) -> Json:
    rows = [element_json(row) for row in report.rows]
    return {"since": report.since, "round": report.round, "rows": rows}


def _round(review: Review, one: Round) -> Json:
    turns = [turn for turn in review.turns.values() if turn.round == one.number]
    worker = usage_json(total(turn for turn in turns if turn.job == "worker"))
    return {
        "number": one.number,
        "generation": one.generation,
        "asks": list(one.asks),
        "worker": one.worker,
        "undone": one.undone,
        "restoration": one.restoration and one.restoration.model_dump(mode="json"),
        "receipt": one.receipt and one.receipt.model_dump(mode="json") | {"usage": worker},
        "report": None if one.report is None else [element_json(row) for row in one.report],
        "usage": usage_json(total(turns)),
    }


def _opinion(opinion: Opinion) -> Json:
    return {
        "model": opinion.model,
        "matches": [
            match.model_dump(exclude={"second"})
            | {"second": match.second and element_json(match.second)}
            for match in opinion.matches
        ],
    }


def pull_json(review: Review) -> Json | None:
    if (pull := review.pull) is None:
        return None
    raised = raised_findings(review)
    return pull.request.model_dump(exclude={"body", "noun", "prefix"}) | {
        "pushed": pull.pushed,
        "approvals": [approval.model_dump() for approval in pull.approvals],
        "checks": None if pull.checks is None else [_check(c, pull) for c in pull.checks],
        "threads": [_thread(thread, pull, raised) for thread in pull.threads],
        "posts": [post.model_dump(include={"url", "commit", "stance"}) for post in pull.landed],
        "troubles": pull.troubles,
    }


def _check(check: Check, pull: Pull) -> Json:
    found = pull.diagnoses.get(check.id)
    diagnosis = found and found.model_dump() | citations_json(found.citations)
    return {"name": check.name, "state": check.state, "diagnosis": diagnosis}


def _thread(thread: Thread, pull: Pull, raised: dict[str, Thread]) -> Json:
    reply = pull.replies.get(thread.id)
    return {
        "id": thread.id,
        **place_json(thread.anchor),
        "comments": [comment.model_dump() for comment in thread.comments],
        "resolved": thread.resolved,
        "ask": thread.ask,
        "reply": reply and reply.text,
        "findings": [key for key, made in raised.items() if made.id == thread.id],
    }
