"""The results as text: each case's bill, where the mean bill goes, and the findings to judge."""

from rennet_tui.cli.formats.tables import table
from rennet_tui.review.text import one_line
from tests.evaluation.scoring import METHOD, PRICES

PARTS = ("seat", "uncached", "cache writes", "cache reads", "output", "share")


def report(rows, mean):
    cases = [_case(row["name"] + ("" if row["complete"] else " (incomplete)"), row) for row in rows]
    seats = [_seat(seat, parts, mean["bill"]) for seat, parts in mean["bill_by_seat"].items()]
    sections = [
        table([("case", "whole bill", "dollars"), *cases, _case("mean", mean)], numbers=(1, 2)),
        table([PARTS, *seats], numbers=range(1, len(PARTS))),
        *map(_findings, rows),
        METHOD,
    ]
    return "\n\n".join(sections)


def _case(name, row):
    return name, f"{row['bill']:,.0f}", "unknown" if row["usd"] is None else f"${row['usd']:.3f}"


def _seat(seat, parts, bill):
    share = sum(parts.values()) / bill if bill else 0
    return seat, *(f"{parts[kind]:,.0f}" for kind in PRICES), f"{share:.0%}"


def _findings(row):
    lines = [
        f"  {'*' if one['in_mended_file'] else '-'} {one_line(one['title'])}"
        + (" (refuted)" if one["refuted"] else "")
        for one in row["findings"]
    ]
    return "\n".join([f"{row['name']}: {row['bug']}", *(lines or ["  no findings"])])
