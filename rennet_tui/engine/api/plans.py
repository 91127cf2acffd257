"""What a review would send and cost, worked out with no model call and nothing stored."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from functools import reduce

from rennet_tui.engine.between_generations import lapsed_rulings
from rennet_tui.engine.dismissals.applying import dismissal_events, known_dismissals
from rennet_tui.engine.drafts.forecast import total_of, whole_bill
from rennet_tui.engine.drafts.planning import Call, first_calls, packet_limits, priced
from rennet_tui.engine.drafts.schedule import Schedule
from rennet_tui.engine.generations import is_up_to_date, next_generation, with_intent
from rennet_tui.engine.preconditions import is_report_due
from rennet_tui.engine.reports.judging import planned_task
from rennet_tui.engine.session import Session
from rennet_tui.engine.targets.loader import ReviewLoader
from rennet_tui.review.boards.elements import LENSES, Lens
from rennet_tui.review.plans import LeftOut, Plan, PlannedRule, PlannedSeat
from rennet_tui.review.settings import Settings
from rennet_tui.review.state import fold
from rennet_tui.review.usage import Spend, Tokens
from rennet_tui.seats.packet.shards import MOST_BYTES, packet_byte_limit
from rennet_tui.seats.packet.text import diff_packet
from rennet_tui.seats.prompt_context import PromptContext
from rennet_tui.seats.providers.base import not_local
from rennet_tui.seats.request import SeatError
from rennet_tui.seats.resolver import Seats
from rennet_tui.seats.usage.estimates import TokenSizes
from rennet_tui.seats.usage.prices import price


async def plan(loader: ReviewLoader) -> Plan:
    """Lists the requests that reviewing this target would send, with their sizes and prices."""
    session, captured = loader.locate(for_model=True)
    if loader.intent:
        session.review = fold(session.review, loader.intent)  # a plan stores nothing
    captured = with_intent(session, captured)
    review, settings, change = session.review, session.settings, captured.change
    if loader.fresh or not is_up_to_date(session, captured):
        review = fold(review, next_generation(session, captured, loader.fresh))
    review = reduce(fold, list(dismissal_events(review, known_dismissals(session, change))), review)
    boards = review.latest.boards
    due = [n for n in LENSES if boards[n].due and settings.drafts(n)]
    byte_limits = dict.fromkeys(
        due, packet_byte_limit(settings.window) if settings.window else MOST_BYTES
    )
    session.review, session.trees[review.latest.number] = review, captured.tree
    prompt_context = PromptContext(captured.tree, settings)
    try:
        calls = await _report_calls(session, prompt_context)
        byte_limits |= await packet_limits(session.seats, due, {})
        warnings = await _warnings(session.seats, due)
    finally:
        await session.seats.close()
    schedule = Schedule(prompt_context, review.generations, byte_limits, review.reading.dismissed)
    shards = schedule.shards()
    calls += first_calls(prompt_context, schedule, shards, schedule.packet, noise="noise" in due)
    sizes = TokenSizes(review.turns.values())
    seats = priced(settings, sizes, calls)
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


async def _report_calls(session: Session, prompt_context: PromptContext) -> list[Call]:
    """The model request for the report on the latest generation. Empty if none is needed."""
    if not is_report_due(session.review, retry=True):
        return []
    session.review = reduce(fold, lapsed_rulings(session), session.review)
    task = await planned_task(session)
    no_hunks = diff_packet(prompt_context.change, prompt_context.labels, (), limit=MOST_BYTES)
    return [("report", 0, 0, prompt_context.request("report", no_hunks, task))] if task else []


async def _warnings(seats: Seats, lenses: Sequence[Lens]) -> list[str]:
    """A warning for each `local:` model of these lenses that in fact runs on a remote host."""
    found = set()
    for lens in lenses:
        with suppress(SeatError):
            seat = seats.seat(lens)
            if host := (await seat.describe()).remote_host:
                found.add(not_local(seat.spec, host))
    return sorted(found)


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
