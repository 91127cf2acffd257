"""A pull request as the review knows it: its text, threads, approvals, checks and posts."""

from collections import Counter
from typing import Literal

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards.generations import GenerationStarted
from rennet_tui.review.model import Event, Frozen
from rennet_tui.review.text import first_few, one_line

CheckState = Literal["failed", "running", "cancelled", "passed", "skipped"]
Stance = Literal["comment", "approve", "request-changes"]
REVIEWERS_NAMED = 4
CAUSES = {"caused": "Caused by this change", "environment": "The environment", "unclear": "Unclear"}


class PullRequest(Frozen, frozen=True):
    """A pull request's own fields, as the forge gives them."""

    number: int
    title: str
    url: str
    body: str = ""
    author: str = ""
    state: Literal["open", "draft", "closed", "merged"] = "open"
    head: str = ""
    base: str = ""
    """A commit of the base branch. The diff starts at its merge base with `head`."""
    head_name: str = ""
    base_name: str = ""
    noun: str = "pull request"
    """What its forge calls it."""
    prefix: str = "#"
    """What its forge writes before its number."""

    @property
    def reference(self) -> str:
        return f"{self.prefix}{self.number}"

    @property
    def name(self) -> str:
        """Such as `pull request #7`."""
        return f"{self.noun} {self.reference}"


class Comment(Frozen, frozen=True):
    id: int = 0
    author: str
    text: str


class Thread(Frozen, frozen=True):
    id: str
    """`#`, then the forge's number for its first comment."""
    anchor: Anchor
    """Lost if the code that it was written on is gone. Its path is empty for a general thread."""
    comments: tuple[Comment, ...]
    resolved: bool = False
    ask: str | None = None
    """The id of the posted ask that is its first comment."""
    forge_id: str = ""
    """The forge's id for the thread, where it has one apart from its first comment's."""

    @property
    def is_general(self) -> bool:
        """Whether the thread is about the whole pull request, and not about a file."""
        return not self.anchor.path


class Approval(Frozen, frozen=True):
    """A reviewer's approval, or request for changes, that still stands."""

    author: str
    stance: Stance


class Reply(Frozen, frozen=True):
    """A reply to a thread, staged to go out with the next post."""

    text: str
    after: int
    """The id of the thread's last comment then. A later one with the same text is this reply."""


class Check(Frozen, frozen=True):
    """A CI job, or a status that another service reported."""

    id: str
    """A rerun has a new one."""
    name: str
    state: CheckState
    summary: str = ""
    has_log: bool = False


class Diagnosis(Frozen, frozen=True):
    """Why a check failed."""

    cause: Literal["caused", "environment", "unclear"]
    title: str
    text: str = ""
    citations: tuple[Anchor, ...] = ()


class Post(Frozen, frozen=True):
    """A review that was sent. It is stored first, so that it can be looked for after a time-out."""

    key: str
    commit: str
    stance: Stance
    summary: str
    asks: dict[str, str]
    """Each ask's text as it was staged, by id."""
    findings: tuple[str, ...]
    url: str | None = None
    """None until the forge is known to have taken it."""
    more_follows: bool = False
    """It is one part of a large post, and not the last."""


class Pull(PullRequest, frozen=True):
    """A pull request, with all that has been read of it, staged for it and posted to it."""

    threads: tuple[Thread, ...] = ()
    approvals: tuple[Approval, ...] = ()
    checks: tuple[Check, ...] | None = None
    """None until they have been read for this head."""
    diagnoses: dict[str, Diagnosis] = {}  # noqa: RUF012
    """By check id."""
    troubles: dict[str, str] = {}  # noqa: RUF012
    """Why the last try to get the `threads`, `approvals`, `checks` or `diagnosis` failed."""
    pushed: str | None = None
    """A newer head, which has not been captured yet."""
    replies: dict[str, Reply] = {}  # noqa: RUF012
    """By thread id."""
    edits: dict[str, tuple[str, str]] = {}  # noqa: RUF012
    """What the preview offered and what the reviewer made of it, by remark id."""
    posts: dict[str, Post] = {}  # noqa: RUF012

    @property
    def request(self) -> PullRequest:
        return PullRequest(**{name: getattr(self, name) for name in PullRequest.model_fields})

    @property
    def by_thread(self) -> dict[str, Thread]:
        return {thread.id: thread for thread in self.threads}

    def thread_of(self, key: str) -> Thread | None:
        """The thread with this id, or the one that the posted ask with this id began."""
        return next((thread for thread in self.threads if key in (thread.id, thread.ask)), None)

    def is_folded(self, thread: Thread) -> bool:
        """Whether the thread is shown as one line: it is resolved, and has no staged reply."""
        return thread.resolved and thread.id not in self.replies

    def reviewers(self, stance: Stance) -> list[str]:
        return [approval.author for approval in self.approvals if approval.stance == stance]

    @property
    def approval_labels(self) -> dict[Stance, str]:
        """Such as `changes requested by ann` and `approved by bo, cy`."""
        verbs: dict[Stance, str] = {"request-changes": "changes requested", "approve": "approved"}
        return {
            stance: one_line(f"{verb} by {first_few(names, REVIEWERS_NAMED)}")
            for stance, verb in verbs.items()
            if (names := self.reviewers(stance))
        }

    @property
    def landed(self) -> list[Post]:
        """The posts that the forge is known to have taken."""
        return [post for post in self.posts.values() if post.url is not None]

    @property
    def undiagnosed(self) -> list[Check]:
        failed = (check for check in self.checks or () if check.state == "failed")
        return [check for check in failed if check.id not in self.diagnoses]

    @property
    def trouble_lines(self) -> list[str]:
        return [f"Could not get the {part}: {reason}" for part, reason in self.troubles.items()]

    @property
    def checks_label(self) -> str:
        """Such as `checks: 1 failed · 4 passed`."""
        if self.checks is None:
            return "checks not read" if "checks" in self.troubles else "checks loading"
        counts = Counter(check.state for check in self.checks)
        states = " · ".join(f"{count} {state}" for state, count in counts.items())
        return f"checks: {states}" if states else "no checks"


