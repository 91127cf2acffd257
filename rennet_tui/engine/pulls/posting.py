"""Posts the asks as a review, in parts if it is large, and once however often it is tried."""

from contextlib import suppress
from time import sleep
from typing import NamedTuple

from rennet_tui.changes.git.repository import Repository
from rennet_tui.engine.locks import lock_task
from rennet_tui.engine.pulls.sync import read_head, read_threads
from rennet_tui.engine.session import Session
from rennet_tui.engine.targets.checkout import checkout_of
from rennet_tui.engine.targets.pull import NO_PULL, forge_for, known_pull, pull_events
from rennet_tui.forge.branches import pull_of
from rennet_tui.forge.placing import placed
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
from rennet_tui.review.text import counted, one_line

PATIENCE_SECONDS = 150
"""Longer than another process's post can take to time out."""
PAUSE_SECONDS = 1.0
"""Between the parts of a large post, as GitHub asks of a run of writes."""
LONGEST_WAIT_SECONDS = 120
"""For a rate limit that a large post runs into part-way."""


class Posted(NamedTuple):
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
        raise RennetError(NO_PULL)
    repository = checkout_of(session)
    now = _pull_now(session, repository)
    forge = forge_for(repository.root, now)
    viewer = forge.viewer()
    if any(post.url is None for post in known_pull(session).posts.values()):
        _settle(session, forge.reviews(now.number), viewer)
    if known_pull(session).replies:
        read_threads(session, forge)  # one that is replied to may have been deleted
    review, pull = session.review, known_pull(session)
    commit = _reviewed_commit(session, repository, now)
    remarks, notes = remarks_of(review, pull, findings)
    if inline:
        base = repository.git("merge-base", pull.base, commit).decode().strip()
        remarks = placed(remarks, session.tree(), repository, base, commit)
    if commit != now.head:
        moved = f"The head has moved to {now.head[:7]}. This goes on {commit[:7]}, as reviewed."
        notes.insert(0, moved)
    elif review.latest.change.head != commit or review.latest.change.uncommitted:
        notes.insert(0, f"The reviewed code is not all pushed. This goes on {commit[:7]}.")
    if now.state in ("closed", "merged"):
        notes.insert(0, f"Pull request #{now.number} is {now.state}.")
    outgoing = PendingReview(
        pull=pull,
        viewer=viewer,
        commit=commit,
        stance=stance,
        remarks=tuple(remarks),
        staged={ask.id: ask.text for ask in review.asks.values() if ask.is_open},
    )
    if (parts := len(forge.review_parts(outgoing))) > 1:
        notes.append(f"This goes as {parts} reviews, and may wait for a rate limit between them.")
    return outgoing.replace(notes=tuple(notes))


def keep_edits(session: Session, outgoing: PendingReview) -> None:
    """Stores what was typed in the preview, so that it outlasts a failure or a change of mind."""
    edits = known_pull(session).edits
    session.emit(
        *(
            RemarkEdited(remark=remark.id, offered=remark.offered, text=remark.text)
            for remark in outgoing.remarks
            if edits.get(remark.id, (remark.offered,) * 2) != (remark.offered, remark.text)
        )
    )


def post_requests(session: Session, outgoing: PendingReview) -> list[Write]:
    """The requests that `post` sends, in order."""
    forge, pull = forge_for(checkout_of(session).root, outgoing.pull), outgoing.pull
    if outgoing.stance != "comment" and outgoing.viewer == pull.author:
        verb = "approve" if outgoing.stance == "approve" else "request changes on"
        raise RennetError(f"GitHub does not let you {verb} your own pull request. Post a comment.")
    says_why = outgoing.said("summary", "ask", "finding") or pull.landed
    if outgoing.stance == "request-changes" and not says_why:
        raise RennetError("A request for changes must say which. Stage an ask, or write a summary.")
    reviews = [forge.review_write(part) for part in _parts(forge, outgoing)]
    return reviews + [forge.reply_write(pull.number, r.id, r.text) for r in outgoing.said("reply")]


def post(session: Session, outgoing: PendingReview) -> Posted:
    """Sends what was previewed. What the forge already has is not sent again."""
    forge = forge_for(checkout_of(session).root, outgoing.pull)
    requests, replies = post_requests(session, outgoing), outgoing.said("reply")
    url = outgoing.pull.landed[-1].url if outgoing.is_repeat else None
    already, parts = outgoing.is_repeat, _parts(forge, outgoing)
    with lock_task(session, "posting", PATIENCE_SECONDS):
        if outgoing.is_repeat:  # its summary is on the forge, and must not join the next post
            keep_edits(session, outgoing.replace(remarks=(outgoing.remarks[0].replace(text=""),)))
        posted = 0
        try:
            for part in parts:
                found, was_there = _post_part(session, forge, part, requests.pop(0))
                already = was_there and (already or not part.parts_before)
                url, posted = None if part.more_follows else found, posted + 1
            sent = _post_replies(
                session, forge, outgoing, list(zip(replies, requests, strict=True))
            )
        except ForgeError as error:
            kept = "The review is posted; the replies" if url else "Your asks and replies"
            if posted and not url:
                kept = f"{posted} of {len(parts)} reviews are posted. Post again: the other asks"
            raise type(error)(f"{error}\n{kept} are kept, and nothing is posted twice.") from None
    return Posted(url, already, sent)


