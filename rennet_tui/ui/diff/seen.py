"""Remembers which lines have been on screen, so that nothing unseen is marked as viewed."""

from collections import defaultdict
from collections.abc import Collection

from rennet_tui.review.change import FileChange, Hunk, Line
from rennet_tui.ui.diff.rows import Row


class SeenLines:
    """The lines that have been on screen. They are kept by offset in their hunk, which may move."""

    def __init__(self) -> None:
        self._old: defaultdict[str, set[int]] = defaultdict(set)
        self._new: defaultdict[str, set[int]] = defaultdict(set)

    def add(self, row: Row, hunk: Hunk) -> None:
        """Records a row of the hunk. A wrapped line counts once its last part has been shown."""
        for piece in filter(None, row.pieces):
            assert row.passage
            if piece.span is None or piece.span[1] == len(row.passage.text(piece.at)):
                _, old, new, _ = row.passage.lines[piece.at]
                if old:
                    self._old[hunk.id].add(old - hunk.old_start)
                if new:
                    self._new[hunk.id].add(new - hunk.new_start)

    def missing(self, file: FileChange, hunk: Hunk, among: Collection[int] | None) -> list[Line]:
        """The changed lines not yet seen. `among` narrows them to these indexes in the hunk."""
        olds, news = self._old[hunk.id], self._new[hunk.id]
        return [
            line
            for index, line in enumerate(() if file.withheld else hunk.lines())
            if not among or index in among
            if (line.sign == "-" and (line.old or 0) - hunk.old_start not in olds)
            or (line.sign == "+" and (line.new or 0) - hunk.new_start not in news)
        ]
