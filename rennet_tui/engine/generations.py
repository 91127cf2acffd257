"""Starts a review's next generation, on a new capture of its target."""

from collections.abc import Callable
from functools import cache, partial

from rennet_tui.changes.capture import Capture
from rennet_tui.changes.rules.findings import rule_elements
from rennet_tui.changes.tree.lookups import Lookups
from rennet_tui.changes.tree.reader import Tree
from rennet_tui.engine.between_generations import carry_viewed_lines, lapsed_rulings, later_paths
from rennet_tui.engine.dismissals.applying import apply_dismissals
from rennet_tui.engine.dismissals.finding_again import with_dismissed_findings
from rennet_tui.engine.lapsing import hunks_to_deepen, lapses, lookups_on, with_current_fingerprints
from rennet_tui.engine.locks import BusyError, lock_review
from rennet_tui.engine.reuse import copy_failed_checks, with_reused_boards
from rennet_tui.engine.session import Session
from rennet_tui.review.anchors import Anchor, relocated
from rennet_tui.review.boards.generations import GenerationStarted
from rennet_tui.review.carry import Lapses, first_boards, same_hunks
from rennet_tui.review.change import Change, Giver, Statement
from rennet_tui.review.reading import HunksViewed
from rennet_tui.review.state import Review

LOCK_WAIT_SECONDS = 0.2
LOCK_TRIES = 25
INTENT_SOURCES: dict[Giver, str] = {
    "human": "the task, as the reviewer gave it",
    "agent": "the task, as the author's agent gave it",
}


def with_intent(session: Session, captured: Capture) -> Capture:
    """Returns the capture with the user's or agent's stated intent put before its own."""
    given = [
        Statement(source=source, text=text, given_by=by)
        for by, source in INTENT_SOURCES.items()
        if (text := session.review.intent.get(by))
    ]
    intent = (*given, *(said for said in captured.change.intent if not said.given_by))
    if intent == captured.change.intent:
        return captured
    change = captured.change.replace(intent=intent)
    tree = Tree(change, captured.tree.repository, session.store.blob, captured.tree.exclude)
    return captured._replace(change=change, tree=tree)


def is_up_to_date(session: Session, captured: Capture) -> bool:
    """Whether the latest generation is of exactly this change, so that no new one is needed.

    An older Rennet carried Flagged's work forward with no record of the code that it rested on.
    Such a generation is not up to date, so that the work is done again.
    """
    if not session.review.generations:
        return False
    latest = session.review.latest
    if latest.change != captured.change.replace(base_reason=latest.change.base_reason):
        return False
    if hunks_to_deepen(session):
        return False
    flagged = latest.boards["flagged"]
    return latest.number == 1 or bool(flagged.passes) or not flagged.covered


def ensure_generation(session: Session, captured: Capture, fresh: bool = False) -> None:
    """Takes the review's lock and starts a generation of this change, unless there is one.

    If another process is opening the same change, this waits for its generation and uses that.
    """
    captured = with_intent(session, captured)
    for tries_left in reversed(range(LOCK_TRIES)):
        if not fresh and is_up_to_date(session, captured):
            session.trees[session.review.latest.number] = captured.tree
            apply_dismissals(session)
            copy_failed_checks(session)
            return
        try:
            with lock_review(session, LOCK_WAIT_SECONDS):
                start_generation(session, captured, fresh)
                return
        except BusyError:
            if not tries_left:
                raise
            session.refresh()


