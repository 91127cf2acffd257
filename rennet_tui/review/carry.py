"""Builds a new generation's boards from the rules' findings and the last generation's work."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards.basis import Basis, Lookup
from rennet_tui.review.boards.elements import LENSES, Board, Element, Lens, rule_element
from rennet_tui.review.boards.generations import Generation
from rennet_tui.review.boards.numbering import Numbering
from rennet_tui.review.boards.proofs import Proof
from rennet_tui.review.change import COMMIT_SOURCE, EARLIER_COMMITS, Change, Hunk, Statement
from rennet_tui.review.state import Review

CONTEXT_LINES = 2
"""How many unchanged lines a seat is shown at each end of a hunk."""
MENDED_ANYWHERE = ("unmet", "partial", "mismatch")
"""Kinds of element that an edit in any file may resolve, so every edit has them rechecked."""
READ_BY_INTENT = ("design", "decisions", "flagged")
"""The lenses whose conclusions depend on what the change is meant to do."""
UNKNOWN_DRAFTER = frozenset(["unknown"])
"""Stands for whatever drafted a board that was stored with no record of that."""


class Lapses(NamedTuple):
    """What has changed in the code that the last generation's Flagged board rests on."""

    repeated: Mapping[Lookup, Lookup] = {}
    """For each recorded lookup, the same lookup repeated on the new code."""
    changed: tuple[str, ...] = ()
    """Diffs, to be shown to the seat, of looked-up code that changed outside any hunk."""
    reread: frozenset[str] = frozenset()
    """Unchanged hunks that may depend on what changed."""

    def breaks(self, basis: Basis | None, same: set[str]) -> bool:
        """Whether any code in `basis` has changed. `same` holds the hunks that have not.

        With no basis on record, the conclusion cannot be shown to stand, so it counts as broken.
        """
        if basis is None or not basis.hunks <= same:
            return True
        return any(self.repeated[lookup].seen != lookup.seen for lookup in basis.lookups)

    def renewed(self, basis: Basis, hunks: frozenset[str]) -> Basis:
        """A basis of these hunks and of `basis`'s lookups, with their results on the new code."""
        lookups = tuple(self.repeated[lookup] for lookup in basis.lookups)
        return basis.replace(hunks=hunks, lookups=lookups)


