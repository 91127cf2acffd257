"""What the reviewer leaves as they read: viewed marks, dismissals, half-typed text, questions."""

from collections.abc import Sequence
from typing import Literal

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.asks import AskState
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.boards.generations import ElementsAccepted, Generation, GenerationStarted
from rennet_tui.review.model import Event, Frozen


class Draft(Frozen, frozen=True):
    """Text that the reviewer has typed in an editor and not yet submitted."""

    purpose: Literal["ask", "question", "reply", "order", "description", "intent"] = "ask"
    text: str
    anchor: Anchor
    subject: str | None = None
    """The id of the ask being edited, or of the finding or thread being answered."""


class Question(Frozen, frozen=True):
    """A question that the reviewer put to a model about a place in the code, and its answer."""

    id: str
    text: str
    anchor: Anchor
    generation: int
    answer: str = ""
    state: Literal["answering", "answered", "failed"] = "answering"
    reason: str = ""


class Dismissal(Frozen, frozen=True):
    """The reviewer's decision that a finding does not count, with their reason."""

    reason: str
    finding: Element | None
    """The finding as it was when it was dismissed."""
    generation: int = 0
    lasting: str = ""
    """The id of its `LastingDismissal`. If that is withdrawn, so is this."""
    withdrew: dict[str, AskState] = {}  # noqa: RUF012
    """The asks that were withdrawn with the finding, each with the state that it had."""

    def covers(self, now: Element | None) -> bool:
        """Whether the dismissal holds for the finding as it is `now`: same code, and no graver."""
        return self.finding is None or now is None or now.is_within(self.finding)


class Position(Frozen, frozen=True):
    """Where the reviewer was on the screen."""

    tab: str
    item: str | None
    """The id of what the tab's cursor was on."""
    in_diff: bool
    anchor: Anchor


class Reading(Frozen, frozen=True):
    """All that the reviewer has marked, dismissed, typed and questioned in a review."""

    viewed: frozenset[str] = frozenset()
    """The ids of the hunks marked as viewed. An edited hunk gets a new id, so it is unviewed."""
    lines_left: dict[str, tuple[int, ...]] = {}  # noqa: RUF012
    """For each hunk that was edited after it was viewed, the indexes of the lines left to read."""
    seen: frozenset[int] = frozenset()
    """The generations that have been on screen."""
    dismissed: dict[str, str] = {}  # noqa: RUF012
    """The reason, which may be empty, for each finding whose dismissal holds now."""
    dismissals: dict[str, Dismissal] = {}  # noqa: RUF012
    """Every dismissal by finding id, even a lapsed one, which holds again if its code returns."""
    restored: frozenset[str] = frozenset()
    """The findings that the reviewer brought back. No dismissal from elsewhere applies to them."""
    position: Position | None = None
    draft: Draft | None = None
    questions: dict[str, Question] = {}  # noqa: RUF012


class HunksViewed(Event, frozen=True):
    hunks: tuple[str, ...]
    viewed: bool = True


class LinesLeft(Event, frozen=True):
    """Replaces `Reading.lines_left`, for a new generation."""

    lines: dict[str, tuple[int, ...]]


class GenerationSeen(Event, frozen=True):
    generation: int


class PositionSaved(Event, frozen=True):
    position: Position

    @property
    def slot(self) -> str:
        return "position"


class FindingDismissed(Event, frozen=True):
    finding: str
    reason: str = ""
    lasting: str = ""
    withdrew: dict[str, AskState] = {}  # noqa: RUF012


class FindingRestored(Event, frozen=True):
    finding: str
    by_user: bool = True
    """False where it follows from a withdrawal that was made outside this review."""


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


def fold_reading(reading: Reading, event: Event, generations: Sequence[Generation]) -> Reading:
    """The reading state after an event. `generations` must already have that event applied."""
    match event:
        case HunksViewed(viewed=True):
            return reading.replace(viewed=reading.viewed.union(event.hunks))
        case HunksViewed():
            return reading.replace(viewed=reading.viewed.difference(event.hunks))
        case LinesLeft():
            return reading.replace(lines_left=event.lines)
        case GenerationSeen():
            return reading.replace(seen=reading.seen | {event.generation})
        case FindingDismissed():
            earlier = reading.dismissals.get(event.finding)
            withdrew = (earlier.withdrew if earlier else {}) | event.withdrew
            dismissal = Dismissal(
                reason=event.reason, finding=None, lasting=event.lasting, withdrew=withdrew
            )
            for one in generations:
                if finding := one.elements.get(event.finding):
                    dismissal = dismissal.replace(finding=finding, generation=one.number)
            dismissals = {**reading.dismissals, event.finding: dismissal}
            reading = reading.replace(restored=reading.restored - {event.finding})
            return _with_dismissals(reading, dismissals, generations)
        case FindingRestored():
            rest = {key: one for key, one in reading.dismissals.items() if key != event.finding}
            if event.by_user:
                reading = reading.replace(restored=reading.restored | {event.finding})
            return _with_dismissals(reading, rest, generations)
        case GenerationStarted() | ElementsAccepted() if reading.dismissals:
            return _with_dismissals(reading, reading.dismissals, generations)
        case PositionSaved():
            return reading.replace(position=event.position)
        case DraftSaved():
            return reading.replace(draft=event.draft)
        case QuestionUpdated():
            return reading.replace(
                questions={**reading.questions, event.question.id: event.question}
            )
    return reading


def _with_dismissals(
    reading: Reading, dismissals: dict[str, Dismissal], generations: Sequence[Generation]
) -> Reading:
    now = generations[-1].elements if generations else {}
    held = {key: one.reason for key, one in dismissals.items() if one.covers(now.get(key))}
    if dismissals is reading.dismissals and held == reading.dismissed:
        return reading
    return reading.replace(dismissals=dismissals, dismissed=held)
