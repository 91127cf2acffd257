"""Finds passwords that have no shape, by what they are assigned to or where they stand.

The rule set in `scanner` aims at few false alarms and is not told which file it reads. Masking
needs more: a weak password in a YAML file must go, and `password=hashed` in code must stay.
"""

import re
from collections.abc import Iterator
from string import ascii_letters, digits
from typing import Literal

from rennet_tui.changes.source import indent_of, is_code

Syntax = Literal["code", "settings", "unknown"]
"""A value without quotes is an expression in code, a literal in settings, and else either."""
Span = tuple[int, int]

SIGNS = (
    r"(passw(or)?d|passphrase|pwd|_pass|secret|(_|api)key|token)[]\"' ]{0,3}[:=]+ ?[\"'][^\"' ]{4}"
    r"|(passw(or)?d|secret)(: |=)[^ (]+$|://[^/ ]*:[^/ ]+@"
    r"|kind: *.?secret|name\W{1,4}\w*(pass|secret|token|key)\w*\W{0,3}$|curl "
    r"|(begin|end) [a-z0-9 ]*private key|putty-user-key"
)
"""For `git grep -i`: the usual forms of a secret, and all that take several lines to recognise."""

_SETTINGS_FILE = re.compile(
    r"(?:\.(?:ya?ml|json[c5]?|toml|ini|cfg|cnf|conf|config|properties|xml|env|tfvars)|(?:^|/)\.?\w+)"
    r"(?:\.(?:example|sample|template|tmpl|tpl|dist|j2|erb|bak))?$|dockerfile"
)
_TRANSLATIONS = re.compile(r"(?:^|/)(?:_?locales?|i18n|l10n|langs?|translations?)/|messages[._]")
_SUFFIX = r"(?:[-_.]?(?:base|data|value|prod|production|live|dev|test|staging|b64|base64))?"
_NAME_END = re.compile(
    rf"(?:pass(?:word|wd|phrase)?|pwd?|secret|token|key|auth|credentials?){_SUFFIX}(?![a-z])"
)
_NAME_CHARACTERS = ascii_letters + digits + "_.-"
_PASSWORD_NAME = re.compile(
    r"(?:passw(?:or)?d|passphrase|pwd|(?:^|_|db|store|key|require)pass|(?:^|_|root|bind)pw"
    rf"|secret(?:_?key)?){_SUFFIX}$"
)
"""Any literal that is given such a name is masked, however weak."""
_KEY_NAME = re.compile(
    r"(?:token|credentials?|auth|(?:api|access|account|private|signing|encryption|license|master"
    rf"|client|auth|app|shared|session|service|subscription|hmac|jwt|aes)_?key){_SUFFIX}$"
)
"""These names have other uses, so only a value that looks random is masked."""

