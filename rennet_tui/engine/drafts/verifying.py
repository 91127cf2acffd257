"""The verifier: one fresh turn that tries to refute new findings."""

from collections.abc import Sequence

from rennet_tui.engine.session import Session
from rennet_tui.review.boards import Element, Ruling
from rennet_tui.review.generations import ElementsAccepted
from rennet_tui.review.state import Review
from rennet_tui.review.verdict import open_findings
from rennet_tui.seats.briefing import Briefing
from rennet_tui.seats.prompts import prompt
from rennet_tui.seats.reply import Item
from rennet_tui.seats.tasks import describe


def unverified(review: Review) -> list[Element]:
    findings = open_findings(review.latest, review.reading.dismissed)
    return [f for f in findings if f.origin == "model" and f.age == "new" and f.ruling is None]


async def verify(session: Session, briefing: Briefing, findings: Sequence[Element]) -> None:
    """A finding on which the verifier says nothing stands, and is not called confirmed."""
    while findings:
        seat = session.seats.seat("verifier")
        packet = await briefing.small_packet(seat, {h for f in findings for h in f.hunks})
        listed = describe(findings, briefing.citations(packet))
        items = await briefing.ask(seat, packet, prompt("verifier", findings=listed.text))
        asked = {finding.id for finding in findings[: listed.kept]}
        rulings = [item for item in items if isinstance(item, Item) and item.id in asked]
        session.emit(_ruled(session.review, rulings))
        findings = findings[listed.kept :]


def _ruled(review: Review, rulings: Sequence[Item]) -> ElementsAccepted:
    standing = {f.id: f for f in open_findings(review.latest, review.reading.dismissed)}
    changed: dict[str, Element] = {}
    for item in sorted(rulings, key=lambda item: item.kind == "duplicate"):
        if item.id not in standing:
            continue
        finding = changed.get(item.id, standing[item.id])
        if item.kind == "confirmed" or item.kind == "refuted":
            changed[item.id] = finding.but(ruling=Ruling(outcome=item.kind, reason=item.title))
        elif item.kind == "duplicate":
            # It folds only into a finding that stands, so two cannot fold into each other.
            others = (changed.get(r, standing[r]) for r in item.refs if r in standing)
            if kept := next((e for e in others if e.id != item.id and not e.is_folded), None):
                ruling = Ruling(outcome="duplicate", reason=f"the same fault as {kept.id}")
                changed[item.id] = finding.but(ruling=ruling, refs=(kept.id,))
                changed[kept.id] = kept.absorbing(finding)
    return ElementsAccepted(
        generation=review.latest.number, lens="flagged", elements=tuple(changed.values())
    )
