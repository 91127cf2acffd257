"""A review's open findings as a SARIF 2.1.0 log."""

import re
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import quote

from rennet_tui.cli.formats.json import Json
from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.boards.verdict import open_findings, verdict_of
from rennet_tui.review.change import Change
from rennet_tui.review.state import Review
from rennet_tui.review.text import visible
from rennet_tui.review.wording.document import why_unassessed
from rennet_tui.review.wording.elements import plain_finding

SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
LEVELS = {"high": "error", "medium": "warning", "low": "note", None: "warning"}


class Rule(NamedTuple):
    """Code scanning requires all three texts."""

    id: str
    short: str
    full: str
    help: str


RULES = {
    "model": Rule(
        "traced-bug",
        "A fault that a model traced through the change",
        "A model read the change, and found steps that end in a wrong result.",
        "Follow the steps in the message through the code. If they hold, apply the fix and add "
        "the test that it names. If not, dismiss the alert.",
    ),
    "rule": Rule(
        "rule-finding",
        "A conflict marker or a credential that the change adds",
        "A rule that needs no model found an unfinished merge or a credential in the added lines.",
        "Finish the merge. Or take the credential out of the history, and revoke it.",
    ),
}


class Alert(NamedTuple):
    """An open finding, as a report for CI needs it."""

    finding: Element
    places: tuple[Anchor, ...]
    """Never empty."""
    fingerprint: str
    """It has no line number in it, so an alert stays the same one when its code shifts."""


def alerts(review: Review, generation: Generation) -> Iterator[Alert]:
    seen: Counter[str] = Counter()  # tells two findings on one line apart
    for finding in open_findings(generation, review.reading.dismissed):
        cited = finding.citations or (Anchor(path=first_path(generation.change)),)
        key = sha256(ascii((cited[0].path, cited[0].code or cited[0].hunk)).encode()).hexdigest()
        seen[key] += 1
        yield Alert(finding, cited, f"{key[:16]}:{seen[key]}")


def first_path(change: Change) -> str:
    """Where to put an alert that has no place of its own."""
    return change.files[0].path if change.files else "."


def why_unread(generation: Generation) -> str:
    """Why a report with no findings would not mean a clean change. Empty if it would."""
    is_owed = generation.coverage.unread or generation.change.told
    reason = is_owed and why_unassessed(generation, "flagged")
    return f"Flagged did not finish: {reason}" if reason else ""


def review_sarif(review: Review, generation: Generation) -> Json:
    dismissed = review.reading.dismissed
    verdict = verdict_of(generation, dismissed)
    rules = [
        {
            "id": rule.id,
            "shortDescription": {"text": rule.short},
            "fullDescription": {"text": rule.full},
            "help": {"text": rule.help},
        }
        for rule in RULES.values()
    ]
    run = {
        "tool": {"driver": {"name": "Rennet", "rules": rules}},
        "invocations": [_invocation(generation)],
        "results": [_result(alert, generation.change) for alert in alerts(review, generation)],
        "properties": {
            "review_id": review.id,
            "generation": generation.number,
            "verdict": verdict.name,
            "verdict_reason": verdict.reason,
            "coverage": dict(generation.coverage),
        },
    }
    return {"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}


def _invocation(generation: Generation) -> Json:
    """Says whether Flagged finished, so that a run that read nothing does not look clean."""
    if not (reason := why_unread(generation)):
        return {"executionSuccessful": True}
    note = {"level": "error", "message": _message(reason)}
    return {"executionSuccessful": False, "toolExecutionNotifications": [note]}


def _result(alert: Alert, change: Change) -> Json:
    finding, places = alert.finding, [_location(cite, change) for cite in alert.places]
    return {
        "ruleId": RULES[finding.origin].id,
        "level": LEVELS[finding.severity],
        "message": _message(plain_finding(finding)),
        "locations": places[:1],
        "relatedLocations": [{"id": n} | place for n, place in enumerate(places[1:], 1)],
        "partialFingerprints": {"primaryLocationLineHash": alert.fingerprint},
        "properties": {
            "id": finding.id,
            "severity": finding.severity,
            "blocks": finding.blocks,
            "confirmed": finding.ruling is not None,
        },
    }


def _location(anchor: Anchor, change: Change) -> Json:
    """Code scanning requires a region, so a whole file is placed at its first line."""
    first = line_in_head(anchor, change) or 1
    last = (anchor.side == "new" and anchor.end_line) or first
    region = {"startLine": first, "startColumn": 1, "endLine": last}
    if hunk := change.hunk_at(anchor.path, "new", last):
        text = next(line.text for line in hunk.lines() if line.new == last)
        region["endColumn"] = len(text.removesuffix("\r")) + 1
    file = {"uri": quote(anchor.path), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": file, "region": region}}


def line_in_head(anchor: Anchor, change: Change) -> int | None:
    """SARIF's lines are the head's, so a removed line is placed where it used to be."""
    if anchor.side == "new":
        return anchor.line
    if anchor.hunk not in change.by_hunk:
        return None
    lines = list(change.by_hunk[anchor.hunk][1].lines())
    at = next((n for n, line in enumerate(lines) if line.old == anchor.line), 0)
    return next((line.new for line in lines[at:] + lines[at::-1] if line.new), None)


def _message(text: str) -> Json:
    """Even in plain text, SARIF reads `[a](b)` as a link and `{0}` as a placeholder."""
    unlinked = re.sub(r"[\\\[\]]", r"\\\g<0>", visible(text))
    return {"text": re.sub("[{}]", r"\g<0>\g<0>", unlinked)}
