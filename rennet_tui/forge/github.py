"""GitHub's REST API as a Forge."""

from contextlib import suppress
from pathlib import Path
from typing import Any, get_args
from urllib.parse import quote

from rennet_tui.changes.secrets.credentials import mask
from rennet_tui.forge.addresses import Address
from rennet_tui.forge.gh import ForbiddenError, Gh
from rennet_tui.forge.protocol import Home, MissingError, PostedReview, Write
from rennet_tui.review.change import Side
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pending_review import PendingReview
from rennet_tui.review.pulls import Check, CheckState, Comment, PullRequest
from rennet_tui.review.threads import ForgeThread, Spot
from rennet_tui.review.wording.pull_description import Description

BODY_CHARACTERS = 65_536
"""GitHub's limit on a review's body, a comment and a description."""
INLINE_COMMENTS = 20
"""In one review. GitHub states no limit, but its users meet 502s and refusals from about 30."""
SUMMARY_CHARACTERS = 4000
OPEN_PAGES = 2
SIDES: dict[Side, str] = {"old": "LEFT", "new": "RIGHT"}
STATES: dict[str | None, CheckState] = {
    None: "running",
    "pending": "running",
    "success": "passed",
    "neutral": "skipped",
    "skipped": "skipped",
    "cancelled": "cancelled",
    "stale": "cancelled",
}
"""By a run's conclusion or a status's state. Any other has failed."""


class GitHub:
    """With no address, gh picks the repository: `GH_REPO`, or else a remote of `folder`."""

    def __init__(self, folder: Path, address: Address | None = None) -> None:
        self._gh = Gh(folder, address.host if address else None)
        self._address = address
        self._repo = f"repos/{address.repository if address else '{owner}/{repo}'}"

    def viewer(self) -> str:
        with suppress(ForbiddenError, MissingError):  # a workflow's token may not ask
            return str(self._gh.call("user").json()["login"])
        return ""

    def home(self) -> Home:
        told = self._gh.call(self._repo).json()
        self._repo = f"repos/{told['full_name']}"
        return Home(told["full_name"].partition("/")[0], told["default_branch"])

    def pull(self, number: int) -> PullRequest:
        try:
            return _pull(self._gh.call(f"{self._repo}/pulls/{number}").json())
        except MissingError:
            where = self._address.repository if self._address else "this repository"
            raise MissingError(
                f"There is no pull request #{number} in {where}, or this sign-in cannot see it. "
                "`gh pr list` shows the open ones."
            ) from None

    def open_pulls(self) -> list[PullRequest]:
        path = f"{self._repo}/pulls?state=open&sort=updated&direction=desc"
        return [_pull(told) for told in self._gh.pages(path, most=OPEN_PAGES)]

    def pull_from(self, owner: str | None, branch: str) -> PullRequest | None:
        head = quote(f"{owner or self.home().owner}:{branch}", safe="")
        found = self._gh.pages(f"{self._repo}/pulls?state=open&head={head}", most=1)
        return _pull(found[0]) if found else None

    def issue(self, number: int) -> str:
        told = self._gh.call(f"{self._repo}/issues/{number}").json()
        return f"{told['title']}\n\n{_text(told.get('body'))}"

    def threads(self, number: int) -> list[ForgeThread]:
        grouped: dict[int, list[Any]] = {}
        for told in self._gh.pages(f"{self._repo}/pulls/{number}/comments"):
            grouped.setdefault(told.get("in_reply_to_id") or told["id"], []).append(told)
        return [_thread(sorted(group, key=lambda told: told["id"])) for group in grouped.values()]

    def checks(self, commit: str) -> list[Check]:
        at = f"{self._repo}/commits/{commit}"
        checks = [_run(told) for told in self._gh.pages(f"{at}/check-runs", "check_runs")]
        with suppress(MissingError):
            checks += [_status(told) for told in self._gh.pages(f"{at}/status", "statuses")]
        return sorted(checks, key=lambda c: (get_args(CheckState).index(c.state), c.name))

    def log(self, check: Check) -> str:
        """Logs expire, and need a permission of their own: then the summary is all there is."""
        if check.has_log:
            with suppress(MissingError, ForbiddenError):
                path = f"{self._repo}/actions/jobs/{check.id.removeprefix('run-')}/logs"
                return self._gh.call(path).body.decode("utf-8-sig", "replace")
        return check.summary

    def reviews(self, number: int) -> list[PostedReview]:
        return [
            PostedReview(
                _login(told),
                told.get("body") or "",
                told.get("html_url", ""),
                pending=told.get("state") == "PENDING",
            )
            for told in self._gh.pages(f"{self._repo}/pulls/{number}/reviews")
        ]

    def review_parts(self, outgoing: PendingReview) -> list[PendingReview]:
        return outgoing.parts(INLINE_COMMENTS, BODY_CHARACTERS)

    def review_write(self, outgoing: PendingReview) -> Write:
        comments = []
        for (path, side, line, end_line), text in outgoing.inline:
            span = {"start_line": line, "start_side": SIDES[side]} if end_line else {}
            place = {"path": path, **span, "line": end_line or line, "side": SIDES[side]}
            comments.append({**place, "body": _fitting(text, f"The comment on {path}:{line}")})
        body = {
            "commit_id": outgoing.commit,
            "event": outgoing.stance.upper().replace("-", "_"),
            "body": _fitting(outgoing.body, "The review's body"),
            "comments": comments,
        }
        return Write(f"{self._repo}/pulls/{outgoing.pull.number}/reviews", body)

    def reply_write(self, number: int, thread: str, text: str) -> Write:
        path = f"{self._repo}/pulls/{number}/comments/{thread.removeprefix('#')}/replies"
        return Write(path, {"body": _fitting(text, f"The reply to {thread}")})

    def pull_write(self, description: Description, head: str, base: str, draft: bool) -> Write:
        text = _fitting(description.body, "The description")
        body = {"title": description.title, "head": head, "base": base, "body": text}
        return Write(f"{self._repo}/pulls", {**body, "draft": draft})

    def send(self, write: Write) -> str:
        return str(self._gh.call(write.path, write.method, write.body).json().get("html_url", ""))