_QUOTED = r"""[rbu@]?(?P<q>\\?["'`])(?P<quoted>(?:(?!(?P=q))(?:\\.|.)){1,4000}+)(?P=q)"""
_VALUE = rf"""(?:{_QUOTED}|(?P<bare>[^\s"'`]{{1,4000}}+))"""
_ASSIGNED = re.compile(
    r"""\d{0,2}(?:\\?["'])?\]?"""
    r"(?:(?:: ?&?[\w.\[\]|' ]{1,30}?| string)(?= = ))?"  # a type
    r"[ \t]{0,40}(?::=|:-(?=\S)|=>|\?=|[=!]==?|[=:])[ \t]{0,40}"
    r"(?:\(?\r?\n[ \t]{0,40}(?=([\"'])[^\n]{1,4000}?\1[,;]?\r?(?:\n|$))(?![^\n]*[\"']:))?" + _VALUE
)
_XML_TEXT = re.compile(r">(?P<quoted>[^<>\n]{1,4000})</")
_XML_ATTRIBUTE = re.compile(r"""["'] +value=["'](?P<quoted>[^"'\n]{1,4000})""")
_PAIR = re.compile(rf"""["']?,?\s{{1,80}}+["']?value["']? {{0,8}}[:=] +{_VALUE}""")
_ARGUMENT = re.compile(rf"""(?:["']\]?\)? ?(?:,|\|\||\?\?|or)| ?(?:\|\||\?\?)|\() ?{_QUOTED}""")
_AFTER_SPACE = re.compile(rf"[ \t]{{1,40}}{_VALUE}")
_IN_PLACE = {
    "://": r"""://[^\s:/@"'`]{0,128}+:([^\s/"'`]{1,256})@[\w\[${%]""",
    "@tcp(": r"""(?<=\w):([^\s:/"'`]{1,256})@tcp\(""",
    "bearer ": r"(?i)bearer ((?=[\w.~+/-]{0,200}(?:\d|(?-i:[a-z][A-Z]{2})))[\w.~+/-]{12,}=*)",
    "authorization": r"(?i)authorization\W{1,8}(?:basic|token) ((?=\S{0,200}[\d=])[\w+/]{8,}=*)",
    "identified ": r"(?i)identified (?:with \w+ )?by '([^'\n]+)'",
    "password '": r"(?i)(?:with|encrypted|login) password '([^'\n]+)'",
    "mysql": r"""mysql\w{0,8} [^\n]{0,200}?(?<= )-p["']?([^\s"']{4,})""",
}
"""Patterns whose group is a password, each under a lower-case text that it needs to match."""
_PLACEHOLDER = re.compile(
    r"""(?x)
    \W*+$ | (.)\1*+$ | .*(?:\.\.\.|…) | \\[nrt]                       # filler
    | .*(?:\$\{|\$\(|\{\{|\#\{|%\(|%\{|<%|\{\w*\})                    # a template
    | \$[A-Za-z_][A-Za-z_.:]*\d?$ | %\w*%?$ | @\w+@$ | __\w+__$       # a variable
    | [A-Z]+(?:_[A-Z]+\d?)+$ | [*&][a-z_-]+$ | --?[a-z-]+$            # a name, an alias, an option
    | [<{\[(](?:.*[>}\])]|[A-Za-z_]*)$                                # <password>
    | \$\d\w?\$ | ENC[\[(]                                            # hashed or encrypted
    | (?:~|\.{0,2})/[a-z0-9_./-]+$ | https?:// | arn:                 # a place
    | (?i:true|false|null|none|nil|undefined|yes|no|on|off|str|string|text|bool(?:ean)?|number
        |object|function|required|optional|hidden|inherit|redacted|masked
        |pass(?:word|wd)?|pwd|secret|token|your[-_ ]?\D*)$
    """
)
_EXPRESSION = re.compile(r"[A-Za-z_$@][\w.:]*(?:[(\[]|\?\.|->)|[A-Za-z_$]+(?:\.[A-Za-z_]\w*)+$")
_VARIABLE = re.compile(
    r"(?i)(?:[a-z]+_)*(?:pass(?:word|wd)?|pwd?|secret|token|key)(?:_?[a-z]+)?\d?"
)
_KIND_SECRET = re.compile(r"""(?m)^[ -]*kind: *["']?Secret\b""")


def syntax_of(path: str) -> Syntax:
    path = path.lower()
    if path.endswith((".sh", ".bash", ".zsh")):
        return "unknown"
    if is_code(path) or path.endswith(".map") or _TRANSLATIONS.search(path):
        return "code"
    return "settings" if _SETTINGS_FILE.search(path) else "unknown"


def find_passwords(text: str, syntax: Syntax) -> Iterator[Span]:
    lower = text.encode("ascii", "replace").lower().decode()  # of the same length
    for name in _NAME_END.finditer(lower):
        yield from _assigned(text, name.end(), syntax)
    for sign, pattern in _IN_PLACE.items():
        if sign in lower:
            matches = re.finditer(pattern, text)
            yield from (found.span(1) for found in matches if not _PLACEHOLDER.match(found[1]))
    if syntax != "code" and is_secret_manifest(text):
        yield from _manifest_values(text)


def is_literal(text: str, span: Span, syntax: Syntax) -> bool:
    """Whether a value that the rule set guessed at is no placeholder, label or expression."""
    value, before = text[span[0] : span[1]], text[max(span[0] - 80, 0) : span[0]]
    if _PLACEHOLDER.match(value):
        return False
    found = re.search(r"""(\? \W?)?([\w.-]*)[\\"'\] \t]*[:=>]+[ \t]*\\?(["'`]?)$""", before)
    if found is None:
        return True
    conditional, name, quote = found.groups()
    if conditional or (not quote and (_EXPRESSION.match(value) or not _looks_random(value))):
        return False
    return not _is_label(value, _snake_case(name), syntax)


def is_secret_value(name: str, value: str, syntax: Syntax = "settings") -> bool:
    """Whether the name is a secret's, and the literal that it is given could be one."""
    name = _snake_case(name)
    if len(value) < 4 or _PLACEHOLDER.match(value) or _is_label(value, name, syntax):
        return False
    if _PASSWORD_NAME.search(name):
        return True
    is_key = len(value) >= 8 and " " not in value and _looks_random(value)
    return is_key and bool(_KEY_NAME.search(name))


def is_secret_manifest(text: str) -> bool:
    return "Secret" in text and bool(_KIND_SECRET.search(text))


