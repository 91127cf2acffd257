"""A generation: the five boards over one change, and the events that fill them."""

from collections import Counter
from functools import cached_property
from typing import Literal

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards.basis import Basis
from rennet_tui.review.boards.elements import Board, BoardStatus, Element, Lens
from rennet_tui.review.boards.evidence import FailedCheck
from rennet_tui.review.boards.proofs import ProofRan
from rennet_tui.review.change import Change
from rennet_tui.review.model import Event, Frozen
from rennet_tui.review.text import counted

HunkState = Literal["explained", "noise", "unexplained", "unread"]


class Coverage(Frozen, frozen=True):
    """How many of a change's hunks are in each state. Every hunk is in exactly one."""

    hunks: int = 0
    explained: int = 0
    noise: int = 0
    unexplained: int = 0
    unread: int = 0

    @property
    def label(self) -> str:
        """The counts as shown, such as `31 hunks: 24 explained · 6 noise · 1 unexplained`."""
        states = " · ".join(f"{n:,} {state}" for state, n in self if n and state != "hunks")
        return f"{counted(self.hunks, 'hunk')}: {states}" if states else "no changes"


class Generation(Frozen, frozen=True):
    """One captured change and its five boards. A review gets a new one when its code changes."""

    number: int
    change: Change
    boards: dict[Lens, Board]
    failed_checks: tuple[FailedCheck, ...] = ()
    """The checks that failed on this code. Kept up to date while this generation is the latest."""
    changes_requested_by: tuple[str, ...] = ()
    """The pull request's reviewers whose request for changes stands. Kept up to date likewise."""
    checks_unread: bool = False
    """Whether the forge could not say how this commit's checks went. Kept up to date likewise."""

    @property
    def settled(self) -> bool:
        """Whether no board has drafting left to do. After that, the boards never change."""
        return not any(board.due for board in self.boards.values())

    @property
    def reuse_label(self) -> str:
        """Which boards came from which other review. Empty if none did."""
        sources: dict[str, list[str]] = {}
        for lens, board in self.boards.items():
            if board.reused_from:
                sources.setdefault(board.reused_from, []).append(lens.title())
        return " ".join(
            f"Reused from review {source}, of the same code: {', '.join(lenses)}."
            for source, lenses in sources.items()
        )

    @cached_property
    def elements(self) -> dict[str, Element]:
        return {e.id: e for board in self.boards.values() for e in board.elements}

    @cached_property
    def hunk_states(self) -> dict[str, HunkState]:
        """Each hunk's state, by id. It is unread until Flagged has read it, or a rule decides."""
        cited: dict[str, HunkState] = {}
        for element in self.elements.values():
            if element.origin == "model" and element.kind == "noise":
                for hunk in element.hunks:
                    cited.setdefault(hunk, "noise")
            elif element.origin == "model" and not element.is_ruled_out:
                cited.update(dict.fromkeys(element.hunks, "explained"))
        read = self.boards["flagged"].covered
        states: dict[str, HunkState] = {}
        for hunk, (file, _) in self.change.by_hunk.items():
            if file.withheld in ("credentials", "ignored", "excluded"):
                states[hunk] = "explained"
            elif file.noise is not None:
                states[hunk] = "noise"
            else:
                states[hunk] = cited.get(hunk, "unexplained") if hunk in read else "unread"
        return states

    @cached_property
    def coverage(self) -> Coverage:
        counts: dict[str, int] = {**Counter(self.hunk_states.values())}
        return Coverage(hunks=len(self.hunk_states), **counts)


class GenerationStarted(Event, frozen=True):
    """A change was captured. Its boards hold what rules found and what was carried."""

    change: Change
    boards: dict[Lens, Board]
    moved_asks: dict[str, Anchor] = {}  # noqa: RUF012
    """Where each ask's code is in this change."""
    moved_threads: dict[str, Anchor] = {}  # noqa: RUF012


class ElementsAccepted(Event, frozen=True):
    """A seat's elements passed lint. Each replaces the one with its id, or joins the board."""

    generation: int
    lens: Lens
    elements: tuple[Element, ...] = ()
    removed: tuple[str, ...] = ()
    covered: tuple[str, ...] = ()
    basis: Basis | None = None
    """What Flagged's reading of the `covered` hunks rests on."""
    order: tuple[str, ...] = ()
    """The new order of all the board's element ids. Empty if the order stays."""
    left_out: tuple[str, ...] = ()
    """Titles that failed lint. They come with `covered`, so that a crash cannot hide them."""
    drafters: frozenset[str] = frozenset()


class BoardSettled(Event, frozen=True):
    """All of a lens's seats have ended, successfully or not, and its board has this status."""

    generation: int
    lens: Lens
    status: BoardStatus
    reason: str = ""
    due: bool = False
    left_out: tuple[str, ...] = ()
    no_model: bool = False
    drafters: frozenset[str] = frozenset()


def fold_generations(generations: tuple[Generation, ...], event: Event) -> tuple[Generation, ...]:
    if isinstance(event, GenerationStarted):
        number = len(generations) + 1
        return (*generations, Generation(number=number, change=event.change, boards=event.boards))
    if isinstance(event, ProofRan):
        return (*generations[:-1], _with_proof(generations[-1], event))
    if not isinstance(event, ElementsAccepted | BoardSettled) or not generations:
        return generations
    latest = generations[-1]
    if event.generation != latest.number or latest.settled:
        return generations
    board = latest.boards[event.lens]
    board = board.replace(drafters=board.drafters | event.drafters)
    if isinstance(event, BoardSettled):
        board = board.replace(
            status=event.status,
            reason=event.reason,
            due=event.due,
            owed=board.owed and event.due,
            changed=board.changed if event.due else (),
            left_out=event.left_out,
            no_model=event.no_model,
        )
    else:
        board = _accept(board, event)
    return (*generations[:-1], latest.replace(boards={**latest.boards, event.lens: board}))


def _with_proof(latest: Generation, event: ProofRan) -> Generation:
    """Attaches a proof to its finding. If it now passes, Flagged becomes due to recheck that."""
    board, proof = latest.boards["flagged"], event.proof
    if event.generation != latest.number:
        proof = proof.replace(outdated=True)
    elements = []
    for element in board.elements:
        if element.id == event.finding:
            element = element.with_proof(proof)
            element = element.replace(stale=element.stale or element.awaits_closing)
        elements.append(element)
    due = board.due or any(element.stale for element in elements)
    board = board.replace(elements=tuple(elements), due=due)
    return latest.replace(boards={**latest.boards, "flagged": board})


def _accept(board: Board, event: ElementsAccepted) -> Board:
    by_id = {element.id: element for element in (*board.elements, *event.elements)}
    by_id |= {old.id: by_id[old.id].with_proof(old.proof) for old in board.elements if old.proof}
    removed = set(event.removed)
    order = dict.fromkeys([*event.order, *by_id])
    return board.replace(
        elements=tuple(by_id[key] for key in order if key in by_id and key not in removed),
        covered=board.covered.union(event.covered),
        passes=(*board.passes, event.basis) if event.basis else board.passes,
        left_out=(*board.left_out, *event.left_out),
    )
