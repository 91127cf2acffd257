"""Recognises credentials, by a file's name or by their content, and masks them."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from hashlib import sha256
from threading import Thread
from typing import TYPE_CHECKING, NamedTuple

from rennet_tui.review.pacing import give_way, paced

if TYPE_CHECKING:
    from rennet_tui.changes.secrets.literals import Span, Syntax

PRIVATE_KEY, VALUE, EXAMPLE, WEB_TOKEN = "private key", "value", "example", "web token"
ENCODED_KEY = "encoded private key"
GUESS = "secret"
"""The kind for a value that has no known format, and seems a secret from the text around it."""

TOKEN_CHARACTERS = 20
"""A token shorter than this gets no fingerprint in its marker."""
TOKEN_NAMES = {
    "anthropic": "Anthropic key",
    "aws": "AWS key",
    "gcp": "Google key",
    "github": "GitHub token",
    "gitlab": "GitLab token",
    "huggingface": "Hugging Face token",
    "jwt": WEB_TOKEN,
    "npm": "npm token",
    "openai": "OpenAI key",
    "pypi": "PyPI token",
    "sendgrid": "SendGrid key",
    "slack": "Slack token",
    "stripe": "Stripe key",
}
"""Names for tokens, by the first word of the scanner rule's id. Others are named by that id."""
_SK = r"sk-(?<!(?<![\\%])[A-Za-z]sk-)"
"""Matches `sk-` at the start of a word or after an escape, and so not in `task-`."""
_MISSED_TOKENS = (
    ("anthropic", _SK + r"ant-[\w-]{20,}"),
    ("openai", _SK + r"(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,}|[A-Za-z0-9]{32,})"),
    ("aws", r"A[KS]IA(?<![A-Z]{5})[A-Z0-9]{16}\b"),
    ("aws", r"ecret_?[aA]ccess_?[kK]ey\W{1,8}([A-Za-z0-9/+]{40})(?![\w/+])"),
    ("aws", r"ECRET_ACCESS_KEY\W{1,8}([A-Za-z0-9/+]{40})(?![\w/+])"),
    ("github", r"github_pat_\w{40,}"),
    ("gcp", r"GOCSPX-[\w-]{28}"),
    ("slack", r"x(?:ox[bpas]|app)-\d[\w-]{18,}"),
    ("slack", r"hooks\.slack\.com/services/T\w{6,12}/B\w{6,12}/\w{20,}"),
    ("stripe", r"whsec_[A-Za-z0-9]{20,}"),
    ("npm", r":_authToken ?= ?\"?([\w+/=.-]{16,})"),
)
"""Patterns for forms of keys that the scanner misses, each with its key in TOKEN_NAMES."""

