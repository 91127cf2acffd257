"""What the reviewer leaves as they read: viewed marks, dismissals, half-typed text, questions."""

from typing import Literal

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.model import Event, Frozen


class Draft(Frozen, frozen=True):
    """Text in an editor that has not been saved."""

    purpose: Literal["ask", "question", "reply", "order", "description"] = "ask"
    text: str
    anchor: Anchor
    subject: str | None = None
    """The id of the ask being edited, or of the finding or thread being answered."""


class Question(Frozen, frozen=True):
    id: str
    text: str
    anchor: Anchor
    generation: int
    answer: str = ""
    state: Literal["answering", "answered", "failed"] = "answering"
    reason: str = ""


class Reading(Frozen, frozen=True):
    viewed: frozenset[str] = frozenset()
    """Hunk ids. They come from content, so changed code comes back unviewed."""
    dismissed: dict[str, str] = {}  # noqa: RUF012
    """The reason, which may be empty, by element id."""
    draft: Draft | None = None
    questions: dict[str, Question] = {}  # noqa: RUF012


class HunksViewed(Event, frozen=True):
    hunks: tuple[str, ...]
    viewed: bool = True


class FindingDismissed(Event, frozen=True):
    finding: str
    reason: str = ""


class FindingRestored(Event, frozen=True):
    finding: str


class DraftSaved(Event, frozen=True):
    draft: Draft | None

    @property
    def slot(self) -> str:
        return "draft"


class QuestionUpdated(Event, frozen=True):
    question: Question

    @property
    def slot(self) -> str:
        return f"question:{self.question.id}"


def fold_reading(reading: Reading, event: Event) -> Reading:
    match event:
        case HunksViewed(viewed=True):
            return reading.but(viewed=reading.viewed.union(event.hunks))
        case HunksViewed():
            return reading.but(viewed=reading.viewed.difference(event.hunks))
        case FindingDismissed():
            return reading.but(dismissed={**reading.dismissed, event.finding: event.reason})
        case FindingRestored():
            rest = {key: why for key, why in reading.dismissed.items() if key != event.finding}
            return reading.but(dismissed=rest)
        case DraftSaved():
            return reading.but(draft=event.draft)
        case QuestionUpdated():
            return reading.but(questions={**reading.questions, event.question.id: event.question})
    return reading
