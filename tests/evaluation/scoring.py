"""Scores reviews against what was planted, with no judgement of a finding's words."""

from tests.evaluation.cases import REACH

METHOD = f"""\
A standing bug finding is a hit if it cites a line within {REACH} lines of a planted place.
A cited hunk stands for its first added line. Words are not judged, so read the hits' titles too.
Recall is planted cases hit / planted cases. Precision is hits / all standing bug findings, so a
real bug in the release counts against it. "Before the verifier" adds the refuted findings back.
An incomplete review is scored as it stands. Our own cases are model-labelled."""

USAGE = (
    "turns", "input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens",
    "total_tokens", "usd",
)  # fmt: skip


def is_complete(review):
    return all(board["status"] in ("ready", "absent") for board in review["boards"].values())


def score(case, review, near):
    """`review` is what `rennet review --format json` prints, and `near` what `plant` gives."""
    board = review["boards"]["flagged"]
    refuted = [one for one in board["folded"] if one["ruling"]["outcome"] == "refuted"]
    findings = [
        {
            "title": finding["title"],
            "hit": any(_cites(cite, line) for cite in finding["citations"] for line in near),
            "blocks": finding["blocks"],
            "refuted": finding in refuted,
        }
        for finding in (*board["elements"], *refuted)
        if finding["kind"] == "bug"
    ]
    row = {
        "name": case.name,
        "half": case.half,
        "bug": case.bug or None,
        "elsewhere": case.elsewhere,
        "complete": is_complete(review),
        "findings": findings,
        "usage": {name: review["review_usage"][name] for name in USAGE},
    }
    return row | _stages([row])


def total(rows):
    amounts = {name: [row["usage"][name] for row in rows] for name in USAGE}
    return {
        "cases": len(rows),
        "incomplete": [row["name"] for row in rows if not row["complete"]],
        "usage": {name: None if None in each else sum(each) for name, each in amounts.items()},
        **_stages(rows),
    }


def _cites(cite, line):
    if (cite["path"], cite["side"]) != (line.path, line.side) or not cite["line"]:
        return False
    return cite["line"] <= line.number <= (cite["end_line"] or cite["line"])


def _stages(rows):
    standing = [
        row | {"findings": [one for one in row["findings"] if not one["refuted"]]} for row in rows
    ]
    return {"standing": _figures(standing), "before_verifier": _figures(rows)}


def _figures(rows):
    def found(row):
        return any(finding["hit"] for finding in row["findings"])

    on_clean = [finding for row in rows if not row["bug"] for finding in row["findings"]]
    return {
        "precision": _share([finding["hit"] for row in rows for finding in row["findings"]]),
        "recall": _share([found(row) for row in rows if row["bug"]]),
        "recall_elsewhere": _share([found(row) for row in rows if row["elsewhere"]]),
        "blocking_on_clean": sum(finding["blocks"] for finding in on_clean),
    }


def _share(outcomes):
    count, of = sum(outcomes), len(outcomes)
    return {"count": count, "of": of, "share": count / of if of else None}
