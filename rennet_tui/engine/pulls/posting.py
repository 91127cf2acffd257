"""Posts the asks and replies to the forge, exactly once however often it is tried.

Each part of a post is stored before it is sent, and carries a marker. After a failure, the
markers on the forge tell which parts arrived.
"""

from contextlib import suppress
from time import sleep
from typing import NamedTuple

from rennet_tui.changes.git.repository import Repository
from rennet_tui.engine.locks import lock_task
from rennet_tui.engine.preconditions import require_pull
from rennet_tui.engine.pulls.sync import read_head, read_threads
from rennet_tui.engine.session import Session
from rennet_tui.engine.targets.checkout import checkout_of
from rennet_tui.engine.targets.pull import known_pull, pull_events
from rennet_tui.forge.branches import pull_of_branch
from rennet_tui.forge.placing import place_remarks
from rennet_tui.forge.protocol import (
    Forge,
    ForgeError,
    PostedReview,
    RateLimitError,
    RefusedCommitError,
    RefusedPlaceError,
    UnansweredError,
    Write,
)
from rennet_tui.forge.registry import forge_of_checkout, forge_of_pull
from rennet_tui.forge.remotes import fetch_pull
from rennet_tui.review.asks import AsksMarked
from rennet_tui.review.errors import RennetError
from rennet_tui.review.pending_review import PendingReview, Remark, key_in, remarks_of
from rennet_tui.review.pulls import (
    PostLanded,
    PostSent,
    PullRequest,
    RemarkEdited,
    ReplyChanged,
    Stance,
)
from rennet_tui.review.text import one_line

PATIENCE_SECONDS = 150
"""How long to wait for another process's post. It is longer than one takes to time out."""
PAUSE_SECONDS = 1.0
"""The pause between the parts of a post, since forges limit a quick run of writes."""
LONGEST_WAIT_SECONDS = 120
"""The longest rate limit that is waited out, part-way through a post."""


class Posted(NamedTuple):
    """The outcome of a post."""

    url: str | None
    """The review's address. None where only replies went out, or nothing."""
    already: bool
    """The review was there before this try."""
    replies: int

    @property
    def label(self) -> str:
        sent = f"Sent {'a reply' if self.replies == 1 else f'{self.replies} replies'}."
        if self.url is not None and not self.already:
            return f"Posted: {self.url}  {sent * bool(self.replies)}".rstrip()
        if self.replies:
            return sent
        return f"Already posted: {self.url}" if self.already else "Nothing is staged to post."


def prepare_post(
    session: Session, stance: Stance = "comment", *, findings: bool = False, inline: bool = True
) -> PendingReview:
    """What a post would hold now. It reads the forge, and writes nothing to it."""
    kind = session.review.target.kind
    if kind == "patch" or not (session.review.branch or kind == "pull"):
        require_pull(session.review)  # only a branch can have one that is not yet known
    repository = checkout_of(session)
    now = _pull_now(session, repository)
    forge = forge_of_pull(repository.root, now.url)
    viewer = forge.viewer()
    if any(post.url is None for post in known_pull(session).posts.values()):
        _record_arrivals(session, forge.posted_reviews(now), viewer)
    if known_pull(session).replies:
        read_threads(session, forge)  # one that is replied to may have been deleted
    review, pull = session.review, known_pull(session)
    commit = _reviewed_commit(session, repository, forge, now)
    remarks, notes = remarks_of(review, pull, findings)
    base = repository.git("merge-base", pull.base, commit).decode().strip()
    if inline:
        limits = forge.file_diff_limits
        remarks = place_remarks(remarks, session.tree(), repository, (base, commit), limits)
    if commit != now.head:
        moved = f"The head has moved to {now.head[:7]}. This goes on {commit[:7]}, as reviewed."
        notes.insert(0, moved)
    elif review.latest.change.head != commit or review.latest.change.uncommitted:
        notes.insert(0, f"The reviewed code is not all pushed. This goes on {commit[:7]}.")
    if now.state in ("closed", "merged"):
        notes.insert(0, f"{now.name.capitalize()} is {now.state}.")
    pending = PendingReview(
        pull=pull,
        viewer=viewer,
        commit=commit,
        merge_base=base,
        stance=stance,
        remarks=tuple(remarks),
        staged={ask.id: ask.text for ask in review.asks.values() if ask.is_open},
    )
    if (parts := len(forge.review_parts(pending))) > 1:
        notes.append(f"This goes in {parts} parts, and may wait for a rate limit between them.")
    return pending.replace(notes=tuple(notes))


