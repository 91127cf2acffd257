"""What a post will hold: the remarks that the reviewer sees and edits, and the review they make."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.asks import Ask, origin_of, other_places
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.boards.verdict import open_findings
from rennet_tui.review.change import is_notebook
from rennet_tui.review.errors import RennetError
from rennet_tui.review.fences import repair_fences
from rennet_tui.review.model import Frozen
from rennet_tui.review.pulls import Post, Pull, Stance
from rennet_tui.review.state import Review
from rennet_tui.review.text import defused, markdown_text, one_line
from rennet_tui.review.threads import MARKER, Spot, raised_in
from rennet_tui.review.wording.elements import finding_paragraphs
from rennet_tui.review.wording.markdown import code, proof_blocks

SUMMARY = "summary"
MARKER_CHARACTERS = 40
_HEADING = re.compile(r"^=== (\S+) .*===[ \t]*(?:\n|\Z)", re.MULTILINE)


class DiffRow(NamedTuple):
    """A row of a unified diff. A side that it is not on has the number of that side's next line."""

    sign: str
    old: int
    new: int


class Remark(Frozen, frozen=True):
    """One text in a post: the summary, an ask, a finding or a reply."""

    id: str
    """`summary`, or the id of the ask, finding or thread."""
    kind: Literal["summary", "ask", "finding", "reply"]
    offered: str
    """Its text before any edit in the preview."""
    text: str
    """An empty one is left out, and stays staged."""
    anchor: Anchor | None = None
    spot: Spot | None = None
    """Where it goes inline. An ask or a finding with none goes in the body."""
    rows: tuple[DiffRow, DiffRow] | None = None
    """The first and last rows of `spot`."""
    old_path: str | None = None
    """The earlier path of the file at `spot`, if it was renamed."""
    why: str = ""
    """Why it is not inline."""

    @property
    def markdown(self) -> str:
        """The text as it is posted. A suggestion works only inline, on the new side.

        In a notebook it would replace lines of JSON with bare code.
        """
        spot = self.spot
        applies = spot is not None and spot.side == "new" and not is_notebook(spot.path)
        return repair_fences(self.text, can_suggest=applies)

    @property
    def destination(self) -> str:
        if self.anchor is None:
            return "top of the body"
        if self.spot:
            path, side, line, end_line = self.spot
            place = Anchor(path=path, line=line, end_line=end_line).place
            return one_line(f"inline at {place}{' (old side)' * (side == 'old')}")
        if self.kind == "reply" and not self.anchor.path:
            return "reply to a general thread"
        where = "reply at" if self.kind == "reply" else "in the body, for"
        return one_line(f"{where} {self.anchor.place}{_bracketed(self.why)}")


