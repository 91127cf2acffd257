"""The further Flagged passes of `--deep`: one for each concern, or for each part of a large change.

They all read the first pass's cached prefix. The verifier merges findings that have one cause.
"""

import math
from collections.abc import Sequence

from rennet_tui.review.boards.elements import Board
from rennet_tui.seats.packet.shards import packed_size
from rennet_tui.seats.packet.text import Packet
from rennet_tui.seats.prompt_context import PromptContext
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.tasks import Task, lens_task

PART_BYTES = 50_000
MOST_PARTS = 5
"""More passes would cost over three times as much as one, which also pays for the prefix."""


def deep_tasks(context: PromptContext, packet: Packet, board: Board) -> list[Task]:
    """The task for each further pass over this packet.

    `board` holds what the first pass found, which the others are told not to repeat.
    """
    hunks = [hunk for hunk in context.change.sent if hunk in packet.hunks]
    is_part = len(hunks) < len(context.change.sent)
    found = Board(elements=board.elements)
    task = lens_task("flagged", found, (), context.citations(packet), is_part=is_part)
    return [
        task._replace(text=f"{task.text}\n\n{prompt('deep-pass', focus=focus)}")
        for focus in (_focuses(context, hunks) if hunks else ())
    ]


def pass_count(packet_bytes: int) -> int:
    return max(min(math.ceil(packet_bytes / PART_BYTES), MOST_PARTS), len(_concerns()))


def _focuses(context: PromptContext, hunks: Sequence[str]) -> list[str]:
    """What each pass is told to look at: a concern, or in a large change a range of hunks."""
    sizes = [packed_size(context.change, context.labels, [hunk]) for hunk in hunks]
    whole, before = sum(sizes), 0
    if whole <= 2 * PART_BYTES:
        return _concerns()
    parts: list[list[str]] = [[] for _ in range(pass_count(whole))]
    for hunk, size in zip(hunks, sizes, strict=True):
        parts[before * len(parts) // whole].append(hunk)
        before += size
    return [prompt("deep-part", hunks=" ".join(context.labels.ranges(p))) for p in parts if p]


def _concerns() -> list[str]:
    return prompt("deep-concerns").split("\n")
