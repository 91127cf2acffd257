"""GitLab's API as a Forge."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, urlencode

from rennet_tui.changes.secrets.credentials import mask
from rennet_tui.forge.addresses import Address, parse_remote
from rennet_tui.forge.gitlab import notes, pipelines
from rennet_tui.forge.gitlab.client import Glab
from rennet_tui.forge.protocol import (
    ClientStatus,
    ForbiddenError,
    Forge,
    ForgeError,
    NewPull,
    NotFoundError,
    PostedReview,
    Project,
    Write,
)
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pending_review import PendingReview
from rennet_tui.review.pulls import Approval, Check, Pull, PullRequest, Stance, Thread
from rennet_tui.review.text import one_line
from rennet_tui.review.threads import ForgeThread

OPEN_PAGES = 2
TITLE_CHARACTERS = 255
STATES = {"opened": "open", "locked": "open", "closed": "closed", "merged": "merged"}
STANCE_NOTES = {"approve": "Approved.", "request-changes": "Changes requested.", "comment": ""}
"""The note that goes with a stance when the reviewer wrote no summary."""
REQUEST_CHANGES = """mutation($path: ID!, $iid: String!) {
  mergeRequestRequestChanges(input: {projectPath: $path, iid: $iid}) { errors }
}"""


class GitLab(Forge):
    name = "GitLab"
    pull_path = "(?:/-)?/merge_requests/"
    head_ref = "refs/merge-requests/{}/head"
    template_paths = (".gitlab/merge_request_templates/default.md",)
    file_diff_limits = (50_000, 200 * 1024)

    def __init__(self, folder: Path, address: Address) -> None:
        self._glab, self._address = Glab(address), address

    @classmethod
    def from_environment(cls, folder: Path) -> Self | None:
        if not (named := os.environ.get("GITLAB_REPO")):
            return None
        default = Glab.default_host().rpartition("://")[2].rstrip("/")
        if not (address := parse_remote(named) or parse_remote(f"https://{default}/{named}")):
            raise RennetError(f"GITLAB_REPO is {one_line(named)}. Set it to GROUP/PROJECT.")
        return cls(folder, address)

    @classmethod
    def from_remotes(cls, folder: Path, remotes: Mapping[str, Address]) -> Self | None:
        """The project of the remote `upstream`, or else of the first. None if it is not GitLab."""
        address = remotes.get("upstream") or next(iter(remotes.values()))
        if "gitlab" in address.hostname:  # if it is not signed in, the first call says how to be
            return cls(folder, address)
        with suppress(ForgeError):
            return cls(folder, address) if Glab(address).sign_in else None
        return None

    @classmethod
    def client_status(cls) -> ClientStatus:
        return Glab.status()

    def credential_helper(self) -> str:
        return self._glab.credential_helper()

    def repository_at(self, address: Address) -> str:
        subfolder = address.repository.count("/") > 1 and self._glab.subfolder()
        return address.repository.removeprefix(f"{subfolder}/" if subfolder else "")

    @cached_property
    def _repository(self) -> str:
        return self.repository_at(self._address)

    @property
    def _api(self) -> str:
        return _project_api(self._repository)

    def _pull_api(self, number: int) -> str:
        return f"{self._api}/merge_requests/{number}"

    def viewer(self) -> str:
        with suppress(ForbiddenError, NotFoundError):
            return str(self._glab.json("user")["username"])
        return ""

    def project(self) -> Project:
        found = self._glab.json(self._api)
        template = found.get("merge_requests_template") or ""
        return Project(found["path_with_namespace"], found["default_branch"], template)

    def pull(self, number: int) -> PullRequest:
        try:
            found = self._glab.json(self._pull_api(number))
        except NotFoundError:
            raise NotFoundError(
                f"There is no merge request !{number} in {self._repository}, or this sign-in "
                "cannot see it. `glab mr list` shows the open ones."
            ) from None
        pull = _pull(found)
        if not pull.base:  # GitLab works out `diff_refs` a moment after a request is opened
            branch = f"{self._api}/repository/branches/{quote(pull.base_name, safe='')}"
            return pull.replace(base=self._glab.json(branch)["commit"]["id"])
        return pull

    def open_pulls(self) -> list[PullRequest]:
        path = f"{self._api}/merge_requests?state=opened&order_by=updated_at&sort=desc"
        return [_pull(found) for found in self._glab.pages(path, most=OPEN_PAGES)]

    def pull_from(self, repository: str | None, branch: str) -> PullRequest | None:
        query = urlencode({"state": "opened", "source_branch": branch})
        candidates = self._glab.pages(f"{self._api}/merge_requests?{query}")
        source = candidates and self._project_id(repository or self._repository)
        numbers = [found["iid"] for found in candidates if found["source_project_id"] == source]
        return self.pull(numbers[0]) if numbers else None

    def _project_id(self, repository: str) -> int:
        return int(self._glab.json(_project_api(repository))["id"])

    def issue(self, number: int) -> str:
        found = self._glab.json(f"{self._api}/issues/{number}")
        return f"{found['title']}\n\n{found.get('description') or ''}"

    def threads(self, pull: PullRequest) -> list[ForgeThread]:
        discussions = self._glab.pages(f"{self._pull_api(pull.number)}/discussions")
        return [notes.thread(found) for found in discussions if not found["individual_note"]]

    def approvals(self, pull: PullRequest) -> list[Approval]:
        path = self._pull_api(pull.number)
        approvers = self._glab.json(f"{path}/approvals")["approved_by"]
        stances: dict[str, Stance] = {one["user"]["username"]: "approve" for one in approvers}
        for reviewer in self._glab.pages(f"{path}/reviewers"):
            if reviewer["state"] == "requested_changes":
                stances[reviewer["user"]["username"]] = "request-changes"
        return [Approval(author=author, stance=stance) for author, stance in stances.items()]

    def checks(self, pull: PullRequest) -> list[Check]:
        return pipelines.checks(self._glab, self._pull_api(pull.number), pull.head)

    def log(self, check: Check) -> str:
        return pipelines.log(self._glab, check)

    def posted_reviews(self, pull: PullRequest) -> list[PostedReview]:
        return [
            PostedReview(note["author"]["username"], note["body"], _note_url(pull, note))
            for note in self._glab.pages(f"{self._pull_api(pull.number)}/notes?sort=asc")
        ]

    def review_parts(self, review: PendingReview) -> list[PendingReview]:
        """Splits a review into posts. Each inline comment is its own, as GitLab requires."""
        groups = [[remark] for remark in review.inline]
        rest = review.replace(remarks=tuple(r for r in review.remarks if not r.spot))
        if rest.said("summary", "ask", "finding") or review.stance != "comment":
            groups += rest.groups(0, notes.BODY_CHARACTERS)
        return review.parts(groups or [[]])

    def review_writes(self, part: PendingReview) -> list[Write]:
        """The requests that post one part of a review.

        The stance goes before the note, whose marker says that the whole part has arrived.
        """
        path = self._pull_api(part.pull.number)
        if part.inline:
            return [Write(f"{path}/discussions", notes.inline_comment(part, part.inline[0]))]
        text = part.body if part.paragraphs else f"{STANCE_NOTES[part.stance]}\n\n{part.body}"
        note = Write(f"{path}/notes", {"body": notes.markdown(text, "The review's body")})
        if part.stance == "approve":
            if part.commit != (part.pull.pushed or part.pull.head):
                raise RennetError(
                    "GitLab takes an approval only of the latest commit. "
                    f"Review that first: rennet --pr {part.pull.number}"
                )
            return [Write(f"{path}/approve", {"sha": part.commit}), note]
        if part.stance == "request-changes":
            variables = {"path": self._repository, "iid": str(part.pull.number)}
            return [Write("graphql", {"query": REQUEST_CHANGES, "variables": variables}), note]
        return [note]

    def post_review(self, part: PendingReview) -> str:
        *stance, note = self.review_writes(part)
        taken = Approval(author=part.viewer, stance=part.stance)
        if stance and taken not in self.approvals(part.pull):  # a second approval is refused
            answer = self.send(stance[0]).get("data", {}).get("mergeRequestRequestChanges")
            if answer and answer["errors"]:
                raise ForbiddenError(
                    f"GitLab refused the request for changes: {one_line(answer['errors'][0])}. "
                    "Add yourself as a reviewer there, or post a comment."
                )
        answer = self.send(note)
        return _note_url(part.pull, answer["notes"][0] if part.inline else answer)

    def reply_write(self, pull: Pull, thread: Thread, text: str) -> Write:
        path = f"{self._pull_api(pull.number)}/discussions/{thread.forge_id}/notes"
        return Write(path, {"body": notes.markdown(text, f"The reply to {thread.id}")})

    def pull_write(self, new: NewPull) -> Write:
        """The request that opens a merge request. One from a fork is sent to the fork's project."""
        title = f"Draft: {new.description.title}" if new.draft else new.description.title
        body = {
            "title": title[:TITLE_CHARACTERS],
            "description": notes.markdown(new.description.body, "The description"),
            "source_branch": new.branch,
            "target_branch": new.base,
        }
        target = {"target_project_id": self._project_id(self._repository)} if new.fork else {}
        path = f"{_project_api(new.fork or self._repository)}/merge_requests"
        return Write(path, {**body, **target})

    def send(self, write: Write) -> Any:
        return self._glab.json(write.path, write.method, write.body)


def _project_api(repository: str) -> str:
    return f"projects/{quote(repository, safe='')}"


def _note_url(pull: PullRequest, note: Any) -> str:
    return f"{pull.url}#note_{note['id']}"


def _pull(found: Any) -> PullRequest:
    state, refs = STATES[found["state"]], found.get("diff_refs") or {}
    return PullRequest.model_validate(
        {
            "noun": "merge request",
            "prefix": "!",
            "number": found["iid"],
            "title": mask(found["title"]),
            "url": found["web_url"],
            "body": mask((found.get("description") or "").replace("\r\n", "\n")),
            "author": (found.get("author") or {}).get("username", "ghost"),
            "state": "draft" if state == "open" and found.get("draft") else state,
            "head": refs.get("head_sha") or found.get("sha") or "",
            "base": refs.get("start_sha") or "",
            "head_name": found["source_branch"],
            "base_name": found["target_branch"],
        }
    )
