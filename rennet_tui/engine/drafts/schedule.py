"""Works out which seats a generation still needs, and on which packets."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rennet_tui.changes.rules.reading_order import reading_order
from rennet_tui.review.boards.elements import Element, Lens
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.change import Change
from rennet_tui.seats.packet.shards import packed_size, split
from rennet_tui.seats.packet.text import Packet, draft_packet
from rennet_tui.seats.packet.unsent_files import UnsentRow, rows_size, split_rows, unsent_rows
from rennet_tui.seats.prompt_context import PromptContext
from rennet_tui.seats.tasks import Task, lens_task

DRAFTERS: tuple[Lens, ...] = ("flagged", "sequence", "design", "decisions")
"""The lenses that read the whole diff. Flagged starts first, since the verdict waits on it."""


@dataclass(frozen=True)
class Shard:
    """A part of the change that fits one packet, and the lenses that have yet to read it."""

    hunks: tuple[str, ...]
    stale: Mapping[Lens, Sequence[Element]]
    """The lenses that read this shard, each with the stale elements that it must recheck."""
    is_first: bool = True
    """Only the first shard tells seats of the hunks that have gone since the last generation."""
    named: tuple[UnsentRow, ...] = ()
    """Files whose lines are not sent, which Flagged is told of in this shard."""

    def covers(self, lens: Lens) -> tuple[str, ...]:
        """The hunks that `lens` has finished with once it has read this shard."""
        named = self.named if lens == "flagged" else ()
        return (*self.hunks, *(hunk for row in named for hunk in row.hunks))


class ReadingRank(Mapping[str, int]):
    """Each hunk's place in the computed reading order, which is worked out on first use."""

    def __init__(self, change: Change) -> None:
        self._change = change

    @cached_property
    def _places(self) -> dict[str, int]:
        cited = [cite.hunk for step in reading_order(self._change) for cite in step.citations]
        hunks = dict.fromkeys([*filter(None, cited), *self._change.by_hunk])
        return {hunk: place for place, hunk in enumerate(hunks)}

    def __getitem__(self, hunk: str) -> int:
        return self._places[hunk]

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


class Schedule:
    """Divides the hunks that the latest generation's boards lack into shards, packets and tasks."""

    def __init__(
        self,
        prompt_context: PromptContext,
        generations: Sequence[Generation],
        byte_limits: Mapping[Lens, int],
        dismissed: Mapping[str, str] | None = None,
    ) -> None:
        """`byte_limits` says how much diff fits one packet, for each lens that has a model.

        `dismissed` has the reason for each dismissed finding, by its id.
        """
        self._dismissed = dismissed or {}
        self._briefing = prompt_context
        self._generation = generations[-1]
        told = (one.change for one in generations[-2::-1] if not one.boards["flagged"].owed)
        self._before = next(told, None)
        self._byte_limits = byte_limits
        self.rank = ReadingRank(prompt_context.change)

    def shards(self) -> list[Shard]:
        """The shards to send. Lenses that lack the same hunks share shards, and so the cache."""
        groups: defaultdict[tuple[tuple[str, ...], int], list[Lens]] = defaultdict(list)
        change, flagged = self._briefing.change, self._generation.boards["flagged"]
        untold = (hunk for hunk in change.told if hunk not in flagged.covered)
        named = tuple(unsent_rows(change, self._briefing.labels, untold))
        for lens in DRAFTERS:
            board = self._generation.boards[lens]
            pending = tuple(h for h in change.sent if h not in board.covered)
            has_work = pending or (lens == "flagged" and named) or self._needs_recheck(lens)
            if board.due and lens in self._byte_limits and has_work:
                groups[pending, self._byte_limits[lens]].append(lens)
        shards = []
        for (pending, room), lenses in groups.items():
            boards = self._generation.boards
            stale = {lens: [e for e in boards[lens].elements if e.stale] for lens in lenses}
            shards += self._divide(Shard(pending, stale, named=named), room)
        return shards

    def halves(self, shard: Shard, lenses: Sequence[Lens]) -> list[Shard]:
        """Splits a shard into smaller ones, for the lenses whose provider found it too long."""
        whole = replace(shard, stale={lens: shard.stale[lens] for lens in lenses})
        return self._divide(whole, (self._size(shard) + rows_size(shard.named)) * 6 // 10)

    def packet(self, shard: Shard) -> Packet:
        boards = [self._generation.boards[lens] for lens in shard.stale]
        carried = any(board.covered for board in boards) or any(shard.stale.values())
        before = self._before if carried and shard.is_first else None
        prompt_context = self._briefing
        packet = draft_packet(
            prompt_context.tree,
            prompt_context.labels,
            shard.hunks,
            self._size(shard),
            before,
            shard.named,
        )
        return prompt_context.share(packet)

    def task(self, shard: Shard, packet: Packet, lens: Lens) -> Task:
        return lens_task(
            lens,
            self._generation.boards[lens],
            shard.stale[lens],
            self._briefing.citations(packet),
            is_part=len(shard.hunks) < len(self._briefing.change.sent),
            dismissed=self._dismissed,
            paths={self._briefing.change.by_hunk[hunk][0].path for hunk in shard.covers(lens)},
        )

    def _needs_recheck(self, lens: Lens) -> bool:
        """Whether a lens needs a seat even if it has read every hunk.

        It does if an element is stale. Flagged also does if code that it read has since changed or
        gone, or if a finding of its was left out.
        """
        board = self._generation.boards[lens]
        if any(element.stale for element in board.elements):
            return True
        return lens == "flagged" and (board.owed or bool(board.left_out))

    def _size(self, shard: Shard) -> int:
        return packed_size(self._briefing.change, self._briefing.labels, shard.hunks)

    def _divide(self, whole: Shard, room: int) -> list[Shard]:
        """Splits a shard into shards of at most `room` bytes each.

        A stale element goes to the first of them that holds a file which it cites, or else the
        first.
        """
        change = self._briefing.change
        parts = split(change, self._briefing.labels, whole.hunks, room, self.rank)
        homes = {
            change.by_hunk[h][0].path: n for n in reversed(range(len(parts))) for h in parts[n]
        }

        def home(element: Element) -> int:
            return next((homes[cite.path] for cite in element.citations if cite.path in homes), 0)

        shards = [
            Shard(
                hunks,
                {lens: [e for e in stale if home(e) == n] for lens, stale in whole.stale.items()},
                whole.is_first and n == 0,
            )
            for n, hunks in enumerate(parts)
        ]
        for rows in split_rows(whole.named if "flagged" in whole.stale else (), room):
            last = shards[-1]
            if last.named or (last.hunks and self._size(last) + rows_size(rows) > room):
                shards.append(Shard((), {"flagged": ()}, is_first=False, named=rows))
            else:
                shards[-1] = replace(last, named=rows)
        return shards
