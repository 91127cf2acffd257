"""Asks: what the reviewer wants changed or answered."""

from typing import Literal

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards.generations import GenerationStarted
from rennet_tui.review.model import Event, Frozen

AskState = Literal["staged", "addressed", "partial", "untouched", "posted", "withdrawn"]


class Ask(Frozen, frozen=True):
    """Something that the reviewer wants changed or answered, at a place in the code."""

    id: str
    text: str
    anchor: Anchor
    finding: str | None = None
    """The id of the finding, or other element, that the ask was made from."""
    state: AskState = "staged"

    @property
    def is_open(self) -> bool:
        """Whether the ask goes into the next round or post."""
        return self.state in ("staged", "partial", "untouched")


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


def fold_asks(asks: dict[str, Ask], event: Event) -> dict[str, Ask]:
    match event:
        case AskAdded():
            key = f"A{len(asks) + 1}"
            ask = Ask(id=key, text=event.text, anchor=event.anchor, finding=event.finding)
            return {**asks, key: ask}
        case AskEdited() if event.ask in asks:
            return {**asks, event.ask: asks[event.ask].replace(text=event.text)}
        case AsksMarked():
            return {
                key: ask.replace(state=event.states.get(key, ask.state))
                for key, ask in asks.items()
            }
        case GenerationStarted():
            moved = event.moved_asks
            return {
                key: ask.replace(anchor=moved.get(key, ask.anchor)) for key, ask in asks.items()
            }
    return asks
