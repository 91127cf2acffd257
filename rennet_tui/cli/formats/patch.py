"""A change as a unified diff."""

from collections.abc import Iterator

from rennet_tui.review.change import Change, FileChange
from rennet_tui.review.text import one_line


def unified_diff(change: Change) -> str:
    return "\n".join(line for file in change.files for line in _file_lines(file))


def _file_lines(file: FileChange) -> Iterator[str]:
    old, new = one_line(file.base_path), one_line(file.path)
    if file.note:
        yield f"# {new}: {one_line(file.note)}"
    yield f"diff --git a/{old} b/{new}"
    if file.status == "renamed":
        yield from (f"rename from {old}", f"rename to {new}")
    elif file.status != "modified":
        yield f"{'new' if file.status == 'added' else 'deleted'} file mode 100644"
    if file.hunks[0].text:
        yield "--- /dev/null" if file.status == "added" else f"--- a/{old}"
        yield "+++ /dev/null" if file.status == "deleted" else f"+++ b/{new}"
    for hunk in filter(lambda hunk: hunk.text, file.hunks):
        context = sum(line.sign == " " for line in hunk.lines())
        before = _span(hunk.old_start, context + hunk.deletions)
        after = _span(hunk.new_start, context + hunk.additions)
        yield from (f"@@ -{before} +{after} @@ {hunk.heading}".rstrip(), hunk.text)


def _span(start: int, count: int) -> str:
    """A diff numbers an empty side by the line before it."""
    return f"{start if count else start - 1},{count}"
