"""Recognises credentials, by a file's name or by their shape, and masks them."""

import re
from functools import cache, partial
from typing import NamedTuple

PRIVATE_KEY, VALUE, EXAMPLE, WEB_TOKEN = "private key", "value", "example", "web token"


class Shape(NamedTuple):
    name: str
    starts: tuple[str, ...]
    rest: str


SHAPES = (
    Shape("Anthropic key", ("sk-ant-",), r"[\w-]{20,}"),
    Shape("OpenAI key", ("sk-proj-", "sk-svcacct-", "sk-admin-", "sk-or-v1-"), r"[\w-]{20,}"),
    Shape("OpenAI key", ("sk-",), r"[A-Za-z0-9]{32,}"),
    Shape("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"[A-Za-z0-9]{30,}"),
    Shape("GitHub token", ("github_pat_",), r"\w{40,}"),
    Shape("GitLab token", ("glpat-",), r"[\w-]{20,}"),
    Shape("AWS key", ("AKIA", "ASIA"), r"[A-Z0-9]{16}\b"),
    Shape("Google key", ("AIza",), r"[\w-]{35}"),
    Shape("Google key", ("GOCSPX-",), r"[\w-]{28}"),
    Shape("Slack token", ("xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"), r"\d[\w-]{18,}"),
    Shape("Slack webhook", ("hooks.slack.com/services/",), r"T\w{6,12}/B\w{6,12}/\w{20,}"),
    Shape("Stripe key", ("sk_live_", "rk_live_", "whsec_"), r"[A-Za-z0-9]{20,}"),
    Shape("npm token", ("npm_",), r"[A-Za-z0-9]{36,}"),
    Shape("PyPI token", ("pypi-AgE",), r"[\w-]{50,}"),
    Shape("Hugging Face token", ("hf_",), r"[A-Za-z]{34}\b"),
    Shape("SendGrid key", ("SG.",), r"[\w-]{22}\.[\w-]{43}"),
    Shape("age key", ("AGE-SECRET-KEY-1",), r"[A-Z0-9]{50,}"),
    Shape(WEB_TOKEN, ("eyJ",), r"[\w-]{10,500}+\.eyJ[\w-]{10,8000}+\.[\w-]{20,}"),
)
ASSIGNED = (
    Shape(
        "AWS key",
        ("ecret_access_key", "ECRET_ACCESS_KEY", "ecretAccessKey"),
        r"(\W{1,8})[A-Za-z0-9/+]{40}(?![\w/+])",
    ),
    Shape("npm token", (":_authToken", ":_password", ":_auth"), r"( ?= ?\"?)[\w+/=.-]{16,}"),
)
"""Secrets with no shape of their own, known by the name that they are assigned to."""

SIGNS = "|".join(
    ["PRIVATE KEY", "PuTTY-User-Key"]
    + [start for shape in ASSIGNED for start in shape.starts]
    + [start + "[-A-Za-z0-9_]{7}" for shape in SHAPES for start in shape.starts]
).replace(".", r"\.")
"""A pattern, for any regex engine, that matches in all text which `mask` would change."""

_NAMED = (
    r"(?:^|/)(?:\.env(?:[._-][^/]*)?|[^/]*\.env|\.envrc|\.dev\.vars|[._]netrc|\.pgpass|\.pypirc"
    r"|\.git-credentials|\.htpasswd|\.s3cfg|\.vault-token|id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?"
    r"|[^/]*\.(?:p12|pfx|jks|keystore|ppk|kdbx|tfstate|tfstate\.backup)|(?![^/]*pub)[^/]*\.key"
    r"|\.aws/credentials|\.docker/config\.json|\.kube/config|\.?credentials\.(?:json|toml)"
    r"|client_secret[^/]*\.json|\.?secrets\.(?:json|toml))$"
)
_TEMPLATE = r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|defaults?|schema)(?:$|[._-])"
_CODE = r"\.(?:py|[cm]?[jt]sx?|rb|go|rs|php|md)$"
_KEY_EDGE = r"- ?(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-"
_BODY_NEXT = r"(?:[-\s]|\\[nr])++[A-Za-z0-9+/]{16,}+=*+(?:\r?\n|\\[nr]| ?-|\Z)"
_BODY_REACH, _KEY_REACH = 300, 16_000
"""Characters from a key's header to its body, and to its end."""
MARK_START = "‹masked "
MARK = re.compile(MARK_START + "([A-Za-z ]{1,20})›")


