"""Asks: what the reviewer wants changed or answered."""

from collections.abc import Sequence
from typing import Literal

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.boards.generations import Generation, GenerationStarted
from rennet_tui.review.model import Event, Frozen
from rennet_tui.review.reports import ReportRow

AskState = Literal["staged", "addressed", "partial", "untouched", "posted", "withdrawn"]


class Ask(Frozen, frozen=True):
    """Something that the reviewer wants changed or answered, at a place or in the whole change."""

    id: str
    text: str
    anchor: Anchor
    finding: str | None = None
    """The id of the finding, or other element, that the ask was made from."""
    state: AskState = "staged"
    posted: bool = False
    """It is on the pull request, whatever a report has made of it since."""
    written: int = 1
    """The generation that it was written or reopened on. All edits since then count towards it."""
    ruling: ReportRow | None = None
    """What a model last made of it, for as long as the edits that this cites stand."""

    @property
    def is_open(self) -> bool:
        """Whether the ask goes into the next round or post."""
        return self.is_unsettled and not self.posted

    @property
    def is_unsettled(self) -> bool:
        """Whether the code still has to answer it, be it staged or posted."""
        return self.state not in ("addressed", "withdrawn")

    @property
    def unjudged_state(self) -> AskState:
        """The state that it has while no ruling stands."""
        return "posted" if self.posted else "staged"


class AskAdded(Event, frozen=True):
    """An ask was staged. Its id comes from the log's order, so two processes never share one."""

    text: str
    anchor: Anchor
    finding: str | None = None


class AskEdited(Event, frozen=True):
    ask: str
    text: str


class AsksMarked(Event, frozen=True):
    """Asks were withdrawn, restored, judged or posted."""

    states: dict[str, AskState]
    rulings: dict[str, ReportRow | None] = {}  # noqa: RUF012
    """New rulings for some of those asks. None takes a ruling away."""


class AsksReopened(Event, frozen=True):
    """The reviewer says that the code as it stands does not answer these asks."""

    asks: tuple[str, ...]


def origin_of(ask: Ask, generations: Sequence[Generation]) -> Element | None:
    """The latest version of the finding, or other element, that an ask was made from."""
    versions = (each.elements.get(ask.finding or "") for each in reversed(generations))
    return next(filter(None, versions), None)


def other_places(ask: Ask, latest: Generation) -> list[Anchor]:
    """The places of an ask's finding, apart from the one that the ask is on."""
    finding = latest.elements.get(ask.finding or "")
    cited = finding.live_citations if finding and finding.kind == "bug" else ()
    places = {(cite.place, cite.side): cite for cite in cited}
    places.pop((ask.anchor.place, ask.anchor.side), None)
    return list(places.values())


def has_fixed_finding(ask: Ask, latest: Generation) -> bool:
    """Whether Flagged, or a proof, says that the finding which an ask came from is fixed."""
    if (finding := latest.elements.get(ask.finding or "")) is None:
        return False
    is_ruled_fixed = finding.ruling is not None and finding.ruling.outcome == "fixed"
    return is_ruled_fixed or (finding.proof is not None and finding.proof.passes)


def fold_asks(asks: dict[str, Ask], event: Event, generation: int) -> dict[str, Ask]:
    """The asks after an event. `generation` is the number of the latest generation."""
    match event:
        case AskAdded():
            key = f"A{len(asks) + 1}"
            return {**asks, key: Ask(id=key, written=generation, **dict(event))}
        case AskEdited() if event.ask in asks:
            return {**asks, event.ask: asks[event.ask].replace(text=event.text, ruling=None)}
        case AsksMarked():
            return asks | {
                key: ask.replace(
                    state=state,
                    posted=ask.posted or state == "posted",
                    ruling=event.rulings.get(key, ask.ruling),
                )
                for key, state in event.states.items()
                if (ask := asks.get(key))
            }
        case AsksReopened():
            return asks | {
                ask.id: ask.replace(state=ask.unjudged_state, ruling=None, written=generation)
                for ask in map(asks.__getitem__, event.asks)
            }
        case GenerationStarted():
            moved = event.moved_asks
            return {
                key: ask.replace(anchor=moved.get(key, ask.anchor)) for key, ask in asks.items()
            }
    return asks
