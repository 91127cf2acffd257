"""Splits a Markdown rule file into passages, and picks those to send where it is too long."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rennet_tui.review.bounds import size

LONG_PARAGRAPH_BYTES = 700
"""A paragraph that is longer is likely to be a rule on each line, and is split there."""

_HEADING = re.compile(r" {0,3}(#{1,6})\s")
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")
_ABOUT_REVIEW = re.compile(r"(?i)(?<![a-z])review(?:s|ing|ers?)?\b")
_STATES_RULE = re.compile(
    r"(?i)\b(?:must|never|always|do not|don['’]t|shall|should|avoid|prefer|forbidden|banned|only"
    r"|required?|requires|not allowed|instead of|rather than|ensure|make sure|no new)\b"
    r"|^[\W\d]*(?:use|keep|raise|return|put|place|treat|validate|define|name|no)\b"
)
_ABOUT_RULES = re.compile(
    r"(?i)\b(?:rules?|conventions?|invariants?|style|security|standards|guidelines"
    r"|\w*(?:regeln|konventionen|richtlinien)|règles|reglas|regras)\b"
)
_ONLY_A_LINK = re.compile(r"[-*+\s]*\[[^\]]*\]\([^)]*\)")
_WORD = re.compile(r"[^\W\d_]\w{3,}")


class Passage(NamedTuple):
    """A paragraph, list item or block of code."""

    numbers: tuple[int, ...]
    above: tuple[int, ...]
    """The lines that it is to be read under: its headings, and the line that opens its list."""
    text: str
    is_code: bool
    is_review_rule: bool
    """Whether it is under a heading such as `Code review rules`."""
    weight: int
    """2 if it is worded as a rule, 1 if it is under a heading such as `Conventions`, else 0."""


def passages_of(lines: Mapping[int, str]) -> list[Passage]:
    found = []
    headings: dict[int, int] = {}
    opening: tuple[int, ...] = ()
    for numbers in _blocks(lines):
        first, text = lines[numbers[0]], "\n".join(lines[number] for number in numbers)
        if heading := _HEADING.match(first):
            level = len(heading[1])
            headings = {k: v for k, v in headings.items() if k < level} | {level: numbers[0]}
            opening = ()
        is_code = bool(_FENCE.match(first))
        if not is_code and not _LIST_ITEM.match(first):
            opening = ()
        titles = "\n".join(lines[number] for number in headings.values())
        wording = "\n".join([text, *(lines[number] for number in opening)])
        weight = 2 if _STATES_RULE.search(wording) else int(bool(_ABOUT_RULES.search(titles)))
        # A file's title names the project, which may well have "review" in its name.
        sections = [lines[n] for level, n in headings.items() if level > 1 or n != min(lines)]
        is_review = any(map(_ABOUT_REVIEW.search, sections))
        above = (*headings.values(), *opening)
        found.append(Passage(numbers, above, text, is_code, is_review, weight))
        if not opening and text.rstrip("*_ ").endswith(":"):
            opening = numbers
    return found


def prose_of(passages: Iterable[Passage]) -> str:
    """The text outside blocks and spans of code, which is where an import or a link counts."""
    prose = "\n".join(passage.text for passage in passages if not passage.is_code)
    return re.sub(r"`[^`\n]*`", "", prose)


def words_in(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def ranked(passages: Sequence[Passage], words: set[str]) -> list[Passage]:
    """The prose, with rules first, and among them those that share most words with the change.

    A list item is likelier to be a rule than a paragraph is, whatever its wording or language.
    """

    def rank(passage: Passage) -> tuple[int, bool, float]:
        own = words_in(passage.text)
        is_item = bool(_LIST_ITEM.match(passage.text))
        return -passage.weight - is_item, not is_item, -len(own & words) / (len(own) + 5)

    prose = (p for p in passages if not p.is_code and (p.weight or not _HEADING.match(p.text)))
    return sorted((p for p in prose if not _ONLY_A_LINK.fullmatch(p.text)), key=rank)


def fitting(passages: Iterable[Passage], lines: Mapping[int, str], room: int) -> set[int]:
    """The line numbers of as many of the passages as fit in `room` bytes, with their headings."""
    taken: set[int] = set()
    for passage in passages:
        new = {*passage.above, *passage.numbers} - taken
        if (needed := size_of(lines[number] for number in new)) <= room:
            taken |= new
            room -= needed
    return taken


def size_of(lines: Iterable[str]) -> int:
    return sum(size(line) + 1 for line in lines)


def _blocks(lines: Mapping[int, str]) -> Iterator[tuple[int, ...]]:
    """The line numbers of each heading, paragraph, list item and fenced block."""
    blocks: list[list[int]] = []
    fence, is_open = "", False
    for number, line in lines.items():
        if fence:
            blocks[-1].append(number)
            fence = "" if line.strip().startswith(fence) and not line.strip("`~ \t") else fence
        elif (mark := _FENCE.match(line)) or _HEADING.match(line):
            blocks.append([number])
            fence, is_open = mark[1] if mark else "", False
        elif is_open and number - 1 in lines and not _LIST_ITEM.match(line):
            blocks[-1].append(number)
        else:
            blocks.append([number])
            is_open = True
    for block in blocks:
        is_long = size_of(lines[number] for number in block) > LONG_PARAGRAPH_BYTES
        if is_long and not _FENCE.match(lines[block[0]]):
            yield from _sentences(block, lines)
        else:
            yield tuple(block)


def _sentences(block: list[int], lines: Mapping[int, str]) -> Iterator[tuple[int, ...]]:
    """Splits a paragraph after each line that ends a sentence, or that the next does not go on."""
    start = 0
    for end, number in enumerate(block, 1):
        following = lines[block[end]].lstrip() if end < len(block) else ""
        if not following or lines[number].endswith((".", "!", "。")) or following[0].isupper():
            yield tuple(block[start:end])
            start = end
