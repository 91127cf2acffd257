"""`post` and `open-pr` write to the forge; `threads` and `reply` take part in its discussion."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from rennet_tui.cli import options
from rennet_tui.cli.asks import typed_text
from rennet_tui.cli.output import say, write, write_fields, write_trusted
from rennet_tui.review.errors import IncompleteError, RennetError

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from rennet_tui.engine.pulls.posting import Write

STANCES = {
    "comment": "neither approve nor block (the default)",
    "approve": "approve the pull request",
    "request-changes": "block it until the asks are met",
}


def declare(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "post",
        post,
        "post the asks as one review on the pull request",
        examples=(
            "rennet post --dry-run",
            "rennet post --request-changes --edit",
            'rennet post --approve --body "Two nits, neither blocks."',
        ),
    )
    stances = parser.add_mutually_exclusive_group()
    for stance, summary in STANCES.items():
        stances.add_argument(
            f"--{stance}", dest="stance", action="store_const", const=stance, help=summary
        )
    parser.add_argument(
        "--body", metavar="TEXT", help="a summary to head the review; - reads it in"
    )
    parser.add_argument("--findings", action="store_true", help="add the open findings")
    parser.add_argument("--no-inline", action="store_true", help="put every comment in the body")
    _add_writing_options(parser)

    parser = options.add_command(
        commands,
        "open-pr",
        open_pr,
        "push this branch and open a pull request, described from the boards",
        examples=("rennet open-pr --dry-run", "rennet open-pr --edit --draft"),
    )
    parser.add_argument("--title", metavar="TEXT", help="in place of the drafted title")
    parser.add_argument("--body", metavar="TEXT", help="in place of the drafted description")
    parser.add_argument("--base", metavar="BRANCH", help="default: the review's, or the forge's")
    parser.add_argument("--draft", action="store_true", help="open it as a draft")
    _add_writing_options(parser)

    parser = options.add_command(
        commands, "threads", threads, "read the pull request's threads and checks"
    )
    options.add_review_option(parser)
    parser = options.add_command(
        commands,
        "reply",
        reply,
        "stage a reply to a thread, for the next post",
        examples=('rennet reply 1042 "Fixed in the last push."',),
    )
    parser.add_argument("thread", metavar="THREAD", help="its number, from `rennet threads`")
    parser.add_argument("text", metavar="TEXT", help="an empty one withdraws the staged reply")
    options.add_review_option(parser)


def post(args: Namespace) -> None:
    from rennet_tui.cli.as_json import ask_json
    from rennet_tui.engine.pulls import posting
    from rennet_tui.review.outgoing import SUMMARY, as_sheet, from_sheet

    session = options.session_from(args)
    outgoing = posting.prepare(
        session, args.stance or "comment", findings=args.findings, inline=not args.no_inline
    )
    if args.body is not None:
        outgoing = outgoing.edited({SUMMARY: typed_text(args.body)})
    for note in outgoing.notes:
        say(note)
    if args.edit:
        outgoing = from_sheet(outgoing, _edited(as_sheet(outgoing)))
        posting.keep_edits(session, outgoing)
    for remark in outgoing.said("summary", "ask", "finding", "reply"):
        say(f"{remark.id}: {remark.destination}")
    facts = {"review_id": session.review.id, "commit": outgoing.commit, "notes": outgoing.notes}
    if args.dry_run:
        return _print_writes(args, facts, posting.writes(session, outgoing))
    posted = posting.post(session, outgoing)
    if args.format == "json":
        asks = [ask_json(ask) for ask in session.review.asks.values()]
        return write_fields(**facts, **posted._asdict(), dry_run=False, asks=asks)
    return write(posted.label)


def open_pr(args: Namespace) -> None:
    from rennet_tui.engine.pulls.proposing import open_pull, propose
    from rennet_tui.review.description import Description, read_sheet

    session = options.session_from(args)
    proposal = propose(session, base=args.base, draft=args.draft)
    facts = {"review_id": session.review.id}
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
            return _print_writes(args, facts, [proposal.write])
        try:
            request = open_pull(session, proposal)
        except RennetError:
            if args.edit:
                write(described.sheet)  # what was typed is kept nowhere else
            raise
    already = proposal.existing is not None
    if args.format == "json":
        opened = {"number": request.number, "url": request.url, "already": already}
        return write_fields(**facts, **opened, dry_run=args.dry_run)
    return write(f"{'Already open, so nothing was pushed' if already else 'Opened'}: {request.url}")


def threads(args: Namespace) -> None:
    import asyncio

    from rennet_tui.cli.pull_output import pull_json, pull_lines
    from rennet_tui.engine.pulls.news import read_news

    session = options.session_from(args)
    asyncio.run(read_news(session, look_for_push=True))
    if (pull := session.review.pull) is None:
        raise RennetError("This review has no pull request. Review one with `rennet --pr N`.")
    if args.format == "json":
        write_fields(review_id=session.review.id, pull=pull_json(session.review))
    else:
        write("\n".join(pull_lines(session.review)))
    if reason := pull.troubles.get("threads"):
        raise IncompleteError(reason)


def reply(args: Namespace) -> None:
    from rennet_tui.engine.api import stage_reply

    session = options.session_from(args)
    text = typed_text(args.text)
    stage_reply(session, args.thread, text)
    staged = bool(text.strip())
    if args.format == "json":
        write_fields(review_id=session.review.id, thread=args.thread, staged=staged)
    else:
        write("Staged. `rennet post` sends it." if staged else "Withdrawn.")


def _add_writing_options(parser: ArgumentParser) -> None:
    parser.add_argument("--edit", action="store_true", help="edit the text in $EDITOR first")
    parser.add_argument("--dry-run", action="store_true", help="print the request; send nothing")
    options.add_review_option(parser)


def _print_writes(args: Namespace, facts: Mapping[str, object], writes: Sequence[Write]) -> None:
    import json

    if args.format == "json":
        write_fields(**facts, dry_run=True, requests=[one._asdict() for one in writes])
        return
    if not writes:
        write("Nothing would be sent.")
    for one in writes:
        body = json.dumps(one.body, indent=2, ensure_ascii=False)
        shown = "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in body)
        write(f"{one.method} {one.path}")
        write_trusted(shown)


def _edited(text: str) -> str:
    """The text after the user's editor has had it."""
    import os
    import subprocess
    import tempfile
    from pathlib import Path

    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory(prefix="rennet-") as folder:
        path = Path(folder, "post.md")
        path.write_text(text, encoding="utf-8")
        if subprocess.run(["sh", "-c", f'{editor} "$1"', "sh", path]).returncode:
            raise RennetError(f"The editor, {editor}, failed, so nothing was sent. Check $EDITOR.")
        return path.read_text(encoding="utf-8-sig", errors="replace")
