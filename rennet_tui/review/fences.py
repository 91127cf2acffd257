"""Finds the fenced code blocks in a comment, and repairs them before it is posted."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from rennet_tui.review.text import JOINER

_OPENING = re.compile(r"([ >]*)(`{3,}(?=[^`]*$)|~{3,})(.*)")
_OPENING_AFTER_TEXT = re.compile(r"(.*[^`\s>])\s*(`{3,}suggestion)\s*")


class Fence(NamedTuple):
    """A fenced code block."""

    indent: str
    """The spaces and `>` before its opening and closing lines."""
    mark: str
    """The backticks or tildes."""
    info: str
    """What follows the opening mark, such as `python` or `suggestion`."""
    lines: list[str]
    is_clear: bool = True
    """False where it is not certain which lines its writer meant it to hold."""

    @property
    def is_suggestion(self) -> bool:
        return bool(re.match(r"suggestion\b", self.info, re.IGNORECASE))


def split_fences(text: str) -> list[str | Fence]:
    """The lines of prose and the code blocks, in order.

    A suggestion's fence that shares its line with other text is read as its writer meant it.
    """
    pieces: list[str | Fence] = []
    lines = text.split("\n")[::-1]
    while lines:
        line = lines.pop()
        if opening := _OPENING.fullmatch(line):
            pieces.append(_read_block(Fence(opening[1], opening[2], opening[3].strip(), []), lines))
        elif lines and (glued := _OPENING_AFTER_TEXT.fullmatch(line)):
            lines += [glued[2], glued[1]]
        else:
            pieces.append(line)
    return pieces


def _read_block(fence: Fence, lines: list[str]) -> Fence:
    """Takes the block's lines off the end of `lines`, which are in reverse order."""
    mark = rf"{fence.mark}{fence.mark[0]}*"
    starts_fence = re.compile(rf"[ >]{{0,{len(fence.indent) + 3}}}{mark}(.*)")
    code: list[str] = []
    while lines:
        line = lines.pop()
        if (found := starts_fence.fullmatch(line)) and not found[1].strip():
            return fence._replace(lines=code, is_clear=not any(map(starts_fence.match, code)))
        code.append(line)
    ends = [number for number, line in enumerate(code) if fence.mark in line]
    if len(ends) != 1 or not fence.is_suggestion:
        return fence._replace(lines=code, is_clear=False)
    before, after = re.split(mark, code[ends[0]], maxsplit=1)
    lines += [*code[: ends[0] : -1], *filter(None, [after.strip()])]
    return fence._replace(lines=[*code[: ends[0]], *([before] if before.strip(" >") else [])])


def join_fences(pieces: Iterable[str | Fence]) -> str:
    lines: list[str] = []
    for piece in pieces:
        if isinstance(piece, Fence):
            mark = piece.indent + piece.mark
            lines += [mark + piece.info, *piece.lines, mark]
        else:
            lines.append(piece)
    return "\n".join(lines)


def repair_fences(text: str, *, can_suggest: bool) -> str:
    """`text` with every code block closed, and with no suggestion that would apply wrongly.

    A suggestion becomes a plain code block where it has no lines to replace (`can_suggest` is
    false), where its end is unclear, or where a mention in its code had to be broken.
    """

    def repaired(fence: Fence) -> Fence:
        is_sound = can_suggest and fence.is_clear and JOINER not in "".join(fence.lines)
        return fence._replace(info="") if fence.is_suggestion and not is_sound else fence

    return join_fences(
        repaired(one) if isinstance(one, Fence) else one for one in split_fences(text)
    )
