"""Decides, with no model, whether edits may bear on an ask. It errs towards yes."""

import re
from collections.abc import Iterable
from functools import cached_property

from rennet_tui.changes.source import defined_name, is_prose, is_test, stem
from rennet_tui.changes.tree.reader import Tree
from rennet_tui.changes.tree.symbols import enclosing_name, is_distinctive
from rennet_tui.review.anchors import Anchor
from rennet_tui.review.change import Change

NEAR_LINES = 10
"""Lines on each side of an ask whose names count as the ask's."""
STEM_LETTERS = 5
"""Words are compared by their first letters, so that `cancel` matches `cancelled`."""
FILLER = re.compile(
    r"th(?:is|at|ese|ose|ere|eir|en|em|ey|an)|wh(?:en|at|ere|ich|ile)|[cw]ould|should|please|here"
    r"|with|from|into|have|does|make|also|only|will|must|some|more|each|instead|self|return"
)
SETTING = re.compile(r"""[\s"'-]*+(\w++)["']?\s*(?:=|: *\S)""")
WANTS_TEST = re.compile(r"\b(?:test|spec\b|cover)", re.IGNORECASE)
WANTS_PROSE = re.compile(r"\b(?:doc|readme|changelog|describe|explain|mention)", re.IGNORECASE)


class Edits:
    """The edits since an ask was last judged, and the code as they left it."""

    def __init__(self, change: Change, tree: Tree) -> None:
        self._change, self._tree = change, tree
        self._paths = {path for f in change.files for path in f.paths}

    def may_answer(self, text: str, places: Iterable[Anchor]) -> bool:
        """Whether the edits touch an ask's files, or have a word or a name in common with it.

        `text` is the ask's text with that of its finding, and `places` are where they point.
        """
        if not self._paths:
            return False
        if WANTS_TEST.search(text) and any(map(is_test, self._paths)):
            return True
        if WANTS_PROSE.search(text) and any(map(is_prose, self._paths)):
            return True
        if _stems(text) & self._stems or set(re.findall(r"\w+", text)) & self._defined:
            return True
        return any(not at.path or at.path in self._paths or self._is_linked(at) for at in places)

    def _is_linked(self, place: Anchor) -> bool:
        """Whether the edits use what the code at this place defines, or define what it uses."""
        lines = self._tree.lines(place.path, place.side)
        span = place.line_numbers or range(1, len(lines) + 1)
        near = [lines.get(n, "") for n in range(span.start - NEAR_LINES, span.stop + NEAR_LINES)]
        defined = {enclosing_name(lines, span.start), stem(place.path), *map(defined_name, near)}
        used = set(re.findall(r"\w+", "\n".join(near)))
        asked = set(re.findall(r"\w+", "\n".join(lines.get(n, "") for n in place.line_numbers)))
        linked = (self._names & defined) | (used & self._defined) | (asked & self._settings)
        return any(name and is_distinctive(name) for name in linked)

    @cached_property
    def _rows(self) -> list[str]:
        """The edited lines with their context, and the headings of their hunks."""
        hunks = (hunk for file in self._change.files if file.is_sent for hunk in file.hunks)
        return [row for h in hunks for row in (h.heading, *(line.text for line in h.lines()))]

    @cached_property
    def _names(self) -> set[str]:
        return set(re.findall(r"\w+", "\n".join(self._rows)))

    @cached_property
    def _defined(self) -> set[str]:
        """The edited modules, and the names that the edited lines define or are a part of."""
        names: set[str | None] = set(map(stem, self._paths))
        for hunk in (hunk for file in self._change.files if file.is_sent for hunk in file.hunks):
            lines = list(hunk.lines())
            texts = dict(enumerate([hunk.heading, *(line.text for line in lines)], 1))
            edited = [number for number, line in enumerate(lines, 2) if line.sign in "+-"]
            names.update(defined_name(texts[number]) for number in edited)
            names.update(enclosing_name(texts, number) for number in edited[:1] + edited[-1:])
        return {name for name in names if name and len(name) > 1}

    @cached_property
    def _settings(self) -> set[str]:
        """The names that edited lines give a value to, such as the keys of a YAML or JSON file."""
        hunks = (hunk for file in self._change.files if file.is_sent for hunk in file.hunks)
        edited = (line.text for hunk in hunks for line in hunk.lines() if line.sign in "+-")
        return {found[1] for found in map(SETTING.match, edited) if found}

    @cached_property
    def _stems(self) -> set[str]:
        return _stems(" ".join([*self._names, *(path.rpartition("/")[2] for path in self._paths)]))


def _stems(text: str) -> set[str]:
    """The beginnings of a text's words, with `snake_case` and `camelCase` names taken apart."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()
    words = (word for word in re.findall(r"[^\W\d_]{4,}", spaced) if not FILLER.fullmatch(word))
    return {word.removesuffix("s")[:STEM_LETTERS] for word in words}
