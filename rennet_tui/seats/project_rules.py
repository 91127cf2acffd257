"""Writes out the repository's rules for the system text, which every seat shares."""

from rennet_tui.review.bounds import bound_line
from rennet_tui.review.policy import Policy, RuleFile
from rennet_tui.review.text import one_line
from rennet_tui.seats.prompts import prompt

HEADING_BYTES = 300


def rules_section(policy: Policy) -> str:
    """The rules that apply to the change. Their lines were bounded when they were chosen."""
    files = ["\n".join([_heading(rule), *rule.lines.values()]) for rule in policy.sent.values()]
    return prompt("rules", rules="\n".join(files)) if files else ""


def _heading(rule: RuleFile) -> str:
    parts = [rule.path, rule.scope and f"for {rule.scope}", rule.left_out and "in part"]
    return bound_line(one_line(f"--- {', '.join(filter(None, parts))}"), limit=HEADING_BYTES)
