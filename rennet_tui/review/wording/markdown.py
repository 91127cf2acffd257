"""Writes elements as Markdown, and escapes all of their text."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.boards.evidence import Match
from rennet_tui.review.boards.proofs import Proof
from rennet_tui.review.text import and_more, counted, fenced, markdown_text, one_line, visible
from rennet_tui.review.wording.elements import element_tags, numbered_steps

PLACES_NAMED = 6
AGREEMENTS = {
    "both": "Both agree",
    "first only": "Only the first saw it",
    "second only": "Only the second saw it",
    "conflict": "They conflict",
}


def code(text: str) -> str:
    """The text as a Markdown code span, or escaped as plain text if it would break out of one."""
    return markdown_text(text if "`" in text or "|" in text else f"`{one_line(text)}`")


def places(citations: Sequence[Anchor], quote: Callable[[str], str] = code) -> str:
    """Lists the first few cited places and counts the rest: `a.py:3,9-12, b.py:7 (old side)`."""
    distinct = list({(cite.place, cite.side, cite.lost): cite for cite in citations}.values())
    spans: dict[tuple[str, str], list[str]] = {}
    for cite in distinct[:PLACES_NAMED]:
        note = " (code gone)" if cite.lost else " (old side)" if cite.side == "old" else ""
        lines = spans.setdefault((cite.path, note), [])
        lines += [cite.place.rpartition(":")[2]] if cite.line else []
    named = ", ".join(
        quote(f"{path}:{','.join(lines)}" if lines else path or "the whole change") + note
        for (path, note), lines in spans.items()
    )
    return and_more(named, len(distinct) - PLACES_NAMED)


def set_aside(element: Element, dismissed: Mapping[str, str]) -> tuple[str, str] | None:
    """How and why an element no longer stands: refuted, duplicate, fixed or dismissed."""
    if element.ruling and element.is_ruled_out:
        return element.ruling.outcome, element.ruling.reason
    return ("dismissed", dismissed[element.id]) if element.id in dismissed else None


def bullets(rows: Sequence[str]) -> str:
    return "\n".join(f"- {row}" for row in rows)


def bullet(element: Element, mark: str = "") -> str:
    noted = ", ".join(filter(None, [mark, *element_tags(element).values()]))
    parts = [
        f"**{element.id}** ({noted})" if noted else f"**{element.id}**",
        sentence(element.title),
        sentence(element.text),
        sentence("; ".join(element.alternatives), "Alternatives: "),
        sentence(element.fix, "Recommendation: "),
        sentence(element.test, "Test: "),
        f"At {places(element.citations)}." if element.citations else "",
    ]
    return " ".join(filter(None, parts))


def finding_blocks(finding: Element) -> Iterator[str]:
    yield f"### {finding.id}. {markdown_text(finding.title)}"
    weight = "blocks" if finding.blocks else "does not block"
    where = f" At {places(finding.citations)}." if finding.citations else ""
    yield f"**{(finding.severity or 'unrated').title()}, {weight}.**{where}"
    yield markdown_text(finding.text)
    yield numbered_steps(finding, markdown_text)
    rows = [
        sentence(finding.affects, "Affects: "),
        f"In the base too: {'yes, and the change exposes it' if finding.in_base else 'no'}.",
        f"Evidence: {_evidence(finding)}",
        sentence(finding.fix, "Fix: "),
        sentence(finding.test, "Test: "),
    ]
    yield bullets([row for row in rows if row])
    yield from proof_blocks(finding.proof)


def proof_blocks(proof: Proof | None) -> Iterator[str]:
    """What the proof shows, then its script and outputs."""
    if proof:
        yield f"**{proof.label.capitalize()}.** {sentence(proof.meaning)}"
        for heading, text in proof.listings:
            language = "sh" if heading == "Script" else "text"
            yield f"{heading}\n\n{fenced(visible(text), language)}" if text else f"{heading}."


def set_aside_blocks(elements: Sequence[Element], dismissed: Mapping[str, str]) -> Iterator[str]:
    rows = [
        f"**{one.id}** ({aside[0]}) {sentence(one.title)} {sentence(aside[1], 'Why: ')}".rstrip()
        for one in elements
        if one.kind == "bug" and (aside := set_aside(one, dismissed))
    ]
    if rows:
        summary = f"<details><summary>{counted(len(rows), 'finding')}</summary>"
        yield from ("### Set aside", summary, bullets(rows), "</details>")


def match_bullet(match: Match) -> str:
    second = match.second
    parts = [
        f"{AGREEMENTS[match.agreement]}:",
        f"**{markdown_text(match.first)}**" if match.first else "",
        sentence(second.title) if second else "",
        f"At {places(second.citations)}." if second and second.citations else "",
        sentence(match.reason),
    ]
    return " ".join(filter(None, parts))


def _evidence(finding: Element) -> str:
    if finding.origin == "rule":
        return "matched by a rule."
    if finding.proof and finding.proof.holds:
        return "traced by a seat, and shown by running the script below."
    stale = " The code has changed since, and no seat has looked again." if finding.stale else ""
    if finding.ruling is None:
        return f"traced by a seat; the verifier has not confirmed it.{stale}"
    why = sentence(finding.ruling.reason, " ")
    return f"traced by a seat, and confirmed by the verifier.{why}{stale}"


def sentence(text: str, label: str = "") -> str:
    if not (text := text.strip()):
        return ""
    return label + markdown_text(text if text[-1] in ".!?…" else f"{text}.")
