"""Makes text from a repository, a model or a forge safe to show. Also formats counts and lists."""

import re
from collections.abc import Sequence

_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff"
    "\ud800-\udfff\U000e0000-\U000e007f]"
)
_CODE_OR_MARKUP = re.compile(
    r"(?<!`)`[^`\n|]+`(?!`)|[\\`*_\[\]<>|~&$@#]"
    r"|(?P<link>(?<=/)/(?=\S)|(?<=:)/(?=/)|(?i:(?<=www)\.|(?<=gh)-(?=\d))"
    r'|(?<=!)\d|(?<=%)(?:[^\W_]|"))'
)
_BLOCK_MARK = re.compile(r"^[-+=:]|^\d+[.)](?= |$)")
_LIVE = r"@[\w-]*|!\[|<[A-Za-z!?]|&#?\w+;|[!#]\d+"
JOINER = "\u2060"  # breaks a mention, an issue reference or a bare link, and takes no room


def visible(text: str) -> str:
    """Replaces control and bidirectional characters with symbols. Tabs and newlines stay."""

    def symbol(match: re.Match[str]) -> str:
        code = ord(match[0])
        return chr(0x2400 + code) if code < 0x20 else f"<U+{code:04X}>"

    return _HIDDEN.sub(symbol, text)


def one_line(text: str) -> str:
    """Like `visible`, and also replaces newlines and tabs: for a path, a title or a table cell."""
    return visible(text).replace("\n", "␊").replace("\t", " ")


def markdown_text(text: str) -> str:
    """One line of Markdown that reads as typed: no link, image, HTML or mention takes effect.

    Code spans stay, since nothing takes effect inside one.
    """

    def escape(match: re.Match[str]) -> str:
        found = match[0]
        if match["link"]:
            return JOINER + found
        if len(found) > 1:
            return found
        return f"\\{found}{JOINER}" if found in "@#" else f"\\{found}"

    escaped = _CODE_OR_MARKUP.sub(escape, " ".join(visible(text).split()))
    return _BLOCK_MARK.sub(lambda mark: f"{mark[0][:-1]}\\{mark[0][-1]}", escaped)


def defused(text: str, written: str) -> str:
    """Disables, in the user's Markdown, each mention, reference, image or tag in `written`.

    `written` is a model's text. The user's suggestion blocks stay as typed, unless it has a code
    fence, which could have opened or closed one.
    """
    live = set(re.findall(_LIVE, written))
    skipped = "" if re.search("```|~~~", written) else r"^```suggestion\n[\s\S]*?^```|"

    def broken(found: re.Match[str]) -> str:
        return f"{found[0][0]}{JOINER}{found[0][1:]}" if found[0] in live else found[0]

    return re.sub(skipped + _LIVE, broken, text, flags=re.MULTILINE)


def fenced(text: str, info: str = "") -> str:
    """A Markdown code block that the text cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{info}\n{text}\n{fence}"


def counted(number: int, noun: str) -> str:
    """A number with its noun, such as `1 file` or `1,200 files`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(names: Sequence[str], most: int) -> str:
    """Lists at most `most` names and counts the rest, as in `a, b and 3 more`."""
    return and_more(", ".join(names[:most]), len(names) - most)


def and_more(text: str, more: int) -> str:
    return f"{text} and {more:,} more" if more > 0 else text
