"""Puts one seat's elements on a board that other shards and generations also write to."""

from collections.abc import Collection, Container, Iterable, Mapping, Sequence

from rennet_tui.review.boards.basis import Basis
from rennet_tui.review.boards.elements import KINDS, Board, Element, Lens, Outcome, Ruling
from rennet_tui.review.boards.generations import ElementsAccepted
from rennet_tui.review.boards.numbering import Numbering


class Merge:
    """Turns one seat's answer into events that update its board.

    A seat numbers its items by itself, and may repeat or revise elements that are already on the
    board. This gives new items their ids, merges repeats, and applies revisions and rulings.
    """

    def __init__(
        self, generation: int, lens: Lens, numbering: Numbering, earlier: Container[str]
    ) -> None:
        """`earlier` holds the ids of the board's elements that the seat was told about."""
        self._blank = ElementsAccepted(generation=generation, lens=lens)
        self._lens = lens
        self._numbering = numbering
        self._earlier = earlier
        self.ids: dict[str, str] = {}
        """The id on the board for each id that the seat used."""
        self._refs: dict[str, tuple[str, ...]] = {}
        self._added: list[str] = []

    def accept(self, board: Board, drafted: Sequence[Element], basis: Basis) -> ElementsAccepted:
        """The event that puts `drafted` on the board. `basis` is the code that rulings rest on."""
        was = {element.id: element for element in board.elements}
        now = dict(was)
        for element in drafted:
            old = now.get(element.id) if element.id in self._earlier else None
            if old and self._is_about(old, element):
                key, revised = old.id, self._revised(old, element, basis)
            elif twin := self._repeated(now.values(), element):
                key, revised = twin.id, twin.absorbing(element)
            elif element.kind in KINDS[self._lens] and (
                element.citations or not old or self._lens == "flagged"
            ):
                key = self._numbering.next(self._lens, element.kind)
                revised = element.replace(id=key)
                self._added.append(key)
            else:
                continue
            self.ids[element.id] = key
            self._refs[key] = (*self._refs.get(key, ()), *element.refs)
            if revised:
                now[key] = revised
            else:
                del now[key]
        for key in self._refs.keys() & now.keys():
            named = (self.ids.get(r, r if r in self._earlier else "") for r in self._refs[key])
            refs = tuple(dict.fromkeys(ref for ref in named if ref in now and ref != key))
            now[key] = now[key].replace(refs=refs) if self._refs[key] else now[key]
        if self._added and self._lens in ("design", "sequence"):
            now = {key: element for key, element in now.items() if element.origin == "model"}
        return self._blank.replace(
            elements=tuple(element for key, element in now.items() if element != was.get(key)),
            removed=tuple(key for key in was if key not in now),
        )

    def finish(
        self,
        board: Board,
        covered: Collection[str],
        rechecked: Container[str],
        order: Sequence[str],
        rank: Mapping[str, int],
    ) -> ElementsAccepted:
        """The event that ends a seat's work, and marks the `covered` hunks as read.

        A stale element that the seat was asked to recheck, and did not revise, still holds. It is
        removed only if all the code that it cited is gone, and a finding never is.
        """
        held, removed = [], []
        for element in board.elements:
            if element.stale and element.id in rechecked:
                live = element.live_citations
                if live or not element.citations or element.kind == "bug":
                    held.append(element.replace(stale=False, citations=live or element.citations))
                else:
                    removed.append(element.id)
        return self._blank.replace(
            elements=tuple(held),
            removed=tuple(removed),
            covered=tuple(covered),
            order=self._order(board, order, rank) if self._lens == "sequence" else (),
        )

    def _is_about(self, old: Element, new: Element) -> bool:
        """Whether an item that the seat gave under an existing element's id is about that element.

        Models also number their own new items B1, B2 and so on. So on Flagged, where overwriting an
        element would change the verdict, the id alone is not enough.
        """
        if self._lens != "flagged":
            return True
        if new.kind not in KINDS["flagged"]:
            return old.stale  # a ruling counts only on what the seat was told to recheck
        places = {cite.hunk or cite.path for cite in old.live_citations}
        is_there = not places or any((c.hunk or c.path) in places for c in new.citations)
        return (new.kind, new.title) == (old.kind, old.title) and is_there and old.stale

    def _repeated(self, standing: Iterable[Element], new: Element) -> Element | None:
        """The standing element, written by a model, that a new item only repeats."""
        title = new.title
        for old in [old for old in standing if old.title == title]:
            is_same = old.is_copy_of(new) if self._lens == "flagged" else old.kind == new.kind
            if is_same and old.origin == "model" and not old.is_ruled_out:
                return old
        return None

    def _revised(self, old: Element, new: Element, basis: Basis) -> Element | None:
        """An existing element after the seat's revision or ruling. None if it is to be removed."""
        if new.kind == "confirmed":
            return old
        if new.kind not in KINDS[self._lens]:
            if old.kind != "bug":
                return None
            outcome: Outcome = "refuted" if new.kind == "refuted" else "fixed"
            ruling = Ruling(outcome=outcome, reason=new.title, basis=basis)
            return old.replace(ruling=ruling, stale=False, age="reworked")
        if old.kind == "bug":
            return new.absorbing(old).replace(age="reworked", ruling=old.ruling)
        citations = tuple(dict.fromkeys([*old.live_citations, *new.citations]))
        if new.title == old.title:  # the seat was not shown the rest, and has only added places
            alternatives = new.alternatives or old.alternatives
            new = new.replace(text=new.text or old.text, alternatives=alternatives)
        age = "new" if old.age == "new" else "reworked"
        return new.replace(citations=citations, age=age, ruling=old.ruling)

    def _order(
        self, board: Board, order: Sequence[str], rank: Mapping[str, int]
    ) -> tuple[str, ...]:
        """The Sequence board's new order of ids.

        This seat's steps stay together in its order, and go where the computed order has their
        hunks.
        """
        added = set(self._added)
        own = dict.fromkeys(
            key for key in [*map(self.ids.get, order), *self._added] if key in added
        )
        others = [element for element in board.elements if element.id not in added]
        hunks = [hunk for e in board.elements if e.id in added for hunk in e.hunks]
        if others and hunks:
            first = min(rank[hunk] for hunk in hunks)
            starts = [min((rank[hunk] for hunk in e.hunks), default=first) for e in others]
            at = max((n for n, start in enumerate(starts, 1) if start < first), default=0)
        else:
            at = 0
        ids = [element.id for element in others]
        return (*ids[:at], *filter(None, own), *ids[at:])
