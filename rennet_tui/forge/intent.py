"""What a pull request says it is for: its title, its text and the issues that it links."""

import re

from rennet_tui.changes.intent import statement
from rennet_tui.forge.addresses import parse_pull
from rennet_tui.forge.protocol import Forge
from rennet_tui.review.bounds import bound_text
from rennet_tui.review.change import Statement
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pulls import PullRequest

ISSUES = 4
BODY_BYTES = 8000
ISSUE_BYTES = 4000
SOURCES = ("pull request #", "issue #")
_UNSEEN = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_LINKING = r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|refs?|implements|part of):?\s+"


def pull_statement(pull: PullRequest) -> Statement:
    return _bounded(f"pull request #{pull.number}", f"{pull.title}\n\n{pull.body}", BODY_BYTES)


def linked_issues(pull: PullRequest) -> list[int]:
    """Those of its own repository only: its author must not pick what else the token reads."""
    address, _ = parse_pull(pull.url)
    assert address is not None
    own = re.escape(address.repository)
    link = (
        rf"{_LINKING}(?:(?:{own})?#|https://{re.escape(address.host)}/{own}/issues/)(\d{{1,9}})\b"
    )
    numbers = re.findall(link, _UNSEEN.sub("", f"{pull.title}\n{pull.body}"), re.IGNORECASE)
    return [n for n in dict.fromkeys(map(int, numbers)) if n != pull.number][:ISSUES]


def issue_statement(forge: Forge, number: int) -> Statement:
    try:
        text = forge.issue(number)
    except RennetError:
        text = f"Issue #{number} is linked, but could not be read."
    return _bounded(f"issue #{number}", text, ISSUE_BYTES)


def _bounded(source: str, text: str, limit: int) -> Statement:
    """HTML comments go: they hold a template's hints, and no reader on the forge sees them."""
    masked = statement(source, _UNSEEN.sub("", text))
    return masked.replace(text=bound_text(masked.text, limit=limit))
