"""GitHub's API as a Forge."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from rennet_tui.changes.secrets.credentials import mask
from rennet_tui.forge.addresses import Address
from rennet_tui.forge.github.client import Gh, is_default_host
from rennet_tui.forge.logs import SUMMARY_CHARACTERS
from rennet_tui.forge.protocol import (
    ClientStatus,
    ForbiddenError,
    Forge,
    NewPull,
    NotFoundError,
    PostedReview,
    Project,
    Write,
)
from rennet_tui.review.change import Side
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pending_review import PendingReview, within_limit
from rennet_tui.review.pulls import (
    Approval,
    Check,
    CheckState,
    Comment,
    Pull,
    PullRequest,
    Stance,
    Thread,
)
from rennet_tui.review.threads import ForgeThread, Spot

BODY_CHARACTERS = 65_536
"""GitHub's limit on a review's body, a comment and a description."""
INLINE_COMMENTS = 20
"""In one review. GitHub states no limit, but its users meet 502s and refusals from about 30."""
OPEN_PAGES = 2
STANCES: dict[str, Stance] = {"APPROVED": "approve", "CHANGES_REQUESTED": "request-changes"}
RESOLVED_THREADS = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        nodes { isResolved comments(first: 1) { nodes { id } } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}"""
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
_LOG_STAMP = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z ?|##\[endgroup\]", re.MULTILINE)
_LOG_ERROR = "##[error]"


class GitHub(Forge):
    """A repository on GitHub. With no address, gh takes `GH_REPO` or a remote of `folder`."""

    name = "GitHub"
    pull_path = "/pulls?/"
    head_ref = "refs/pull/{}/head"
    template_paths = tuple(
        f"{folder}pull_request_template{ending}"
        for folder in (".github/", "", "docs/")
        for ending in (".md", ".txt", "")
    )
    file_diff_limits = (20_000, 500_000)

    def __init__(self, folder: Path, address: Address | None = None) -> None:
        self._gh = Gh(folder, address.hostname if address else None)
        self._address = address
        self._repo = f"repos/{address.repository if address else '{owner}/{repo}'}"

    @classmethod
    def from_environment(cls, folder: Path) -> Self | None:
        return cls(folder) if os.environ.get("GH_REPO") else None

    @classmethod
    def from_remotes(cls, folder: Path, remotes: Mapping[str, Address]) -> Self | None:
        return cls(folder) if is_default_host(next(iter(remotes.values())).hostname) else None

    @classmethod
    def client_status(cls) -> ClientStatus:
        return Gh.status()

    def credential_helper(self) -> str:
        return self._gh.credential_helper()

    def repository_at(self, address: Address) -> str:
        return address.repository

    def viewer(self) -> str:
        with suppress(ForbiddenError, NotFoundError):  # a workflow's token may not ask
            return str(self._gh.json("user")["login"])
        return ""

    def project(self) -> Project:
        found = self._gh.json(self._repo)
        self._repo = f"repos/{found['full_name']}"
        return Project(found["full_name"], found["default_branch"])

    def pull(self, number: int) -> PullRequest:
        try:
            return _pull(self._gh.json(f"{self._repo}/pulls/{number}"))
        except NotFoundError:
            where = self._address.repository if self._address else "this repository"
            raise NotFoundError(
                f"There is no pull request #{number} in {where}, or this sign-in cannot see it. "
                "`gh pr list` shows the open ones."
            ) from None

    def open_pulls(self) -> list[PullRequest]:
        path = f"{self._repo}/pulls?state=open&sort=updated&direction=desc"
        return [_pull(found) for found in self._gh.pages(path, most=OPEN_PAGES)]

    def pull_from(self, repository: str | None, branch: str) -> PullRequest | None:
        head = quote(_head_label(repository or self.project().repository, branch), safe="")
        found = self._gh.pages(f"{self._repo}/pulls?state=open&head={head}", most=1)
        return _pull(found[0]) if found else None

    def issue(self, number: int) -> str:
        found = self._gh.json(f"{self._repo}/issues/{number}")
        return f"{found['title']}\n\n{_text(found.get('body'))}"

    def threads(self, pull: PullRequest) -> list[ForgeThread]:
        groups: dict[int, list[Any]] = {}
        for comment in self._gh.pages(f"{self._repo}/pulls/{pull.number}/comments"):
            groups.setdefault(comment.get("in_reply_to_id") or comment["id"], []).append(comment)
        resolved = self._resolved(pull) if groups else set()
        return [_thread(sorted(g, key=lambda c: c["id"]), resolved) for g in groups.values()]

    def _resolved(self, pull: PullRequest) -> set[str]:
        """The node id of each resolved thread's first comment. Only GraphQL has this."""
        owner, name = pull.url.split("/")[3:5]
        variables = {"owner": owner, "name": name, "number": pull.number, "after": None}
        resolved: set[str] = set()
        while True:
            query = {"query": RESOLVED_THREADS, "variables": variables}
            answer = self._gh.json("graphql", "POST", query)
            page = answer["data"]["repository"]["pullRequest"]["reviewThreads"]
            threads = (thread for thread in page["nodes"] if thread["isResolved"])
            resolved |= {first["id"] for thread in threads for first in thread["comments"]["nodes"]}
            if not page["pageInfo"]["hasNextPage"]:
                return resolved
            variables["after"] = page["pageInfo"]["endCursor"]

    def approvals(self, pull: PullRequest) -> list[Approval]:
        """Who approves or requests changes, by their last review that was not just a comment."""
        reviews = self._gh.pages(f"{self._repo}/pulls/{pull.number}/reviews")
        last = {_login(r): r["state"] for r in reviews if r["state"] in (*STANCES, "DISMISSED")}
        return [Approval(author=who, stance=STANCES[s]) for who, s in last.items() if s in STANCES]

    def checks(self, pull: PullRequest) -> list[Check]:
        commit = f"{self._repo}/commits/{pull.head}"
        checks = [_run(found) for found in self._gh.pages(f"{commit}/check-runs", "check_runs")]
        with suppress(NotFoundError):
            checks += [_status(found) for found in self._gh.pages(f"{commit}/status", "statuses")]
        return checks

    def log(self, check: Check) -> str:
        """A check's log up to its last error. If the log is expired or forbidden, its summary."""
        if check.has_log:
            with suppress(NotFoundError, ForbiddenError):
                path = f"{self._repo}/actions/jobs/{check.id.removeprefix('run-')}/logs"
                log = self._gh.call(path).body.decode("utf-8-sig", "replace")
                if (error := log.rfind(_LOG_ERROR)) >= 0:
                    log = log[:error] + log[error:].partition("\n")[0]
                return _LOG_STAMP.sub("", log)
        return check.summary

    def posted_reviews(self, pull: PullRequest) -> list[PostedReview]:
        return [
            PostedReview(
                _login(found),
                found.get("body") or "",
                found.get("html_url", ""),
                pending=found.get("state") == "PENDING",
            )
            for found in self._gh.pages(f"{self._repo}/pulls/{pull.number}/reviews")
        ]

    def review_parts(self, review: PendingReview) -> list[PendingReview]:
        return review.parts(review.groups(INLINE_COMMENTS, BODY_CHARACTERS))

    def review_writes(self, part: PendingReview) -> list[Write]:
        if part.stance != "comment" and part.viewer == part.pull.author:
            verb = "approve" if part.stance == "approve" else "request changes on"
            raise RennetError(
                f"GitHub does not let you {verb} your own pull request. Post a comment."
            )
        comments = []
        for remark in part.inline:
            assert remark.spot
            path, side, line, end_line = remark.spot
            span = {"start_line": line, "start_side": SIDES[side]} if end_line else {}
            place = {"path": path, **span, "line": end_line or line, "side": SIDES[side]}
            name = f"The comment on {path}:{line}"
            text = within_limit(part.comment(remark), name, BODY_CHARACTERS)
            comments.append({**place, "body": text})
        body = {
            "commit_id": part.commit,
            "event": part.stance.upper().replace("-", "_"),
            "body": within_limit(part.body, "The review's body", BODY_CHARACTERS),
            "comments": comments,
        }
        return [Write(f"{self._repo}/pulls/{part.pull.number}/reviews", body)]

    def post_review(self, part: PendingReview) -> str:
        return str(self.send(*self.review_writes(part)).get("html_url", ""))

    def reply_write(self, pull: Pull, thread: Thread, text: str) -> Write:
        path = f"{self._repo}/pulls/{pull.number}/comments/{thread.comments[0].id}/replies"
        name = f"The reply to {thread.id}"
        return Write(path, {"body": within_limit(text, name, BODY_CHARACTERS)})

    def pull_write(self, new: NewPull) -> Write:
        body = {
            "title": new.description.title,
            "head": _head_label(new.fork, new.branch) if new.fork else new.branch,
            "base": new.base,
            "body": within_limit(new.description.body, "The description", BODY_CHARACTERS),
            "draft": new.draft,
        }
        return Write(f"{self._repo}/pulls", body)

    def send(self, write: Write) -> Any:
        return self._gh.json(write.path, write.method, write.body)


