"""Recognises credentials, by a file's name or by their shape, and masks them."""

import re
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
_AWS_SECRET = r"(?i)(secret_?access_?key\W{1,8})[A-Za-z0-9/+]{40}\b"
_AWS_NAMES = ("ecret_access_key", "ECRET_ACCESS_KEY", "ecretAccessKey")

HINTS = ("PRIVATE KEY", "PuTTY-User-Key", *_AWS_NAMES)
"""With the shapes, what text must hold for `mask` to change it."""

_NAMED = (
    r"(?:^|/)(?:\.env(?:[._-][^/]*)?|[^/]*\.env|\.envrc|\.dev\.vars|[._]netrc|\.pgpass|\.pypirc"
    r"|\.git-credentials|\.htpasswd|\.s3cfg|\.vault-token|id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?"
    r"|[^/]*\.(?:p12|pfx|jks|keystore|ppk|kdbx|tfstate|tfstate\.backup)|master\.key"
    r"|\.aws/credentials|\.docker/config\.json|\.kube/config|\.?credentials\.(?:json|toml)"
    r"|client_secret[^/]*\.json|\.?secrets\.(?:json|toml))$"
)
_TEMPLATE = r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|defaults?|schema)(?:$|[._-])"
_CODE = r"\.(?:py|[cm]?[jt]sx?|rb|go|rs|php|md)$"
_KEY_EDGE = r"-(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-|- (BEGIN|END) SSH2 [A-Z ]{0,12}PRIVATE KEY"
_KEY_BODY = r"[A-Za-z0-9+/=]{40}"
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
    for shape in SHAPES:
        if shape.starts[0][:2] in text:
            text = _mask_shape(shape, text)
    if any(name in text for name in _AWS_NAMES):
        text = re.sub(_AWS_SECRET, lambda found: found[1] + _marker_for("AWS key", found), text)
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


def _mask_shape(shape: Shape, text: str) -> str:
    for start in shape.starts:
        literal = re.escape(start)
        # Looking behind after the literal keeps the search for it quick. `\n` may come before.
        pattern = rf"(?a){literal}(?:(?<![A-Za-z0-9]{literal})|(?<=\\[nt]{literal})){shape.rest}"
        if start in text:
            text = re.sub(pattern, lambda found: _marker_for(shape.name, found), text)
    return text


def _marker_for(kind: str, found: re.Match[str]) -> str:
    return marker(EXAMPLE if re.search("(?i)example|x{8}|your[_-]", found[0]) else kind)


def _key_spans(text: str) -> list[tuple[int, int]]:
    """Where the bodies of private keys lie. Either edge of one may be missing."""
    if "PuTTY-User-Key" in text and (lines := re.search(r"Private-Lines: \d+\s", text)):
        return [(lines.end(), len(text))]
    if "PRIVATE KEY" not in text:
        return []
    spans = []
    edges = list(re.finditer(_KEY_EDGE, text))
    for before, edge, after in zip([None, *edges], edges, [*edges[1:], None], strict=False):
        if "BEGIN" in edge.groups():
            start = edge.end()
            end = min(after.start() if after else len(text), start + _KEY_REACH)
            near = text[start : min(end, start + _BODY_REACH)]
        elif before is None:
            start, end = max(edge.start() - _KEY_REACH, 0), edge.start()
            near = text[max(start, end - _BODY_REACH) : end]
        else:
            continue
        if any(
            not body.isidentifier() or re.search(r"\d|^MII", body)
            for body in re.findall(_KEY_BODY, near)
        ):
            spans.append((start, end))
    return spans


def _mask_key_body(text: str) -> str:
    """Long runs of base64, and the short last line after one."""
    body = r"(?<!\\)[A-Za-z0-9+/=]{16,}|(?<![^\s\"'])[A-Za-z0-9+/]++=*+(?=\W{0,20}+(?:\\n\W{0,20}+)?\Z)"
    return re.sub(body, marker(PRIVATE_KEY), text)
