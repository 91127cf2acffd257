"""Dismissals that outlast their review: the user's own, and those that the team shares."""

import re
from contextlib import suppress
from hashlib import blake2b
from typing import Literal

from pydantic import ValidationError

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards.elements import Element, Severity
from rennet_tui.review.change import Side
from rennet_tui.review.model import Event, Frozen
from rennet_tui.review.policy import DISMISSAL_MARK, REVIEW_FILE
from rennet_tui.review.text import one_line

ID_DIGITS = 8
SHARED_NOTE = f"Written into {REVIEW_FILE}. It counts for the team once that is merged."
UNSHARED_NOTE = f"Taken out of {REVIEW_FILE}. It stops counting for the team once that is merged."


class Place(Frozen, frozen=True):
    """A place that a dismissed finding cites, in a form that quotes no code."""

    path: str
    side: Side = "new"
    line: str = ""
    """A digest of the cited line's text. Empty where a whole hunk or file is meant."""
    hunk: str = ""
    """The id of the hunk, where all of it is meant."""


class LastingDismissal(Frozen, frozen=True):
    """A dismissal, with all that is needed to know its finding again in another review."""

    title: str
    reason: str = ""
    places: tuple[Place, ...]
    fingerprints: tuple[str, ...]
    """Digests of the code that the finding was about. The dismissal holds only on that code."""
    severity: Severity | None = None
    blocks: bool = False
    origin: Literal["model", "rule"] = "model"
    steps: tuple[str, ...] = ()
    """With `fix`, what to show if the finding counts again. They are not shared with the team."""
    fix: str = ""

    @property
    def id(self) -> str:
        parts = [self.title.casefold(), *self.fingerprints]
        return text_digest("\n".join(parts))[:ID_DIGITS]

    @property
    def path(self) -> str:
        return self.places[0].path if self.places else ""

    def as_finding(self, citations: tuple[Anchor, ...] = ()) -> Element:
        fields = self.model_dump(exclude={"reason", "places"})
        return Element(id="", kind="bug", citations=citations, age="carried", **fields)

    def covers(self, finding: Element) -> bool:
        """Whether the finding is the dismissed one, on the same code and no more severe."""
        is_same = (finding.origin, _title(finding).casefold()) == (
            self.origin,
            self.title.casefold(),
        )
        is_same = is_same and any(cite.path == self.path for cite in finding.citations)
        return is_same and bool(finding.fingerprints) and finding.is_within(self.as_finding())

    def shared_line(self) -> str:
        """The dismissal as a list item for `REVIEW.md`, with its data in an HTML comment."""
        data = self.model_dump_json(exclude_defaults=True, exclude={"reason", "steps", "fix"})
        data = data.replace("<", "\\u003c").replace(">", "\\u003e")
        heading, reason = _escaped(f"{self.path}: {self.title}"), _escaped(self.reason)
        return f"- **{heading}** {reason} {DISMISSAL_MARK}{data} -->"


class DismissalKept(Event, frozen=True):
    """The user made or withdrew a lasting dismissal. It is stored outside any review."""

    repository: str
    id: str
    dismissal: LastingDismissal | None
    """None once it is withdrawn."""

    @property
    def slot(self) -> str:
        return f"{self.repository}:dismissal:{self.id}"


class CommandAccepted(Event, frozen=True):
    """The user let a repository's check command run. It is stored outside any review."""

    repository: str
    digest: str

    @property
    def slot(self) -> str:
        return f"{self.repository}:command"


def lasting(finding: Element, reason: str) -> LastingDismissal | None:
    """Makes a dismissal of this finding that other reviews can apply. None if its code is gone."""
    if not finding.live_citations or not finding.fingerprints:
        return None
    places = (
        Place(path=cite.path, side=cite.side, line=text_digest(cite.code))
        if cite.code is not None
        else Place(path=cite.path, side=cite.side, hunk=cite.hunk or "")
        for cite in finding.live_citations
    )
    return LastingDismissal(
        title=_title(finding),
        reason=reason,
        places=tuple(places)[: 1 if finding.origin == "rule" else None],
        fingerprints=tuple(sorted(finding.fingerprints)),
        **finding.model_dump(include={"severity", "blocks", "origin", "steps", "fix"}),
    )


def parse_shared(line: str) -> LastingDismissal | None:
    """Reads a line of `REVIEW.md`, whose reason people may have reworded. None if it is damaged."""
    text, _, comment = line.partition(DISMISSAL_MARK)
    reason = re.sub(r"^\s*[-*+] +(?:\*\*(?:\\.|[^\\*])*\*\*)?", "", text).strip()
    with suppress(ValidationError):
        found = LastingDismissal.model_validate_json(comment.partition("-->")[0])
        return found.replace(reason=re.sub(r"\\([^\w\s]|_)", r"\1", reason))
    return None


def text_digest(text: str) -> str:
    return blake2b(text.encode("utf-8", "replace"), digest_size=6).hexdigest()


def _title(finding: Element) -> str:
    return one_line(finding.title)


def _escaped(text: str) -> str:
    """One line in which no Markdown, HTML or `@import` takes effect."""
    return re.sub(r"[\\`*_\[\]<>@!&~]", r"\\\g<0>", one_line(text))
