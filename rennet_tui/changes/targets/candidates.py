"""Lists the branches and commits that a user can pick as a target."""

from datetime import UTC, datetime
from typing import NamedTuple

from rennet_tui.changes.git.repository import Repository, decoded
from rennet_tui.changes.secrets.credentials import mask
from rennet_tui.changes.targets.endpoints import endpoints
from rennet_tui.changes.targets.parsing import parse_target


class Ref(NamedTuple):
    """A branch or commit, with its commit's subject and time."""

    name: str
    """A branch's name, or a commit's full id."""
    subject: str
    at: datetime


def branches(repository: Repository) -> list[Ref]:
    """Local branches, then remote ones, each with the latest first."""
    form = "--format=%(symref)%00%(refname)%00%(committerdate:unix)%00%(subject)"
    listed = repository.git(
        "for-each-ref", form, "--sort=-committerdate", "refs/heads", "refs/remotes"
    )
    rows = [row.split("\0") for row in decoded(listed).split("\n") if row.startswith("\0")]
    rows.sort(key=lambda row: row[1].startswith("refs/remotes/"))
    return [_ref(name.split("/", 2)[2], at, subject) for _, name, at, subject in rows]


def commits(repository: Repository, spec: str | None = None, limit: int = 200) -> list[Ref]:
    """The commits of a range, or the history of a ref or of HEAD, with the latest first."""
    if spec and ".." in spec:
        ends = endpoints(parse_target(spec), repository)
        span = [f"{ends.base}..{ends.head}"]
    elif tip := repository.commit_id(spec or "HEAD"):
        span = [tip]
    else:
        return []
    listed = repository.git("rev-list", f"-{limit}", "--format=%H%x00%ct%x00%s", *span, "--")
    return [_ref(*row.split("\0", 2)) for row in decoded(listed).split("\n") if "\0" in row]


def _ref(name: str, seconds: str, subject: str) -> Ref:
    return Ref(name, mask(subject), datetime.fromtimestamp(int(seconds or 0), UTC))