def first_boards(
    review: Review,
    change: Change,
    by_rule: Mapping[Lens, Sequence[Element]],
    relocate: Callable[[Anchor], Anchor],
    fingerprint: Callable[[Element], Element],
    lapses: Lapses,
    fresh: bool,
) -> dict[Lens, Board]:
    """The boards that a generation starts with, before any seat has run on `change`.

    They hold the elements `by_rule`, and those carried over from the last generation, marked stale
    where their code has changed. `relocate` moves an anchor to `change`, and `fingerprint` digests
    a finding's code there. With `fresh`, only dismissed findings are carried.
    """
    blank = Generation(number=0, change=Change(), boards=dict.fromkeys(LENSES, Board(due=False)))
    last = review.latest if review.generations else blank
    same = _under_same_rules(last.change, change, same_hunks(last.change, change))
    edited = same != change.by_hunk.keys() | last.change.by_hunk.keys()
    new_task = _task_of(last.change) != _task_of(change)
    vanished = any(hunk not in change.by_hunk for hunk in last.change.told)

    @cache
    def updated(key: str) -> Element:
        finding = last.elements[key]
        citations = tuple(relocate(cite) for cite in finding.citations)
        return fingerprint(
            finding.replace(citations=citations, age="carried", proof=_aged(finding))
        )

    def has_moved(key: str) -> bool:
        """Whether the code that a finding is about has changed."""
        finding = last.elements.get(key)
        return finding is None or updated(key).fingerprints != finding.fingerprints

    def carry_finding(finding: Element) -> Element | None:
        carried, ruling = updated(finding.id), finding.ruling
        moved = any(has_moved(key) for key in (finding.id, finding.duplicate_of) if key)
        if new_task and not (ruling and ruling.outcome == "fixed"):  # a fix rests on code alone
            moved = True
        dismissal = review.reading.dismissals.get(finding.id)
        is_dismissed = dismissal is not None and dismissal.covers(carried)
        if fresh and not is_dismissed:
            return None
        if ruling and finding.is_ruled_out:
            if not carried.live_citations and not _awaits_rerun(carried):
                return None  # if its code comes back, that is read as new
            if not moved and not lapses.breaks(ruling.basis, same):
                return carried
            # Flagged says whether a fix still holds. Other rulings go back to the verifier.
            carried = carried.replace(ruling=None)
            if ruling.outcome != "fixed":
                return carried.replace(age="reworked", stale=not finding.hunks <= same)
            moved = True
        elif ruling and ruling.basis and lapses.breaks(ruling.basis, same):
            basis = lapses.renewed(ruling.basis, frozenset())
            carried, moved = carried.replace(ruling=ruling.replace(basis=basis)), True
        stale = finding.stale or moved or edited or bool(lapses.changed)
        return carried.replace(stale=stale and not is_dismissed)

    def starts_over(lens: Lens) -> bool:
        if lens == "design" and _is_reworded(last.change, change):
            return True
        return fresh or (new_task and lens in READ_BY_INTENT)

    def carry(lens: Lens, element: Element) -> Element | None:
        if element.kind == "bug":
            return carry_finding(element)
        if starts_over(lens):
            return None
        was = element.citations if element.stale else element.live_citations
        now = tuple(relocate(cite) for cite in was)
        moved = any(c.lost for c in now) or not element.hunks <= same
        carried = element.replace(citations=now, age="carried")
        if element.kind == "noise":
            still = same & element.hunks
            idle = tuple(c for c in now if not c.lost and c.hunk in still)
            return carried.replace(citations=idle) if idle else None
        if not _to_cover(lens, change):
            return None
        return carried.replace(
            stale=element.stale or moved or (edited and element.kind in MENDED_ANYWHERE)
        )

    boards: dict[Lens, Board] = {}
    for lens in LENSES:
        old = last.boards[lens]
        kept = [carry(lens, element) for element in old.elements if element.origin == "model"]
        carried = [element for element in kept if element]
        wanted = _to_cover(lens, change)
        covered = frozenset() if starts_over(lens) else old.covered.intersection(wanted, same)
        passes: tuple[Basis, ...] = ()
        changed: tuple[str, ...] = ()
        if lens == "flagged":
            passes = _passes(old, covered, lapses)
            changed = (*old.changed, *lapses.changed) if passes else ()
            covered = frozenset().union(*(basis.hunks for basis in passes)) - lapses.reread
        due = len(covered) < len(wanted) or any(element.stale for element in carried)
        owed = bool(passes) and (vanished or old.owed or bool(changed))
        if lens == "flagged":
            unverified = any(element.age == "reworked" for element in carried)
            unplaced = bool(covered and old.left_out) and (edited or old.due)
            due = due or owed or unverified or unplaced or any(map(_awaits_rerun, carried))
            found = [fingerprint(element) for element in by_rule.get(lens, ())]
            ruled = _numbered(found, old, Numbering(review.generations))
        elif lens == "noise" or not carried:
            found = _intent(change) if lens == "design" else list(by_rule.get(lens, ()))
            ruled = [element.replace(id=_rule_id(lens, n)) for n, element in enumerate(found, 1)]
        else:
            ruled = []
        board = Board(
            elements=(*ruled, *carried),
            covered=covered,
            due=due,
            owed=owed,
            passes=passes,
            changed=changed,
            drafters=(old.drafters or UNKNOWN_DRAFTER) if covered or carried else frozenset(),
            left_out=old.left_out if covered and (lens == "flagged" or not edited) else (),
        )
        boards[lens] = _with_status(lens, board, old, change)
    if change.sent and any(board.due for board in boards.values()):
        boards["noise"] = _with_status("noise", boards["noise"].replace(due=True), Board(), change)
    return boards


def can_reuse(lens: Lens, source: Generation, change: Change) -> bool:
    """Whether another review's board is finished, and is about this very code under these rules."""
    board, other = source.boards[lens], source.change
    # The other review's task matters only if it may be the reason why a finding was refuted.
    has_refuted = any(e.ruling and e.ruling.outcome == "refuted" for e in board.elements)
    needs_same_task = lens in READ_BY_INTENT and (has_refuted or bool(_task_of(change)))

    def given(one: Change) -> tuple[object, ...]:
        intent = one.intent if lens == "design" else needs_same_task and _task_of(one)
        settings = one.policy.settings
        rules = (one.policy.rules, settings.guidance, settings.exclude, settings.sensitive)
        return one.base, one.files, one.narrowed_by, one.policy.edited, rules, intent

    return board.status == "ready" and not board.due and given(other) == given(change)


def _aged(finding: Element) -> Proof | None:
    return finding.proof and finding.proof.replace(outdated=True)


def _awaits_rerun(finding: Element) -> bool:
    return finding.proof is not None and finding.proof.awaits_rerun


def _task_of(change: Change) -> list[Statement]:
    """The intent that was given to Rennet. Commit messages are left out: every commit adds one."""
    return [said for said in change.intent if said.given_by]