class PendingReview(Frozen, frozen=True):
    """A review that is ready to be previewed, edited and posted."""

    pull: Pull
    viewer: str
    """Who is signed in. Empty for a token that belongs to no user."""
    commit: str
    merge_base: str
    """The other end of the diff that the forge shows for `commit`."""
    stance: Stance
    remarks: tuple[Remark, ...]
    staged: dict[str, str]
    """The open asks' texts by id, as they were when this was put together."""
    notes: tuple[str, ...] = ()
    """What the reviewer should know first, such as that the head has moved."""
    parts_before: int = 0
    """Where this is one part of a large post, how many parts go ahead of it."""
    more_follows: bool = False

    def said(self, *kinds: str) -> list[Remark]:
        """The remarks of these kinds that are not left out."""
        return [remark for remark in self.remarks if remark.kind in kinds and remark.text.strip()]

    @property
    def summary(self) -> str:
        return "".join(remark.text for remark in self.said("summary"))

    @property
    def inline(self) -> list[Remark]:
        return [remark for remark in self.said("ask", "finding") if remark.spot]

    @property
    def is_repeat(self) -> bool:
        """It has no ask or finding, and says nothing that the last post did not."""
        if self.said("ask", "finding") or not self.pull.landed:
            return False
        last = self.pull.landed[-1]
        same = (last.commit, last.stance) == (self.commit, self.stance)
        return same and self.summary in ("", last.summary)

    @property
    def has_review(self) -> bool:
        """False where only replies go out, or nothing."""
        is_blank = self.stance == "comment" and not self.said("summary", "ask", "finding")
        return not is_blank and not self.is_repeat

    @property
    def body(self) -> str:
        """The review's own text. It ends in the marker by which it is found on the forge."""
        return "\n\n".join([*self.paragraphs, f"<!-- rennet:{self.key} -->"])

    def comment(self, remark: Remark) -> str:
        """An inline comment's text. Its marker also links its thread to the ask."""
        return f"{remark.markdown}\n\n<!-- rennet:{self.key}:{remark.id} -->"

    @property
    def key(self) -> str:
        """A hash that identifies this post, the same from any process or machine."""
        inline = [(remark.spot, remark.text) for remark in self.inline]
        content = (self.viewer, self.commit, self.stance, self.paragraphs, inline)
        return hashlib.sha256(ascii((self.posts_before, content)).encode()).hexdigest()[:16]

    @property
    def posts_before(self) -> int:
        """How many reviews have been posted by the time that this one is sent."""
        return len(self.pull.landed) + self.parts_before

    @property
    def post(self) -> Post:
        return Post(
            key=self.key,
            commit=self.commit,
            stance=self.stance,
            summary=self.summary,
            asks={remark.id: self.staged[remark.id] for remark in self.said("ask")},
            findings=tuple(remark.id for remark in self.said("finding")),
            more_follows=self.more_follows,
        )

    def groups(self, most_inline: int, body_characters: int) -> list[list[Remark]]:
        """The remarks in order, in groups that each fit one review on a forge with these limits."""
        groups: list[list[Remark]] = [[]]
        for remark in (*self.said("ask", "finding"), *self.said("summary")):
            grown = self.replace(remarks=(*groups[-1], remark))
            characters = len("\n\n".join(grown.paragraphs)) + MARKER_CHARACTERS
            if groups[-1] and (len(grown.inline) > most_inline or characters > body_characters):
                groups.append([])
            groups[-1].append(remark)
        return groups

    def parts(self, groups: Sequence[Sequence[Remark]]) -> list["PendingReview"]:
        """A review for each group of remarks. The summary must be in the last.

        Only the last has the stance. So what is left after a failure part-way is a whole post
        again, and it splits into the same parts, with the same keys.
        """
        *first, last = (
            self.replace(remarks=tuple(g), parts_before=n) for n, g in enumerate(groups)
        )
        return [*(part.replace(stance="comment", more_follows=True) for part in first), last]

    def edited(self, texts: Mapping[str, str]) -> "PendingReview":
        remarks = (
            remark.replace(text=texts.get(remark.id, remark.text)) for remark in self.remarks
        )
        return self.replace(remarks=tuple(remarks))

    @property
    def paragraphs(self) -> list[str]:
        """The summary, then each ask or finding that is not inline, under its place."""
        moved = [
            f"{code(r.anchor.place)}{_bracketed(r.why)}:\n\n{r.markdown}"
            if r.anchor.path
            else r.markdown
            for r in self.said("ask", "finding")
            if r.anchor and not r.spot
        ]
        return [*(remark.markdown for remark in self.said("summary")), *moved]


def key_in(body: str) -> str | None:
    """The key of the post that a review or comment on the forge came from."""
    found = MARKER.search(body)
    return found["key"] if found else None


def within_limit(text: str, name: str, characters: int) -> str:
    """Returns `text`, or refuses it by its `name` if the forge would."""
    if len(text) > characters:
        raise RennetError(
            f"{name} has {len(text):,} characters, and the most is {characters:,}. "
            "Shorten it with --edit."
        )
    return text


