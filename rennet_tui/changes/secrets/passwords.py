"""Finds passwords, which have no fixed format, by the name or the command next to them.

The rule set in `scanner` aims at few false alarms and is not told which file it reads. Masking
needs more: a weak password in a YAML file must go, and `password=hashed` in code must stay.
"""

import re
from collections.abc import Iterator
from itertools import islice
from string import ascii_letters, digits

from rennet_tui.changes.secrets.literals import (
    EXPRESSION,
    NAME_SUFFIX,
    Span,
    Syntax,
    is_command,
    is_placeholder,
    is_secret_name,
    is_secret_value,
)
from rennet_tui.changes.source import indent_of
from rennet_tui.review.pacing import paced

_NAME_ENDS = [
    re.compile(rf"{word}{NAME_SUFFIX}(?![a-z])")
    for word in (
        "pass(?:words?|wd|phrase)?",
        "pwd?",
        "secret",
        "token",
        "key",
        "auth",
        "credentials?",
    )
]
"""One pattern for each word, since a pattern that starts with plain text is searched far faster."""
_NAME_CHARACTERS = ascii_letters + digits + "_.-"

_QUOTED = (
    r"""[rbuf@]?(?P<q>"{3}|'{3}|\\?["'`])"""
    r"(?P<quoted>(?:(?!(?P=q))(?:\\.|.)|''(?=\w)){1,4000}+)(?P=q)"
)
_VALUE = rf"""(?:{_QUOTED}|(?P<bare>[^\s"'`]{{1,4000}}+))"""
_ASSIGNED = re.compile(
    r"""\d{0,2}(?:\\?["'])?(?:\[\d*)?\]?"""
    r"(?:(?:: ?&?[\w.\[\]|' ]{1,30}?| string)(?= = ))?"  # a type
    r"(?: \{ get; \w+; \})?"  # a C# property
    r"[ \t]{0,40}(?::=|:-(?=\S)|=>|\?=|[=!]==?|[=:])[ \t]{0,40}"
    r"""(?:(?:Secret\w*|String::from|\[\]byte|Some|Field)\((?:default=)?(?=["']))?"""  # a wrapper
    r"(?:\(?\r?\n[ \t]{0,40}(?=([\"'])[^\n]{1,4000}?\1[,;]?\r?(?:\n|$))(?![^\n]*[\"']:))?" + _VALUE
)
_XML_TEXT = re.compile(
    r"(?:</key>\s{0,80}+<string)?>\s{0,80}+(?:<!\[CDATA\[)?"
    r"(?P<quoted>[^<>\r\n]{1,4000}?)(?:\]\]>)?\s{0,80}+</"
)
_XML_PROPERTY = re.compile(f'"{_XML_TEXT.pattern}')
_XML_ATTRIBUTE = re.compile(r"""["'] +value=["'](?P<quoted>[^"'\n]{1,4000})""")
_PAIR = re.compile(
    r"""["']?(?:,|:(?: \{)?)?\s{1,80}+(?:#.*+\s{1,80}+)?"""
    rf"""["']?(?:value|ParameterValue)["']? {{0,8}}[:=] +{_VALUE}"""
)
_NEXT_LINE = re.compile(r"""(?P<quoted>):\r?\n +(?P<bare>[^\s"'#:-][^\s:]{0,4000}+)(?=\r?\n|$)""")
_DEFAULT = re.compile(rf'" \{{(?:\n[^\n}}]{{0,200}}){{0,5}}?\s+default +=[ ]{_QUOTED}')
_ARGUMENT = re.compile(
    rf"""(?:["']\]?\)? ?(?:,(?: default=)?|\|\||\?\?|or|\{{)| ?(?:\|\||\?\?)|\() ?{_QUOTED}"""
)
_NEXT_ITEM = re.compile(rf"""["']?(?:, ?|\r?\n *- +){_VALUE}""")
_AFTER_SPACE = re.compile(rf"[ \t]{{1,40}}{_VALUE}")
_AFTER_LABEL = re.compile(
    r"(?P<quoted>)(?:[*_]{1,2}:|:[*_]{1,2}|:(?= `))[ \t]{1,40}`?(?P<bare>[^\s`]{1,200}+)"
)
"""Matches the value after a label in Markdown, as in `**Password:** x`."""
_LIST_START = re.compile(r"""["']?[ \t]{0,40}[:=][ \t]{0,40}(?:(?P<bracket>[\[(])|(?:#.*)?\r?\n)""")
_ITEM = re.compile(rf"""\s{{0,80}}+(?:{_QUOTED}|(?P<bare>[^\s"',()\[\]]{{1,200}}+)) ?,?""")
_YAML_ITEM = re.compile(
    rf"(?: *(?:#.*)?\r?\n){{0,9}}(?P<indent> *)(?:- +|(?<= )(?=[\w.@-]+: ))"
    rf"(?:(?P<key>[\w.@-]+): +)?{_VALUE}.*\n?"
)
_FIELDS = ("name", "user", "username", "type", "description", "enabled")
"""Keys which show that `passwords:` holds records or options, and not passwords by user."""
_TUPLE = re.compile(r"(?P<later>(?:, ?[\w.$]{1,80}){0,9})[)\]]? ?:?= ?[(\[]?")
_TUPLE_START = re.compile(r"[\s+-]*(?:(?:const|let|var|val|local) )?[(\[]?((?:[\w.$]+, ?)*)\$?")
_IN_PLACE = {
    "://": r"""://[^\s:/"'`]{0,128}+:([^\s/"'`]{1,256})@[\w\[${%]""",
    "@": r"""://(?<!http://)(?<!https://)\w{0,64}:(?!\d+[/,])([^\s"'`]{1,256})@\w|://(\w{20,128})@""",
    "@tcp(": r"""(?<=\w):([^\s:/"'`]{1,256})@tcp\(""",
    "jdbc:oracle:": r"""jdbc:oracle:\w+:\w+/([^\s"'@]{1,256})@""",
    "host=": r"""host=[^\s,]{1,200} (?:\w+=[^\s,]{1,200} ){0,8}password=([^\s"',]+)""",
    "getconnection(": r"""getConnection\([^,\n]{1,200}, [^,\n]{1,80}, "([^"\n]+)"\)""",
    "networkcredential(": r"""NetworkCredential\([^,\n]{1,80}, "([^"\n]+)["]""",
    "bearer ": r"(?i)bearer ((?=[\w.~+/-]{0,200}(?:\d|(?-i:[a-z][A-Z]{2})))[\w.~+/-]{12,}=*)",
    "authorization": r"(?i)authorization\W{1,8}(?:basic|token) ((?=\S{0,200}[\d=])[\w+/]{8,}=*)",
    "identified ": r"(?i)identified (?:with \w+ )?by '([^'\n]+)'",
    "password '": r"(?i)(?:with|encrypted|login|(?:user|role) \S+) password '([^'\n]+)'",
    "sshpass": r"""sshpass -p ?["']?([^\s"']+)""",
    "docker login": r"""docker login [^\n]{0,200}?(?<= )-p ["']?([^\s"']+)""",
    "redis-cli": r"""redis-cli\b[^\n]{0,200}?[ "']-a[ ,"']+([^\s"']+)""",
    "sqlcmd": r"""sqlcmd [^\n]{0,200}?(?<= )-P ["']?([^\s"']+)""",
    "chpasswd": r"""echo ["']?\w+:([^\s"']+)["']? ?\| ?(?:sudo )?chpasswd""",
    "default(": r"""(?i)password\W[^\n]{0,80}?\| ?default[( ]["']([^"'\n]{4,})""",
    "b64enc": r"""\{\{-? "([^"\n]{4,200})" ?\| ?b64enc""",
    "securestring": r"""SecureString (?:-String )?["']([^"'\n]+)""",
    "auth": r"""(?:auth ?= ?|BasicAuth|DigestAuth)\([^,()\n]{1,80}, ?["']([^"'\n]{4,200})["']\)""",
    "value:": r"""- value: ["']?([^\s"']+)["']?\s+name: \w*(?:PASSWORD|SECRET|TOKEN|_KEY)\b""",
    "mysql": r"""mysql\w{0,8} [^\n]{0,200}?(?<= )-p["']?([^\s"']{4,})""",
}
"""Patterns that capture a password. Each is tried only if the text has its lower-case key."""
_VARIABLE = re.compile(
    r"(?i)(?:[a-z]+_)*(?:pass(?:word|wd)?|pwd?|secret|token|key)(?:_?[a-z]+)?\d?"
)
_KIND_SECRET = re.compile(r"""(?m)(?:^[\ufeff {-]*"?|[{,] ?")kind"?: *["']?Secret\b""")
_SETTER_CALL = re.compile(r"""\b(?:put|set|setProperty|define|add_argument)\( ?["']$""")
"""Matches a call, up to a quoted name, whose next argument is the value for that name."""
_DISTINCTIVE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\S{8,200}")
MOST_REPEATED = 200
"""The most passwords in one text whose repeats are looked for. Each takes a pass over the text."""


