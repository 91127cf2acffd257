"""Carries viewed marks, line by line, from one version of a change to the next.

A hunk is marked viewed as a whole. After an edit it has a new id, and only the lines that the edit
touched are left to read.
"""

from collections import Counter
from collections.abc import Collection, Iterator

from rennet_tui.review.change import Change, FileChange, Hunk, Line
from rennet_tui.review.model import Event
from rennet_tui.review.reading import HunksViewed, LinesLeft, Reading


def carried_marks(reading: Reading, before: Change, after: Change, edits: Change) -> list[Event]:
    """The events that mark in `after` what was viewed in `before`, given the `edits` between."""
    whole, left = [], {}
    for file in after.files:
        edited = edits.by_path.get(file.path)
        earlier = before.by_path.get((edited and edited.old_path) or file.path)
        seen = Counter(_viewed_rows(reading, earlier) if earlier else ())
        if not seen:
            continue
        fresh = {line.new for hunk in _hunks(edited) for line in hunk.lines() if line.sign == "+"}
        for hunk in file.hunks:
            changed, unseen = _changed_lines(hunk), []
            for index, line in changed.items():
                if (line.new is None or line.new not in fresh) and seen[line.sign, line.text]:
                    seen[line.sign, line.text] -= 1
                else:
                    unseen.append(index)
            if hunk.id in reading.viewed or len(unseen) == len(changed):
                continue
            is_edited = any(_edits_within(hunk, edit) for edit in _hunks(edited))
            if unseen or is_edited or hunk.id in reading.lines_left:
                left[hunk.id] = tuple(unseen)
            else:
                whole.append(hunk.id)
    marks: list[Event] = [HunksViewed(hunks=tuple(whole))] if whole else []
    return [*marks, LinesLeft(lines=left)] if left != reading.lines_left else marks


def completed_by(
    reading: Reading, change: Change, edits: Change, viewed: Collection[str]
) -> list[str]:
    """The hunks of `change` that count as read, now that these hunks of `edits` are `viewed`."""
    done = []
    for path in {edits.by_hunk[key][0].path for key in viewed if key in edits.by_hunk}:
        for hunk in _hunks(change.by_path.get(path)):
            inside = [edit for edit in edits.by_path[path].hunks if _edits_within(hunk, edit)]
            if not inside or not all(e.id in viewed or e.id in reading.viewed for e in inside):
                continue
            shown = {(line.sign, line.text) for edit in inside for line in edit.lines()}
            lines = _changed_lines(hunk)
            left = (lines[index] for index in reading.lines_left.get(hunk.id, lines))
            if all((line.sign, line.text) in shown for line in left):
                done.append(hunk.id)
    return done


def _hunks(file: FileChange | None) -> tuple[Hunk, ...]:
    return file.hunks if file else ()


def _changed_lines(hunk: Hunk) -> dict[int, Line]:
    """The added and removed lines, by their index among the hunk's lines."""
    return {index: line for index, line in enumerate(hunk.lines()) if line.sign in "+-"}


def _viewed_rows(reading: Reading, file: FileChange) -> Iterator[tuple[str, str]]:
    for hunk in file.hunks:
        left = () if hunk.id in reading.viewed else reading.lines_left.get(hunk.id)
        if left is not None:
            lines = _changed_lines(hunk).items()
            yield from ((line.sign, line.text) for index, line in lines if index not in left)


def _edits_within(hunk: Hunk, edit: Hunk) -> bool:
    """Whether `edit` changes a line in or next to those that `hunk` changes."""
    own, other = hunk.new_span, edit.new_span
    return own.start <= other.stop and other.start <= own.stop
