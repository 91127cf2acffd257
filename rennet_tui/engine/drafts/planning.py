"""What drafting would send and cost, worked out with no model call and nothing stored."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import reduce

from rennet_tui.engine.dismissals import dismissal_events, known_dismissals
from rennet_tui.engine.drafts.forecast import total_of, whole_bill
from rennet_tui.engine.drafts.schedule import Schedule, Shard
from rennet_tui.engine.generations import is_up_to_date, next_generation, with_intent
from rennet_tui.engine.targets.loader import ReviewLoader
from rennet_tui.review.boards.elements import LENSES, Lens
from rennet_tui.review.plans import LeftOut, Plan, PlannedRule, PlannedSeat
from rennet_tui.review.settings import Job, Settings
from rennet_tui.review.state import fold
from rennet_tui.review.usage import Spend, Tokens
from rennet_tui.seats.packet.shards import MOST_BYTES, packet_byte_limit
from rennet_tui.seats.packet.text import Packet, diff_packet
from rennet_tui.seats.prompt_context import PromptContext
from rennet_tui.seats.providers.base import not_local
from rennet_tui.seats.request import Request, SeatError, head_of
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


async def plan(opening: ReviewLoader) -> Plan:
    """Lists the requests that drafting this target would send, with their sizes and prices."""
    session, captured = opening.locate()
    if opening.intent:
        session.review = fold(session.review, opening.intent)  # a plan stores nothing
    captured = with_intent(session, captured)
    review, settings, change = session.review, session.settings, captured.change
    if opening.fresh or not is_up_to_date(session, captured):
        review = fold(review, next_generation(session, captured, opening.fresh))
    review = reduce(fold, list(dismissal_events(review, known_dismissals(session, change))), review)
    boards = review.latest.boards
    due = [n for n in LENSES if boards[n].due and settings.drafts(n)]
    byte_limits = dict.fromkeys(
        due, packet_byte_limit(settings.window) if settings.window else MOST_BYTES
    )
    try:
        byte_limits |= await packet_limits(session.seats, due, {})
        warnings = await _warnings(session.seats, due)
    finally:
        await session.seats.close()
    prompt_context = PromptContext(captured.tree, settings)
    schedule = Schedule(prompt_context, review.generations, byte_limits, review.reading.dismissed)
    shards = schedule.shards()
    calls = list(_calls(prompt_context, schedule, shards, schedule.packet, noise="noise" in due))
    sizes = TokenSizes(review.turns.values())
    seats = _priced(settings, sizes, calls)
    return Plan(
        title=change.title,
        files=len(change.files),
        hunks=len(change.by_hunk),
        carried_hunks=len(boards["flagged"].covered),
        reused=review.latest.reuse_label,
        narrowed_by=change.narrowed_by,
        shards=len(shards),
        seats=tuple(seats),
        left_out=tuple(
            LeftOut(path=file.path, rule=rule)
            for file in change.files
            if (rule := file.noise or file.withheld)
        ),
        total=total_of(seat.spend for seat in seats),
        forecast=whole_bill(settings, sizes, seats),
        lost_cache=_lost_cache(settings, calls, seats),
        warnings=(*change.policy.notes, *warnings),
        rules=tuple(map(PlannedRule.of, change.policy.rules)),
        dismissed=len(review.reading.dismissed),
    )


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
    calls = list(_calls(prompt_context, schedule, shards, bare, noise=settings.drafts("noise")))
    return whole_bill(settings, sizes, _priced(settings, sizes, calls)).label


async def _warnings(seats: Seats, lenses: Sequence[Lens]) -> list[str]:
    """A warning for each `local:` model of these lenses that in fact runs on a remote host."""
    found = set()
    for lens in lenses:
        with suppress(SeatError):
            seat = seats.seat(lens)
            if host := (await seat.describe()).remote_host:
                found.add(not_local(seat.spec, host))
    return sorted(found)


def _calls(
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


def _priced(settings: Settings, sizes: TokenSizes, calls: Sequence[Call]) -> list[PlannedSeat]:
    """Prices the requests in order. A prefix that was sent before is priced as a cache read."""
    cached: set[object] = set()
    seats = []
    for job, shard, hunks, request in calls:
        member, head = settings.member(job), head_of(request)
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


def _lost_cache(
    settings: Settings, calls: Sequence[Call], seats: Sequence[PlannedSeat]
) -> Spend | None:
    """The extra cost of using several models or efforts, which cannot share a cached prefix."""
    lost, usd, seen = 0, [], set()
    for (job, shard, _, _), seat in zip(calls, seats, strict=True):
        tokens = seat.spend.tokens
        if shard in seen and (written := tokens.cache_creation):
            lost += written
            warm = tokens.replace(cache_creation=0, cache_read=tokens.cache_read + written)
            shared = price(settings.member(job)[0], warm).usd
            if seat.spend.usd is not None and shared is not None:
                usd.append(seat.spend.usd - shared)
        seen.add(shard)
    spend = Spend(tokens=Tokens(cache_creation=lost), usd=sum(usd, Decimal()) if usd else None)
    return spend if lost else None
