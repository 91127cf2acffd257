"""What the author said a change is for: commit messages, and its spec or plan files."""

import re
from collections.abc import Iterable

from rennet_tui.changes.git.repository import Repository, decoded
from rennet_tui.changes.git.reused_output import reused_git
from rennet_tui.changes.secrets.credentials import mask
from rennet_tui.review.change import COMMIT_SOURCE, EARLIER_COMMITS, FileChange, Statement

COMMITS = 50
MESSAGE_CHARACTERS = 20_000
_PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc")
_SPEC = (
    r"(?:^|/)\.?(?:specs?|plans?|rfcs?|adrs?|proposals?|openspec|prds?)/"
    r"|(?:^|[/._-])(?:spec|specification|plan|prd|rfc|proposal)(?:[._-][^/]*)?\.\w+$"
    r"|(?:^|/)(?:design|requirements|tasks)\.md$"
)


def statement(source: str, message: str) -> Statement:
    """A message as a statement of intent, masked and cut to MESSAGE_CHARACTERS."""
    text = mask(message.strip())
    if len(text) > MESSAGE_CHARACTERS:
        text = f"{text[:MESSAGE_CHARACTERS]}\n[the rest of this message is left out]"
    return Statement(source=source, text=text)


def commit_messages(repository: Repository, base: str | None, head: str | None) -> list[Statement]:
    """The latest commits' messages, oldest first. A merge's counts only if all are merges."""
    if head is None or head == base:
        return []
    span = (head, f"^{base}") if base else (head,)
    args = ("rev-list", f"-{COMMITS + 1}", "--format=%x00%p%x00%B%x00", *span, "--")
    log = reused_git(repository, *args, about=(head, base or head))
    fields = iter(decoded(log).split("\0"))
    commits = list(zip(fields, fields, fields, strict=False))
    plain = [commit for commit in commits[:COMMITS] if " " not in commit[1]] or commits[:1]
    found = [statement(COMMIT_SOURCE + line.split()[1][:7], text) for line, _, text in plain[::-1]]
    if len(commits) > COMMITS:
        left_out = f"Only the latest {COMMITS} commits' messages are shown."
        found.insert(0, Statement(source=EARLIER_COMMITS, text=left_out))
    return [said for said in found if said.text]


def spec_files(files: Iterable[FileChange]) -> list[Statement]:
    return [
        Statement(source=file.path)
        for file in files
        if file.path.lower().endswith(_PROSE)
        and re.search(_SPEC, file.path.lower())
        and file.is_sent
        and file.additions
    ]