def _fitting(text: str, name: str) -> str:
    if len(text) > BODY_CHARACTERS:
        raise RennetError(
            f"{name} has {len(text):,} characters, and GitHub takes {BODY_CHARACTERS:,}. "
            "Shorten it with --edit."
        )
    return text


def _text(told: str | None) -> str:
    return (told or "").replace("\r\n", "\n")


def _login(told: Any) -> str:
    return str((told.get("user") or {}).get("login", "ghost"))


def _pull(told: Any) -> PullRequest:
    head, base = told["head"], told["base"]
    from_fork = head.get("label", "").partition(":")[0] != base.get("label", "").partition(":")[0]
    is_open = told.get("state") != "closed"
    return PullRequest(
        number=told["number"],
        title=mask(told["title"]),
        url=told["html_url"],
        body=mask(_text(told.get("body"))),
        author=_login(told),
        state=("draft" if told.get("draft") else "open")
        if is_open
        else ("merged" if told.get("merged_at") else "closed"),
        head=head["sha"],
        base=base["sha"],
        head_name=(from_fork and head.get("label")) or head["ref"],
        base_name=base["ref"],
    )


def _thread(group: list[Any]) -> ForgeThread:
    first = group[0]
    side: Side = "old" if first.get("side") == "LEFT" else "new"
    outdated = first.get("line") is None
    prefix = "original_" if outdated else ""
    last, start = first.get(f"{prefix}line"), first.get(f"{prefix}start_line")
    if first.get("subject_type") == "file":
        spot = Spot(first["path"])
    elif start and last and start < last and first.get("start_side") == first.get("side"):
        spot = Spot(first["path"], side, start, last)
    else:
        spot = Spot(first["path"], side, last)
    rows = mask(first.get("diff_hunk") or "", first["path"]).split("\n")[1:]
    quoted = tuple(row[1:] for row in rows if row[:1] in (" ", "-" if side == "old" else "+"))
    comments = (Comment(id=c["id"], author=_login(c), text=_text(c["body"])) for c in group)
    commit = None if outdated else first.get("commit_id", "unknown")
    return ForgeThread(f"#{first['id']}", spot, commit, quoted, tuple(comments))


def _run(told: Any) -> Check:
    output = told.get("output") or {}
    said = "\n".join(filter(None, map(output.get, ("title", "summary", "text"))))
    return Check(
        id=f"run-{told['id']}",
        name=told["name"],
        state=STATES.get(told.get("conclusion"), "failed"),
        summary=mask(_text(said))[:SUMMARY_CHARACTERS],
        has_log=(told.get("app") or {}).get("slug") == "github-actions",
    )


def _status(told: Any) -> Check:
    return Check(
        id=f"status-{told['id']}",
        name=told["context"],
        state=STATES.get(told["state"], "failed"),
        summary=mask(_text(told.get("description"))),
    )
