"""Finds which of the code that Flagged relied on has changed, so that it is shown again."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import unified_diff
from typing import NamedTuple

from rennet_tui.changes.source import defined_name, is_code, is_test
from rennet_tui.changes.targets.narrowing import PathFilter
from rennet_tui.changes.tree.lookups import Lookups
from rennet_tui.changes.tree.reader import Tree
from rennet_tui.changes.tree.symbols import enclosing_name, is_distinctive
from rennet_tui.engine.session import Session
from rennet_tui.review.boards.basis import Lookup
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.bounds import bound, bound_line, size
from rennet_tui.review.carry import CONTEXT_LINES, Lapses, same_hunks
from rennet_tui.review.change import Change, Hunk
from rennet_tui.review.text import one_line
from rennet_tui.seats.tasks import CHANGED_BYTES

REREAD_BYTES = 6_000
"""The most bytes of unchanged hunks to show again. The seat can read others with its tools."""
LINE_BYTES = 300
MOST_FILES = 200
"""The most files that are opened to learn which function a hunk is in."""
MOST_SOUGHT = 50
"""Up to this many names, a plain search for each is quicker than listing every hunk's words."""

_USED = re.compile(r"\b(?:\w+(?=\()|[A-Z][A-Z0-9_]+\b)")
"""Matches called names and constants. Other words are too often prose or local names."""

Row = tuple[str, str]
"""A path, and the text of a line in it."""


class Names(NamedTuple):
    """The names that a piece of code defines, and all the words in it."""

    defined: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()

    def shared_with(self, other: "Names") -> int:
        """How many distinctive names one piece of code defines and the other mentions."""
        shared = (self.defined & other.words) | (other.defined & self.words)
        return sum(map(is_distinctive, shared))


@contextmanager
def lookups_on(session: Session, tree: Tree) -> Iterator[Lookups]:
    """Gives a `Lookups` on this tree, and afterwards stores the results of those that it made."""
    lookups = Lookups(tree, session.store.blob)
    yield lookups
    session.store.add_blobs(session.review.id, lookups.results.items())


