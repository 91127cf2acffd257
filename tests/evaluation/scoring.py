"""Works out a review's whole bill, and which of its findings could be the regression."""

from collections import Counter

METHOD = """\
The whole bill is in tokens: uncached input + 1.25 x cache writes + 0.05 x cache reads + 5 x output.
A finding is marked * if it cites a file that the fix changed. That does not make it the same bug:
judge each against the case's sentence. Our own sentences are model-labelled."""

PRICES = {
    "input_tokens": 1, "cache_creation_tokens": 1.25, "cache_read_tokens": 0.05, "output_tokens": 5,
}  # fmt: skip


def is_complete(review):
    boards = review["boards"].values()
    is_read = review["boards"]["flagged"]["status"] in ("ready", "absent")
    return is_read and not any(board["status"] in ("partial", "failed") for board in boards)


def score(case, review, usage, mended):
    """`review` and `usage` are what those commands print. `mended` has the fix's paths."""
    board = review["boards"]["flagged"]
    refuted = [one for one in board["folded"] if (one["ruling"] or {}).get("outcome") == "refuted"]
    findings = [
        {
            "title": finding["title"],
            "in_mended_file": any(cite["path"] in mended for cite in finding["citations"]),
            "refuted": finding in refuted,
        }
        for finding in (*board["elements"], *refuted)
        if finding["kind"] == "bug"
    ]
    by_seat = {
        row["name"]: {kind: row[kind] * price for kind, price in PRICES.items()}
        for row in usage["by_seat"]
    }
    return {
        "name": case.name,
        "half": case.half,
        "bug": case.bug,
        "complete": is_complete(review),
        "findings": findings,
        "bill": sum(sum(parts.values()) for parts in by_seat.values()),
        "bill_by_seat": by_seat,
        "usd": usage["total"]["usd"],
    }


def means(rows):
    """The mean bill for each case, in all and by seat."""
    by_seat = {}
    for row in rows:
        for seat, parts in row["bill_by_seat"].items():
            by_seat.setdefault(seat, Counter()).update({k: n / len(rows) for k, n in parts.items()})
    dollars = [row["usd"] for row in rows]
    return {
        "bill": sum(row["bill"] for row in rows) / len(rows),
        "bill_by_seat": by_seat,
        "usd": None if None in dollars else sum(dollars) / len(rows),
    }