def find_passwords(text: str, syntax: Syntax) -> Iterator[Span]:
    """Outside code, a password that is no ordinary word is also found wherever it is repeated."""
    spans = list(_by_context(text, syntax))
    yield from spans
    values = {text[start:end] for start, end in spans} if syntax != "code" else set()
    for value in islice(filter(_DISTINCTIVE.fullmatch, sorted(values)), MOST_REPEATED):
        yield from (found.span() for found in re.finditer(rf"{re.escape(value)}(?!\w)", text))


def _by_context(text: str, syntax: Syntax) -> Iterator[Span]:
    lower = text.encode("ascii", "replace").lower().decode()  # keeps the text's offsets
    ends = {name.end() for word in paced(_NAME_ENDS) for name in word.finditer(lower)}
    done = 0
    for end in paced(sorted(ends)):
        for span in _assigned(text, end, syntax) if end > done else ():
            done = span[1]
            yield span
    for sign, pattern in paced(_IN_PLACE.items()):
        for found in re.finditer(pattern, text) if sign in lower else ():
            if not is_placeholder(found[group := found.lastindex or 0], syntax):
                yield found.span(group)
    if syntax != "code" and _is_secret_manifest(text):
        yield from _manifest_values(text)


def _is_secret_manifest(text: str) -> bool:
    return "Secret" in text and bool(_KIND_SECRET.search(text))


