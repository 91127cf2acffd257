"""Lenses, their boards, and the elements on them."""

from typing import Literal, get_args

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards.basis import Basis
from rennet_tui.review.boards.proofs import Proof
from rennet_tui.review.model import Frozen

Lens = Literal["design", "sequence", "decisions", "flagged", "noise"]
LENSES: tuple[Lens, ...] = get_args(Lens)

Severity = Literal["low", "medium", "high"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

Outcome = Literal["confirmed", "refuted", "duplicate", "fixed"]

BoardStatus = Literal["ready", "absent", "not_run", "partial", "failed"]

KINDS: dict[Lens, dict[str, str]] = {
    "design": {
        "intent": "I",
        "value": "V",
        "mismatch": "M",
        "unmet": "R",
        "partial": "R",
        "met": "R",
        "open": "P",
    },
    "sequence": {"step": "S"},
    "decisions": {"decision": "D", "compat": "C"},
    "flagged": {"bug": "B", "sensitive": "H", "test": "T", "complexity": "O", "note": "N"},
    "noise": {"noise": "Z"},
}
"""Each lens's kinds of element in the order shown, with the letter that starts their ids.

Design: the stated `intent` (until a seat has drafted), the change's `value` and shape, a `mismatch`
between description and code, a requirement that is `met`, `partial` or `unmet`, and a product
decision left `open`. Decisions: a `decision`, or its effect on `compat`ibility. Flagged: a `bug`
(a finding), a `sensitive` surface, a requested `test`, added code's `complexity`, or a `note`.
"""


class Ruling(Frozen, frozen=True):
    """What the verifier, or a later recheck, decided about a finding."""

    outcome: Outcome
    reason: str = ""
    basis: Basis | None = None
    """The code that the ruling rests on, besides the finding's own. None in older stores."""


class Element(Frozen, frozen=True):
    """One entry on a board, such as a finding: a short statement that cites hunks or lines.

    Its id stays the same from one generation to the next. `KINDS` lists what it can be.
    """

    id: str
    kind: str
    title: str
    text: str = ""
    citations: tuple[Anchor, ...] = ()
    refs: tuple[str, ...] = ()
    """Ids of related elements."""
    steps: tuple[str, ...] = ()
    """For a finding, the sequence of steps that leads to the failure."""
    alternatives: tuple[str, ...] = ()
    inferred: bool = False
    """For a decision, whether the author's motive is only the model's guess."""
    severity: Severity | None = None
    blocks: bool = False
    affects: str = ""
    in_base: bool = False
    """For a finding, whether the base had the fault too and the change only exposes it."""
    fix: str = ""
    """A finding's fix, or the recommendation on an open product decision."""
    test: str = ""
    origin: Literal["model", "rule"] = "model"
    age: Literal["new", "reworked", "carried"] = "new"
    stale: bool = False
    """Whether code that the element depends on has changed, and no seat has rechecked it yet."""
    ruling: Ruling | None = None
    proof: Proof | None = None
    fingerprints: frozenset[str] | None = None
    """Digests of the code that a finding is about, in this generation. None in older stores."""

    @property
    def live_citations(self) -> tuple[Anchor, ...]:
        """The citations whose code still exists in this generation."""
        return tuple(cite for cite in self.citations if not cite.lost)

    @property
    def hunks(self) -> set[str]:
        return {cite.hunk for cite in self.citations if cite.hunk and not cite.lost}

    @property
    def is_ruled_out(self) -> bool:
        """Whether the finding was refuted, merged or fixed. It is kept, but no longer counts."""
        return self.ruling is not None and self.ruling.outcome != "confirmed"

    @property
    def duplicate_of(self) -> str | None:
        """The id of the finding that a seat merged this one into."""
        is_merged = self.ruling is not None and self.ruling.outcome == "duplicate"
        return self.refs[0] if is_merged and self.refs else None

    @property
    def was_tried(self) -> bool:
        """Whether a proof has run to some result. The verifier then skips the finding."""
        return self.proof is not None and self.proof.outcome != "cannot_run"

    @property
    def awaits_closing(self) -> bool:
        """Whether the finding is open although its proof now passes. Only Flagged can close it."""
        is_open = self.origin == "model" and not self.is_ruled_out
        return is_open and self.proof is not None and self.proof.passes

    def with_proof(self, proof: Proof | None) -> "Element":
        """Returns the finding with this proof. A proof of the fault undoes a ruling against it."""
        if proof and proof.holds:
            ruling = None if self.is_ruled_out else self.ruling
            return self.replace(proof=proof, ruling=ruling, stale=False)
        return self.replace(proof=proof)

    def is_copy_of(self, other: "Element") -> bool:
        """Whether two elements have the same words and places, whatever their ids and history."""
        apart = {"id", "refs", "age", "stale", "ruling", "proof", "fingerprints"}
        return self.model_dump(exclude=apart) == other.model_dump(exclude=apart)

    def is_graver_than(self, other: "Element") -> bool:
        mine, theirs = (SEVERITIES.index(one.severity or "low") for one in (self, other))
        return mine > theirs or (self.blocks and not other.blocks)

    def is_within(self, dismissed: "Element") -> bool:
        """Whether a dismissal of that finding holds for this one: the same code, and no graver."""
        if self.is_graver_than(dismissed):
            return False
        now, then = self.fingerprints, dismissed.fingerprints
        if self.origin == "rule" and now is not None and then is not None:
            return now <= then  # flagging fewer values changes nothing
        return now == then

    def absorbing(self, twin: "Element") -> "Element":
        """This element merged with a duplicate: the places of both, and the higher severity."""
        severities = [severity for severity in (self.severity, twin.severity) if severity]
        placed = [one for one in (self, twin) if one.live_citations] or [self]
        return self.replace(
            citations=tuple(dict.fromkeys([*self.live_citations, *twin.live_citations]))
            or self.citations,
            fingerprints=frozenset().union(*(one.fingerprints or () for one in placed)),
            severity=max(severities, key=SEVERITIES.index, default=None),
            blocks=self.blocks or twin.blocks,
        )


def rule_element(kind: str, title: str, text: str, citations: tuple[Anchor, ...] = ()) -> Element:
    """An element that a rule found, not a model. Its id is given when it is put on a board."""
    return Element(id="", kind=kind, title=title, text=text, citations=citations, origin="rule")


class Board(Frozen, frozen=True):
    """One lens's result in one generation: its elements, and how far drafting has got."""

    status: BoardStatus = "not_run"
    reason: str = "not drafted yet"
    """Why the status is not `ready`."""
    elements: tuple[Element, ...] = ()
    covered: frozenset[str] = frozenset()
    """The hunks that this lens's seat has finished with. Drafting sends only the others."""
    due: bool = True
    """Whether a seat still has work to do on this board."""
    owed: bool = False
    """Whether Flagged has yet to be told that code which it read has since changed or gone."""
    passes: tuple[Basis, ...] = ()
    """For each time that Flagged read some of the `covered` hunks, the code that it relied on."""
    changed: tuple[str, ...] = ()
    """Diffs of the code outside the hunks that Flagged relied on, kept until it is shown them."""
    left_out: tuple[str, ...] = ()
    """The titles of elements that failed lint after their repair."""
    no_model: bool = False
    """Whether the board is undrafted because the user asked for no model."""
    drafters: frozenset[str] = frozenset()
    """A digest for each combination of models and prompts that has had a part in this board."""
    reused_from: str = ""
    """The id of the review that this board was copied from, since that read the same code."""


def shown_order(lens: Lens, board: Board) -> list[Element]:
    """A board's elements as displayed: by kind; proved, blocking, severe first; ruled out last."""
    letters = list(KINDS[lens].values())

    def rank(element: Element) -> tuple[bool, int, bool, bool, int]:
        severity = SEVERITIES.index(element.severity) if element.severity else -1
        kind = letters.index(KINDS[lens][element.kind])
        is_proved = element.proof is not None and element.proof.holds
        return element.is_ruled_out, kind, not is_proved, not element.blocks, -severity

    return sorted(board.elements, key=rank)
