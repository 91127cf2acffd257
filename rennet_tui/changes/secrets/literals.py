"""Tells a secret's value from the placeholders, labels and expressions that stand in its place."""

import re
from typing import Literal

from rennet_tui.changes.source import is_code

Syntax = Literal["code", "settings", "translations", "unknown"]
"""A file's type. An unquoted value is an expression in code, and a literal in settings."""
Span = tuple[int, int]

_SETTINGS_FILE = re.compile(
    r"(?:\.(?:ya?ml|json[c5]?|toml|ini|cfg|cnf|conf|config|properties|xml|env|tfvars)|(?:^|/)\.?\w+)"
    r"(?:\.(?:example|sample|template|tmpl|tpl|dist|j2|erb|bak))?$|dockerfile"
)
_TRANSLATIONS = re.compile(
    r"(?:^|/)(?:(?:_?locales?|i18n|l10n|langs?|translations?)/|(?:messages\w*|strings)\.)"
)
NAME_SUFFIX = (
    r"(?:[-_.]?(?:base64|b64|base|data|value|plain(?:text)?|production|prod|live|dev|test|staging"
    r"|local|admin|root|default|old|new|db|read_?only|replica|stage|qa|uat)){0,2}"
)
"""Endings that a secret's name may have, as in `password_old`. `password_file` is no secret."""
_PASSWORD_NAME = re.compile(
    r"(?:passw(?:or)?d|passphrase|pwd|(?:^|_|db|store|key|require|mail|smtp)pass"
    rf"|(?:^|_|root|bind)pw|secret(?:_?key)?){NAME_SUFFIX}$"
)
"""Names whose value is a secret even if it is short or an ordinary word."""
_KEY_NAME = re.compile(
    r"(?:token|credentials?|auth|(?:api|access|account|private|signing|encryption|license|master"
    rf"|client|auth|app|shared|session|service|subscription|hmac|jwt|aes)_?key){NAME_SUFFIX}$"
)
"""Names such as `token` that have other uses too, so their value is a secret only if random."""
PLACEHOLDER = re.compile(
    r"""(?x)
    \W*+$ | (.)\1*+$ | .*(?:\.\.\.|…) | \\[nrt]                       # filler
    | .{0,200}?(?:[$\#%{]\{|[<{]%|\$\([A-Za-z_]+[ )]|%\([a-z_]+\)s|\{[A-Za-z_.]*[}(\[]) # a template
    | \$[A-Za-z_][A-Za-z_.:]*\d?$ | %(\w+%|\w?)$ | @[A-Z0-9_]+@?$ | @\w+@$ | __\w+__$  # a variable
    | [A-Z]+(?:_[A-Z]+\d?)+$ | [*&][a-z_-]+$ | --?[a-z-]+$            # a name, an alias, an option
    | [<{\[(](?:[\w .:|'"-]*[>}\])]|[A-Za-z_]*)$                      # <password>
    | \$\d\w?\$ | ENC[\[(]                                            # hashed or encrypted
    | (?:~|\.{0,2})/[a-z0-9_./-]+$ | https?:// | arn:                 # a place
    | (?i:true|false|null|none|nil|undefined|yes|no|on|off|str|string|text|bool(?:ean)?|number
        |object|function|required|optional|hidden|inherit|redacted|masked
        |pass(?:word|wd)?\]*|pwd|secret|token|your[-_ ]?\D*)$
    """
)
_DOLLAR_WORD = re.compile(r"\$(?=.*[a-z])[A-Za-z]+\d?")
EXPRESSION = re.compile(r"[A-Za-z_$@][\w.:]*+(?:[(\[]|\?\.|->)|[A-Za-z_$]+(?:\.[A-Za-z_]\w*)+$")
_OPTION_NAME = re.compile(
    r"(?:^|_)(?:update|show|hide|use|has|is|change|forgot|remember|ask|prompt)_password$"
)
_SENTENCE = re.compile(
    r"(?i)\b(?:pass\w*|secrets?|tokens?|keys?|enter|please|required|invalid|wrong|must|should"
    r"|the|is|not|to|of|for)\b|[.:?]$|%[sd]|[|=]|[^\x00-\x7f]"
)


