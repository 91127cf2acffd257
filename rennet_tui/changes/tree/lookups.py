"""Records the code that a seat looked at, so that a later generation can tell if it changed.

No result holds a line number, so code that has only shifted counts as unchanged.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from difflib import SequenceMatcher
from functools import cache
from hashlib import blake2b

from rennet_tui.changes.secrets import credentials
from rennet_tui.changes.source import is_test
from rennet_tui.changes.tree.reader import Tree, TreeError
from rennet_tui.changes.tree.search import SearchHit
from rennet_tui.changes.tree.symbols import (
    MOST_USES,
    block_around,
    changed_definitions,
    definitions,
    enclosing_name,
    is_rare,
    lines_using,
)
from rennet_tui.review.anchors import Anchor, quote_of
from rennet_tui.review.boards.basis import Basis, Lookup
from rennet_tui.review.boards.elements import Element
from rennet_tui.review.change import Side

CONFLICT_MARKS = ("<<<<<<<", ">>>>>>>")
MOST_MATCHES = 300
"""The most matches recorded for one search. This is more than a seat is ever shown."""
MOST_BLOCKS = 12
"""Up to this many callers or definitions are recorded with the functions around them."""


class Lookups:
    """Runs lookups, such as reads and searches, on one tree, and records their results.

    `stored` loads the text of an earlier result by its digest.
    """

    def __init__(self, tree: Tree, stored: Callable[[str], bytes | None]) -> None:
        self._tree = tree
        self._stored = stored
        self._lines = cache(self._read)
        self._uses: dict[str, list[SearchHit]] = {}
        self._repeated: dict[Lookup, Lookup] = {}
        self.results: dict[str, bytes] = {}
        """The texts that the store must keep for these lookups, by digest."""

    def basis(self, hunks: frozenset[str], made: Sequence[Lookup], listed: Sequence[str]) -> Basis:
        """What a seat's answer depends on: the hunks that it was sent, and its tools' lookups.

        The callers of changed definitions count as lookups too: those of the `listed` names, which
        the packet looked up, or else of those that the hunks define.
        """
        sent = [hunk for hunk in self._tree.change.sent if hunk in hunks]
        names = listed or changed_definitions(self._tree, sent)
        self._find_uses([*names, *(one.subject for one in made if one.kind == "callers")])
        told = [Lookup(kind="callers", subject=n) for n in names if is_rare(n, self._uses[n])]
        recorded = (self._record(self._widened(one)) for one in dict.fromkeys([*told, *made]))
        return Basis(hunks=hunks, lookups=tuple(dict.fromkeys(recorded)))

    def repeat(self, lookups: Collection[Lookup]) -> dict[Lookup, Lookup]:
        """Makes earlier lookups again on this tree. A result's `seen` differs if the code does."""
        self._find_uses(lookup.subject for lookup in lookups if lookup.kind == "callers")
        for lookup in lookups:
            if lookup not in self._repeated:
                self._repeated[lookup] = self._record(self._widened(self._relocated(lookup)))
        return {lookup: self._repeated[lookup] for lookup in lookups}

    def text(self, lookup: Lookup) -> list[str]:
        """The lines of a recorded result."""
        kept = self.results.get(lookup.seen) or self._stored(lookup.seen)
        return kept.decode().split("\n") if kept else []

    def fingerprinted(self, element: Element) -> Element:
        """Adds to a finding the hashes of the code that it is about. Skips other elements."""
        if element.kind != "bug":
            return element
        if element.origin == "rule":
            parts = self._offences(element)
        else:
            # If all the cited lines are gone, hash the code that is now in their place.
            cites = element.live_citations or element.citations
            parts = ["\n".join(self._cited_code(cite)) for cite in cites]
        return element.replace(fingerprints=frozenset(map(_digest, parts)))

    def _offences(self, finding: Element) -> list[str]:
        """The texts to hash for a rule's finding: all that the rule could object to in the file.

        A token is known by the fingerprint in its marker. Other markers are the same for every
        value, so for those only the file's blob id shows that no value has changed.
        """
        file = self._tree.change.by_path[finding.citations[0].path]
        cited = "\n".join(cite.code or "" for cite in finding.citations)
        if credentials.token_markers(cited) and not file.withheld:
            lines = (line for hunk in file.hunks for line in hunk.lines() if line.sign == "+")
            return credentials.token_markers("\n".join(line.text for line in lines))
        content = file.new_blob or file.digest
        if content and (file.withheld or not cited.startswith(CONFLICT_MARKS)):
            return [content]
        conflicted = [hunk for hunk in file.hunks if any(m in hunk.text for m in CONFLICT_MARKS)]
        return [hunk.id for hunk in conflicted or file.hunks]

    def _cited_code(self, cite: Anchor) -> list[str]:
        """The function around the cited lines, and the code outside tests that calls it."""
        rules = self._tree.change.policy.sent.get(cite.path)
        if rules and (rule := [t for t in rules.lines.values() if quote_of(t) == cite.code]):
            return rule  # the rules around it, or a dismissal added below it, do not matter
        lines = self._lines(cite.path, cite.side)
        if cite.line is None:
            return [cite.hunk or "", *lines.values()]
        cited = [cite.line, cite.end_line or cite.line]
        if cite.code is None and cite.hunk and not cite.lost:
            changed = (line for line in self._tree.change.by_hunk[cite.hunk][1].lines())
            cited += [n for one in changed if one.sign != " " and (n := getattr(one, cite.side))]
        first, last = block_around(lines, min(cited))[0], block_around(lines, max(cited))[1]
        code = [text for text in _between(lines, first, last) if text.strip()]
        if cite.side == "old" or not lines:
            code.append(cite.hunk or "")
        if name := enclosing_name(lines, cite.line):
            self._find_uses([name])
            uses = [use for use in self._uses[name] if not is_test(use.path)]
            code += self._blocks(uses) if len(uses) <= MOST_USES else []
        return code

    def _record(self, lookup: Lookup) -> Lookup:
        try:
            text = "\n".join(self._result(lookup))
        except TreeError:
            text = ""
        seen = f"seen:{_digest(text)}"
        self.results[seen] = text.encode("utf-8", "replace")
        return lookup.replace(seen=seen)

    def _result(self, lookup: Lookup) -> list[str]:
        match lookup.kind:
            case "file":
                return list(self._lines(lookup.subject, lookup.side).values())
            case "passage":
                return _between(self._lines(lookup.subject, lookup.side), *lookup.lines)
            case "search":
                found = self._tree.search(lookup.subject, under=lookup.under)
                return [f"{one.path}: {one.text.strip()}" for one in found[:MOST_MATCHES]]
            case "callers":
                return self._blocks(self._uses[lookup.subject])
            case "definition":
                return self._blocks(definitions(self._tree, lookup.subject), whole=True)

    def _blocks(self, found: Sequence[SearchHit], whole: bool = False) -> list[str]:
        """The found lines with the functions around them, where a check on a call would be."""
        few = sum(whole or not is_test(one.path) for one in found) <= MOST_BLOCKS
        blocks: dict[tuple[str, int, int], list[str]] = {}
        for path, number, text in found[:MOST_MATCHES]:
            if few and (whole or not is_test(path)) and (lines := self._lines(path, "new")):
                first, last = block_around(lines, number)
                blocks[path, first, last] = _between(lines, first, last)
            else:
                blocks[path, number, number] = [text]
        return [f"{at[0]}: {row}" for at, rows in blocks.items() for row in rows if row.strip()]

    def _widened(self, lookup: Lookup) -> Lookup:
        """Widens a passage until it is unique in its file, so no copy is later taken for it."""
        if lookup.kind != "passage":
            return lookup
        lines, (first, last) = self._lines(lookup.subject, lookup.side), lookup.lines
        while len(_places(lines, _between(lines, first, last))) > 1:
            reach = last - first + 1
            first, last = max(first - reach, 1), min(last + reach, max(lines))
        return lookup.replace(lines=(first, last))

    def _relocated(self, lookup: Lookup) -> Lookup:
        """Moves a passage's line numbers to where its text, or most of its text, is now."""
        if lookup.kind != "passage":
            return lookup
        lines, was = self._lines(lookup.subject, lookup.side), self.text(lookup)
        if places := _places(lines, was):
            return lookup.replace(lines=(places[0], places[0] + len(was) - 1))
        return lookup.replace(lines=_likeliest_place(lines, was) or lookup.lines)

    def _find_uses(self, names: Iterable[str]) -> None:
        """Fills `_uses` for the names that it lacks, with one search for all of them."""
        wanted = [name for name in dict.fromkeys(names) if name not in self._uses]
        try:
            self._uses |= lines_using(self._tree, wanted)
        except TreeError:
            self._uses |= {name: [] for name in wanted}

    def _read(self, path: str, side: Side) -> dict[int, str]:
        try:
            return self._tree.read(path, side)
        except TreeError:
            return {}


