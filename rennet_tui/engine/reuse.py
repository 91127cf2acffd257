"""Takes over boards from another review of the very same code, such as a pull request's branch.

The boards are copied, so either review can be deleted. A failed check comes too. Asks, rounds and
marks stay behind.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b

from rennet_tui.changes.tree.lookups import Lookups
from rennet_tui.engine.session import Session
from rennet_tui.review.boards.elements import Board, Element, Lens
from rennet_tui.review.boards.evidence import EvidenceAdded
from rennet_tui.review.boards.generations import Generation, GenerationStarted
from rennet_tui.review.boards.numbering import Numbering
from rennet_tui.review.carry import can_reuse
from rennet_tui.review.change import Change
from rennet_tui.review.errors import RennetError
from rennet_tui.review.settings import Settings
from rennet_tui.review.state import Review, check_runs
from rennet_tui.seats.prompts import prompts_digest

MOST_REVIEWS = 5
"""How many other reviews of the same code are looked at, newest first."""


def drafter_of(settings: Settings, lens: Lens) -> str:
    """A digest of all that decides how a lens is drafted: models, efforts, tools and prompts."""
    verifier = lens == "flagged" and settings.verify and settings.member("verifier")
    how = (settings.member(lens), verifier, settings.investigate, prompts_digest())
    return blake2b(repr(how).encode(), digest_size=6).hexdigest()


def with_reused_boards(
    session: Session, started: GenerationStarted, lookups: Lookups
) -> GenerationStarted:
    """Replaces each board that needs drafting with a finished one from another review, if any."""
    boards, settings = dict(started.boards), session.settings
    # Findings that this review already has must be rechecked, and never replaced.
    wanted = [
        lens
        for lens, board in boards.items()
        if board.due and settings.drafts(lens)
        if not any(e.kind == "bug" and e.origin == "model" for e in board.elements)
    ]
    for other, source in _reviews_of_same_code(session, started.change) if wanted else ():
        for lens in wanted:
            board = source.boards[lens]
            if (
                boards[lens].due
                and board.drafters == {drafter_of(settings, lens)}
                and can_reuse(lens, source, started.change)
                and (lens != "flagged" or _can_reuse_findings(board, settings, lookups))
            ):
                own = Generation(number=0, change=started.change, boards=boards)
                elements = _adopted(lens, board, own, session.review.generations)
                boards[lens] = board.replace(elements=elements, reused_from=other.id)
    return started.replace(boards=boards)


def copy_failed_checks(session: Session) -> None:
    """Takes over the checks that failed on this very code in another review, unless run here."""
    latest = session.review.latest
    has_check = session.settings.check_command or latest.change.policy.team.check_command
    for other, _ in _reviews_of_same_code(session, latest.change) if has_check else ():
        ran_here = check_runs(session.review, latest.change)
        for command, ran in check_runs(other, latest.change).items():
            if ran.exit_code and command not in ran_here:
                session.emit(EvidenceAdded(evidence=ran.replace(generation=latest.number)))


def _reviews_of_same_code(session: Session, change: Change) -> Iterator[tuple[Review, Generation]]:
    """Yields each other review of exactly this diff, with its last generation that has it."""
    others = (key for key in session.store.reviews_with(change) if key != session.review.id)
    for _, review_id in zip(range(MOST_REVIEWS), others, strict=False):
        other = Review(id=review_id)
        with suppress(RennetError):  # one that cannot be read must not hold up this review
            other = Session(review_id, session.store, session.settings).review
        if same := [one for one in other.generations if one.change.files == change.files]:
            yield other, same[-1]


def _can_reuse_findings(board: Board, settings: Settings, lookups: Lookups) -> bool:
    """Whether a Flagged board meets `deep` and `prove`, and the code that it read is the same."""
    bugs = [e for e in board.elements if e.kind == "bug" and e.origin == "model"]
    if settings.deep and not all(basis.deep for basis in board.passes):
        return False
    if settings.prove and not all(bug.proof or bug.is_ruled_out for bug in bugs):
        return False
    bases = [*board.passes, *(bug.ruling.basis for bug in bugs if bug.ruling and bug.ruling.basis)]
    repeated = lookups.repeat({lookup for basis in bases for lookup in basis.lookups})
    return all(now.seen == was.seen for was, now in repeated.items())


def _adopted(
    lens: Lens, board: Board, own: Generation, earlier: Sequence[Generation]
) -> tuple[Element, ...]:
    """The other board's elements, under ids that this review has not used.

    A first generation keeps the other review's ids, which the reader may already know.
    """
    if not earlier:
        return tuple(element.replace(age="new") for element in board.elements)
    numbering = Numbering([*earlier, own])
    drafted = [element for element in board.elements if element.origin == "model"]
    ids = {element.id: numbering.next(lens, element.kind) for element in drafted}
    renamed = (
        e.replace(id=ids[e.id], refs=tuple(ids[r] for r in e.refs if r in ids), age="new")
        for e in drafted
    )
    # Flagged's findings by rule keep their ids here, and so their dismissals.
    by_rule = (own.boards[lens] if lens == "flagged" else board).elements
    return (*(element for element in by_rule if element.origin == "rule"), *renamed)
