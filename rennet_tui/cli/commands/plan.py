"""`plan` says what a review would send and cost, and calls no model."""

from argparse import Namespace
from collections.abc import Iterator

from rennet_tui.cli.formats.json import Json, spend_json
from rennet_tui.cli.formats.tables import table
from rennet_tui.cli.inputs import opening_from
from rennet_tui.cli.output import write, write_fields
from rennet_tui.engine import api
from rennet_tui.review.plans import Plan, PlannedSeat
from rennet_tui.review.text import counted, one_line
from rennet_tui.review.usage import Usage, short_dollars

PROMPT_PARTS = ("head", "packet", "task")
HEADINGS = ("seat", "model", "shard", "hunks", "bytes", "billed as", "tokens in", "out", "cost")


def plan(args: Namespace) -> None:
    planned = api.run_to_end(api.plan(opening_from(args)))
    if args.format == "json":
        write_fields(**_plan_json(planned, args.show_prompts))
    else:
        prompts = _prompts(planned) if args.show_prompts else ()
        write("\n\n".join([*prompts, *_summary(planned)]))


def _plan_json(planned: Plan, with_prompts: bool) -> Json:
    hidden = {"spend"} if with_prompts else {"spend", *PROMPT_PARTS}
    return dict(
        **planned.model_dump(mode="json", exclude={"seats", "total", "forecast", "lost_cache"}),
        seats=[seat.model_dump(exclude=hidden) | spend_json(seat.spend) for seat in planned.seats],
        billed_bytes=sum(seat.billed_bytes for seat in planned.seats),
        estimate={"turns": len(planned.seats)} | spend_json(planned.total),
        forecast={
            end: {"turns": usage.turns} | spend_json(usage) for end, usage in planned.forecast
        },
        lost_cache=planned.lost_cache and spend_json(planned.lost_cache),
    )


def _summary(planned: Plan) -> Iterator[str]:
    size = f"{counted(planned.files, 'file')}, {counted(planned.hunks, 'hunk')}"
    lines = [f"{one_line(planned.title)}   {size}".strip()]
    if planned.narrowed_by:
        lines.append(f"Narrowed: {counted(planned.narrowed_by, 'changed file')} left out")
    if planned.carried_hunks:
        lines.append(f"Already read, and not sent again: {counted(planned.carried_hunks, 'hunk')}")
    if planned.reused:
        lines.append(planned.reused)
    if planned.dismissed:
        lines.append(f"Dismissed on this code already: {counted(planned.dismissed, 'finding')}")
    yield "\n".join([*lines, *map(one_line, planned.warnings)])
    if planned.left_out:
        yield table([("not sent", "rule"), *((one.path, one.rule) for one in planned.left_out)])
    if planned.rules:
        rows = [(r.path, r.applies_to, f"{r.bytes:,}", r.left_out) for r in planned.rules]
        yield table([("rules", "for", "bytes sent", "left out"), *rows], numbers=(2,))
    if not planned.seats:
        yield "Nothing would be sent to a model."
        return
    yield table([HEADINGS, *map(_row, planned.seats)], numbers=range(2, len(HEADINGS)))
    if lost := planned.lost_cache:
        label = Usage(tokens=lost.tokens, usd=lost.usd, turns=1, running_turns=1).label
        yield f"Seats on different models or efforts cannot share a cache. That adds {label}."
    yield (
        f"Estimate: {planned.forecast.label} in all, by how much the seats read and find.\n"
        f"The first turns, listed above, are {planned.total.replace(running_turns=1).label} of it."
    )


def _row(seat: PlannedSeat) -> list[str]:
    tokens, usd = seat.spend.tokens, seat.spend.usd
    counts = (seat.shard, seat.hunks, seat.bytes, seat.billed_bytes, tokens.sent, tokens.output)
    cost = "no price" if usd is None else short_dollars(usd)
    return [seat.job, seat.model, *(f"{count:,}" for count in counts), cost]


def _prompts(planned: Plan) -> Iterator[str]:
    """The prompts, by part. A part that seats share is printed once, as it is paid for once."""
    first_in: dict[str, str] = {}
    for seat in planned.seats:
        for part in PROMPT_PARTS:
            name, text = f"{seat.job}, shard {seat.shard}: {part}", getattr(seat, part)
            if text in first_in:
                yield f"===== {name} is the same as {first_in[text]} ====="
            elif text:
                first_in[text] = name
                yield f"===== {name} =====\n{text}"
