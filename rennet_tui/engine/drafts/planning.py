"""Lists and prices the seats' first requests, with no model call."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from rennet_tui.engine.drafts.forecast import whole_bill
from rennet_tui.engine.drafts.schedule import Schedule, Shard
from rennet_tui.review.boards.elements import Lens
from rennet_tui.review.plans import PlannedSeat
from rennet_tui.review.settings import Job, Settings
from rennet_tui.seats.packet.shards import MOST_BYTES, packet_byte_limit
from rennet_tui.seats.packet.text import Packet, diff_packet
from rennet_tui.seats.prompt_context import PromptContext
from rennet_tui.seats.request import Request, SeatError
from rennet_tui.seats.resolver import Seats
from rennet_tui.seats.tasks import noise_task
from rennet_tui.seats.usage.estimates import TokenSizes, first_input, output_allowance, request_size
from rennet_tui.seats.usage.prices import price

WRITE_PRICE, READ_PRICE = 1.25, 0.05
"""What writing a byte to the cache and reading it cost, as multiples of an uncached byte."""

Call = tuple[Job, int, int, Request]
"""A planned request: its job, its shard's number, that shard's count of hunks, and the request."""


async def packet_limits(
    seats: Seats, lenses: Sequence[Lens], errors: dict[Lens, SeatError]
) -> dict[Lens, int]:
    """How many bytes of diff fit one packet for each lens's model.

    A lens whose model cannot be reached is left out, and its error is put in `errors`.
    """
    byte_limits = {}
    for lens in lenses:
        try:
            byte_limits[lens] = packet_byte_limit(await seats.seat(lens).window())
        except SeatError as error:
            errors[lens] = error
    return byte_limits


def forecast(
    seats: Seats, prompt_context: PromptContext, schedule: Schedule, shards: Sequence[Shard]
) -> str:
    """The estimated cost of drafting these shards, as the text that is shown when a run starts.

    It is worked out from the diff alone, without building whole packets, so that it is quick.
    """

    def bare(shard: Shard) -> Packet:
        hunks = shard.covers("flagged")
        return diff_packet(
            prompt_context.change, prompt_context.labels, hunks, limit=2 * MOST_BYTES
        )

    settings, sizes = seats.settings, seats.token_sizes
    calls = list(
        first_calls(prompt_context, schedule, shards, bare, noise=settings.drafts("noise"))
    )
    return whole_bill(settings, sizes, priced(settings, sizes, calls)).label


def first_calls(
    prompt_context: PromptContext,
    schedule: Schedule,
    shards: Sequence[Shard],
    packet_of: Callable[[Shard], Packet],
    noise: bool,
) -> Iterator[Call]:
    """Each seat's first request. Noise is planned at its largest, as if no hunk were cited."""
    swept: set[str] = set()
    for number, shard in enumerate(shards, 1):
        packet = packet_of(shard)
        tasks = [schedule.task(shard, packet, lens) for lens in shard.stale]
        if noise and (hunks := set(shard.hunks) - swept):
            tasks.append(noise_task(prompt_context.labels, hunks))
            swept |= hunks
        for task in tasks:
            request = replace(
                prompt_context.request(task.lens, packet, task.text), shares_packet=True
            )
            yield task.lens, number, len(shard.hunks), request


def priced(settings: Settings, sizes: TokenSizes, calls: Sequence[Call]) -> list[PlannedSeat]:
    """Prices the requests in order. A prefix that was sent before is priced as a cache read."""
    cached: set[object] = set()
    seats = []
    for job, shard, hunks, request in calls:
        member, head = settings.member(job), request.head
        keys = (member, head), (member, head, shard)
        spec, effort = member
        token_size = sizes.of(spec)
        tokens = first_input(
            request, token_size, warm_head=keys[0] in cached, warm=keys[1] in cached
        )
        cached.update(keys)
        billed = tokens.input + WRITE_PRICE * tokens.cache_creation + READ_PRICE * tokens.cache_read
        seats.append(
            PlannedSeat(
                job=job,
                shard=shard,
                model=str(spec),
                hunks=hunks,
                bytes=request_size(request),
                billed_bytes=round(billed * token_size),
                spend=price(spec, tokens.replace(output=output_allowance(tokens, effort))),
                head=head,
                packet=request.packet,
                task=request.task,
            )
        )
    return seats
