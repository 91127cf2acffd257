"""Review threads: where they stand in the captured code, and which findings they repeat."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from rennet_tui.review.anchors import Anchor, NumberedLines, follow, line_anchor, quote_of
from rennet_tui.review.asks import Ask
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.change import Change, Side
from rennet_tui.review.pulls import Comment, Pull, Thread
from rennet_tui.review.state import Review
from rennet_tui.review.text import JOINER, counted

NEAR_LINES = 3
SHARED_WORDS = 2
SHARED_PART = 0.4
"""The share of the words in a comment, or in a finding's title, that both must have."""
MARKER = re.compile(r"\n{0,2}<!-- rennet:(?P<key>\w+)(?::(?P<remark>[\w.-]+))? -->\s*$")
"""Ends what Rennet posts, unseen. It names the post, and an inline comment's ask or finding."""
_STEM_LETTERS = 5
_COMMON = re.compile(
    "the|and|for|this|that|with|when|from|are|was|not|but|you|can|will|would|should|could|does|"
    "has|have|here|there|then|than|its|into|why|what|how|any|all|also|just|maybe|please|think|"
    "line|code|needs?"
)


class Spot(NamedTuple):
    """A file or lines in the diff that the forge shows."""

    path: str
    side: Side = "new"
    line: int | None = None
    end_line: int | None = None


class ForgeThread(NamedTuple):
    """A thread as the forge gives it, before it is placed in the captured code."""

    spot: Spot
    """Its path is empty for a thread on the whole pull request."""
    commit: str | None
    """The head commit of the diff that `spot` is in. None if that is not known."""
    comments: tuple[Comment, ...]
    resolved: bool
    quoted: tuple[str, ...] = ()
    """The code that it was written on, up to the last line of `spot`."""
    quote_from: tuple[str, str] | None = None
    """The commit and path to read that code from, if the forge does not quote it."""
    forge_id: str = ""

    @property
    def id(self) -> str:
        return f"#{self.comments[0].id}"


def place_threads(
    found: Iterable[ForgeThread],
    pull: Pull,
    change: Change,
    lines: Callable[[str, Side], NumberedLines],
) -> tuple[Thread, ...]:
    """Anchors each thread in the captured code, and links it to the ask that began it."""
    threads, linked = [], set()
    for thread in found:
        path, side, *_ = thread.spot
        anchor = _anchor(thread, change, lines(path, side)) if path else Anchor(path="")
        ask = _ask_of(thread.comments[0].text, pull)
        threads.append(
            Thread(
                id=thread.id,
                anchor=anchor,
                comments=tuple(c.replace(text=MARKER.sub("", c.text)) for c in thread.comments),
                resolved=thread.resolved,
                ask=None if ask in linked else ask,  # a later one is someone's copy
                forge_id=thread.forge_id,
            )
        )
        linked.add(ask)
    return tuple(threads)


def _ask_of(comment: str, pull: Pull) -> str | None:
    """The posted ask that a comment is: by its marker, or by its text if it has none."""
    if marker := MARKER.search(comment):
        post = pull.posts.get(marker["key"])
        return marker["remark"] if post and marker["remark"] in post.asks else None
    return next(
        (k for post in pull.landed for k, text in post.asks.items() if text == comment), None
    )


def _anchor(thread: ForgeThread, change: Change, lines: NumberedLines) -> Anchor:
    """The forge's line if the quoted code is there, and otherwise wherever that code has gone."""
    path, side, line, end_line = thread.spot
    quoted = [quote_of(text) for text in thread.quoted]
    last = end_line or line or 0
    there = quote_of(lines[last]) if last in lines else None
    is_exact = thread.commit is not None and thread.commit == change.head and not change.uncommitted
    if line is None:
        anchor = follow(Anchor(path=path, side=side), change, path, lines)
    elif there is not None and (is_exact or (there == quoted[-1] if quoted else thread.commit)):
        anchor = line_anchor(change, lines, path, line, end_line, side)
    elif quoted:
        around = (*["", "", *quoted[:-1]][-2:], "", "")
        was = Anchor(path=path, side=side, line=last, code=quoted[-1], around=around, unique=True)
        anchor = follow(was, change, path, lines)
    else:
        anchor = Anchor(path=path, side=side, lost=True)
    return anchor


def raised_in(finding: Element, pull: Pull | None) -> Thread | None:
    """A thread that may already report this finding: on the same lines, in much the same words.

    It is a hint for the reviewer. Two faults can share their words, so nothing is dropped for it.
    """
    if pull is None or finding.kind != "bug":
        return None
    title, whole = _words(finding.title), _words(f"{finding.title} {finding.text} {finding.fix}")
    for thread in pull.threads:
        if any(_is_near(thread.anchor, cite) for cite in finding.citations):
            for said in (_words(comment.text) for comment in thread.comments):
                if _mostly_in(title, said) or _mostly_in(said, whole):
                    return thread
    return None


def raised_findings(review: Review) -> dict[str, Thread]:
    """The thread that may already report each finding of the latest generation, by finding id."""
    flagged = review.latest.boards["flagged"].elements
    return {one.id: thread for one in flagged if (thread := raised_in(one, review.pull))}


def shown_asks(review: Review) -> list[Ask]:
    """All but the withdrawn asks. One that began a thread stays, since the thread shows with it."""
    began = {thread.ask for thread in review.pull.threads} if review.pull else set()
    return [ask for ask in review.asks.values() if ask.state != "withdrawn" or ask.id in began]


def thread_tags(thread: Thread, pull: Pull, raised: dict[str, Thread]) -> list[str]:
    """The words of a thread's heading. `raised` is from `raised_findings`."""
    findings = ", ".join(key for key, one in raised.items() if one.id == thread.id)
    tags = [
        thread.id,
        "resolved" if thread.resolved else "",
        counted(len(thread.comments), "comment") if pull.is_folded(thread) else "",
        "outdated" if thread.anchor.lost and not thread.ask else "",
        f"may make {findings}" if findings and not thread.ask else "",
        "reply staged" if thread.id in pull.replies else "",
    ]
    return list(filter(None, tags))


def thread_text(thread: Thread, pull: Pull) -> str:
    """Its comments, then the staged reply. An ask that began it is left out, and shown above it.

    Later lines of a comment are indented, so that none can pose as a new comment.
    """
    comments = thread.comments[1:] if thread.ask else thread.comments
    said = [f"{comment.author}: {comment.text}" for comment in comments]
    if reply := pull.replies.get(thread.id):
        said.append(f"you, with the next post: {reply.text}")
    said = [re.sub(r"^([^\n:]*:) (?=```)", "\\1\n", text) for text in said]  # a fence starts a line
    return "\n".join(text.replace(JOINER, "").replace("\n", "\n  ") for text in said)


def _is_near(one: Anchor, other: Anchor) -> bool:
    if one.path != other.path or one.lost or other.lost:
        return False
    if other.code is None and other.hunk is not None:
        return one.hunk == other.hunk
    if one.line is None or other.line is None or one.side != other.side:
        return False
    gap = max(one.line - (other.end_line or other.line), other.line - (one.end_line or one.line))
    return gap <= NEAR_LINES


def _words(text: str) -> set[str]:
    words = re.findall(r"[^\W_]{3,}", text.lower())
    return {word.removesuffix("s")[:_STEM_LETTERS] for word in words if not _COMMON.fullmatch(word)}


def _mostly_in(words: set[str], others: set[str]) -> bool:
    return len(words & others) >= max(SHARED_WORDS, SHARED_PART * len(words))