def lapses(session: Session, tree: Tree, lookups: Lookups) -> Lapses:
    """Repeats on `tree` the lookups that Flagged's conclusions rest on, and says what changed."""
    last = session.review.latest
    board, same = last.boards["flagged"], same_hunks(last.change, tree.change)
    standing = [basis for basis in board.passes if basis.hunks & same]
    ruled = [e.ruling.basis for e in board.elements if e.ruling and e.ruling.basis]
    repeated = lookups.repeat({one for basis in (*standing, *ruled) for one in basis.lookups})

    read = board.covered.intersection(tree.change.sent, same)
    edits = [_lost_lines(last.change, tree.change, hunk) for hunk in board.covered - same]
    in_diff = _rows(last.change, same) | _rows(tree.change, same)
    made = dict.fromkeys(one for basis in standing for one in basis.lookups)
    lapsed = [one for one in made if repeated[one].seen != one.seen]
    may_send = PathFilter((), tree.exclude).keeps
    changed: list[str] = []
    for was in lapsed:
        before, after = (_located(one, lookups.text(one)) for one in (was, repeated[was]))
        before = [(path, text) for path, text in before if may_send(path)]  # `exclude` may be new
        edits.append(_names_in(was, [text for _, text in before + after]))
        edited = {(path, text.strip()) for path, text in set(before) ^ set(after) if text.strip()}
        if not edited or not edited <= in_diff:  # otherwise the seat sees it in the hunks
            changed.append(_difference(was, before, after, CHANGED_BYTES // len(lapsed)))

    resting = {hunk for b in standing if set(lapsed) & set(b.lookups) for hunk in b.hunks & read}
    reread = _related(tree, read, edits)
    if not resting & reread and _size(tree.change, resting) <= REREAD_BYTES:
        reread |= resting  # no shared name singles any out, so all are read again
    reread |= hunks_to_deepen(session)
    return Lapses(repeated=repeated, changed=tuple(changed), reread=frozenset(reread))


def hunks_to_deepen(session: Session) -> frozenset[str]:
    """With `--deep`, the ids of the hunks that Flagged has so far read only in a normal pass."""
    if not (session.settings.deep and session.settings.drafts("flagged")):
        return frozenset()
    board = session.review.latest.boards["flagged"]
    return board.covered.difference(*(basis.hunks for basis in board.passes if basis.deep))


def with_current_fingerprints(session: Session, lookups: Lookups, finding: Element) -> Element:
    """Returns the finding with new fingerprints, which are digests of the code that it cites.

    A dismissal holds while they stay the same, but one stored by an early release has none. So if
    such a finding's code is unchanged, it is returned without fingerprints, and stays dismissed.
    """
    now = lookups.fingerprinted(finding)
    dismissal = session.review.reading.dismissals.get(finding.id)
    if dismissal and dismissal.finding and dismissal.finding.fingerprints is None:
        tree = session.tree(session.review.generations[dismissal.generation - 1])
        then = Lookups(tree, session.store.blob).fingerprinted(dismissal.finding)
        return now.replace(fingerprints=None) if then.fingerprints == now.fingerprints else now
    return now


def _located(lookup: Lookup, rows: Sequence[str]) -> list[Row]:
    """A lookup's result as pairs of a path and a line's text."""
    if lookup.kind in ("file", "passage"):
        return [(lookup.subject, row) for row in rows]
    return [(path, text) for path, _, text in (row.partition(": ") for row in rows)]


def _difference(lookup: Lookup, before: Sequence[Row], after: Sequence[Row], limit: int) -> str:
    """How a lookup's result has changed, as a heading and a diff for the seat to read."""
    is_file = lookup.kind in ("file", "passage")
    old, new = (
        [text if is_file else f"{path}: {text}" for path, text in r] for r in (before, after)
    )
    diff = list(unified_diff(old, new, n=CONTEXT_LINES, lineterm=""))[3:]
    heading = [
        "===" if is_file else f"=== {lookup.kind}:",
        lookup.subject,
        lookup.under and f"under {lookup.under}",
        "in the base" if lookup.side == "old" else "",
    ]
    rows = [
        one_line(" ".join(filter(None, heading))),
        *("…" if r.startswith("@@") else r for r in diff),
    ]
    rows = [bound_line(row, limit=LINE_BYTES) for row in rows]
    return bound(rows, limit=max(limit, 2 * LINE_BYTES), noun="lines").text


def _names_in(lookup: Lookup, code: Sequence[str]) -> Names:
    if lookup.kind == "callers":
        return Names(words=frozenset([lookup.subject]))
    words = _words(code)
    is_data = lookup.kind in ("file", "passage") and not is_code(lookup.subject)
    return Names(words if is_data else frozenset(filter(None, map(defined_name, code))), words)


def _lost_lines(before: Change, after: Change, hunk_id: str) -> Names:
    """The names defined on, or used near, the lines that an edited or removed hunk has lost.

    In a new file the enclosing function counts as defined too. In other files it need not, since
    the packet lists the callers of a function whose body changed.
    """
    file, hunk = before.by_hunk[hunk_id]
    now = after.by_path.get(file.path)
    still = {row for one in (now.hunks if now else ()) for row in one.text.split("\n")}
    rows = hunk.text.split("\n") if file.is_sent and is_code(file.path) else []
    lost = [n for n, row in enumerate(rows, 1) if row[:1] in "+-" and row not in still]
    lines = {n: row[1:] for n, row in enumerate(rows, 1)}
    near = {n + step for n in lost for step in range(-CONTEXT_LINES, CONTEXT_LINES + 1)}
    is_new = file.status == "added"
    defined = (enclosing_name(lines, n) if is_new else defined_name(lines[n]) for n in lost)
    used = _USED.findall(
        "\n".join(lines[n] for n in near & lines.keys() if not defined_name(lines[n]))
    )
    return Names(frozenset(filter(None, defined)), frozenset(used))


def _related(tree: Tree, hunks: Collection[str], edits: Sequence[Names]) -> set[str]:
    """Picks, of these unchanged hunks, those that share the most names with the edited code.

    Code comes before tests, and together they fit in `REREAD_BYTES`.
    """
    edited = Names(
        frozenset().union(*(edit.defined for edit in edits)),
        frozenset().union(*(edit.words for edit in edits)),
    )
    if not (sought := set(filter(is_distinctive, edited.defined | edited.words))):
        return set()

    def may_share(text: str) -> bool:
        return len(sought) > MOST_SOUGHT or any(name in text for name in sought)

    pairs = [pair for key, pair in tree.change.by_hunk.items() if key in hunks]
    pairs = [(file, hunk) for file, hunk in pairs if is_code(file.path)]
    paths = list(dict.fromkeys(file.path for file, _ in pairs if file.status != "added"))
    texts = (pair for pair in tree.texts(paths[:MOST_FILES]) if may_share(pair[1]))
    files = {path: dict(enumerate(text.split("\n"), 1)) for path, text in texts}
    scored = [
        (is_test(file.path), -shared, hunk.id)
        for file, hunk in pairs
        if file.path in files or may_share(hunk.text)
        if (shared := edited.shared_with(_names_of(hunk, files.get(file.path, {}))))
    ]
    related: set[str] = set()
    room = REREAD_BYTES
    for _, _, key in sorted(scored):
        if (needed := _size(tree.change, [key])) <= room:
            related.add(key)
            room -= needed
    return related


def _names_of(hunk: Hunk, file_lines: Mapping[int, str]) -> Names:
    changed = [line for line in hunk.lines() if line.sign in "+-"]
    first = next((line.new for line in changed if line.new and line.text.strip()), None)
    inside = first or hunk.new_start + CONTEXT_LINES
    names = [enclosing_name(file_lines, inside), *(defined_name(line.text) for line in changed)]
    return Names(frozenset(filter(None, names)), _words([line.text for line in changed]))


def _rows(change: Change, same: Collection[str]) -> set[Row]:
    """The changed lines of the hunks outside `same`, which a packet shows the seat anyway."""
    pairs = (change.by_hunk[key] for key in change.sent if key not in same)
    lines = ((file.path, line) for file, hunk in pairs for line in hunk.lines())
    return {(path, line.text.strip()) for path, line in lines if line.sign != " "}


def _words(lines: Sequence[str]) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", "\n".join(lines)))


def _size(change: Change, hunks: Collection[str]) -> int:
    return sum(size(change.by_hunk[key][1].text) for key in hunks)
