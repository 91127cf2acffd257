"""What the author's coding agent has done in a review: asked for it, and disputed findings."""

from collections.abc import Sequence

from rennet_tui.review.boards.elements import Element
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.model import Event, Frozen
from rennet_tui.review.reading import Dismissal


class AgentNotes(Frozen, frozen=True):
    """Which generation the coding agent last had reviewed, and which findings it disputes."""

    reviewed: int = 0
    """The number of the last generation that the agent asked for."""
    disputes: dict[str, Dismissal] = {}  # noqa: RUF012
    """The agent's objections, by finding id. They are stored as dismissals, but dismiss nothing."""

    def dispute_of(self, finding: Element) -> str:
        """Why the agent says that the finding is wrong. Empty once that code has changed."""
        dispute = self.disputes.get(finding.id)
        return dispute.reason if dispute and dispute.covers(finding) else ""


class AgentReviewed(Event, frozen=True):
    generation: int


class FindingDisputed(Event, frozen=True):
    finding: str
    reason: str


def fold_agent(notes: AgentNotes, event: Event, generations: Sequence[Generation]) -> AgentNotes:
    match event:
        case AgentReviewed():
            return notes.replace(reviewed=event.generation)
        case FindingDisputed() if generations and event.finding in generations[-1].elements:
            dispute = Dismissal(
                reason=event.reason, finding=generations[-1].elements[event.finding]
            )
            return notes.replace(disputes={**notes.disputes, event.finding: dispute})
    return notes
