"""Forecasts a review's whole bill as a range, from its seats' first turns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rennet_tui.engine.drafts.deep import pass_count
from rennet_tui.review.plans import Forecast, PlannedSeat
from rennet_tui.review.settings import Job, Settings
from rennet_tui.review.usage import Spend, Tokens, Turn, Usage, total
from rennet_tui.seats.usage.estimates import THINKING, TokenSizes, next_input
from rennet_tui.seats.usage.prices import price


class Reading(NamedTuple):
    """What one seat takes in after its first turn."""

    turns: int
    bytes: int


LOW: Mapping[Job, Reading] = {}
"""No seat calls a tool, and there is no finding to verify."""
HIGH: Mapping[Job, Reading] = {
    "flagged": Reading(turns=6, bytes=50_000),
    "verifier": Reading(turns=3, bytes=20_000),
    "design": Reading(turns=1, bytes=4_000),
}
"""A thorough investigation. It is no cap: `--budget` is."""
CALL_TOKENS = 200
"""The output of one turn of tool calls, without thinking."""


def whole_bill(settings: Settings, sizes: TokenSizes, seats: Sequence[PlannedSeat]) -> Forecast:
    def with_later_turns(readings: Mapping[Job, Reading]) -> Usage:
        spends = [seat.spend for seat in seats]
        for seat in seats:
            for job in _jobs_after(settings, seat.job):
                if job in readings:
                    spends += _later_turns(settings, sizes, job, seat, readings[job])
            if settings.deep and seat.job == "flagged" and seat.hunks:
                one = readings.get("flagged", Reading(turns=1, bytes=0))
                passes = pass_count(len(seat.packet))
                spends += [*_later_turns(settings, sizes, "flagged", seat, one)] * passes
        return total_of(spends)

    return Forecast(low=with_later_turns(LOW), high=with_later_turns(HIGH))


def total_of(spends: Iterable[Spend]) -> Usage:
    return total(Turn(id="", job="", model="", generation=0, at=0, spend=one) for one in spends)


def _jobs_after(settings: Settings, job: Job) -> list[Job]:
    """The jobs that take more turns over the prefix of this job's first turn."""
    jobs = [job] if settings.investigate else []
    is_verified = job == "flagged" and settings.verify and settings.has_model("verifier")
    return [*jobs, "verifier"] if is_verified else jobs


def _later_turns(
    settings: Settings, sizes: TokenSizes, job: Job, first: PlannedSeat, reading: Reading
) -> Iterator[Spend]:
    spec, effort = settings.member(job)
    tokens = first.spend.tokens
    if settings.member(job) != settings.member(first.job):
        tokens = Tokens(input=tokens.sent)  # another model has not cached the prefix
    for _ in range(reading.turns):
        results = round(reading.bytes / reading.turns / sizes.of(spec))
        tokens = next_input(tokens, results).replace(output=THINKING[effort] + CALL_TOKENS)
        yield price(spec, tokens)