def _is_reworded(before: Change, after: Change) -> bool:
    """Whether a description or a commit message has been edited or dropped. A new one is neither.

    On a long branch, the oldest commit messages drop out of the intent though nobody edited them.
    """
    texts = {said.text for said in after.intent}
    is_long = any(said.source == EARLIER_COMMITS for said in after.intent)
    return any(
        said.text not in texts and not (is_long and said.source.startswith(COMMIT_SOURCE))
        for said in before.intent
    )


def _passes(old: Board, covered: frozenset[str], lapses: Lapses) -> tuple[Basis, ...]:
    """Flagged's earlier readings of the hunks that are still `covered`, with lookups renewed."""
    passes = (lapses.renewed(one, hunks) for one in old.passes if (hunks := one.hunks & covered))
    return tuple(dict.fromkeys(passes))


def same_hunks(before: Change, after: Change) -> set[str]:
    """The ids of the hunks that are at the same place in both changes.

    A hunk that was moved keeps its id, but counts as new code.
    """
    same = set()
    for key in before.by_hunk.keys() & after.by_hunk.keys():
        (old_file, old), (file, new) = before.by_hunk[key], after.by_hunk[key]
        if old_file.old_blob and old_file.old_blob == file.old_blob:
            stayed = (old.old_start, old.text) == (new.old_start, new.text)
        else:
            in_function = new.text[1:2] in (" ", "\t")  # then the heading is its signature
            stayed = _with_neighbours(old) == _with_neighbours(new)
            stayed = stayed and (old.heading == new.heading or not in_function)
        if stayed:
            same.add(key)
    return same


def _under_same_rules(before: Change, after: Change, hunks: set[str]) -> set[str]:
    """Those of the hunks that both changes send alike, under the same rules and guidance."""

    def form(change: Change, key: str) -> tuple[bool, str]:
        file, hunk = change.by_hunk[key]
        return file.is_sent, hunk.abridged

    paths = {k: after.by_hunk[k][0].path for k in hunks if form(before, k) == form(after, k)}
    was, now = before.policy.rules_for, after.policy.rules_for
    kept = {path for path in set(paths.values()) if was(path) == now(path)}
    return {key for key, path in paths.items() if path in kept}


def _with_neighbours(hunk: Hunk) -> list[str]:
    """A hunk's changed lines, and the most context that a seat is shown with them."""
    rows = hunk.text.split("\n")
    changed = [at for at, row in enumerate(rows) if not row.startswith(" ")] or [0]
    shown = rows[max(changed[0] - CONTEXT_LINES, 0) : changed[-1] + CONTEXT_LINES + 1]
    return [row for row in shown if row.strip()]


def _to_cover(lens: Lens, change: Change) -> tuple[str, ...]:
    """The ids of the hunks that this lens's seats must read."""
    return change.told if lens == "flagged" else change.sent


def _with_status(lens: Lens, board: Board, old: Board, change: Change) -> Board:
    if lens == "design" and not change.intent:
        return Board(status="absent", reason="no stated intent", due=False)
    if board.due and board.covered:
        return board.replace(status="partial", reason="what changed is not drafted yet")
    if board.due:
        return board
    if lens == "noise" and change.files:
        return board.replace(status="ready", reason="")
    if not _to_cover(lens, change):
        reason = "no file here is sent to a model" if change.files else "nothing changed"
        return board.replace(status="absent", reason=reason)
    if board.left_out:
        return board.replace(status="partial", reason=old.reason)
    return board.replace(status="ready", reason="")


def _rule_id(lens: Lens, number: int) -> str:
    """The id of an element that a rule computed. Lower case, so as not to use up seats' ids."""
    return f"{'i' if lens == 'design' else lens[0]}{number}"


def _intent(change: Change) -> list[Element]:
    elements = []
    for statement in change.intent:
        title, _, body = statement.text.strip().partition("\n")
        text = f"{body.strip()}\n({statement.source})".strip() if title else ""
        elements.append(rule_element("intent", title or statement.source, text))
    return elements


def _has_all(old: Element, new: Element) -> bool:
    return new.fingerprints is None or new.fingerprints <= (old.fingerprints or frozenset())


def _numbered(found: Sequence[Element], old: Board, numbering: Numbering) -> list[Element]:
    """Gives ids to the rules' findings.

    One that flags no new code keeps the id that it had on the `old` board, and so its dismissal.
    """
    known = [element for element in old.elements if element.origin == "rule"]
    elements = []
    for element in found:
        for twin in known:
            if (twin.kind, twin.title) == (element.kind, element.title) and _has_all(twin, element):
                known.remove(twin)
                elements.append(element.replace(id=twin.id, age="carried", proof=_aged(twin)))
                break
        else:
            elements.append(element.replace(id=numbering.next("flagged", element.kind)))
    return elements
