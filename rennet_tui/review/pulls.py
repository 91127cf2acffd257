"""A pull request as the review knows it: its text, threads, checks and posts."""

from collections import Counter
from typing import Literal

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards.generations import GenerationStarted
from rennet_tui.review.model import Event, Frozen

CheckState = Literal["failed", "running", "cancelled", "passed", "skipped"]
Stance = Literal["comment", "approve", "request-changes"]
CAUSES = {"caused": "Caused by this change", "environment": "The environment", "unclear": "Unclear"}


class PullRequest(Frozen, frozen=True):
    """What the forge says of it."""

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


class Comment(Frozen, frozen=True):
    id: int = 0
    author: str
    text: str


class Thread(Frozen, frozen=True):
    id: str
    """`#`, then the forge's number for its first comment."""
    anchor: Anchor
    """Lost where the code that it was written on is gone."""
    comments: tuple[Comment, ...]


class Reply(Frozen, frozen=True):
    """Staged, to go out with the next post."""

    text: str
    after: int
    """The thread's last comment when this was written. The same words after it are this reply."""


class Check(Frozen, frozen=True):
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
    threads: tuple[Thread, ...] = ()
    checks: tuple[Check, ...] | None = None
    """None until they have been read for this head."""
    diagnoses: dict[str, Diagnosis] = {}  # noqa: RUF012
    """By check id."""
    troubles: dict[str, str] = {}  # noqa: RUF012
    """Why `threads`, `checks` or the `diagnosis` could not be had at the last try."""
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

    @property
    def landed(self) -> list[Post]:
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
    """Empty once the part has been had."""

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
        case GenerationStarted(moved_threads=moved) if moved:
            threads = (t.replace(anchor=moved.get(t.id, t.anchor)) for t in pull.threads)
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
