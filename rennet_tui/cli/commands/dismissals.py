"""`dismiss` dismisses a finding. `dismissals` lists and withdraws a repository's dismissals."""

from __future__ import annotations

from argparse import Namespace

from rennet_tui.cli.formats.text import verdict_line
from rennet_tui.cli.inputs import session_from, typed_text
from rennet_tui.cli.output import write_result
from rennet_tui.engine import api
from rennet_tui.review.boards.verdict import verdict_of
from rennet_tui.review.dismissals import SHARED_NOTE, UNSHARED_NOTE
from rennet_tui.review.text import one_line


def dismiss(args: Namespace) -> None:
    session = session_from(args)
    if args.undo:
        finding, label = api.restore_finding(session, args.finding)
    else:
        reason = typed_text(args.reason)
        finding, label = api.dismiss_finding(session, args.finding, reason, share=args.share)
    review = session.review
    verdict = verdict_of(review.latest, review.reading.dismissed)
    lines = [f"{label}: {one_line(finding.title)}"]
    lines += [SHARED_NOTE] if args.share else []
    fields = {"finding": finding.id, "dismissed": not args.undo, "verdict": verdict.name}
    text = "\n".join([*lines, verdict_line(verdict)])
    write_result(args.format, text, review_id=review.id, **fields)


def list_or_withdraw(args: Namespace) -> None:
    listed = api.withdraw_dismissals(args.withdraw) if args.withdraw else api.list_dismissals()
    lines = []
    for dismissal, shared in listed:
        state = "withdrawn" if args.withdraw else "shared" if shared else "yours"
        lines.append(one_line(f"{dismissal.id}  {state:<6}  {dismissal.path}: {dismissal.title}"))
        lines += [f"    {one_line(dismissal.reason)}"] if dismissal.reason else []
    if args.withdraw and any(one.shared for one in listed):
        lines.append(UNSHARED_NOTE)
    text = "\n".join(lines) or "Nothing is dismissed in this repository."
    write_result(args.format, text, dismissals=list(map(_json, listed)))


def _json(listed: api.ListedDismissal) -> dict[str, object]:
    dismissal = listed.dismissal
    fields = dismissal.model_dump(include={"title", "reason", "severity"})
    return {"id": dismissal.id, "path": dismissal.path, **fields, "shared": listed.shared}
