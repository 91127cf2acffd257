"""Finds where each remark can go inline in the diff that the forge shows."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from rennet_tui.changes.diff.git_diff import FileDiff, Run, changed_files, file_diffs
from rennet_tui.changes.git.repository import Repository
from rennet_tui.changes.tree.reader import Tree
from rennet_tui.review.anchors import Anchor, NumberedLines
from rennet_tui.review.change import Change, FileChange, Side
from rennet_tui.review.pending_review import Remark
from rennet_tui.review.threads import Spot

FILE_DIFF_LINES = 20_000
FILE_DIFF_BYTES = 500_000
"""Past either, GitHub does not load a file's diff."""
_SIDE_FIELDS = ("path", "old_path", "status", "old_blob", "new_blob")


def placed(
    remarks: Sequence[Remark], reviewed: Tree, repository: Repository, base: str, commit: str
) -> list[Remark]:
    """The forge shows `base..commit` in git's own hunks, which ours are cut from.

    `reviewed` holds the code that the anchors count lines in, which may be ahead of `commit`.
    """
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
        if remark.anchor is None or remark.kind == "reply":
            return remark
        found = _spot(remark.anchor, reviewed, shown, diffs)
        return remark.replace(spot=found) if isinstance(found, Spot) else remark.replace(why=found)

    return [place(remark) for remark in remarks]


def _diffs(repository: Repository, base: str, commit: str, names: set[str]) -> dict[str, FileDiff]:
    """By either of a file's names. Renames are paired over the whole change, as on the forge."""
    pairs = (
        {diff.path, diff.old_path or diff.path} for diff in changed_files(repository, base, commit)
    )
    specs = [f":(top,literal){name}" for pair in pairs if pair & names for name in pair]
    diffs = list(file_diffs(repository, base, commit, specs)) if specs else []
    return {diff.old_path: diff for diff in diffs if diff.old_path} | {d.path: d for d in diffs}


def _spot(anchor: Anchor, reviewed: Tree, shown: Tree, diffs: dict[str, FileDiff]) -> Spot | str:
    """The place in the forge's diff, or why there is none."""
    if anchor.lost:
        return "the code has since changed"
    if anchor.line is None:
        return "whole file"
    file, side = reviewed.change.by_path.get(anchor.path), anchor.side
    diff = diffs.get(anchor.path) or diffs.get((file and file.old_path) or "")
    path = diff.path if diff else anchor.path
    span = range(anchor.line, (anchor.end_line or anchor.line) + 1)
    if not (file and diff and getattr(file, f"{side}_blob") == getattr(diff, f"{side}_blob")):
        moved = _same_lines(span, reviewed.lines(anchor.path, side), shown.lines(path, side))
        if moved is None:
            return "code that is not pushed"
        span = moved
    if diff is None or not any(_holds(run, side, span) for run in diff.runs):
        return "outside the diff"
    lines = sum(run.text.count("\n") + 1 for run in diff.runs)
    if lines > FILE_DIFF_LINES or sum(len(r.text.encode()) for r in diff.runs) > FILE_DIFF_BYTES:
        return "a diff too large to show"
    return Spot(path, side, span[0], span[-1] if len(span) > 1 else None)


def _same_lines(span: range, here: NumberedLines, there: NumberedLines) -> range | None:
    """Where these lines are in the other version, if all are there, unchanged and together."""
    matcher = SequenceMatcher(None, list(here.values()), list(there.values()))
    for start, other, size in matcher.get_matching_blocks():
        if start < span[0] and span[-1] <= start + size:
            return range(span.start + other - start, span.stop + other - start)
    return None


def _holds(run: Run, side: Side, span: range) -> bool:
    start, signs = (run.old_start, " -") if side == "old" else (run.new_start, " +")
    count = sum(row[:1] in signs for row in run.text.split("\n") if row)
    return start <= span[0] and span[-1] < start + count