def syntax_of(path: str) -> Syntax:
    path = path.lower()
    if path.endswith((".sh", ".bash", ".zsh")):
        return "unknown"
    if _TRANSLATIONS.search(path) and not path.endswith((".py", ".java", ".go", ".rs")):
        return "translations"
    if is_code(path) or path.endswith(".map"):
        return "code"
    return "settings" if _SETTINGS_FILE.search(path) else "unknown"


def is_secret_name(name: str) -> bool:
    name = _snake_case(name)
    return bool(_PASSWORD_NAME.search(name) or _KEY_NAME.search(name))


def is_placeholder(value: str, syntax: Syntax, name: str = "") -> bool:
    """Whether the value only stands in for a secret.

    Settings spell a variable as `$NAME` or `$a_name`, or call it after the secret, so there a value
    such as `$unshine` is a password. In code, it takes a digit and a capital too.
    """
    if _DOLLAR_WORD.fullmatch(value):
        if syntax != "unknown" and value[-1].isdigit() and not value.islower():
            return False
        if syntax == "settings":
            is_named_alike = name and value.lower().endswith(name.rpartition("_")[2])
            return bool(is_named_alike) or (value.islower() and is_secret_name(value[1:]))
    return bool(PLACEHOLDER.match(value))


def is_secret_value(name: str, value: str, syntax: Syntax = "settings") -> bool:
    """Whether the name suggests a secret, and the value assigned to it could really be one."""
    name = _snake_case(name)
    if len(value) < 4 or is_placeholder(value, syntax, name) or _is_label(value, name, syntax):
        return False
    if _PASSWORD_NAME.search(name):
        return True
    is_key = len(value) >= 8 and " " not in value and _looks_random(value)
    return is_key and bool(_KEY_NAME.search(name))


def is_literal(text: str, span: Span, syntax: Syntax) -> bool:
    """Whether the value at `span` is real data, and not a placeholder, label or expression."""
    value, before = text[span[0] : span[1]], text[max(span[0] - 80, 0) : span[0]]
    if PLACEHOLDER.match(value):
        return False
    found = re.search(r"""(\? \W?)?([\w.-]*+)[\\"'\] \t]*+[:=>]++[ \t]*+\\?(["'`]?)$""", before)
    if found is None:
        return bool(before.endswith(("'", '"')) or not re.fullmatch(r"[A-Za-z_.]+\d?", value))
    conditional, name, quote = found.groups()
    if is_command(quote, value, syntax):
        return False
    if conditional or (not quote and (EXPRESSION.match(value) or not _looks_random(value))):
        return False
    return not _is_label(value, _snake_case(name), syntax)


def is_command(quote: str, value: str, syntax: Syntax) -> bool:
    """Whether the quotes are backticks that run a command, unlike those of JavaScript and Go."""
    return quote == "`" and (syntax != "code" or " " in value)


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[-. ]", "_", name).lower()


def _is_label(value: str, name: str, syntax: Syntax) -> bool:
    """Whether the value is text about a password, or its name, as in `PASSWORD = "password"`."""
    if syntax == "translations" and (" " in value or not re.search(r"\d", value)):
        return True
    if _OPTION_NAME.search(name) and not _looks_random(value):
        return True
    if " " in value and _SENTENCE.search(value):
        return True
    return name.replace("_", "").endswith(_snake_case(value).strip(":").replace("_", ""))


def _looks_random(value: str) -> bool:
    """Whether the value has digits among letters, capitals inside words, or one very long word."""
    signs = r"\d[A-Za-z_-]|\d{3}|(?:[a-z][A-Z]{2}.*){2}|^[a-z]{16,}$|^[A-Za-z0-9]{32}"
    return bool(re.search(signs, value[:200]))