def keep_edits(session: Session, pending: PendingReview) -> None:
    """Stores what was typed in the preview, so that it outlasts a failure or a change of mind."""
    edits = known_pull(session).edits
    session.emit(
        *(
            RemarkEdited(remark=remark.id, offered=remark.offered, text=remark.text)
            for remark in pending.remarks
            if edits.get(remark.id, (remark.offered,) * 2) != (remark.offered, remark.text)
        )
    )


def post_requests(session: Session, pending: PendingReview) -> list[Write]:
    """The requests that `post` sends, in order."""
    forge, pull = forge_of_pull(checkout_of(session).root, pending.pull.url), pending.pull
    says_why = pending.said("summary", "ask", "finding") or pull.landed
    if pending.stance == "request-changes" and not says_why:
        raise RennetError("A request for changes must say which. Stage an ask, or write a summary.")
    reviews = [write for part in _parts(forge, pending) for write in forge.review_writes(part)]
    return reviews + [_reply_write(forge, pending, reply) for reply in pending.said("reply")]


def post(session: Session, pending: PendingReview) -> Posted:
    """Sends what was previewed. What the forge already has is not sent again."""
    forge = forge_of_pull(checkout_of(session).root, pending.pull.url)
    post_requests(session, pending)  # refuses a post that cannot succeed, before any of it is sent
    url = pending.pull.landed[-1].url if pending.is_repeat else None
    already, parts = pending.is_repeat, _parts(forge, pending)
    with lock_task(session, "posting", PATIENCE_SECONDS):
        if pending.is_repeat:  # its summary is on the forge, and must not join the next post
            keep_edits(session, pending.replace(remarks=(pending.remarks[0].replace(text=""),)))
        posted = 0
        try:
            on_forge = forge.posted_reviews(pending.pull) if parts else []
            for part in parts:
                found, was_there = _post_part(session, forge, part, on_forge)
                already = was_there and (already or not part.parts_before)
                url, posted = None if part.more_follows else found, posted + 1
            sent = _post_replies(session, forge, pending)
        except ForgeError as error:
            kept = "The review is posted; the replies" if url else "Your asks and replies"
            if posted and not url:
                kept = f"{posted} of {len(parts)} parts are posted. Post again: the other asks"
            raise type(error)(f"{error}\n{kept} are kept, and nothing is posted twice.") from None
    return Posted(url, already, sent)


def _parts(forge: Forge, pending: PendingReview) -> list[PendingReview]:
    return forge.review_parts(pending) if pending.has_review else []


def _post_part(
    session: Session, forge: Forge, part: PendingReview, on_forge: list[PostedReview]
) -> tuple[str, bool]:
    """Like `_post_once`, but waits out one rate limit that the earlier parts may have caused."""
    if part.parts_before:
        sleep(PAUSE_SECONDS)
        try:
            return _post_once(session, forge, part, on_forge)
        except RateLimitError as limit:
            if limit.seconds > LONGEST_WAIT_SECONDS:
                raise
            sleep(limit.seconds)
    return _post_once(session, forge, part, on_forge)


def _post_once(
    session: Session, forge: Forge, pending: PendingReview, reviews: list[PostedReview]
) -> tuple[str, bool]:
    """Sends one part, unless it is among `reviews`. Returns its URL, and whether it was there."""
    pull, sent = pending.pull, pending.post
    _record_arrivals(session, reviews, pending.viewer)
    if (known := known_pull(session).posts.get(sent.key)) and known.url is not None:
        return known.url, True
    asks = session.review.asks
    overtaken = len(known_pull(session).landed) != pending.posts_before
    if overtaken or any(not asks[k].is_open or asks[k].text != t for k, t in sent.asks.items()):
        raise RennetError("The asks have changed or been posted since the preview. Post again.")
    session.emit(PostSent(post=sent))
    if url := _record_arrivals(session, reviews, pending.viewer).get(sent.key):
        return url, True  # the same review came from another store
    if any(review.pending for review in reviews):
        raise ForgeError(
            f"You have a pending review on {forge.name}. Submit or discard it there first."
        )
    try:
        url = forge.post_review(pending)
    except UnansweredError:
        with suppress(ForgeError):
            if url := _record_arrivals(session, forge.posted_reviews(pull), pending.viewer).get(
                sent.key
            ):
                return url, False
        raise
    except RefusedCommitError as error:
        remedy = f"After a force-push, review it again first: rennet --pr {pull.number}"
        raise ForgeError(f"{error} {remedy}") from None
    except RefusedPlaceError as error:
        if not pending.inline:
            raise
        remedy = "`rennet post --no-inline` moves the remaining comments to the body."
        raise ForgeError(f"{error} {remedy}") from None
    _record_posted(session, sent.key, url)
    return url, False


