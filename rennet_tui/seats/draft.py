"""Drafts a board with one seat: gets its items, lints them, and has the failures repaired once."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from rennet_tui.review.boards.basis import Lookup
from rennet_tui.review.boards.elements import SEVERITIES, Element
from rennet_tui.seats.packet.text import Packet
from rennet_tui.seats.prompt_context import PromptContext
from rennet_tui.seats.replies.lint import LintFailure, lint
from rennet_tui.seats.replies.schema import InvalidItem, Item, as_written
from rennet_tui.seats.request import SeatError
from rennet_tui.seats.resolver import Seat
from rennet_tui.seats.tasks import Task, repair_task


class Drafted(NamedTuple):
    """How drafting a board ended. The elements themselves went to the `accept` callback."""

    order: list[str]
    """The ids that the seat gave its items, in the order of its first answer."""
    left_out: list[str]
    """The titles of the items that still failed lint after the repair."""
    repair_error: SeatError | None = None


async def draft_board(
    prompt_context: PromptContext,
    seat: Seat,
    packet: Packet,
    task: Task,
    accept: Callable[[list[Element]], Awaitable[None]],
    lookups: list[Lookup] | None = None,
) -> Drafted:
    """Runs the task on the seat, and passes `accept` the elements that pass lint.

    The elements keep the seat's ids, and the repair cannot change one that was accepted. Each tool
    call that reads code is appended to `lookups`.
    """
    citations = prompt_context.citations(packet)

    async def accept_passing(items: Sequence[Item | InvalidItem]) -> list[LintFailure]:
        results = await asyncio.to_thread(
            lambda: [lint(item, task.lens, citations, task.earlier) for item in items]
        )
        await accept([result for result in results if isinstance(result, Element)])
        return [result for result in results if isinstance(result, LintFailure)]

    items = await prompt_context.get_items(
        seat, packet, task.text, lookups=lookups, on_unfinished=accept_passing
    )
    order = [item.id for item in items]
    failing = await accept_passing(items)
    error = None
    if failing:
        frozen = [key for key in order if key not in {item.id for item, _ in failing}]
        try:
            small = await prompt_context.small_packet(
                seat, _hunks_to_resend(prompt_context, packet, failing)
            )
            words = repair_task(task.lens, failing, frozen)
            patch = await prompt_context.get_items(
                seat, small, words, kind="repair", lookups=lookups
            )
        except SeatError as failure:
            patch, error = [], failure
        failing = await accept_passing(_patched(items, [item for item, _ in failing], patch))
    return Drafted(order, [item.title or "(untitled)" for item, _ in failing], error)


def _patched(
    drafted: Sequence[Item | InvalidItem],
    failing: Sequence[Item | InvalidItem],
    patch: Sequence[Item | InvalidItem],
) -> list[Item | InvalidItem]:
    """The failing items, each replaced by its repair. Keeps findings that the repair renumbered."""
    merged = {item.id: item for item in failing}
    titles = {item.id: item.title for item in drafted}
    for item in patch:
        old = merged.get(item.id)
        if item.id not in titles or (old and _is_repair_of(old, item)):
            merged[item.id] = item
        elif _severity_rank(item) and item.title not in titles.values() and isinstance(item, Item):
            merged[f"{item.id} again"] = item.replace(id=f"{item.id} again")
        elif mended := next((one for one in failing if one.title == item.title), None):
            merged[mended.id] = item.replace(id=mended.id) if isinstance(item, Item) else mended
    return list(merged.values())


def _is_repair_of(old: Item | InvalidItem, new: Item | InvalidItem) -> bool:
    """Whether `new` may replace `old`: it has the same title, or is at least as severe."""
    return new.title == old.title or _severity_rank(new) >= _severity_rank(old)


def _severity_rank(item: Item | InvalidItem) -> int:
    """Ranks an item: 0 if it is no finding, then by severity, with blocking findings highest."""
    fields = item.model_dump() if isinstance(item, Item) else item.written
    if fields.get("kind") != "bug":
        return 0
    severity = fields.get("severity")
    rank = SEVERITIES.index(severity) if severity in SEVERITIES else 0
    return 1 + rank + (len(SEVERITIES) if fields.get("blocks") else 0)


def _hunks_to_resend(
    prompt_context: PromptContext, packet: Packet, failing: Sequence[LintFailure]
) -> set[str]:
    """The packet's hunks that the failing items cite, or else one hunk to find the packet by."""
    written = " ".join(as_written(item) for item, _ in failing)
    numbers = map(int, re.findall(r"\bh(\d{1,9})\b", written))
    named = {hunk for number in numbers for hunk in prompt_context.labels.hunks(number, number)}
    return named & packet.hunks or set(sorted(packet.hunks)[:1])
