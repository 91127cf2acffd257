"""Draws one element of a board as rows: a summary, or every detail when under the cursor."""

from collections.abc import Sequence
from typing import NamedTuple

from textual.content import Content

from rennet_tui.review.anchors import Anchor
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.boards.evidence import Match
from rennet_tui.review.pulls import Thread
from rennet_tui.review.wording.elements import element_details, element_tags
from rennet_tui.ui.rows import GAP, Row, dotted, indented, line, prose
from rennet_tui.ui.themes import BAD, GOOD, KEY, MUTED, WARN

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
SHORTFALL_WORDS = {"partial": "partly met", "unmet": "not met"}
TAG_STYLES = {"blocks": f"bold {BAD}", "inferred": f"italic {WARN}", "stale": WARN}
AGREEMENTS = {
    "both": ("both agree", GOOD),
    "first only": ("only the first model saw it", WARN),
    "second only": ("only the second model saw it", WARN),
    "conflict": ("the models conflict", BAD),
}
PLACES_SHOWN = 4
PREVIEW_LINES = 2


class ElementStatus(NamedTuple):
    """What the review knows of an element besides its own words."""

    number: str = ""
    """A Sequence step's number, padded to align with the others."""
    viewed: bool = False
    aged: bool = False
    """There is an earlier generation, so new, reworked and carried mean something."""
    dismissal: str | None = None
    dismissal_lapsed: bool = False
    """It was dismissed, but the code that the dismissal rested on has changed since."""
    dispute: str = ""
    """Why the author's agent says that the finding is wrong."""
    asks: Sequence[str] = ()
    match: Match | None = None
    thread: Thread | None = None
    """A thread on the pull request that seems to make the same point."""
    citation: int = 0
    """The index of the citation that the diff shows."""


def element_rows(element: Element, status: ElementStatus, selected: bool) -> list[Row]:
    mark, tags = _mark(element, status), _tags(element, status)
    indent = Content(" " * mark.cell_length)
    set_aside = element.is_ruled_out or status.dismissal is not None
    quiet = set_aside or status.viewed or element.kind == "noise"
    title = prose(element.title, "bold" if selected else MUTED if quiet else "")
    rows = [Row(title, mark), *([Row(tags, indent)] if tags else [])]
    if element.kind == "bug":
        rows = [Row(line(f"{element.id} ", "bold") + tags, mark), Row(title, indent)]
    if reason := status.dismissal or (element.ruling and set_aside and element.ruling.reason):
        rows.append(Row(prose(reason, MUTED), indent, None if selected else PREVIEW_LINES))
    if status.dispute and not set_aside:
        said = line("The agent disputes this: ", WARN) + prose(status.dispute)
        rows.append(Row(said, indent, None if selected else PREVIEW_LINES))
    if selected:
        rows += indented(_details(element, status), indent)
    elif element.text and not quiet and element.kind != "bug":
        rows.append(Row(prose(" ".join(element.text.split()), MUTED), indent, PREVIEW_LINES))
    return [*rows, GAP]


def place_rows(anchors: Sequence[Anchor], current: int = 0) -> list[Row]:
    """A row for each of the few anchors nearest to the one at index `current`."""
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


def _mark(element: Element, status: ElementStatus) -> Content:
    if status.number:
        done = "✓".rjust(len(status.number))
        return line(f"{done} ", GOOD) if status.viewed else line(f"{status.number} ", KEY)
    if element.is_ruled_out or status.dismissal is not None:
        return line("– ", MUTED)
    marks = SEVERITY_MARKS if element.kind == "bug" else KIND_MARKS
    glyph, style = marks.get(
        element.severity or "" if element.kind == "bug" else element.kind, ("•", MUTED)
    )
    return line(f"{glyph} ", style)


def _tags(element: Element, status: ElementStatus) -> Content:
    ruling = element.ruling
    if status.dismissal is not None or (ruling and element.is_ruled_out):
        outcome = ruling.outcome if ruling and element.is_ruled_out else "dismissed"
        return dotted(outcome, element.proof.label if element.proof else None)
    styles = {**TAG_STYLES, "severity": SEVERITY_MARKS[element.severity or "low"][1]}
    if proof := element.proof:
        styles["proof"] = f"bold {BAD}" if proof.holds else GOOD if proof.passes else WARN
    tags = element_tags(element, show_age=status.aged).items()
    shortfall = SHORTFALL_WORDS.get(element.kind)
    return dotted(
        line(shortfall, KIND_MARKS[element.kind][1]) if shortfall else None,
        *(line(tag, styles.get(field, MUTED)) for field, tag in tags),
        line("dismissal lapsed", WARN) if status.dismissal_lapsed else None,
        f"may be raised by {status.thread.comments[0].author}" if status.thread else None,
        line(*AGREEMENTS[status.match.agreement]) if status.match else None,
        line(f"asked in {', '.join(status.asks)}", "$text-primary") if status.asks else None,
    )


def _details(element: Element, status: ElementStatus) -> list[Row]:
    rows = [Row(prose(element.text))] if element.text else []
    rows += [Row(prose(step), line(f"{n}. ", MUTED)) for n, step in enumerate(element.steps, 1)]
    rows += [Row(prose(other), line("or ", WARN)) for other in element.alternatives]
    details = element_details(element)
    if status.match and status.match.reason:
        details["Opinion"] = status.match.reason
    width = max(map(len, details), default=0) + 1
    rows += [Row(prose(text), line(label.ljust(width), MUTED)) for label, text in details.items()]
    rows += place_rows(element.citations, status.citation)
    for heading, text in element.proof.listings if element.proof else ():
        rows.append(Row(line(heading, "bold")))
        rows += [Row(line(row), line("│ ", MUTED)) for row in text.expandtabs(4).splitlines()]
    return rows
