"""`post` and `open-pr` write to the forge; `threads` and `reply` take part in its discussion."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Sequence

from rennet_tui.cli.formats.json import ask_json, pull_json
from rennet_tui.cli.formats.text import pull_lines
from rennet_tui.cli.inputs import session_from, typed_text
from rennet_tui.cli.output import say, write, write_fields, write_result, write_trusted
from rennet_tui.engine import api
from rennet_tui.review.errors import IncompleteError, RennetError
from rennet_tui.review.pending_review import SUMMARY, as_sheet, from_sheet
from rennet_tui.review.pulls import Stance
from rennet_tui.review.wording.pull_description import Description, read_sheet


def post(args: Namespace) -> None:
    session = session_from(args)
    stance: Stance = args.stance or "comment"
    outgoing = api.prepare_post(session, stance, findings=args.findings, inline=not args.no_inline)
    if args.body is not None:
        outgoing = outgoing.edited({SUMMARY: typed_text(args.body)})
    for note in outgoing.notes:
        say(note)
    if args.edit:
        outgoing = from_sheet(outgoing, _edited(as_sheet(outgoing)))
        api.keep_edits(session, outgoing)
    for remark in outgoing.said("summary", "ask", "finding", "reply"):
        say(f"{remark.id}: {remark.destination}")
    fields = {"review_id": session.review.id, "commit": outgoing.commit, "notes": outgoing.notes}
    if args.dry_run:
        return _print_requests(args, api.post_requests(session, outgoing), **fields)
    posted = api.post(session, outgoing)
    asks = [ask_json(ask, session.review.pull) for ask in session.review.asks.values()]
    return write_result(
        args.format, posted.label, **fields, **posted._asdict(), dry_run=False, asks=asks
    )


def open_pr(args: Namespace) -> None:
    session = session_from(args)
    proposal = api.propose_pull(session, base=args.base, draft=args.draft)
    if (request := proposal.existing) is None:
        for note in proposal.notes:
            say(note)
        title, body = proposal.description
        title = typed_text(args.title) if args.title else title
        described = Description(title, body if args.body is None else typed_text(args.body))
        described = read_sheet(_edited(described.sheet)) if args.edit else described
        proposal = proposal._replace(description=described)
        say(f"{'Would push' if args.dry_run else 'Pushing'} {proposal.branch} to {proposal.remote}")
        if args.dry_run:
            return _print_requests(args, [proposal.write], review_id=session.review.id)
        try:
            request = api.open_pull(session, proposal)
        except RennetError:
            if args.edit:
                write(described.sheet)  # what was typed is kept nowhere else
            raise
    already = proposal.existing is not None
    text = f"{'Already open, so nothing was pushed' if already else 'Opened'}: {request.url}"
    fields = {"number": request.number, "url": request.url, "already": already}
    return write_result(
        args.format, text, review_id=session.review.id, **fields, dry_run=args.dry_run
    )


def threads(args: Namespace) -> None:
    session = session_from(args)
    pull = api.run_to_end(api.read_pull(session))
    text = "\n".join(pull_lines(session.review, asks=True, unfold=args.resolved))
    write_result(args.format, text, review_id=session.review.id, pull=pull_json(session.review))
    if reason := pull.troubles.get("threads"):
        raise IncompleteError(reason)


def reply(args: Namespace) -> None:
    session, text = session_from(args), typed_text(args.text)
    api.stage_reply(session, args.thread, text)
    staged = bool(text.strip())
    done = "Staged. `rennet post` sends it." if staged else "Withdrawn."
    write_result(args.format, done, review_id=session.review.id, thread=args.thread, staged=staged)


def _edited(text: str) -> str:
    try:
        return api.edit_text(text, "post.md")
    except RennetError as error:
        raise RennetError(f"{error} Nothing was sent.") from None


def _print_requests(args: Namespace, requests: Sequence[api.Write], **fields: object) -> None:
    if args.format == "json":
        write_fields(**fields, dry_run=True, requests=[request._asdict() for request in requests])
        return
    if not requests:
        write("Nothing would be sent.")
    for request in requests:
        body = json.dumps(request.body, indent=2, ensure_ascii=False)
        shown = "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in body)
        write(f"{request.method} {request.path}")
        write_trusted(shown)
