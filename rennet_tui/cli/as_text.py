"""A review as plain text, for a terminal or a log."""

import shutil
import textwrap
from collections.abc import Iterator

from rennet_tui.cli.round_text import round_lines
from rennet_tui.review.asks import Ask
from rennet_tui.review.boards import Element, Lens, shown_order
from rennet_tui.review.document import unassessed
from rennet_tui.review.document_parts import places, set_aside
from rennet_tui.review.generations import Generation
from rennet_tui.review.state import Review
from rennet_tui.review.text import counted, one_line
from rennet_tui.review.verdict import Verdict, verdict_of

READING_ORDER: tuple[Lens, ...] = ("design", "sequence", "decisions", "noise", "flagged")
"""Flagged comes last, so that it is still on the terminal beside the verdict."""
PLAIN_KINDS = ("step", "decision", "bug", "noise", "intent")
"""Kinds that their board's name already says."""
WIDEST = 100
INDENT = " " * 7


def review_text(review: Review, generation: Generation) -> str:
    from rennet_tui.cli.pull_output import pull_lines

    dismissed = review.reading.dismissed
    blocks = [
        _heading(review, generation),
        *(_board(generation, lens, dismissed) for lens in READING_ORDER),
        _beside(review, generation.number),
        pull_lines(review),
        _asks(review),
        round_lines(review, generation),
        _footing(review, generation),
    ]
    return "\n\n".join(filter(None, ("\n".join(block) for block in blocks)))


def verdict_line(verdict: Verdict) -> str:
    return f"VERDICT: {verdict.name} ({one_line(verdict.reason)})"


def ask_lines(ask: Ask) -> Iterator[str]:
    source = f" · from {ask.finding}" if ask.finding else ""
    yield f"  {ask.id:<4} {ask.state} · {places([ask.anchor], one_line)}{source}"
    if ask.anchor.code:
        yield f"{INDENT}> {one_line(ask.anchor.code)}"
    yield from wrapped(ask.text)


def _heading(review: Review, generation: Generation) -> Iterator[str]:
    change = generation.change
    added, removed = sum(f.additions for f in change.files), sum(f.deletions for f in change.files)
    size = f"{counted(len(change.files), 'file')} +{added:,} −{removed:,}"
    which = f"review {review.id}, generation {generation.number}"
    yield "   ".join(filter(None, [one_line(change.title), size, which]))
    if change.narrowed_by:
        yield f"Narrowed: {counted(change.narrowed_by, 'changed file')} left out"
    for file in change.files:
        if file.withheld:
            yield f"Not sent to a model: {one_line(file.path)} ({file.withheld})"


def _board(generation: Generation, lens: Lens, dismissed: dict[str, str]) -> Iterator[str]:
    board = generation.boards[lens]
    status = f"{board.status.replace('_', ' ')}: {one_line(board.reason)}"
    if board.status == "ready":
        status = board.reason or unassessed(generation, lens) or "none found" * (not board.elements)
    yield f"{lens.title()}  ({status})" if status else lens.title()
    for element in shown_order(lens, board):
        aside = set_aside(element, dismissed)
        yield from _folded(element, *aside) if aside else _element(element)
    for title in board.left_out:
        yield from wrapped(f"left out, since it failed lint: {title}")


def _element(element: Element) -> Iterator[str]:
    marks = [
        "" if element.kind in PLAIN_KINDS else element.kind,
        element.severity,
        element.blocks and "blocks",
        element.ruling and element.ruling.outcome,
        element.inferred and "inferred",
        element.in_base and "in the base too",
        element.age != "new" and element.age,
        element.stale and "not rechecked",
    ]
    mark = " · ".join(mark for mark in marks if isinstance(mark, str) and mark)
    yield from _titled(element, f"[{mark}] " if mark else "")
    if element.citations:
        yield INDENT + places(element.citations, one_line)
    yield from wrapped(element.text)
    for number, step in enumerate(element.steps, 1):
        yield from wrapped(step, f"{number}. ")
    fix = "Recommended" if element.kind == "open" else "Fix"
    parts = {"Affects": element.affects, fix: element.fix, "Test": element.test}
    for name, text in {"Instead": "; ".join(element.alternatives), **parts}.items():
        yield from wrapped(text, f"{name}: ")


def _folded(element: Element, outcome: str, reason: str) -> Iterator[str]:
    yield from _titled(element, f"[{outcome}] ")
    yield from wrapped(reason)


def _titled(element: Element, mark: str) -> Iterator[str]:
    first, *rest = wrapped(one_line(mark + element.title)) or [""]
    yield f"  {element.id:<4} {first.lstrip()}"
    yield from rest


def _beside(review: Review, number: int) -> Iterator[str]:
    for item in review.evidence:
        if item.generation == number and item.kind == "executed":
            yield f"Executed: {one_line(item.source)} (exit {item.exit_code})"
        elif item.generation == number:
            yield f"The author's claim: {one_line(item.source)}"
    for opinion in review.opinions:
        if opinion.generation == number:
            yield f"Second opinion from {opinion.model}{'' if opinion.matches else ': none found'}"
            for match in opinion.matches:
                seen = [match.first, match.second and match.second.title, match.reason]
                said = " · ".join(part for part in seen if isinstance(part, str) and part)
                yield from wrapped(said, f"{match.agreement}: ")


def _asks(review: Review) -> list[str]:
    asks = [ask for ask in review.asks.values() if ask.state != "withdrawn"]
    return ["Asks", *(line for ask in asks for line in ask_lines(ask))] if asks else []


def _footing(review: Review, generation: Generation) -> Iterator[str]:
    yield generation.coverage.label
    own, whole = review.usage(generation.number), review.usage()
    if own != whole:
        yield f"{own.label or 'no tokens'} in this generation; {whole.label} in all"
    elif own.turns:
        yield own.label
    yield verdict_line(verdict_of(generation, review.reading.dismissed))


def wrapped(text: str, label: str = "") -> list[str]:
    """Every line is indented, so that quoted text cannot pass for a heading or the verdict."""
    width = min(max(shutil.get_terminal_size((WIDEST, 0)).columns, 40), WIDEST)
    lines: list[str] = []
    for paragraph in text.splitlines():
        lines += textwrap.wrap(
            paragraph,
            width,
            initial_indent=INDENT + (" " * len(label) if lines else label),
            subsequent_indent=INDENT + " " * len(label),
            break_long_words=False,
            break_on_hyphens=False,
        )
    return lines