def _between(lines: dict[int, str], first: int, last: int) -> list[str]:
    return [lines[number] for number in range(first, last + 1) if number in lines]


def _places(lines: dict[int, str], passage: list[str]) -> list[int]:
    """The first two line numbers at which the passage begins."""
    text, wanted = ("\n" + "\n".join(rows) + "\n" for rows in (lines.values(), passage))
    first = text.find(wanted) if passage else -1
    offsets = [first, text.find(wanted, first + 1)] if first >= 0 else []
    numbers = list(lines)
    return [numbers[text.count("\n", 0, offset)] for offset in offsets if offset >= 0]


def _likeliest_place(lines: dict[int, str], passage: list[str]) -> tuple[int, int] | None:
    """The first and last line of an edited passage, found from its lines that are unchanged."""
    offsets = {text: offset for offset, text in enumerate(passage) if text.strip()}
    votes = Counter(number - offsets[text] for number, text in lines.items() if text in offsets)
    if not votes:
        return None
    voted = votes.most_common(1)[0][0]
    if (lines.get(voted), lines.get(voted + len(passage) - 1)) == (passage[0], passage[-1]):
        return voted, voted + len(passage) - 1
    start = max(voted - len(passage) // 2, 1)  # lines were added or removed, or an end was edited
    around = _between(lines, start, start + 2 * len(passage))
    matcher = SequenceMatcher(None, passage, around, autojunk=False)
    *same, _ = matcher.get_matching_blocks()
    if not same:
        return None
    return max(start + same[0].b - same[0].a, 1), start + same[-1].b + len(passage) - same[-1].a - 1


def _digest(text: str) -> str:
    return blake2b(text.encode("utf-8", "replace"), digest_size=10).hexdigest()