def remarks_of(review: Review, pull: Pull, findings: bool) -> tuple[list[Remark], list[str]]:
    """The remarks to post, with the preview's edits but not yet placed, and notes on those left."""

    def remark(key: str, kind: str, text: str, anchor: Anchor | None = None) -> Remark:
        offered, edited = pull.edits.get(key, (text, text))
        now = edited if offered == text else text
        return Remark.model_validate(
            {"id": key, "kind": kind, "offered": text, "text": now, "anchor": anchor}
        )

    remarks, notes = [remark(SUMMARY, "summary", "")], []
    for ask in review.asks.values():
        if ask.is_open:
            text = _ask_text(ask, review)
            if ask.finding and (proof := list(_proof(review.latest.elements.get(ask.finding)))):
                text = "\n\n".join([repair_fences(text, can_suggest=True), *proof])
            remarks.append(remark(ask.id, "ask", text, ask.anchor))
    told = {ask.finding for ask in review.asks.values() if ask.state != "withdrawn"}
    told.update(finding for post in pull.landed for finding in post.findings)
    for finding in open_findings(review.latest, review.reading.dismissed) if findings else ():
        if finding.id in told or not finding.citations:
            continue
        if finding.stale:
            notes.append(f"{finding.id} is left out: it has not been rechecked on this code.")
            continue
        remarks.append(remark(finding.id, "finding", finding_text(finding), finding.citations[0]))
        if thread := raised_in(finding, pull):
            author = one_line(thread.comments[0].author)
            notes.append(f"{finding.id} may repeat a thread by {author}.")
    threads = pull.by_thread
    for key, reply in pull.replies.items():
        if key in threads:
            remarks.append(remark(key, "reply", reply.text, threads[key].anchor))
        else:
            notes.append(f"A reply is left out: its thread, {key}, has been deleted.")
    return remarks, notes


def finding_text(finding: Element) -> str:
    weight = ", ".join(filter(None, [finding.severity, "blocks" * finding.blocks]))
    title = f"**{markdown_text(finding.title)}**{_bracketed(weight)}"
    return "\n\n".join([title, *finding_paragraphs(finding, markdown_text), *_proof(finding)])


def _proof(finding: Element | None) -> Iterator[str]:
    """The finding's proof, if its script was run to a result on this very code."""
    if finding and finding.proof and finding.was_tried and not finding.proof.outdated:
        yield from proof_blocks(finding.proof)


def as_sheet(pending: PendingReview) -> str:
    """Every remark under its own heading, for a text editor."""
    guide = "Edit the text under each heading. An emptied remark is left out, and stays staged.\n"
    parts = (f"=== {r.id} · {r.destination} ===\n{r.text}\n" for r in pending.remarks)
    return "\n".join([guide, *parts])


def from_sheet(pending: PendingReview, sheet: str) -> PendingReview:
    """A remark whose heading was deleted is left out. One that was not touched stays verbatim."""
    before = {remark.id: remark.text for remark in pending.remarks}
    headings = [found for found in _HEADING.finditer(sheet) if found[1] in before]
    if not headings:
        raise RennetError("The edited text has no `=== … ===` heading left, so nothing was posted.")
    texts = dict.fromkeys(before, "")
    for heading, following in zip(headings, [*headings[1:], None], strict=True):
        text = sheet[heading.end() : following.start() if following else None].strip("\n")
        was = before[heading[1]]
        texts[heading[1]] = was if text.splitlines() == was.strip("\r\n").splitlines() else text
    return pending.edited(texts)


def _bracketed(note: str) -> str:
    return f" ({note})" if note else ""


def _ask_text(ask: Ask, review: Review) -> str:
    """The ask as typed, with mentions broken in any words that it took from a model."""
    origins = (generation.elements.get(ask.finding or "") for generation in review.generations)
    written: list[str] = []
    for one in filter(None, origins):
        written += [one.title, one.text, one.fix, one.test, *one.steps, *one.alternatives]
    for question in review.reading.questions.values():
        quoted = [line for line in (question.text, *question.answer.split("\n")) if line.strip()]
        written += [question.answer] if any(line in ask.text for line in quoted) else []
    return "\n\n".join([defused(ask.text, "\n".join(written)), *_rest_of_finding(ask, review)])


def _rest_of_finding(ask: Ask, review: Review) -> Iterator[str]:
    """The problem, fix and places of an ask's finding, as far as the ask's own text lacks them."""
    finding = origin_of(ask, review.generations)
    if finding is None or finding.kind != "bug":
        return
    if finding.title not in ask.text:
        yield f"**{markdown_text(finding.title)}**"
    said = {part: "" for part in ("text", "fix", "test") if getattr(finding, part) in ask.text}
    yield from finding_paragraphs(finding.replace(**said), markdown_text)
    if others := other_places(ask, review.latest):
        yield f"Also at {', '.join(code(other.place) for other in others)}."
