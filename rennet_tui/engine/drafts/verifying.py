"""The verifier: one fresh turn that tries to refute new findings."""

import asyncio
import re
from collections.abc import Sequence

from rennet_tui.changes.source import defined_name
from rennet_tui.changes.tree.lookups import Lookups
from rennet_tui.changes.tree.symbols import is_distinctive
from rennet_tui.engine.lapsing import lookups_on
from rennet_tui.engine.session import Session
from rennet_tui.review.boards.basis import Basis, Lookup
from rennet_tui.review.boards.elements import Element, Ruling
from rennet_tui.review.boards.generations import ElementsAccepted
from rennet_tui.review.boards.verdict import open_findings
from rennet_tui.review.state import Review
from rennet_tui.seats.prompt_context import PromptContext
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.replies.schema import Item
from rennet_tui.seats.tasks import describe

OTHERS_BYTES = 3_000


def unverified(review: Review) -> list[Element]:
    """The open findings that the verifier has yet to rule on: new, or with a lapsed ruling.

    Stale findings are not among them, since Flagged rechecks those first.
    """
    findings = open_findings(review.latest, review.reading.dismissed)
    return [
        finding
        for finding in findings
        if finding.origin == "model" and finding.age != "carried"
        if finding.ruling is None and not finding.stale
    ]


async def verify(
    session: Session, prompt_context: PromptContext, findings: Sequence[Element]
) -> None:
    """Asks the verifier to confirm, refute or merge these findings, and stores its rulings.

    A finding that it does not mention stays open, and is not called confirmed.
    """
    while findings:
        seat = session.seats.seat("verifier")
        packet = await prompt_context.small_packet(seat, {h for f in findings for h in f.hunks})
        citations = prompt_context.citations(packet)
        listed = describe(findings, citations)
        asked = {finding.id for finding in findings[: listed.kept]}
        nearby = describe(_in_same_files(session.review, asked), citations, OTHERS_BYTES).text
        others = nearby and "\n\n" + prompt("verifier-others", findings=nearby)
        task = prompt("verifier", findings=listed.text, others=others)
        made: list[Lookup] = []
        excerpts: list[Lookup] = []
        if session.settings.investigate:
            excerpts = await asyncio.to_thread(_code_behind, session, findings[: listed.kept])
        items = await prompt_context.get_items(seat, packet, task, lookups=made, excerpts=excerpts)
        rulings = [item for item in items if isinstance(item, Item) and item.id in asked]
        with lookups_on(session, prompt_context.tree) as lookups:
            basis = await asyncio.to_thread(lookups.basis, packet.hunks, made, packet.definitions)
        session.emit(_ruled(session.review, rulings, basis))
        findings = findings[listed.kept :]


def _code_behind(session: Session, findings: Sequence[Element]) -> list[Lookup]:
    """The functions that the findings cite, then what Flagged read that defines a name in them."""
    cited = [
        Lookup(kind="passage", subject=cite.path, side=cite.side, lines=(cite.line, cite.line))
        for finding in findings
        for cite in finding.live_citations
        if cite.line
    ]
    said = " ".join(text for finding in findings for text in (finding.title, *finding.steps))
    names = set(filter(is_distinctive, re.findall(r"\w+", said)))
    recorded = Lookups(session.tree(), session.store.blob)
    read = [
        lookup
        for basis in session.review.latest.boards["flagged"].passes
        for lookup in basis.lookups
        if lookup.kind in ("file", "passage") and lookup.side == "new"
        if names.intersection(map(defined_name, recorded.text(lookup)))
    ]
    return [*cited, *read]


def _in_same_files(review: Review, asked: set[str]) -> list[Element]:
    """Other open findings in the same files as the `asked` ones, which those may duplicate."""
    findings = [f for f in open_findings(review.latest, ()) if f.origin == "model"]
    paths = {cite.path for f in findings if f.id in asked for cite in f.citations}
    return [f for f in findings if f.id not in asked and paths & {c.path for c in f.citations}]


def _ruled(review: Review, rulings: Sequence[Item], basis: Basis) -> ElementsAccepted:
    """The event that applies the verifier's rulings to the findings on the Flagged board."""
    was = {e.id: e for e in review.latest.boards["flagged"].elements if e.kind == "bug"}
    now = {key: finding for key, finding in was.items() if finding.origin == "model"}
    dismissed = review.reading.dismissed
    for item in sorted(rulings, key=lambda item: item.kind == "duplicate"):
        finding = now[item.id]
        if item.kind == "confirmed":
            # An open finding is rechecked after any edit of a hunk, so those need no record.
            read = Basis(lookups=basis.lookups)
            now[item.id] = finding.replace(
                ruling=Ruling(outcome="confirmed", reason=item.title, basis=read)
            )
        elif item.kind == "refuted":
            ruling = Ruling(outcome="refuted", reason=item.title, basis=basis)
            now[item.id] = finding.replace(ruling=ruling)
            now |= {
                key: one.replace(ruling=None)
                for key, one in now.items()
                if one.duplicate_of == item.id
            }
        elif item.kind == "duplicate":
            # A duplicate merges only into a standing finding, so two cannot cancel each other.
            others = (now[ref] for ref in item.refs if ref in now and ref != item.id)
            kept = next((other for other in others if not other.is_ruled_out), None)
            if kept is None or (kept.id in dismissed and finding.is_graver_than(kept)):
                continue
            ruling = Ruling(outcome="duplicate", reason=f"the same fault as {kept.id}", basis=basis)
            now[item.id] = finding.replace(ruling=ruling, refs=(kept.id,))
            if kept.id not in dismissed:
                now[kept.id] = kept.absorbing(finding)
    changed = tuple(finding for key, finding in now.items() if finding != was[key])
    return ElementsAccepted(generation=review.latest.number, lens="flagged", elements=changed)