def _assigned(text: str, end: int, syntax: Syntax) -> Iterator[Span]:
    """The value given to the name that ends at `end`, if that is a secret's name."""
    line = text[max(end - 120, 0) : end].rpartition("\n")[2]
    before = line.rstrip(_NAME_CHARACTERS)
    name = line[len(before) :]
    if not any(names.search(_snake_case(name)) for names in (_PASSWORD_NAME, _KEY_NAME)):
        return
    matches = (pattern.match(text, end) for pattern in _forms(before, name, syntax))
    if not (found := next(filter(None, matches), None)):
        return
    if found["quoted"]:
        start, value = found.start("quoted"), found["quoted"]
    elif syntax != "code" and found["bare"].rstrip("+-") in ("|", ">"):  # a YAML block
        yield from _block_after(text, found.end(), len(before))
        return
    else:
        start, value = found.start("bare"), _bare_value(found, before, name, syntax)
    if is_secret_value(name, value, syntax):
        yield start, start + len(value)


def _forms(before: str, name: str, syntax: Syntax) -> Iterator[re.Pattern[str]]:
    """The ways in which a value can follow this name."""
    if before.rstrip("\"'").endswith("? "):  # one side of a conditional
        return
    yield from (_ASSIGNED, _XML_TEXT, _XML_ATTRIBUTE, _PAIR)
    is_variable = name.rpartition(".")[2].isupper() and (before[-2:-1] in "([" or "env." in name)
    if is_variable or re.search(r"(?:^|\.)(?:set|with)[A-Z_]", name):  # a default, or a setter
        yield _ARGUMENT
    is_directive = syntax == "settings" and not before.strip()
    if (name.startswith("--") and syntax != "code") or before.endswith("ENV ") or is_directive:
        yield _AFTER_SPACE


def _bare_value(found: re.Match[str], before: str, name: str, syntax: Syntax) -> str:
    """A value without quotes, up to its end. Empty if it is code."""
    start, value = found.start("bare"), found["bare"]
    sign = found.string[found.start() : start]
    line = re.split(r"\s+#|\s*\\?\r?\n", found.string[start : start + 4000])[0].rstrip()
    starts_line = re.fullmatch(r"[\s#\ufeff-]*(?:export |ENV |ARG )?", before)
    if before.endswith("${"):  # a variable's default
        return "" if value[0] in "?+" else value.partition("}")[0]
    if sign == "=" and before.endswith((";", "?", "&")):  # a connection string or a query
        return re.split(r"[;&\\]", value)[0]
    if syntax == "settings" and (starts_line or found.re is _PAIR):
        is_structure = re.match(r"![A-Za-z:]+(?: |$)|[{\[]|[\w.]+\(.*\)$|.*[,{]$", line)
        return "" if is_structure or (sign.isspace() and line != value) else line
    value = re.sub(r"[,;:.)}\]]*(?:\\.*)?$", "", value, count=1)
    if _EXPRESSION.match(value) or _VARIABLE.fullmatch(value):
        return ""
    is_environment = sign == "=" and name.isupper()
    if syntax == "code":
        return value if is_environment and before.endswith(('"', "'", "-e ")) else ""
    is_setting = starts_line and line == value and sign in ("=", ": ")
    return value if is_environment or is_setting or re.search(r"\d", value) else ""


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[-. ]", "_", name).lower()


def _is_label(value: str, name: str, syntax: Syntax) -> bool:
    """Words about a password, or its name again, as in `NEW_PASSWORD = "new-password"`."""
    if " " in value.strip() and not re.fullmatch(r"[a-z0-9 ]+|.*[A-Za-z]\d.*", value):
        return True
    words = _snake_case(value).strip("_:")
    if words.replace("_", "") in name.replace("_", ""):
        return True
    is_word = value.removesuffix(":").isalpha() and value.istitle()
    return syntax == "code" and is_word


def _looks_random(value: str) -> bool:
    """Digits among letters, or capitals that do not start words."""
    return bool(re.search(r"\d[A-Za-z_-]|\d{3}|(?:[a-z][A-Z]{2}.*){2}", value[:200]))


def _block_after(text: str, at: int, indent: int) -> Iterator[Span]:
    """The lines after the one at `at` that are indented further than `indent`."""
    lines = re.compile(rf"[^\n]*\n(?: {{{indent + 1},}}(\S[^\r\n]*)|(?=[ \r]*\n))")
    while found := lines.match(text, at):
        if found[1]:
            yield found.span(1)
        at = found.end()


def _manifest_values(text: str) -> Iterator[Span]:
    """Every value in the data of a Kubernetes Secret, whatever its name."""
    for document in re.finditer(r"(?ms).+?(?:^---|\Z)", text):
        if not is_secret_manifest(document[0]):
            continue
        for data in re.finditer(r"(?m)^ *(?:data|stringData):", document[0]):
            for start, end in _block_after(text, document.start() + data.end(), indent_of(data[0])):
                key = re.match(r"""[\w."'-]+:(?: +|$)""", text[start:end])
                start += key.end() if key else 0
                if not _PLACEHOLDER.match(text[start:end].strip("\"'")) and text[start] != "#":
                    yield start, end
