"""One seat's loop: draft, lint, and one repair, which is a patch."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from rennet_tui.review.boards.basis import Lookup
from rennet_tui.review.boards.elements import SEVERITIES, Element
from rennet_tui.seats.packet.text import Packet
from rennet_tui.seats.prompt_context import PromptContext
from rennet_tui.seats.replies.lint import Failing, lint
from rennet_tui.seats.replies.schema import InvalidItem, Item, as_written
from rennet_tui.seats.request import SeatError
from rennet_tui.seats.resolver import Seat
from rennet_tui.seats.tasks import Task, repair_task


class Drafted(NamedTuple):
    order: list[str]
    """The seat's own ids, as it first gave them."""
    left_out: list[str]
    """The titles of what still failed lint."""
    repair_error: SeatError | None = None


async def draft_board(
    prompt_context: PromptContext,
    seat: Seat,
    packet: Packet,
    task: Task,
    accept: Callable[[list[Element]], Awaitable[None]],
    lookups: list[Lookup] | None = None,
) -> Drafted:
    """Hands over elements as they pass lint, under the seat's own ids. They are then frozen.

    `lookups` gains each look that the seat takes at the code.
    """
    citations = prompt_context.citations(packet)

    async def sift(items: Sequence[Item | InvalidItem]) -> list[Failing]:
        results = await asyncio.to_thread(
            lambda: [lint(item, task.lens, citations, task.earlier) for item in items]
        )
        await accept([result for result in results if isinstance(result, Element)])
        return [result for result in results if isinstance(result, Failing)]

    items = await prompt_context.ask(seat, packet, task.text, lookups=lookups, on_unfinished=sift)
    order = [item.id for item in items]
    failing = await sift(items)
    error = None
    if failing:
        frozen = [key for key in order if key not in {item.id for item, _ in failing}]
        try:
            small = await prompt_context.small_packet(
                seat, _concerned(prompt_context, packet, failing)
            )
            words = repair_task(task.lens, failing, frozen)
            patch = await prompt_context.ask(seat, small, words, kind="repair", lookups=lookups)
        except SeatError as failure:
            patch, error = [], failure
        failing = await sift(_patched(items, [item for item, _ in failing], patch))
    return Drafted(order, [item.title or "(untitled)" for item, _ in failing], error)


def _patched(
    drafted: Sequence[Item | InvalidItem],
    failing: Sequence[Item | InvalidItem],
    patch: Sequence[Item | InvalidItem],
) -> list[Item | InvalidItem]:
    """The failing items, mended. No finding is lost because the patch numbers its items anew."""
    merged = {item.id: item for item in failing}
    titles = {item.id: item.title for item in drafted}
    for item in patch:
        old = merged.get(item.id)
        if item.id not in titles or (old and _mends(old, item)):
            merged[item.id] = item
        elif _weight(item) and item.title not in titles.values() and isinstance(item, Item):
            merged[f"{item.id} again"] = item.replace(id=f"{item.id} again")
        elif mended := next((one for one in failing if one.title == item.title), None):
            merged[mended.id] = item.replace(id=mended.id) if isinstance(item, Item) else mended
    return list(merged.values())


def _mends(old: Item | InvalidItem, new: Item | InvalidItem) -> bool:
    """A lesser item with another title is something else, and leaves the finding unmended."""
    return new.title == old.title or _weight(new) >= _weight(old)


def _weight(item: Item | InvalidItem) -> int:
    """0 for what is no finding. Then by severity, with blocking findings above all others."""
    fields = item.model_dump() if isinstance(item, Item) else item.written
    if fields.get("kind") != "bug":
        return 0
    severity = fields.get("severity")
    rank = SEVERITIES.index(severity) if severity in SEVERITIES else 0
    return 1 + rank + (len(SEVERITIES) if fields.get("blocks") else 0)


def _concerned(
    prompt_context: PromptContext, packet: Packet, failing: Sequence[Failing]
) -> set[str]:
    """The hunks that the failing items name, or else any one, by which a cached packet is found."""
    written = " ".join(as_written(item) for item, _ in failing)
    numbers = map(int, re.findall(r"\bh(\d{1,9})\b", written))
    named = {hunk for number in numbers for hunk in prompt_context.labels.hunks(number, number)}
    return named & packet.hunks or set(sorted(packet.hunks)[:1])
