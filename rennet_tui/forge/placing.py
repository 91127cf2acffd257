"""Finds where each remark can go inline in the diff that the forge shows."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from rennet_tui.changes.diff.git_diff import FileDiff, RawHunk, changed_files, file_diffs
from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.tree.reader import Tree
from rennet_tui.review.anchors import Anchor, NumberedLines
from rennet_tui.review.change import Change, FileChange, Side
from rennet_tui.review.pending_review import DiffRow, Remark
from rennet_tui.review.threads import Spot

_SIDE_FIELDS = ("path", "old_path", "status", "old_blob", "new_blob")


def place_remarks(
    remarks: Sequence[Remark],
    reviewed: Tree,
    repository: Repository,
    commits: tuple[str, str],
    limits: tuple[int, int],
) -> list[Remark]:
    """Gives each ask and finding its place in the diff of `commits`, or the reason it has none.

    The forge shows that diff in git's own hunks, up to `limits` lines and bytes for a file.
    `reviewed` holds the code that the anchors count lines in, which may be ahead of what is pushed.
    """
    base, commit = commits
    paths = {remark.anchor.path for remark in remarks if remark.anchor}
    files = (reviewed.change.by_path.get(path) for path in paths)
    names = paths | {file.old_path for file in files if file and file.old_path}
    diffs = _diffs(repository, base, commit, names) if names else {}
    sides = tuple(
        FileChange(**{name: getattr(diff, name) for name in _SIDE_FIELDS}, hunks=())
        for diff in diffs.values()
    )
    shown = Tree(Change(base=base, head=commit, files=sides), repository, lambda blob: None)

    def place(remark: Remark) -> Remark:
        if remark.anchor is None or not remark.anchor.path or remark.kind == "reply":
            return remark
        return _placed(remark, remark.anchor, reviewed, shown, diffs, limits)

    return [place(remark) for remark in remarks]


def _diffs(repository: Repository, base: str, commit: str, names: set[str]) -> dict[str, FileDiff]:
    """The named files' diffs, by old and by new path. Renames are paired over the whole change."""
    pairs = (set(diff.paths) for diff in changed_files(repository, base, commit))
    specs = [f":(top,literal){name}" for pair in pairs if pair & names for name in pair]
    diffs = list(file_diffs(repository, base, commit, specs)) if specs else []
    return {diff.old_path: diff for diff in diffs if diff.old_path} | {d.path: d for d in diffs}


def _placed(
    remark: Remark,
    anchor: Anchor,
    reviewed: Tree,
    shown: Tree,
    diffs: dict[str, FileDiff],
    limits: tuple[int, int],
) -> Remark:
    if anchor.lost:
        return remark.replace(why="the code has since changed")
    if anchor.line is None:
        return remark.replace(why="whole file")
    file, side = reviewed.change.by_path.get(anchor.path), anchor.side
    diff = diffs.get(anchor.path) or diffs.get((file and file.old_path) or "")
    path = diff.path if diff else anchor.path
    span = range(anchor.line, (anchor.end_line or anchor.line) + 1)
    if not (file and diff and getattr(file, f"{side}_blob") == getattr(diff, f"{side}_blob")):
        moved = _same_lines(span, reviewed.lines(anchor.path, side), shown.lines(path, side))
        if moved is None:
            return remark.replace(why="code that is not pushed")
        span = moved
    hunks = (_rows(hunk, side) for hunk in diff.raw_hunks) if diff else iter(())
    rows = next((rows for rows in hunks if span[0] in rows and span[-1] in rows), None)
    if diff is None or rows is None:
        return remark.replace(why="outside the diff")
    text = "\n".join(hunk.text for hunk in diff.raw_hunks)
    if text.count("\n") >= limits[0] or len(text.encode()) > limits[1]:
        return remark.replace(why="a diff too large to show")
    spot = Spot(path, side, span[0], span[-1] if len(span) > 1 else None)
    return remark.replace(spot=spot, old_path=diff.old_path, rows=(rows[span[0]], rows[span[-1]]))


def _same_lines(span: range, here: NumberedLines, there: NumberedLines) -> range | None:
    """Where these lines are in the other version, if all are there, unchanged and together."""
    matcher = SequenceMatcher(None, list(here.values()), list(there.values()))
    for start, other, size in matcher.get_matching_blocks():
        if start < span[0] and span[-1] <= start + size:
            return range(span.start + other - start, span.stop + other - start)
    return None


def _rows(hunk: RawHunk, side: Side) -> dict[int, DiffRow]:
    """The rows of a hunk that show a line of one side, by that line's number."""
    signs = [row[0] for row in hunk.text.split("\n") if row]
    rows = {}
    # A hunk's header gives 0 for a side with no lines, as in a new file.
    old = hunk.old_start if {" ", "-"} & set(signs) else 0
    new = hunk.new_start if {" ", "+"} & set(signs) else 0
    for sign in signs:
        if sign in (" -" if side == "old" else " +"):
            rows[old if side == "old" else new] = DiffRow(sign, old, new)
        old, new = old + (sign in " -"), new + (sign in " +")
    return rows
