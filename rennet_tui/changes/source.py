"""Classifies paths as code, prose or tests, and recognises definitions, by patterns alone."""

import re

_CODE = re.compile(
    r"\.(?:pyi?|pyx|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|swift|[ch]|cc|[ch]pp|mm?|cs|rb"
    r"|php|exs?|erl|hs|lua|pl|r|jl|dart|zig|clj|ml|sh|bash|zsh|ps1|sql|proto|tf|sol)$"
)
_PROSE = re.compile(
    r"\.(?:mdx?|markdown|rst|txt|adoc|pot?)$|(?:^|/)(?:readme|license|changelog|authors|notice)$"
)
_TEST = re.compile(
    r"(?i:(?:^|/)(?:tests?|__tests__|testdata|test[_-]data|(?:__)?fixtures(?:__)?|__mocks__|e2e)/"
    r"|(?:^|/)(?:test_[^/]{1,200}|tests?\.\w+|conftest\.py)$|[._-](?:tests?|spec)\.(?!md)\w+$)"
    r"|[a-z]Tests?\.\w+$"
)
_MODIFIERS = r"(?:(?:export|default|declare|pub(?:\(\w+\))?|public|private|protected|internal"
_MODIFIERS += r"|static|abstract|final|async|unsafe|override|data|sealed|local) ){0,5}"
DEFINITION = re.compile(
    rf"[ \t]{{0,40}}{_MODIFIERS}(?:"
    r"(?:def|defp|class|function\*?|fn|fun|func(?: \([^)\n]{0,80}\))?|interface|struct|enum|trait"
    r"|type|module|sub|#define) (?:self\.)?([A-Za-z_]\w*+)(?! [a-z]++ [a-z])"
    r"|(?!(?:if|for|while|switch|catch|return|else|new|await|with|elif|assert|not|and|or)\b)"
    r"(?:[\w<>\[\]:,*&]{1,60} \*?){0,4}([A-Za-z_]\w*+)\([^;()\n]{0,200}\)[^;=()\n]{0,60}\{\s*$"
    r")"
    r"|(?:export )?(?:(?:const|let|var) ([A-Za-z_]\w*+)|([A-Za-z_]\w*+)(?:: [^=\n]{1,80})? = )"
)
"""Matches a line that defines a function, a type or a top-level variable, and captures the name."""


def is_code(path: str) -> bool:
    return bool(_CODE.search(path.lower()))


def is_prose(path: str) -> bool:
    path = path.lower()
    return bool(_PROSE.search(path)) and not re.search(r"requirements|cmakelists", path)


def is_test(path: str) -> bool:
    """Whether the path is a test, or data for one."""
    return bool(_TEST.search(path))


def stem(path: str) -> str:
    """The file's name up to its first dot, or its folder's for a package's entry file."""
    *folders, name = path.split("/")
    name = name.lstrip(".").partition(".")[0]
    return folders[-1] if folders and name in ("__init__", "index", "mod") else name


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def defined_name(line: str) -> str | None:
    found = DEFINITION.match(line, 0, 400)
    return found[found.lastindex] if found and found.lastindex else None
