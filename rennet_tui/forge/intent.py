"""What a pull request says it is for: its title, its text and the issues that it links."""

import re

from rennet_tui.changes.intent import statement
from rennet_tui.forge.protocol import Forge
from rennet_tui.forge.remotes import address_of
from rennet_tui.review.bounds import bound_text
from rennet_tui.review.change import Statement
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pulls import PullRequest

ISSUES = 4
BODY_BYTES = 8000
ISSUE_BYTES = 4000
_UNSEEN = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_LINKING = r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|refs?|implements|part of):?\s+"


def pull_statement(pull: PullRequest) -> Statement:
    return _bounded(pull.name, f"{pull.title}\n\n{pull.body}", BODY_BYTES)


def is_from_forge(said: Statement, pull: PullRequest) -> bool:
    return said.source == pull.name or said.source.startswith("issue #")


def linked_issues(forge: Forge, pull: PullRequest) -> list[int]:
    """The issues that it says it fixes, in its own repository only.

    Otherwise its author could choose what else is read with the reviewer's token.
    """
    address = address_of(forge, pull)
    own = re.escape(address.repository)
    url = rf"https?://{re.escape(address.host)}/{own}(?:/-)?/(?:issues|work_items)/"
    link = rf"{_LINKING}(?:(?:{own})?#|{url})(\d{{1,9}})\b"
    numbers = re.findall(link, _UNSEEN.sub("", f"{pull.title}\n{pull.body}"), re.IGNORECASE)
    return [n for n in dict.fromkeys(map(int, numbers)) if f"#{n}" != pull.reference][:ISSUES]


def issue_statement(forge: Forge, number: int) -> Statement:
    try:
        text = forge.issue(number)
    except RennetError:
        text = f"Issue #{number} is linked, but could not be read."
    return _bounded(f"issue #{number}", text, ISSUE_BYTES)


def _bounded(source: str, text: str, limit: int) -> Statement:
    """Drops HTML comments, which hold a template's hints and which no reader on the forge sees."""
    masked = statement(source, _UNSEEN.sub("", text))
    return masked.replace(text=bound_text(masked.text, limit=limit))
