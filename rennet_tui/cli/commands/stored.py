"""`list` and `delete` work on all stored reviews."""

import time
from argparse import Namespace
from datetime import datetime

from rennet_tui.cli.formats.tables import table
from rennet_tui.cli.output import write, write_fields, write_result
from rennet_tui.engine import api
from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import Settings
from rennet_tui.review.summary import Summary
from rennet_tui.review.text import counted, one_line, visible

HEADINGS = ("id", "last used", "verdict", "generation", "files", "asks", "change", "checkout")


def list_reviews(args: Namespace) -> None:
    summaries = api.stored_reviews()
    if args.format == "json":
        write_fields(reviews=[_summary_json(summary) for summary in summaries])
    elif summaries:
        write(table([HEADINGS, *map(_row, summaries)], numbers=(3, 4, 5)))
    else:
        write("No stored reviews. `rennet` or `rennet review` makes one.")


def delete(args: Namespace) -> None:
    if bool(args.reviews) + (args.older_than is not None) + args.all != 1:
        raise RennetError("Say which reviews: their ids, --older-than DAYS or --all. Give one.")
    chosen = api.reviews_to_delete(args.reviews, args.older_than)
    kept = [str(file) for file in api.delete_reviews(chosen, Settings(), everything=args.all)]
    lines = [f"Deleted {counted(len(chosen), 'review')}; {len(api.stored_reviews()):,} left."]
    if kept:
        lines.append("Kept these, since each may be the only copy of one of your files:")
        lines += [f"  {one_line(file)}" for file in kept]
    write_result(args.format, "\n".join(lines), deleted=chosen, kept=list(map(visible, kept)))


def _row(summary: Summary) -> list[str]:
    counts = (f"{n:,}" for n in (summary.generation, summary.files, summary.open_asks))
    used = time.strftime("%Y-%m-%d %H:%M", time.localtime(summary.at))
    return [summary.id, used, summary.verdict, *counts, summary.title, summary.root]


def _summary_json(summary: Summary) -> dict[str, object]:
    at = datetime.fromtimestamp(summary.at).astimezone().isoformat(timespec="seconds")
    return {"review_id": summary.id, **summary.model_dump(exclude={"id"}), "at": at}
