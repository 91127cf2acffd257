"""One element as rows, in the shape of its kind. Under the cursor it shows all that it has."""

from collections.abc import Sequence
from typing import NamedTuple

from textual.content import Content

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards import Element
from rennet_tui.review.evidence import Match
from rennet_tui.review.pulls import Thread
from rennet_tui.ui.rows import BAD, GAP, GOOD, KEY, MUTED, WARN, Row, dotted, indented, line, prose

SEVERITY_MARKS = {"high": ("▲", BAD), "medium": ("◆", WARN), "low": ("▽", MUTED)}
KIND_MARKS = {
    "met": ("✓", GOOD),
    "partial": ("◐", WARN),
    "unmet": ("✗", BAD),
    "mismatch": ("≠", WARN),
    "open": ("?", WARN),
    "sensitive": ("!", WARN),
    "decision": ("◇", KEY),
}
REQUIREMENT_WORDS = {"met": "met", "partial": "partly met", "unmet": "not met"}
AGREEMENTS = {
    "both": ("both agree", GOOD),
    "first only": ("only the first model saw it", WARN),
    "second only": ("only the second model saw it", WARN),
    "conflict": ("the models conflict", BAD),
}
PLACES_SHOWN = 4
PREVIEW_LINES = 2


class Standing(NamedTuple):
    """What the review knows of an element besides its own words."""

    number: str = ""
    """A step's place in the order, padded."""
    viewed: bool = False
    aged: bool = False
    """There is an earlier generation, so new, reworked and carried mean something."""
    dismissal: str | None = None
    asks: Sequence[str] = ()
    match: Match | None = None
    thread: Thread | None = None
    """A thread on the pull request that already makes this finding."""
    citation: int = 0
    """The one that the diff shows."""


def element_rows(element: Element, standing: Standing, selected: bool) -> list[Row]:
    mark, tags = _mark(element, standing), _tags(element, standing)
    indent = Content(" " * mark.cell_length)
    set_aside = element.is_folded or standing.dismissal is not None
    quiet = set_aside or standing.viewed or element.kind == "noise"
    title = prose(element.title, "bold" if selected else MUTED if quiet else "")
    rows = [Row(title, mark), *([Row(tags, indent)] if tags else [])]
    if element.kind == "bug":
        rows = [Row(line(f"{element.id} ", "bold") + tags, mark), Row(title, indent)]
    if reason := standing.dismissal or (element.ruling and set_aside and element.ruling.reason):
        rows.append(Row(prose(reason, MUTED), indent, None if selected else PREVIEW_LINES))
    if selected:
        rows += indented(_details(element, standing), indent)
    elif element.text and not quiet and element.kind != "bug":
        rows.append(Row(prose(" ".join(element.text.split()), MUTED), indent, PREVIEW_LINES))
    return [*rows, GAP]


def place_rows(anchors: Sequence[Anchor], current: int = 0) -> list[Row]:
    """A few of them, round the current one."""
    start = max(0, min(current - 1, len(anchors) - PLACES_SHOWN))
    rows = []
    for index, anchor in enumerate(anchors[start : start + PLACES_SHOWN], start):
        style = "$text-primary" if index == current else MUTED
        note = " (code gone)" if anchor.lost else " (removed)" if anchor.side == "old" else ""
        rows.append(
            Row(line(anchor.place + note, style), line("→ " if index == current else "  ", style))
        )
    if len(anchors) > PLACES_SHOWN:
        rows.append(Row(line(f"  {current + 1:,} of {len(anchors):,} places", MUTED)))
    return rows


def _mark(element: Element, standing: Standing) -> Content:
    if standing.number:
        done = "✓".rjust(len(standing.number))
        return line(f"{done} ", GOOD) if standing.viewed else line(f"{standing.number} ", KEY)
    if element.is_folded or standing.dismissal is not None:
        return line("– ", MUTED)
    marks = SEVERITY_MARKS if element.kind == "bug" else KIND_MARKS
    glyph, style = marks.get(
        element.severity or "" if element.kind == "bug" else element.kind, ("•", MUTED)
    )
    return line(f"{glyph} ", style)


def _tags(element: Element, standing: Standing) -> Content:
    is_bug, ruling = element.kind == "bug", element.ruling
    if standing.dismissal is not None or (ruling and element.is_folded):
        return line(ruling.outcome if ruling and element.is_folded else "dismissed", MUTED)
    return dotted(
        line(element.severity, SEVERITY_MARKS[element.severity][1])
        if is_bug and element.severity
        else None,
        line("blocks", f"bold {BAD}") if element.blocks else None,
        line(REQUIREMENT_WORDS[element.kind], KIND_MARKS[element.kind][1])
        if element.kind in ("partial", "unmet")
        else None,
        line("inferred", f"italic {WARN}") if element.inferred else None,
        ruling.outcome if ruling else None,
        element.age
        if standing.aged and (is_bug or (element.origin == "model" and element.age != "carried"))
        else None,
        "by rule" if is_bug and element.origin == "rule" else None,
        line("not rechecked", WARN) if element.stale else None,
        f"already raised by {standing.thread.comments[0].author}" if standing.thread else None,
        line(*AGREEMENTS[standing.match.agreement]) if standing.match else None,
        line(f"asked in {', '.join(standing.asks)}", "$text-primary") if standing.asks else None,
    )


def _details(element: Element, standing: Standing) -> list[Row]:
    rows = [Row(prose(element.text))] if element.text else []
    rows += [Row(prose(step), line(f"{n}. ", MUTED)) for n, step in enumerate(element.steps, 1)]
    rows += [Row(prose(other), line("or ", WARN)) for other in element.alternatives]
    confirmed = element.ruling.reason if element.ruling and not element.is_folded else ""
    labelled = {
        "Affects": element.affects,
        "Base": "had it too; this change exposes it" if element.in_base else "",
        "Advice" if element.kind == "open" else "Fix": element.fix,
        "Test": element.test,
        "Checked": confirmed,
        "Opinion": standing.match.reason if standing.match else "",
        "See": ", ".join(element.refs),
    }
    width = max((len(label) for label, text in labelled.items() if text), default=0) + 1
    rows += [
        Row(prose(text), line(label.ljust(width), MUTED))
        for label, text in labelled.items()
        if text
    ]
    return rows + place_rows(element.citations, standing.citation)
