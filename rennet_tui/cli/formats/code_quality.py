"""A review's open findings as a Code Quality report, which is a subset of Code Climate's format."""

from rennet_tui.cli.formats.json import Json
from rennet_tui.cli.formats.sarif import RULES, alerts, first_path, line_in_head, why_unread
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.state import Review
from rennet_tui.review.text import one_line
from rennet_tui.review.wording.elements import plain_finding

SEVERITIES = {"high": "critical", "medium": "major", "low": "minor", None: "major"}


def review_code_quality(review: Review, generation: Generation) -> list[Json]:
    """The report's issues, one for each open finding.

    The format cannot say that a run failed, so an unfinished one is an issue of its own.
    """
    change, issues = generation.change, []
    for finding, (place, *_), fingerprint in alerts(review, generation):
        severity = "blocker" if finding.blocks else SEVERITIES[finding.severity]
        where = place.path, line_in_head(place, change) or 1
        rule = RULES[finding.origin].id
        issues.append(_issue(rule, plain_finding(finding), severity, fingerprint, *where))
    if reason := why_unread(generation):
        rule = "incomplete-review"
        issues.append(_issue(rule, reason, "info", rule, first_path(change), 1))
    return issues


def _issue(rule: str, text: str, severity: str, fingerprint: str, path: str, line: int) -> Json:
    return {
        "description": one_line(" ".join(text.split())),
        "check_name": f"rennet/{rule}",
        "fingerprint": f"rennet:{fingerprint}",
        "severity": severity,
        "location": {"path": path, "lines": {"begin": line}},
    }