_NAMED = (
    r"(?:^|/)(?:\.env(?:[._ ~\d-][^/]*)?|[^/]*\.env(?:\.(?:bak|old|orig|local)|~)?|\.envrc"
    r"|\.dev\.vars|[._]netrc|\.pgpass|\.pypirc|\.?vault[_-]pass(?:word)?(?:\.txt)?"
    r"|\.?secrets/[^/.]*(?:password|secret|token|key)(?:\.txt)?|db_(?:root_)?password\.txt"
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
"""The most characters from a private key's header to its body, and to its end."""
MARK_START = "‹masked "
MARK = re.compile(MARK_START + "([A-Za-z0-9 ]{1,60})( #[0-9a-f]{8})?›")
"""Matches a marker. Its groups are the secret's kind, and a token's or key's fingerprint."""
_scanning = ContextVar("scanning", default=True)
_prepared: set[bool] = set()
"""The values of `_scanning` for which `prepare_masking` has been called."""
known_values: set[str] = set()
"""Secrets that are masked wherever they stand. None is dropped, so an open review stays masked."""
SHORT_VALUE = 16
"""A known value that is shorter is masked only as a whole word, since a name could contain it."""


class Secret(NamedTuple):
    """Where a secret starts and ends in a text, and the kind that its marker will show."""

    start: int
    end: int
    kind: str


def marker(kind: str, value: str = "") -> str:
    """The text that replaces a secret. With `value`, it has a fingerprint to tell tokens apart.

    A password never gets a fingerprint: whoever saw it could test guesses against it.
    """
    fingerprint = f" #{sha256(value.encode(errors='replace')).hexdigest()[:8]}" if value else ""
    return f"{MARK_START}{kind}{fingerprint}›"


def holds_credentials(path: str) -> bool:
    """Whether the path names a credentials file, such as `.env`, and not a template for one."""
    path = path.lower()
    return bool(re.search(_NAMED, path)) and not is_template(path) and not re.search(_CODE, path)


def is_template(path: str) -> bool:
    return bool(re.search(_TEMPLATE, path.lower().rpartition("/")[2]))


def holds_private_key(text: str) -> bool:
    """Whether the text has a private key, masked or not. A header with no body does not count."""
    return MARK_START + PRIVATE_KEY in text or bool(_key_spans(text))


@contextmanager
def scan_skipped() -> Iterator[None]:
    """Makes `mask` quick: in place of the scanner, it hides each long word that looks random.

    That is good enough for a moment on the user's own screen. Never store or send such text.
    """
    before = _scanning.set(False)
    try:
        yield
    finally:
        _scanning.reset(before)


def prepare_masking() -> None:
    """Starts to load what `mask` needs on a thread, so that it overlaps with git or the store."""

    def load() -> None:
        with suppress(Exception):  # the first real call meets the same error, and reports it
            mask("x")

    if (scanning := _scanning.get()) not in _prepared:
        _prepared.add(scanning)
        Thread(target=copy_context().run, args=[load], daemon=True).start()


def masking_state() -> Hashable:
    """All that `mask` depends on besides its arguments, for the key of a cache of masked text."""
    return _scanning.get(), frozenset(known_values)


def mask(text: str, path: str = "") -> str:
    """The text with its secrets replaced by markers, on the same lines.

    `path` names the file that the text is from, which tells code from settings. Tokens in a file
    also get their fingerprints.
    """
    if spans := _key_spans(text):
        parts, done = [], 0
        for start, end in spans:
            parts += [text[done:start], _mask_key_body(text[start:end])]
            done = end
        text = "".join([*parts, text[done:]])
    secrets = _secrets(text, path) if text.strip() else ()
    return _replaced(text, secrets, fingerprints=bool(path))


def mask_lines(lines: Iterable[str], path: str) -> list[str]:
    """Masks lines as one text, so that a secret which spans several of them is recognised."""
    return mask("\n".join(lines), path).split("\n")


def token_markers(text: str) -> list[str]:
    """The markers in masked text that have a fingerprint, which are those of tokens and keys."""
    return [mark[0] for mark in MARK.finditer(text) if mark[2]]


def mask_key_fragments(text: str, path: str = "") -> str:
    """Masks part of a key file. All long base64 is masked, as the key's header may be cut off."""
    return re.sub(r"[A-Za-z0-9+/=]{40,}", _key_marker, mask(text, path))


def mask_values(text: str) -> str:
    """Masks a whole credentials file, keeping only its blank lines and its variables' names.

    A value that holds a token gets that token's marker.
    """

    def masked(line: str) -> str:
        name = re.match(
            r"(?:export )?(?:[A-Z][A-Z0-9_]{0,60}|[a-z][a-z_]{0,40}) ?=(?=[^=\s]| \S)", line
        )
        tokens = iter(token_markers(line))
        return line.strip() and (name[0] if name else "") + next(tokens, marker(VALUE))

    return "\n".join(map(masked, mask(text, ".env").split("\n")))


def secret_values(text: str) -> set[str]:
    """The tokens and passwords in some lines of a settings file."""
    return {text[start:end] for start, end, _ in _secrets(text, ".env")}


def _secrets(text: str, path: str) -> Iterator[Secret]:
    from rennet_tui.changes.secrets.encoded import encoded_spans
    from rennet_tui.changes.secrets.literals import syntax_of
    from rennet_tui.changes.secrets.scan_cache import keep_if_empty, scanned

    give_way()
    syntax, is_whole_scan = syntax_of(path), _scanning.get()
    known = [value for value in known_values.copy() if value in text]
    # A digest on disk would let a password be guessed, so none is kept of a text that may hold one.
    lasting = is_whole_scan and bool(path) and not known and not holds_credentials(path)
    digest = sha256(text.encode(errors="surrogatepass")).digest()
    key = digest + f"{syntax} {is_whole_scan}".encode()
    secrets = list(scanned(key, lambda: _recognised(text, syntax), lasting=lasting))
    if encoded := scanned(digest, lambda: encoded_spans(text), lasting=lasting):
        secrets += _encoded_secrets(text, encoded)
    if lasting and not secrets:
        keep_if_empty(key, digest)
    yield from secrets
    for value in known:
        edge = r"(?<!(?<!\\)\w){}(?!\w)" if len(value) < SHORT_VALUE else "{}"
        for found in re.finditer(edge.format(re.escape(value)), text):
            yield Secret(*found.span(), GUESS)


def _encoded_secrets(text: str, spans: "Sequence[Span]") -> Iterator[Secret]:
    """The secrets inside the base64 at `spans`. What else it encodes stays for review."""
    from rennet_tui.changes.secrets.encoded import Decoded

    decoded = Decoded(text, spans)
    keys = (Secret(*span, ENCODED_KEY) for span in _key_spans(decoded.text))
    for start, end, kind in (*keys, *_secrets(decoded.text, "")):
        shown = _kind_shown(kind, decoded.text[start:end])
        yield from (Secret(*span, shown) for span in decoded.sources_of(start, end))
    yield from (Secret(start, end, GUESS) for start, end in decoded.passwords())


def _kind_shown(kind: str, value: str) -> str:
    is_example = kind != GUESS and re.search("(?i)example|x{8}|your[_-]|^[sr]k_test_", value)
    return EXAMPLE if is_example else kind


def _recognised(text: str, syntax: "Syntax") -> Iterator[Secret]:
    """The secrets that can be told from the text alone, by their format or the words around."""
    from rennet_tui.changes.secrets.literals import is_literal
    from rennet_tui.changes.secrets.passwords import find_passwords
    from rennet_tui.changes.secrets.scanner import find_leaks, random_words

    for service, pattern in paced(_MISSED_TOKENS):
        for found in re.finditer(pattern, text, re.ASCII):
            yield Secret(*found.span(found.lastindex or 0), TOKEN_NAMES[service])
    if not _scanning.get():
        yield from (Secret(start, end, GUESS) for start, end in random_words(text))
    for start, end, rule, has_shape in find_leaks(text) if _scanning.get() else ():
        if has_shape:
            words = re.findall("[a-z][a-z0-9]*", rule)
            yield Secret(start, end, TOKEN_NAMES.get(words[0], " ".join(words)))
        elif is_literal(text, (start, end), syntax):
            yield Secret(start, end, GUESS)
    for start, end in find_passwords(text, syntax):
        yield Secret(start, end, GUESS)


def _replaced(text: str, secrets: Iterable[Secret], fingerprints: bool) -> str:
    """Replaces each secret with its marker. Secrets that overlap share one marker."""
    merged: list[Secret] = []
    for secret in sorted(secrets):
        if re.search("‹masked|›", text[secret.start : secret.end]):
            continue
        if merged and secret.start < (last := merged[-1]).end:
            kind = secret.kind if last.kind == GUESS else last.kind
            merged[-1] = Secret(last.start, max(last.end, secret.end), kind)
        else:
            merged.append(secret)
    parts, done = [], 0
    for start, end, kind in merged:
        value = text[start:end]
        kind = _kind_shown(kind, value)
        is_random = kind not in (GUESS, EXAMPLE) and len(value) >= TOKEN_CHARACTERS
        mark = marker(kind, value if fingerprints and is_random else "")
        parts += [text[done:start], mark, "\n" * value.count("\n")]
        done = end
    return "".join([*parts, text[done:]])


def _key_marker(line: re.Match[str]) -> str:
    return marker(PRIVATE_KEY, line[0] if len(line[0]) >= 40 else "")


def _key_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each private key's body, even if its BEGIN or END line is missing."""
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
        if any(map(_has_mixed_characters, bodies)) or (
            "BEGIN" in edge[0] and re.match(_BODY_NEXT, near)
        ):
            spans.append((start, end))
    return spans


def _has_mixed_characters(run: str) -> bool:
    return all(re.search(kind, run) for kind in ("[a-z]", "[A-Z]", "[0-9]"))


def _mask_key_body(text: str) -> str:
    """Masks the long runs of base64 in a key's body, and its short last line."""
    last = r"(?:(?<![^\s\"'])|(?<=\\n))[A-Za-z0-9+/]++=*+(?=(?:\\[nr]|\W){0,20}+\Z)"
    return re.sub(rf"(?<!\\)[A-Za-z0-9+/=]{{16,}}|{last}", _key_marker, text)
