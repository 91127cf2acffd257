"""GitLab's notes: their Markdown, their positions in a diff, and the threads that they form."""

import hashlib
import re
from typing import Any

from rennet_tui.review.change import Side
from rennet_tui.review.fences import Fence, join_fences, split_fences
from rennet_tui.review.pending_review import DiffRow, PendingReview, Remark, within_limit
from rennet_tui.review.pulls import Comment
from rennet_tui.review.threads import ForgeThread, Spot

BODY_CHARACTERS = 1_000_000
SUGGESTION_LINES_ABOVE = 100
"""GitLab would apply a longer suggestion to only some of its lines."""
_QUICK_ACTION = re.compile(r"(\A\s*|^)/(?=\w+(?:\s|$))", re.MULTILINE)


def markdown(text: str, name: str, lines_above: int = 0) -> str:
    """Escapes `text` so that GitLab runs none of its lines as a command such as `/merge`.

    GitLab looks for those at the very start of a line. In prose the slash is escaped. A code block
    is indented by one space, which Markdown takes off again, so its code stays the same. A
    suggestion replaces the commented line and the `lines_above` it.
    """

    def converted(fence: Fence) -> Fence:
        if fence.info == "suggestion":
            fits = lines_above <= SUGGESTION_LINES_ABOVE
            fence = fence._replace(info=f"suggestion:-{lines_above}+0" if fits else "")
        if not fence.indent and any(
            line.startswith("/") and _QUICK_ACTION.match(line) for line in fence.lines
        ):
            return fence._replace(indent=" ", lines=[f" {line}" for line in fence.lines])
        return fence

    pieces = split_fences(text.replace("\r", ""))  # GitLab drops these too, before it looks
    text = join_fences(converted(one) if isinstance(one, Fence) else one for one in pieces)
    return within_limit(_QUICK_ACTION.sub(r"\1\\/", text), name, BODY_CHARACTERS)


def inline_comment(review: PendingReview, remark: Remark) -> dict[str, Any]:
    """The request body that starts a thread on the remark's lines."""
    assert remark.spot and remark.rows
    (path, _, line, end_line), (first, last) = remark.spot, remark.rows
    position = {
        "position_type": "text",
        "base_sha": review.merge_base,
        "start_sha": review.pull.base,
        "head_sha": review.commit,
        "old_path": remark.old_path or path,
        "new_path": path,
        **_line_numbers(last),
    }
    ends = {"line_range": {"start": _range_end(path, first), "end": _range_end(path, last)}}
    above = end_line - line if line and end_line else 0
    text = markdown(review.comment(remark), f"The comment on {path}:{line}", above)
    return {"body": text, "position": {**position, **(ends if end_line else {})}}


def _line_numbers(row: DiffRow) -> dict[str, int]:
    """A row's `old_line` and `new_line` fields. An added or removed line has only one."""
    old = {"old_line": row.old} if row.sign != "+" else {}
    return old | ({"new_line": row.new} if row.sign != "-" else {})


def _range_end(path: str, row: DiffRow) -> dict[str, object]:
    file = hashlib.sha1(path.encode(errors="replace"), usedforsecurity=False).hexdigest()
    kind = "new" if row.sign == "+" else "old"
    return {"line_code": f"{file}_{row.old}_{row.new}", "type": kind, **_line_numbers(row)}


def thread(discussion: Any) -> ForgeThread:
    """Converts a discussion to a thread. GitLab sends no code, so `quote_from` says where it is."""
    notes = [note for note in discussion["notes"] if not note["system"]] or discussion["notes"]
    first, position = notes[0], notes[0].get("position") or {}
    side: Side = "old" if position.get("old_line") and not position.get("new_line") else "new"
    last = position.get(f"{side}_line")
    start = ((position.get("line_range") or {}).get("start") or {}).get(f"{side}_line")
    end = ((position.get("line_range") or {}).get("end") or {}).get(f"{side}_line")
    path = position.get("new_path") or ""
    commit = "head_sha" if side == "new" else "base_sha"
    # After a push, GitLab may have moved the line and left the range as it was.
    is_range = last and start and end == last and start < last
    return ForgeThread(
        forge_id=discussion["id"],
        spot=Spot(path, side, start, last) if is_range else Spot(path, side, last),
        commit=position.get("head_sha"),
        comments=tuple(
            Comment(id=note["id"], author=note["author"]["username"], text=note["body"])
            for note in notes
        ),
        resolved=bool(first.get("resolved")),
        quote_from=(position[commit], position[f"{side}_path"]) if last else None,
    )