def _head_label(repository: str, branch: str) -> str:
    return f"{repository.partition('/')[0]}:{branch}"


def _text(found: str | None) -> str:
    return (found or "").replace("\r\n", "\n")


def _login(found: Any) -> str:
    return str((found.get("user") or {}).get("login", "ghost"))


def _pull(found: Any) -> PullRequest:
    head, base = found["head"], found["base"]
    from_fork = head.get("label", "").partition(":")[0] != base.get("label", "").partition(":")[0]
    is_open = found.get("state") != "closed"
    return PullRequest(
        number=found["number"],
        title=mask(found["title"]),
        url=found["html_url"],
        body=mask(_text(found.get("body"))),
        author=_login(found),
        state=("draft" if found.get("draft") else "open")
        if is_open
        else ("merged" if found.get("merged_at") else "closed"),
        head=head["sha"],
        base=base["sha"],
        head_name=(from_fork and head.get("label")) or head["ref"],
        base_name=base["ref"],
    )


def _thread(group: list[Any], resolved: set[str]) -> ForgeThread:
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
    return ForgeThread(spot, commit, tuple(comments), first["node_id"] in resolved, quoted)


def _run(found: Any) -> Check:
    output = found.get("output") or {}
    text = "\n".join(filter(None, map(output.get, ("title", "summary", "text"))))
    return Check(
        id=f"run-{found['id']}",
        name=found["name"],
        state=STATES.get(found.get("conclusion"), "failed"),
        summary=mask(_text(text))[:SUMMARY_CHARACTERS],
        has_log=(found.get("app") or {}).get("slug") == "github-actions",
    )


def _status(found: Any) -> Check:
    return Check(
        id=f"status-{found['id']}",
        name=found["context"],
        state=STATES.get(found["state"], "failed"),
        summary=mask(_text(found.get("description"))),
    )