def _parts(forge: Forge, outgoing: PendingReview) -> list[PendingReview]:
    return forge.review_parts(outgoing) if outgoing.has_review else []


def _post_part(
    session: Session, forge: Forge, part: PendingReview, write: Write
) -> tuple[str, bool]:
    """A rate limit that the earlier parts may have brought on is sat out, once for each part."""
    if part.parts_before:
        sleep(PAUSE_SECONDS)
        try:
            return _post_review(session, forge, part, write)
        except RateLimitError as limit:
            if limit.seconds > LONGEST_WAIT_SECONDS:
                raise
            sleep(limit.seconds)
    return _post_review(session, forge, part, write)


def _post_review(
    session: Session, forge: Forge, outgoing: PendingReview, write: Write
) -> tuple[str, bool]:
    number, sent = outgoing.pull.number, outgoing.post
    reviews = forge.reviews(number)
    _settle(session, reviews, outgoing.viewer)
    if (known := known_pull(session).posts.get(sent.key)) and known.url is not None:
        return known.url, True
    asks = session.review.asks
    overtaken = len(known_pull(session).landed) != outgoing.posts_before
    if overtaken or any(not asks[k].is_open or asks[k].text != t for k, t in sent.asks.items()):
        raise RennetError("The asks have changed or been posted since the preview. Post again.")
    session.emit(PostSent(post=sent))
    if url := _settle(session, reviews, outgoing.viewer).get(sent.key):
        return url, True  # the same review came from another store
    if any(review.pending for review in reviews):
        raise ForgeError("You have a pending review on GitHub. Submit or discard it there first.")
    try:
        url = forge.send(write)
    except UnansweredError:
        with suppress(ForgeError):
            if url := _settle(session, forge.reviews(number), outgoing.viewer).get(sent.key):
                return url, False
        raise
    except RefusedCommitError as error:
        remedy = f"After a force-push, review it again first: rennet --pr {number}"
        raise ForgeError(f"{error} {remedy}") from None
    except RefusedPlaceError as error:
        if not outgoing.inline:
            raise
        moved = counted(len(outgoing.inline), "comment")
        raise ForgeError(f"{error} `rennet post --no-inline` moves {moved} to the body.") from None
    _land(session, sent.key, url)
    return url, False


def _post_replies(
    session: Session, forge: Forge, outgoing: PendingReview, replies: list[tuple[Remark, Write]]
) -> int:
    threads = forge.threads(outgoing.pull.number) if replies else []
    comments = {thread.id: thread.comments for thread in threads}
    sent = 0
    for remark, write in replies:
        staged = known_pull(session).replies.get(remark.id)
        if staged is None or staged.text != remark.offered or remark.id not in comments:
            continue
        if not any(
            comment.id > staged.after
            and comment.text.split() == remark.text.split()
            and outgoing.viewer in ("", comment.author)
            for comment in comments[remark.id]
        ):
            forge.send(write)
            sent += 1
        unedited = RemarkEdited(remark=remark.id, offered=remark.offered, text=remark.offered)
        session.emit(ReplyChanged(thread=remark.id, reply=None), unedited)
    return sent


def _settle(session: Session, reviews: list[PostedReview], viewer: str) -> dict[str, str]:
    """Records each sent post that turns out to have arrived. Gives their addresses by key."""
    mine = (review for review in reviews if viewer in ("", review.author))
    arrived = {key: review.url for review in mine if (key := key_in(review.body))}
    for key, sent in known_pull(session).posts.items():
        if sent.url is None and key in arrived:
            _land(session, key, arrived[key])
    return arrived


def _land(session: Session, key: str, url: str) -> None:
    """An ask that was reworded after it was sent stays staged."""
    asks, sent = session.refresh().asks, known_pull(session).posts[key]
    posted = [ask for ask, text in sent.asks.items() if asks[ask].text == text]
    session.emit(PostLanded(key=key, url=url), AsksMarked(states=dict.fromkeys(posted, "posted")))


def _pull_now(session: Session, repository: Repository) -> PullRequest:
    """The reviewed pull request, or else the reviewed branch's open one."""
    review = session.review
    if review.target.kind == "pull":
        return read_head(session, forge_for(repository.root, known_pull(session)))
    request = pull_of(forge_for(repository.root), repository, review.branch)
    if request is None:
        raise RennetError(
            f"{one_line(review.branch)} has no open pull request. "
            "Open one with `rennet open-pr`, or review one with `rennet --pr N`."
        )
    session.emit(*pull_events(review, request))
    return request


def _reviewed_commit(session: Session, repository: Repository, now: PullRequest) -> str:
    """The commit of the pull request that the reviewed code is, or is built on."""
    pull, change = known_pull(session), session.review.latest.change
    fetch_pull(repository, pull)
    if session.review.target.kind == "pull":
        return pull.head
    own = repository.git("rev-list", now.head, f"^{now.base}").decode().split()
    shared = repository.git("merge-base", change.head or now.base, now.head, ok=(0, 1, 128))
    if (commit := shared.decode().strip()) in own:
        return commit
    if change.head_name != session.review.branch and change.head != repository.commit_id("HEAD"):
        raise RennetError(
            f"This review is not of pull request #{now.number}'s code. "
            f"Review that with `rennet --pr {now.number}`."
        )
    return now.head
