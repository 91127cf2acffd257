"""Forecasts a review's whole bill as a range, from its seats' first turns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rennet_tui.engine.drafts.deep import pass_count
from rennet_tui.review.plans import Forecast, PlannedSeat
from rennet_tui.review.settings import Job, Settings
from rennet_tui.review.usage import Spend, Tokens, Turn, Usage, total
from rennet_tui.seats.usage.estimates import THINKING, TokenSizes, next_input
from rennet_tui.seats.usage.prices import price


class LaterTurns(NamedTuple):
    """How many turns a seat takes after its first, and how many bytes its tools return in them."""

    turns: int
    bytes: int


LOW: Mapping[Job, LaterTurns] = {}
"""The low estimate: no seat calls a tool, and there is no finding to verify."""
HIGH: Mapping[Job, LaterTurns] = {
    "flagged": LaterTurns(turns=6, bytes=50_000),
    "verifier": LaterTurns(turns=3, bytes=20_000),
    "design": LaterTurns(turns=1, bytes=4_000),
}
"""The high estimate: a thorough investigation. A review may cost more, unless `--budget` is set."""
CALL_TOKENS = 200
"""The output of one turn of tool calls, without thinking."""


def whole_bill(settings: Settings, sizes: TokenSizes, seats: Sequence[PlannedSeat]) -> Forecast:
    """The low and high cost of a review, given the planned first turn of each seat."""

    def with_later_turns(by_job: Mapping[Job, LaterTurns]) -> Usage:
        spends = [seat.spend for seat in seats]
        for seat in seats:
            for job in _jobs_after(settings, seat.job):
                if job in by_job:
                    spends += _later_turns(settings, sizes, job, seat, by_job[job])
            if settings.deep and seat.job == "flagged" and seat.hunks:
                one = by_job.get("flagged", LaterTurns(turns=1, bytes=0))
                passes = pass_count(len(seat.packet))
                spends += [*_later_turns(settings, sizes, "flagged", seat, one)] * passes
        return total_of(spends)

    return Forecast(low=with_later_turns(LOW), high=with_later_turns(HIGH))


def total_of(spends: Iterable[Spend]) -> Usage:
    return total(Turn(id="", job="", model="", generation=0, at=0, spend=one) for one in spends)


def _jobs_after(settings: Settings, job: Job) -> list[Job]:
    """The jobs whose turns follow this job's first turn, and reuse its prompt."""
    jobs = [job] if settings.investigate else []
    is_verified = job == "flagged" and settings.verify and settings.has_model("verifier")
    return [*jobs, "verifier"] if is_verified else jobs


def _later_turns(
    settings: Settings, sizes: TokenSizes, job: Job, first: PlannedSeat, later: LaterTurns
) -> Iterator[Spend]:
    spec, effort = settings.member(job)
    tokens = first.spend.tokens
    if settings.member(job) != settings.member(first.job):
        tokens = Tokens(input=tokens.sent)  # another model has not cached the prefix
    for _ in range(later.turns):
        results = round(later.bytes / later.turns / sizes.of(spec))
        tokens = next_input(tokens, results).replace(output=THINKING[effort] + CALL_TOKENS)
        yield price(spec, tokens)