def start_generation(session: Session, captured: Capture, fresh: bool = False) -> None:
    """Starts a generation of this change, unless there is one. The caller holds the lock."""
    captured = with_intent(session, captured)
    if fresh or not is_up_to_date(session, captured):
        # For a first review of committed work, drafting is sure to follow and stores the files.
        if captured.change.uncommitted or session.review.generations or not captured.change.sent:
            session.keep_files(captured.tree)
        if session.review.generations:
            session.keep_files(session.tree())  # in case that drafting never came
        with lookups_on(session, captured.tree) as lookups:
            started = next_generation(session, captured, fresh, lookups)
        if any(board.reused_from for board in started.boards.values()):
            session.keep_files(captured.tree)  # there may be no drafting left to do it
        cited = [c for b in started.boards.values() for e in b.elements for c in e.citations]
        session.keep_cited([*cited, *started.moved_asks.values()], captured.tree)
        session.trees[len(session.review.generations) + 1] = captured.tree
        session.keep_cited(_files_that_left(session.review, captured.change), captured.tree)
        emit_generation(session, started)
        copy_failed_checks(session)


def emit_generation(session: Session, started: GenerationStarted) -> None:
    """Stores a new generation, and brings the viewed marks and the asks' rulings up to date."""
    review = session.emit(*_unviewed(session.review, started.change), started)
    apply_dismissals(session)
    if len(review.generations) > 1:
        carry_viewed_lines(session)
        session.emit(*lapsed_rulings(session))


def next_generation(
    session: Session, captured: Capture, fresh: bool, lookups: Lookups | None = None
) -> GenerationStarted:
    """Builds the event that would start a generation of this change, and stores nothing.

    A caller that will emit it passes `lookups` from `lookups_on`, which stores their results.
    """
    lookups = lookups or Lookups(captured.tree, session.store.blob)
    review, change = session.review, captured.change
    relocate = relocator(session, captured)
    threads = review.pull.threads if review.pull else ()
    lapsed = lapses(session, captured.tree, lookups) if review.generations else Lapses()
    fingerprint = partial(with_current_fingerprints, session, lookups)
    by_rule = rule_elements(change)
    started = GenerationStarted(
        change=change,
        boards=first_boards(review, change, by_rule, relocate, fingerprint, lapsed, fresh),
        moved_asks=moved_asks(session, captured),
        moved_threads={thread.id: relocate(thread.anchor) for thread in threads},
    )
    if not fresh:
        started = with_reused_boards(session, started, lookups)
    return with_dismissed_findings(session, started, captured.tree, lookups)


def moved_asks(session: Session, captured: Capture) -> dict[str, Anchor]:
    """Each ask's anchor, by id, moved to where its code is in this capture."""
    relocate = relocator(session, captured)
    return {key: relocate(ask.anchor) for key, ask in session.review.asks.items()}


def _files_that_left(review: Review, change: Change) -> list[Anchor]:
    """If the base has moved, an anchor for each file of the earlier generations.

    Diffing against those generations needs the files' text on the new base.
    """
    if not review.generations or review.latest.change.base == change.base:
        return []
    earlier = (file for one in review.generations for file in one.change.files)
    return [Anchor(path=path) for path in {file.base_path for file in earlier}]


def relocator(session: Session, captured: Capture) -> Callable[[Anchor], Anchor]:
    """Gives a function that moves an anchor of the latest generation to this capture."""
    review = session.review
    before = review.latest.change if review.generations else Change()
    lines = cache(captured.tree.lines)
    move = partial(relocated, before=before, after=captured.change, lines=lines)
    paths = cache(partial(later_paths, session, captured.tree))

    def relocate(anchor: Anchor) -> Anchor:
        moved = move(anchor)
        # Neither diff shows a rename of a new file, or one that a rebase or merge brought in.
        if moved.lost and anchor.path in before.by_path and not lines(moved.path, "new"):
            return move(anchor.replace(path=paths().get(anchor.path, anchor.path)))
        return moved

    return relocate


def _unviewed(review: Review, change: Change) -> list[HunksViewed]:
    """The event, if one is needed, that unmarks viewed hunks whose lines have moved elsewhere."""
    if not review.reading.viewed:
        return []
    before = review.latest.change
    both = review.reading.viewed.intersection(before.by_hunk, change.by_hunk)
    moved = both - same_hunks(before, change)
    return [HunksViewed(hunks=tuple(sorted(moved)), viewed=False)] if moved else []