def _assigned(text: str, end: int, syntax: Syntax) -> Iterator[Span]:
    """The value given to the name that ends at `end`, if that is a secret's name."""
    line = text[max(end - 120, 0) : end].rpartition("\n")[2]
    before = line.rstrip(_NAME_CHARACTERS)
    name = line[len(before) :]
    if name.lower().endswith("passwords"):
        items = _list_items(text, end, len(before), syntax)
        yield from (
            span for span in items if is_secret_value(name[:-1], text[slice(*span)], syntax)
        )
        return
    if not is_secret_name(name):
        return
    if item := _tuple_item(text, end, before):
        if item["quoted"] and is_secret_value(name, item["quoted"], syntax):
            yield item.span("quoted")
        return
    matches = (pattern.match(text, end) for pattern in _forms(before, name, syntax))
    if not (found := next(filter(None, matches), None)):
        return
    if found["quoted"]:
        start, value = found.start("quoted"), found["quoted"]
        if is_command(text[start - 1], value, syntax):
            return
    elif syntax != "code" and found["bare"].rstrip("+-") in ("|", ">"):  # a YAML block
        yield from _block_after(text, found.end(), len(before))
        return
    else:
        start, value = found.start("bare"), _bare_value(found, before, name, syntax)
    if is_secret_value(name, value, syntax):
        yield start, start + len(value)


def _items(text: str, at: int) -> Iterator[re.Match[str]]:
    """The values that follow `at`, for as long as commas part them."""
    while item := _ITEM.match(text, at):
        yield item
        at = item.end() if item[0].endswith(",") else len(text)


def _list_items(text: str, end: int, indent: int, syntax: Syntax) -> Iterator[Span]:
    """The literals in the list or YAML mapping that is given to the name that ends at `end`."""
    if not (start := _LIST_START.match(text, end)):
        return
    if start["bracket"]:
        for item in _items(text, start.end()):
            if item["quoted"] or syntax == "settings":
                yield item.span("quoted" if item["quoted"] else "bare")
        return
    at = start.end()
    while syntax != "code" and (row := _YAML_ITEM.match(text, at)):
        is_entry = row[0].lstrip().startswith("-")
        if len(row["indent"]) + is_entry <= indent or (row["key"] or "").lower() in _FIELDS:
            return
        yield row.span("quoted" if row["quoted"] else "bare")
        at = row.end()


def _tuple_item(text: str, end: int, before: str) -> re.Match[str] | None:
    """The value for the name that ends at `end`, in a line such as `user, password = "a", "b"`."""
    earlier, later = _TUPLE_START.fullmatch(before), _TUPLE.match(text, end)
    if not (earlier and later):
        return None
    place = earlier[1].count(",")
    count = place + 1 + later["later"].count(",")
    items = list(islice(_items(text, later.end()), count))
    # With `=` among them, these are a call's keyword arguments.
    is_tuple = 1 < count == len(items) and not any("=" in (item["bare"] or "") for item in items)
    return items[place] if is_tuple else None