def _reply_write(forge: Forge, pending: PendingReview, reply: Remark) -> Write:
    return forge.reply_write(pending.pull, pending.pull.by_thread[reply.id], reply.markdown)


def _post_replies(session: Session, forge: Forge, pending: PendingReview) -> int:
    """Sends each reply that its thread does not hold yet, and returns how many were sent."""
    replies = pending.said("reply")
    threads = forge.threads(pending.pull) if replies else []
    comments = {thread.id: thread.comments for thread in threads}
    sent = 0
    for remark in replies:
        staged = known_pull(session).replies.get(remark.id)
        if staged is None or staged.text != remark.offered or remark.id not in comments:
            continue
        write = _reply_write(forge, pending, remark)
        if not any(
            comment.id > staged.after
            and comment.text.split() == write.body["body"].split()
            and pending.viewer in ("", comment.author)
            for comment in comments[remark.id]
        ):
            forge.send(write)
            sent += 1
        unedited = RemarkEdited(remark=remark.id, offered=remark.offered, text=remark.offered)
        session.emit(ReplyChanged(thread=remark.id, reply=None), unedited)
    return sent


def _record_arrivals(session: Session, reviews: list[PostedReview], viewer: str) -> dict[str, str]:
    """Records each sent post that is among `reviews`. Returns the user's posts' URLs, by key."""
    mine = (review for review in reviews if viewer in ("", review.author))
    arrived = {key: review.url for review in reversed(list(mine)) if (key := key_in(review.body))}
    for key, sent in known_pull(session).posts.items():
        if sent.url is None and key in arrived:
            _record_posted(session, key, arrived[key])
    return arrived


def _record_posted(session: Session, key: str, url: str) -> None:
    """Marks a post's asks as posted. One that was reworded after it was sent stays staged."""
    asks, sent = session.refresh().asks, known_pull(session).posts[key]
    posted = [ask for ask, text in sent.asks.items() if asks[ask].text == text]
    session.emit(PostLanded(key=key, url=url), AsksMarked(states=dict.fromkeys(posted, "posted")))


def _pull_now(session: Session, repository: Repository) -> PullRequest:
    """The reviewed pull request, or else the reviewed branch's open one."""
    review = session.review
    if review.target.kind == "pull":
        return read_head(session, forge_of_pull(repository.root, known_pull(session).url))
    request = pull_of_branch(forge_of_checkout(repository), repository, review.branch)
    if request is None:
        raise RennetError(
            f"{one_line(review.branch)} has no open pull request. "
            "Open one with `rennet open-pr`, or review one with `rennet --pr N`."
        )
    session.emit(*pull_events(review, request))
    return request


def _reviewed_commit(
    session: Session, repository: Repository, forge: Forge, now: PullRequest
) -> str:
    """The commit of the pull request that the reviewed code is, or is built on."""
    pull, change = known_pull(session), session.review.latest.change
    fetch_pull(repository, forge, pull)
    if session.review.target.kind == "pull":
        return pull.head
    own = repository.git("rev-list", now.head, f"^{now.base}").decode().split()
    shared = repository.git("merge-base", change.head or now.base, now.head, ok=(0, 1, 128))
    if (commit := shared.decode().strip()) in own:
        return commit
    if change.head_name != session.review.branch and change.head != repository.commit_id("HEAD"):
        raise RennetError(
            f"This review is not of {now.name}'s code. Review that with `rennet --pr {now.number}`."
        )
    return now.head
