"""Writes out the repository's rules for the system text, which every seat shares."""

from rennet_tui.review.bounds import bound_line
from rennet_tui.review.policy import Policy, RuleFile
from rennet_tui.review.text import first_few, one_line
from rennet_tui.seats.prompts import prompt

HEADING_BYTES = 300
PATHS_NAMED = 12


def rules_section(policy: Policy) -> str:
    """The rules that apply to the change. Their lines were bounded when they were chosen."""
    files = ["\n".join([_heading(rule), *rule.lines.values()]) for rule in policy.sent.values()]
    # Files with no line sent come first, since no heading names them.
    cut = sorted((r for r in policy.rules if r.digest and r.left_out), key=lambda r: bool(r.lines))
    if cut:
        paths = first_few([one_line(rule.path)[:HEADING_BYTES] for rule in cut], PATHS_NAMED)
        files.insert(0, prompt("rules_in_part", paths=paths))
    return prompt("rules", rules="\n".join(files)) if files else ""


def _heading(rule: RuleFile) -> str:
    parts = [rule.path, rule.left_out and "in part", rule.scope and f"for {rule.scope}"]
    return bound_line(one_line(f"--- {', '.join(filter(None, parts))}"), limit=HEADING_BYTES)
