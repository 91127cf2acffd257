"""An element's tags and details, in the same words on screen and in print."""

from collections.abc import Callable

from rennet_tui.review.boards.elements import Element


def element_tags(element: Element, *, show_age: bool = False) -> dict[str, str]:
    """The short tags beside an element's title, such as `blocks`, by the field that each is from.

    `show_age` adds `new` or `reworked`, which mean nothing in a first generation.
    """
    is_finding = element.kind == "bug"
    age_matters = element.age != "carried" and (is_finding or element.origin == "model")
    tags = {
        "severity": is_finding and element.severity,
        "blocks": element.blocks and "blocks",
        "proof": element.proof and element.proof.label,
        "inferred": element.inferred and "inferred",
        "ruling": element.ruling and element.ruling.outcome,
        "age": show_age and age_matters and element.age,
        "origin": is_finding and element.origin == "rule" and "by rule",
        "stale": element.stale and "not rechecked",
    }
    return {field: tag for field, tag in tags.items() if isinstance(tag, str)}


def element_details(element: Element) -> dict[str, str]:
    """The labelled lines that follow an element's text, steps and alternatives, by label."""
    details = {
        "Affects": element.affects,
        "Base": "had it too; this change exposes it" if element.in_base else "",
        "Advice" if element.kind == "open" else "Fix": element.fix,
        "Test": element.test,
        "Checked": element.ruling.reason if element.ruling and not element.is_ruled_out else "",
        "Proof": element.proof.meaning if element.proof else "",
        "See": ", ".join(element.refs),
    }
    return {label: text for label, text in details.items() if text}


def numbered_steps(finding: Element, escape: Callable[[str], str] = str) -> str:
    """The steps that lead to a finding's failure, as a numbered list."""
    return "\n".join(f"{number}. {escape(step)}" for number, step in enumerate(finding.steps, 1))


def finding_paragraphs(finding: Element, escape: Callable[[str], str] = str) -> list[str]:
    """What follows a finding's title when it is quoted: its text, steps, fix and test."""
    paragraphs = [
        escape(finding.text),
        numbered_steps(finding, escape),
        finding.fix and f"Fix: {escape(finding.fix)}",
        finding.test and f"Test: {escape(finding.test)}",
    ]
    return list(filter(None, paragraphs))


def plain_finding(finding: Element) -> str:
    """A finding as plain text, for a work order or a SARIF log."""
    return "\n".join([f"{finding.id}: {finding.title}", *finding_paragraphs(finding)])
