"""Syntax colours for a passage. This imports pygments, so it is loaded after the first frame."""

import re
from fnmatch import fnmatchcase
from functools import cache, lru_cache

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class
from pygments.lexers._mapping import LEXERS
from pygments.token import Token, _TokenType

from rennet_tui.review.change import is_notebook
from rennet_tui.review.pacing import paced
from rennet_tui.ui.diff.passages import Colours, Passage

LONGEST_LINE = 1000
"""Longer lines stay plain: one pattern's match cannot be interrupted."""
INKS = {
    Token.Comment: "comment",
    Token.Comment.Preproc: "keyword",
    Token.Keyword: "keyword",
    Token.Keyword.Constant: "constant",
    Token.Keyword.Type: "name",
    Token.Operator.Word: "keyword",
    Token.Name.Attribute: "constant",
    Token.Name.Builtin: "name",
    Token.Name.Builtin.Pseudo: "text",
    Token.Name.Class: "name bold",
    Token.Name.Decorator: "constant",
    Token.Name.Exception: "name",
    Token.Name.Function: "name bold",
    Token.Name.Tag: "name",
    Token.Number: "constant",
    Token.String: "string",
    Token.String.Doc: "comment",
    Token.String.Escape: "constant",
    Token.String.Interpol: "constant",
    Token.Generic.Heading: "name bold",
    Token.Generic.Subheading: "name bold",
    Token.Generic.Strong: "text bold",
}
PREFERRED = ("Python", "C", "C++", "HTML", "XML", "SQL", "JavaScript", "Perl", "S", "Objective-C")
"""The language meant where several claim one extension."""
STARRED = (
    "C",
    "C++",
    "C#",
    "CSS",
    "Go",
    "Java",
    "JavaScript",
    "Kotlin",
    "Rust",
    "TypeScript",
    "TSX",
)
"""Languages whose long comments begin each line with a star."""

_IN_COMMENT = re.compile(r"\s*\*(\s|/|$)")
_CLOSERS = '*/ """\n'  # lets a comment or docstring that runs past the last line match as one


def colour(passage: Passage) -> Colours:
    """Lexes the old and new lines apart, so that a removed quote does not open a string."""
    lexer, colours = lexer_for(passage.path.rpartition("/")[2]), Colours()
    if lexer is None:
        return colours
    signs = {line.sign for line in passage.lines}
    sides = [side for side in (" -", " +") if side[1] in signs] or [" "]
    for side in sides:
        indexes = [n for n, line in enumerate(passage.lines) if line.sign in side]
        texts = [passage.text(index) for index in paced(indexes)]
        colours.update(zip(indexes, _spans(lexer, texts), strict=False))
    return colours


@lru_cache(512)
def lexer_for(name: str) -> Lexer | None:
    """The lexer for a file name, from pygments' table. Its own look-up scans every package."""
    plain, patterns = _languages()
    name = "cells.py" if is_notebook(name) else name
    languages = (
        plain.get(name)
        or plain.get(f"*.{name.rpartition('.')[2].lower()}")
        or [language for pattern, language in patterns if fnmatchcase(name, pattern)]
    )
    language = next((known for known in PREFERRED if known in languages), None)
    found = find_lexer_class(language or languages[0]) if languages else None
    # A Markdown code block's language would be looked up by that scan.
    return found(handlecodeblocks=False) if found else None


def _spans(lexer: Lexer, texts: list[str]) -> list[list[tuple[int, int, str]]]:
    kept = [text if len(text) <= LONGEST_LINE else "" for text in texts]
    source = "\n".join([_left_open(lexer.name, kept), *kept, _CLOSERS])
    lines: list[list[tuple[int, int, str]]] = [[]]
    column = 0
    for _, token, value in paced(lexer.get_tokens_unprocessed(source)):
        ink = _ink(token)
        for count, part in enumerate(value.split("\n")):
            if count:
                lines.append([])
                column = 0
            if part and ink != "text":
                lines[-1].append((column, column + len(part), ink))
            column += len(part)
    return lines[1:]


def _left_open(language: str, texts: list[str]) -> str:
    """The opening of the comment or docstring within which these lines seem to begin."""
    source = "\n".join(text.strip() for text in texts)
    if language != "Python":
        return "/*" if language in STARRED and _IN_COMMENT.match(source) else ""
    before, quotes, after = source.partition('"""')
    before = before.rstrip().removesuffix("r").removesuffix("f").rstrip()
    if not quotes or after[:1] not in ("", "\n"):
        return ""
    closes = not before.endswith((":", "(", "=", ",")) if before else after.startswith("\n\n")
    return quotes if closes else ""


@cache
def _ink(token: _TokenType) -> str:
    return INKS.get(token) or (_ink(token.parent) if token.parent else "text")


@cache
def _languages() -> tuple[dict[str, list[str]], list[tuple[str, str]]]:
    """Languages by file name or `*.extension`, and the patterns that are neither."""
    plain: dict[str, list[str]] = {}
    patterns = []
    for _, language, _, globs, _ in LEXERS.values():
        for glob in globs:
            if set(glob.removeprefix("*.")) & set("*?["):
                patterns.append((glob, language))
            else:
                plain.setdefault(glob, []).append(language)
    return plain, patterns
