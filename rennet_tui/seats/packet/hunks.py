"""Writes hunks for a packet, leaving out what would cost tokens and tell a seat nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile

from rennet_tui.changes.source import defined_name, is_prose, is_test
from rennet_tui.review.carry import CONTEXT_LINES
from rennet_tui.review.change import FileChange, Hunk
from rennet_tui.review.pacing import give_way
from rennet_tui.review.text import one_line
from rennet_tui.seats.packet.labels import Labels

LEAST_MOVED_LINES, LEAST_MOVED_CHARACTERS = 4, 160
"""A shorter run of moved lines is sent on both sides, since the reference would save little."""
PLACES_TRIED = 8
"""How many added copies of a removed line are tried as the start of a moved run."""


class AddedLines:
    """The lines that some hunks add, indexed so that a removed run can be found among them."""

    def __init__(self, hunks: Iterable[Hunk]) -> None:
        self._places: defaultdict[str, list[tuple[str, list[str], int]]] = defaultdict(list)
        for hunk in hunks:
            rows = [] if hunk.abridged else hunk.text.split("\n")
            for at, row in enumerate(rows):
                if row.startswith("+") and (code := row[1:].lstrip()):
                    self._places[code].append((hunk.id, rows, at))

    def longest_copy(self, rows: Sequence[str], start: int) -> tuple[int, str]:
        """How many removed rows from `start` are added again, and the id of the hunk that does."""
        if rows[start][0] != "-" or not (places := self._places.get(rows[start][1:].lstrip())):
            return 0, ""
        copies = (
            (_copied_rows(rows, start, added, at), hunk)
            for hunk, added, at in islice(places, PLACES_TRIED)
        )
        return max(copies, key=lambda copy: copy[0])


def file_header(file: FileChange) -> str:
    renamed = f"renamed from {file.old_path}" if file.old_path else ""
    status = file.status if file.status in ("added", "deleted") else ""
    facts = ", ".join(filter(None, (status, renamed, file.note)))
    return one_line(f"=== {file.path} ({facts})" if facts else f"=== {file.path}")


def hunk_text(file: FileChange, hunk: Hunk, labels: Labels, added: AddedLines | None = None) -> str:
    """A hunk under its label. Removed lines that are also among `added` are only referred to."""
    give_way()
    if not (hunk.abridged or hunk.text):
        return f"@{labels.of(hunk.id)}"
    sent = sent_rows(file, hunk)
    header = f"@{labels.of(hunk.id)} {hunk.new_start + sent.start}"
    if hunk.abridged:
        return f"{header}\n{hunk.abridged}"
    rows = hunk.text.split("\n")[sent]
    body = _with_moves_shortened(rows, added, labels) if added else rows
    return "\n".join([f"{header} {_enclosing_name(hunk.heading)}".rstrip(), *body])


def sent_rows(file: FileChange, hunk: Hunk) -> slice:
    """Which of a hunk's rows a packet shows. Tests and prose get no unchanged lines at the ends."""
    changed = [at for at, row in enumerate(hunk.text.split("\n")) if not row.startswith(" ")]
    if not hunk.text or not changed or hunk.abridged:
        return slice(0, 0)
    context = 0 if is_test(file.path) or is_prose(file.path) else CONTEXT_LINES
    return slice(max(changed[0] - context, 0), changed[-1] + context + 1)


def _enclosing_name(heading: str) -> str:
    """What git's heading says of a hunk's place: a definition's name, or a line that opens a block.

    Other headings, such as the import or the sentence above the hunk, are dropped.
    """
    return defined_name(heading) or (heading if heading.endswith(tuple("{[(:]")) else "")


def _with_moves_shortened(rows: Sequence[str], added: AddedLines, labels: Labels) -> Iterator[str]:
    """The rows, with each moved run cut down to its first line and where the rest can be read."""
    at = 0
    while at < len(rows):
        yield rows[at]
        length, hunk = added.longest_copy(rows, at)
        rest = rows[at + 1 : at + length]
        if length >= LEAST_MOVED_LINES and sum(map(len, rest)) >= LEAST_MOVED_CHARACTERS:
            yield f"\\ and {len(rest)} more lines, which {labels.of(hunk)} adds unchanged"
            at += len(rest)
        at += 1


def _copied_rows(removed: Sequence[str], start: int, added: Sequence[str], at: int) -> int:
    """How many removed rows from `start` equal the added rows from `at`.

    They may differ in indentation only as the first pair does, which the seat is shown.
    """
    old_indent, new_indent = _differing_indents(removed[start][1:], added[at][1:])

    def is_copied(step: int) -> bool:
        old, new = removed[start + step], added[at + step]
        if (old, new) == ("-", "+"):
            return True
        code = old.removeprefix(f"-{old_indent}")
        return code != old and new == f"+{new_indent}{code}"

    steps = range(min(len(removed) - start, len(added) - at))
    return sum(1 for _ in takewhile(is_copied, steps))


def _differing_indents(old: str, new: str) -> tuple[str, str]:
    """The indentation that a move took off a line, and the indentation that it put in its place."""
    pairs = zip(reversed(old), reversed(new), strict=False)
    shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    return old[: len(old) - shared], new[: len(new) - shared]
