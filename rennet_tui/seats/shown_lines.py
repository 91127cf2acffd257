"""Writes lines of code for a model, leaving out those that it has already been shown."""

from collections.abc import Collection, Mapping, Sequence
from itertools import count, groupby, takewhile

from rennet_tui.changes.tree.search import SearchHit
from rennet_tui.review.bounds import bound, bound_line, size
from rennet_tui.review.change import Change, Side
from rennet_tui.seats.packet.hunks import sent_rows
from rennet_tui.seats.packet.labels import Labels

LINE_BYTES = 300
MATCH_BYTES = 160
NUMBER_EVERY = 25
"""A number on every line would be a tenth of a result. Citations go by a line's words."""
ABOVE = "above"

Place = tuple[Side, int, str]
"""A line in a file, with its text. A line that both sides have is known by its new number."""


class Shown:
    """Tracks the lines that a model has seen in one conversation: `hunks`, and tool results."""

    def __init__(self, change: Change, hunks: Collection[str]) -> None:
        self._change = change
        self._hunks = hunks
        self._labels = Labels(change)
        self._by_path: dict[str, dict[Place, str]] = {}
        """Where the model has seen each line: `in h7`, or `ABOVE`."""
        self._matched: set[SearchHit] = set()

    def forget_results(self) -> None:
        self._by_path.clear()
        self._matched.clear()

    def new_bytes(
        self, path: str, side: Side, lines: Mapping[int, str], numbers: Sequence[int]
    ) -> int:
        """The size of those of the lines that the model has not seen."""
        seen, places = self._seen_in(path), self._places(path, side, lines, numbers)
        return sum(size(lines[n]) + 1 for n in numbers if places[n] not in seen)

    def passage(
        self, path: str, side: Side, lines: Mapping[int, str], numbers: Sequence[int], limit: int
    ) -> str:
        """The lines with these `numbers`, within `limit` bytes.

        `[120]` stands before line 120, and `[130-141 in h7]` for lines that were shown before.
        """
        seen, places = self._seen_in(path), self._places(path, side, lines, numbers)
        units: list[tuple[int, str]] = []
        following = numbered = 0
        for where, group in groupby(numbers, key=lambda n: seen.get(places[n])):
            run = list(group)
            reference = f"[{run[0]}-{run[-1]} {where}]"
            if where and sum(len(lines[n]) + 1 for n in run) > len(reference):
                units.append((run[0], reference))
                following = run[-1] + 1
                continue
            for n in run:
                row = bound_line(lines[n].rstrip(), limit=LINE_BYTES)
                if n != following or n - numbered >= NUMBER_EVERY:
                    row, numbered = f"[{'… ' if following and n > following else ''}{n}]\n{row}", n
                units.append((n, row))
                following = n + 1
        rows = [row for _, row in units]
        cut = bound(rows, limit=limit, noun="lines", remedy="ask again for the rest")
        for n, _ in units[: cut.kept]:
            seen.setdefault(places[n], ABOVE)
        return cut.text

    def matches(self, found: Sequence[SearchHit], limit: int) -> str:
        """Numbered lines under their paths. A line that was shown before has only its number."""
        rows, last = [], None
        for match in found:
            where = self._seen_in(match.path).get(("new", match.line, match.text.rstrip()))
            where = where or (ABOVE if match in self._matched else None)
            text = f"[{where}]" if where else bound_line(match.text.strip(), limit=MATCH_BYTES)
            rows.append(f"{'' if match.path == last else match.path}\n{match.line} {text}".lstrip())
            last = match.path
        cut = bound(rows, limit=limit, noun="matches", remedy="search more narrowly")
        self._matched.update(found[: cut.kept])
        return cut.text

    def _seen_in(self, path: str) -> dict[Place, str]:
        """Maps each line of this file that the model has seen to where it saw it."""
        if path not in self._by_path:
            file = self._change.by_path.get(path)
            seen = self._by_path[path] = {}
            if not file or file.is_named:
                return seen
            for hunk in (hunk for hunk in file.hunks if hunk.id in self._hunks):
                for line in list(hunk.lines())[sent_rows(file, hunk)]:
                    side: Side = "new" if line.new else "old"
                    place = (side, line.new or line.old or 0, line.text.rstrip())
                    seen[place] = f"in {self._labels.of(hunk.id)}"
        return self._by_path[path]

    def _places(
        self, path: str, side: Side, lines: Mapping[int, str], numbers: Sequence[int]
    ) -> dict[int, Place]:
        """Maps each line number to its `Place`, which is the same from either side if unchanged."""
        file = self._change.by_path.get(path)
        if side == "new" or not file:
            return {n: ("new", n, lines[n].rstrip()) for n in numbers}
        last = max(numbers, default=0)
        rows = (line for hunk in file.hunks for line in hunk.lines())
        above = takewhile(lambda line: (line.old or 0) <= last, rows)
        changed = [line for line in above if line.sign != " "]
        removed, added = {line.old for line in changed}, {line.new for line in changed}
        kept = (n for n in range(1, last + 1) if n not in removed)
        moved = dict(zip(kept, (n for n in count(1) if n not in added), strict=False))
        return {
            n: ("new" if n in moved else "old", moved.get(n, n), lines[n].rstrip()) for n in numbers
        }
