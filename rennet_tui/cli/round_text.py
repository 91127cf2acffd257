"""A round's receipt and report as plain text."""

from collections.abc import Iterable, Iterator

from rennet_tui.review.generations import Generation
from rennet_tui.review.round_words import (
    ignored_lines,
    receipt_line,
    restoration_lists,
    row_title,
    tally,
)
from rennet_tui.review.rounds import Restoration
from rennet_tui.review.state import Review
from rennet_tui.review.text import first_few, one_line

PLACES_SHOWN = 12
INDENT = " " * 7


def round_lines(review: Review, generation: Generation) -> Iterator[str]:
    """The last round that began before this generation, or for the latest, the last of all."""
    is_latest = generation.number == review.latest.number
    rounds = [one for one in review.rounds if is_latest or one.generation < generation.number]
    if not rounds:
        return
    one = rounds[-1]
    yield f"Round {one.number}  ({tally(one)})"
    yield f"  {receipt_line(review, one)}"
    if one.receipt:
        notes = (one.receipt.detail, _listed(one.receipt.paths), *ignored_lines(one.receipt))
        yield from (INDENT + one_line(note) for note in notes if note)
    for row in () if one.undone else one.report or ():
        yield f"  {row.ask or '+':<4} [{row.outcome}] {row_title(one, row)}"
        notes = (row.reason, _listed(cite.place for cite in row.citations))
        yield from (INDENT + one_line(note) for note in notes if note)


def restoration_lines(done: Restoration) -> Iterator[str]:
    """Every file that an undo or redo set aside or left alone."""
    for heading, paths in restoration_lists(done).items():
        yield f"{heading}:"
        yield from (f"  {one_line(path)}" for path in paths)
    yield done.label


def _listed(places: Iterable[str]) -> str:
    return first_few(list(dict.fromkeys(places)), PLACES_SHOWN)