def marker(kind: str) -> str:
    return f"{MARK_START}{kind}›"


def holds_credentials(path: str) -> bool:
    """By its name. Templates such as `.env.example` do not."""
    path = path.lower()
    return bool(re.search(_NAMED, path)) and not is_template(path) and not re.search(_CODE, path)


def is_template(path: str) -> bool:
    return bool(re.search(_TEMPLATE, path.lower().rpartition("/")[2]))


def holds_private_key(text: str) -> bool:
    """A key's header with a body beside it, masked or not. Code that names the header has none."""
    return marker(PRIVATE_KEY) in text or bool(_key_spans(text))


def mask(text: str) -> str:
    """The text with tokens and private keys replaced by markers, on the same lines."""
    if spans := _key_spans(text):
        parts, done = [], 0
        for start, end in spans:
            parts += [text[done:start], _mask_key_body(text[start:end])]
            done = end
        text = "".join([*parts, text[done:]])
    for sign, kind, pattern in _patterns():
        if sign in text:
            text = re.sub(pattern, partial(_masked_token, kind), text)
    return text


def mask_key_fragments(text: str) -> str:
    """`mask` for part of a file that holds a key, where the key's header may be out of sight."""
    return re.sub(r"[A-Za-z0-9+/=]{40,}", marker(PRIVATE_KEY), mask(text))


def mask_values(text: str) -> str:
    """For a credentials file: only blank lines and the names that are assigned to stay."""

    def masked(line: str) -> str:
        name = re.match(
            r"(?:export )?(?:[A-Z][A-Z0-9_]{0,60}|[a-z][a-z_]{0,40}) ?=(?=[^=\s]| \S)", line
        )
        return line.strip() and (mask(name[0]) if name else "") + marker(VALUE)

    return "\n".join(map(masked, text.split("\n")))


@cache
def _patterns() -> list[tuple[str, str, str]]:
    """Each shape by each of its starts. A pattern's one group is the part that stays."""
    patterns = []
    for shape in SHAPES:
        for start in shape.starts:
            # The start of a word, or after an escaped newline. The literal comes first for speed.
            literal = re.escape(start)
            edge = rf"(?:(?<![A-Za-z0-9]{literal})|(?<=\\[nt]{literal})|(?<=%[23]\w{literal}))"
            patterns.append((start, shape.name, f"(?a){literal}{edge}(){shape.rest}"))
    return patterns + [
        (start, shape.name, f"(?a)(?<={start}){shape.rest}")
        for shape in ASSIGNED
        for start in shape.starts
    ]


def _masked_token(kind: str, found: re.Match[str]) -> str:
    return found[1] + marker(EXAMPLE if re.search("(?i)example|x{8}|your[_-]", found[0]) else kind)


def _key_spans(text: str) -> list[tuple[int, int]]:
    """Where the bodies of private keys lie. Either edge of one may be missing."""
    if "PuTTY-User-Key" in text and (lines := re.search(r"Private-Lines: \d+\s", text)):
        return [(lines.end(), len(text))]
    if "PRIVATE KEY" not in text:
        return []
    spans = []
    edges = list(re.finditer(_KEY_EDGE, text))
    for before, edge, after in zip([None, *edges], edges, [*edges[1:], None], strict=False):
        if "BEGIN" in edge[0]:
            start = edge.end()
            end = min(after.start() if after else len(text), start + _KEY_REACH)
            near = text[start : min(end, start + _BODY_REACH)]
        elif before is None:
            start, end = max(edge.start() - _KEY_REACH, 0), edge.start()
            near = text[max(start, end - _BODY_REACH) : end]
        else:
            continue
        bodies = re.findall("[A-Za-z0-9+/]{40,}", near)
        if any(map(_looks_random, bodies)) or ("BEGIN" in edge[0] and re.match(_BODY_NEXT, near)):
            spans.append((start, end))
    return spans


def _looks_random(run: str) -> bool:
    return all(re.search(kind, run) for kind in ("[a-z]", "[A-Z]", "[0-9]"))


def _mask_key_body(text: str) -> str:
    """Long runs of base64, and the short last line after one."""
    last = r"(?:(?<![^\s\"'])|(?<=\\n))[A-Za-z0-9+/]++=*+(?=(?:\\[nr]|\W){0,20}+\Z)"
    return re.sub(rf"(?<!\\)[A-Za-z0-9+/=]{{16,}}|{last}", marker(PRIVATE_KEY), text)