class PullFound(Event, frozen=True):
    request: PullRequest


class PushNoticed(Event, frozen=True):
    head: str


class ThreadsRead(Event, frozen=True):
    threads: tuple[Thread, ...]

    @property
    def slot(self) -> str:
        return "threads"


class ApprovalsRead(Event, frozen=True):
    approvals: tuple[Approval, ...]

    @property
    def slot(self) -> str:
        return "approvals"


class ChecksRead(Event, frozen=True):
    head: str
    checks: tuple[Check, ...]

    @property
    def slot(self) -> str:
        return "checks"


class ChecksDiagnosed(Event, frozen=True):
    diagnoses: dict[str, Diagnosis]


class TroubleChanged(Event, frozen=True):
    part: str
    reason: str
    """Empty once the part has been read."""

    @property
    def slot(self) -> str:
        return f"trouble:{self.part}"


class ReplyChanged(Event, frozen=True):
    thread: str
    reply: Reply | None
    """None once it is withdrawn or posted."""


class RemarkEdited(Event, frozen=True):
    remark: str
    offered: str
    text: str

    @property
    def slot(self) -> str:
        return f"remark:{self.remark}"


class PostSent(Event, frozen=True):
    post: Post


class PostLanded(Event, frozen=True):
    key: str
    url: str


def fold_pull(pull: Pull | None, event: Event) -> Pull | None:
    if isinstance(event, PullFound):
        if pull is None or pull.url != event.request.url:
            return Pull(**dict(event.request))
        checks = pull.checks if pull.head == event.request.head else None
        return pull.replace(**dict(event.request), checks=checks, pushed=None)
    if pull is None:
        return None
    match event:
        case PushNoticed():
            return pull.replace(pushed=None if event.head == pull.head else event.head)
        case ThreadsRead():
            return pull.replace(threads=event.threads)
        case ApprovalsRead():
            return pull.replace(approvals=event.approvals)
        case GenerationStarted(moved_threads=moved) if moved:
            threads = (
                t if t.is_general else t.replace(anchor=moved.get(t.id, t.anchor))
                for t in pull.threads
            )
            return pull.replace(threads=tuple(threads))
        case ChecksRead(head=pull.head):
            return pull.replace(checks=event.checks)
        case ChecksDiagnosed():
            return pull.replace(diagnoses={**pull.diagnoses, **event.diagnoses})
        case TroubleChanged():
            troubles = {**pull.troubles, event.part: event.reason}
            return pull.replace(troubles={part: why for part, why in troubles.items() if why})
        case ReplyChanged():
            replies = {**pull.replies, event.thread: event.reply}
            return pull.replace(replies={key: reply for key, reply in replies.items() if reply})
        case RemarkEdited():
            return pull.replace(edits={**pull.edits, event.remark: (event.offered, event.text)})
        case PostSent():
            return pull.replace(posts={**pull.posts, event.post.key: event.post})
        case PostLanded() if event.key in pull.posts:
            landed = pull.posts[event.key].replace(url=event.url)
            sent = {*landed.asks, *landed.findings}
            waiting = pull.edits.keys() - sent if landed.more_follows else pull.replies.keys()
            edits = {key: edit for key, edit in pull.edits.items() if key in waiting}
            return pull.replace(posts={**pull.posts, event.key: landed}, edits=edits)
    return pull
