"""Starts a review's next generation, on a new capture of its target."""

from functools import cache, partial

from rennet_tui.changes.capture import Capture
from rennet_tui.engine.claims import BusyError, claim
from rennet_tui.engine.session import Session
from rennet_tui.review.anchors import relocated
from rennet_tui.review.carry import first_boards, same_hunks
from rennet_tui.review.change import Change
from rennet_tui.review.generations import GenerationStarted
from rennet_tui.review.reading import HunksViewed
from rennet_tui.review.state import Review

CLAIM_PATIENCE_SECONDS = 0.2
CLAIM_TRIES = 25


def holds(session: Session, captured: Capture) -> bool:
    return bool(session.review.generations) and session.review.latest.change == captured.change


def advance(session: Session, captured: Capture, fresh: bool = False) -> None:
    """Another process may be opening the same change: then its generation serves both."""
    for tries_left in reversed(range(CLAIM_TRIES)):
        if not fresh and holds(session, captured):
            session.trees[session.review.latest.number] = captured.tree
            return
        try:
            with claim(session, CLAIM_PATIENCE_SECONDS):
                start_generation(session, captured, fresh)
                return
        except BusyError:
            if not tries_left:
                raise
            session.refresh()


def start_generation(session: Session, captured: Capture, fresh: bool = False) -> None:
    """Starts one unless the latest holds this very change. The caller has the claim."""
    if fresh or not holds(session, captured):
        # Only a first draft of committed work is sure to follow, and to store them as it runs.
        if captured.change.uncommitted or session.review.generations or not captured.change.sent:
            session.keep_files(captured.tree)
        started = next_generation(session, captured, fresh)
        cited = [c for b in started.boards.values() for e in b.elements for c in e.citations]
        session.keep_cited([*cited, *started.moved_asks.values()], captured.tree)
        session.trees[len(session.review.generations) + 1] = captured.tree
        session.emit(*_unviewed(session.review, captured.change), started)


def next_generation(session: Session, captured: Capture, fresh: bool) -> GenerationStarted:
    from rennet_tui.changes.rules import rule_elements

    review, change = session.review, captured.change
    before = review.latest.change if review.generations else Change()
    relocate = partial(relocated, before=before, after=change, lines=cache(captured.tree.lines))
    threads = review.pull.threads if review.pull else ()
    return GenerationStarted(
        change=change,
        boards=first_boards(review, change, rule_elements(change), relocate, fresh),
        moved_asks={key: relocate(ask.anchor) for key, ask in review.asks.items()},
        moved_threads={thread.id: relocate(thread.anchor) for thread in threads},
    )


def _unviewed(review: Review, change: Change) -> list[HunksViewed]:
    """A hunk whose lines were only moved keeps its id, but has to be read again."""
    if not review.reading.viewed:
        return []
    before = review.latest.change
    both = review.reading.viewed.intersection(before.by_hunk, change.by_hunk)
    moved = both - same_hunks(before, change)
    return [HunksViewed(hunks=tuple(sorted(moved)), viewed=False)] if moved else []
