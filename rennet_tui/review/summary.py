"""One stored review's row in `rennet list`, which is kept so that listing opens no review."""

from rennet_tui.review.boards.verdict import verdict_of
from rennet_tui.review.model import Frozen
from rennet_tui.review.state import Review


class Summary(Frozen, frozen=True):
    id: str
    root: str
    branch: str
    title: str
    at: float
    """When the review was last worked on, in seconds since the epoch."""
    generation: int
    files: int
    verdict: str
    open_asks: int


def summarize(review: Review, at: float) -> Summary:
    latest = review.latest
    return Summary(
        id=review.id,
        root=review.root,
        branch=review.branch,
        title=latest.change.title,
        at=at,
        generation=latest.number,
        files=len(latest.change.files),
        verdict=verdict_of(latest, review.reading.dismissed).name,
        open_asks=sum(ask.is_open for ask in review.asks.values()),
    )
