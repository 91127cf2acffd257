"""A review's open findings as a SARIF 2.1.0 log."""

import re
from urllib.parse import quote

from rennet_tui.cli.formats.json import Json
from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards import Element
from rennet_tui.review.change import Change
from rennet_tui.review.document import unassessed
from rennet_tui.review.element_text import plain_finding
from rennet_tui.review.generations import Generation
from rennet_tui.review.state import Review
from rennet_tui.review.text import visible
from rennet_tui.review.verdict import open_findings, verdict_of

SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
LEVELS = {"high": "error", "medium": "warning", "low": "note", None: "warning"}
RULES = {
    "model": ("traced-bug", "A fault that a model traced through the change"),
    "rule": ("rule-finding", "A conflict marker or a credential that the change adds"),
}


def review_sarif(review: Review, generation: Generation) -> Json:
    dismissed = review.reading.dismissed
    verdict = verdict_of(generation, dismissed)
    rules = [{"id": key, "shortDescription": {"text": text}} for key, text in RULES.values()]
    findings = open_findings(generation, dismissed)
    run = {
        "tool": {"driver": {"name": "Rennet", "rules": rules}},
        "invocations": [_invocation(generation)],
        "results": [_result(finding, generation.change) for finding in findings],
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
    is_owed = generation.coverage.unread or generation.change.told
    if not (reason := is_owed and unassessed(generation, "flagged")):
        return {"executionSuccessful": True}
    note = {"level": "error", "message": _message(f"Flagged did not finish: {reason}")}
    return {"executionSuccessful": False, "toolExecutionNotifications": [note]}


def _result(finding: Element, change: Change) -> Json:
    places = [_location(cite, change) for cite in finding.citations]
    return {
        "ruleId": RULES[finding.origin][0],
        "level": LEVELS[finding.severity],
        "message": _message(plain_finding(finding)),
        "locations": places[:1],
        "relatedLocations": [{"id": n} | place for n, place in enumerate(places[1:], 1)],
        "properties": {
            "id": finding.id,
            "severity": finding.severity,
            "blocks": finding.blocks,
            "confirmed": finding.ruling is not None,
        },
    }


def _location(anchor: Anchor, change: Change) -> Json:
    """SARIF's lines are the head's, so a removed line is placed where it used to be."""
    place: Json = {"artifactLocation": {"uri": quote(anchor.path), "uriBaseId": "%SRCROOT%"}}
    if anchor.line and anchor.side == "new":
        place["region"] = {"startLine": anchor.line, "endLine": anchor.end_line or anchor.line}
    elif anchor.line and anchor.hunk in change.by_hunk:
        lines = list(change.by_hunk[anchor.hunk][1].lines())
        at = next((n for n, line in enumerate(lines) if line.old == anchor.line), 0)
        if nearest := next((line.new for line in lines[at:] + lines[at::-1] if line.new), None):
            place["region"] = {"startLine": nearest}
    return {"physicalLocation": place}


def _message(text: str) -> Json:
    """Even in plain text, SARIF reads `[a](b)` as a link and `{0}` as a placeholder."""
    unlinked = re.sub(r"[\\\[\]]", r"\\\g<0>", visible(text))
    return {"text": re.sub("[{}]", r"\g<0>\g<0>", unlinked)}