def _forms(before: str, name: str, syntax: Syntax) -> Iterator[re.Pattern[str]]:
    """The patterns to try for a value after this name. `before` is the line up to the name."""
    if before.rstrip("\"'").endswith("? "):  # one side of a conditional
        return
    if syntax == "unknown":
        yield _AFTER_LABEL
    yield from (_PAIR, _ASSIGNED, _XML_TEXT, _XML_ATTRIBUTE)
    if before.endswith((' name="', ' key="')) and syntax == "settings":
        yield _XML_PROPERTY
    if before.endswith('variable "'):  # Terraform
        yield _DEFAULT
    if syntax == "settings":
        yield _NEXT_LINE
    is_variable = name.rpartition(".")[2].isupper() and (before[-2:-1] in "([" or "env." in name)
    is_setter = _SETTER_CALL.search(before) or re.search(r"(?:^|\.)(?:set|with)[A-Z_]", name)
    if is_variable or is_setter or name == ".password":  # a default, a setter or a builder
        yield _ARGUMENT
    is_option = name.startswith(("--", "-storepass", "-keypass")) and syntax != "code"
    if is_option and syntax == "settings":
        yield _NEXT_ITEM
    is_directive = not before.strip() and (syntax == "settings" or name.endswith("Password"))
    if is_option or is_directive or before.endswith(("ENV ", "#define ")):
        yield _AFTER_SPACE


def _bare_value(found: re.Match[str], before: str, name: str, syntax: Syntax) -> str:
    """The whole of an unquoted value, or the empty string if it is code and not a literal."""
    start, value = found.start("bare"), found["bare"]
    sign = found.string[found.start() : start]
    line = (
        found.string[start : start + 4000].partition("\n")[0].partition(" #")[0].rstrip("\\ \t\r")
    )
    starts_line = re.fullmatch(r"[\s#\ufeff+-]*(?:export |ENV |ARG )?", before)
    if found.re is _AFTER_LABEL:  # a sentence may follow a label, so one word must stand out
        is_one_word = line.removesuffix("`") == value and not value.endswith(".")
        is_secret = is_one_word or bool(re.search(r"\d", value))
        return value if is_secret and not EXPRESSION.match(value) else ""
    if before.endswith("${"):  # a variable's default
        return "" if value[0] in "?+" else value.partition("}")[0]
    is_listed = before.endswith((";", "?", "&")) or (before.endswith("; ") and name.istitle())
    if sign == "=" and is_listed:  # a connection string or a query
        return re.split(r"[;&\\]", value)[0]
    if syntax == "settings" and (starts_line or found.re is _PAIR):
        is_structure = re.match(r"![A-Za-z:]+(?: |$)|[{\[]|[\w.]+\(.*\)$|.*\{$", line)
        return "" if is_structure or (sign.isspace() and line != value) else line
    value = value.partition("\\")[0].rstrip(",;:.)}]")
    if EXPRESSION.match(value) or _VARIABLE.fullmatch(value):
        return ""
    is_environment = sign == "=" and name.isupper()
    if syntax == "code":
        return value if is_environment and before.endswith(('"', "'", "-e ")) else ""
    is_alone = starts_line and line == value and sign in ("=", ": ")
    is_in_mapping = syntax == "settings" and "{" in before and sign == ": "
    return value if is_environment or is_alone or is_in_mapping or re.search(r"\d", value) else ""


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
        if not _is_secret_manifest(document[0]):
            continue
        for inline in re.finditer(r'[{,] ?"(?:data|stringData)": ?\{(?!\{)([^}\n]+)', document[0]):
            yield document.start() + inline.start(1), document.start() + inline.end(1)
        for data in re.finditer(r'(?m)^ *"?(?:data|stringData)"?:(?: \{(.+)\})?', document[0]):
            if data[1] and not data[1].startswith("{"):  # on one line, and not a template
                yield document.start() + data.start(1), document.start() + data.end(1)
            for start, end in _block_after(text, document.start() + data.end(), indent_of(data[0])):
                key = re.match(r"""[\w."'-]+:(?: +|$)""", text[start:end])
                start += key.end() if key else 0
                value = text[start:end].strip("\"'")
                if not is_placeholder(value, "settings") and text[start] != "#":
                    yield start, end
