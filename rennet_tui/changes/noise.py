"""The rules by which a file is noise, and so is not sent."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby

from rennet_tui.changes.diffs import FileDiff, Run
from rennet_tui.changes.repository import decoded

LOCK, GENERATED, VENDORED = "lock file", "generated", "vendored"
RENAME, BINARY, WHITESPACE = "pure rename", "binary", "whitespace"

_PYTHON = ("pyproject.toml", "setup.py", "setup.cfg")
_NODE = ("package.json", "pnpm-workspace.yaml")
MANIFESTS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("poetry.lock", "uv.lock", "pdm.lock", "pylock.toml"), _PYTHON),
    **dict.fromkeys(("package-lock.json", "npm-shrinkwrap.json", "yarn.lock"), _NODE),
    **dict.fromkeys(("pnpm-lock.yaml", "bun.lock", "bun.lockb"), _NODE),
    "deno.lock": ("deno.json", "deno.jsonc", "package.json"),
    "pipfile.lock": ("pipfile",),
    "pixi.lock": ("pixi.toml", "pyproject.toml"),
    "conda-lock.yml": ("environment.yml", "pyproject.toml"),
    "cargo.lock": ("cargo.toml",),
    "go.sum": ("go.mod",),
    "go.work.sum": ("go.work", "go.mod"),
    "gemfile.lock": ("gemfile", ".gemspec"),
    "composer.lock": ("composer.json",),
    "mix.lock": ("mix.exs",),
    "pubspec.lock": ("pubspec.yaml",),
    "podfile.lock": ("podfile", ".podspec"),
    "package.resolved": ("package.swift", ".pbxproj"),
    "packages.lock.json": (".csproj", ".fsproj", ".props"),
    "gradle.lockfile": (".gradle", ".gradle.kts", ".versions.toml"),
    "flake.lock": ("flake.nix",),
    ".terraform.lock.hcl": (".tf",),
    "chart.lock": ("chart.yaml",),
}
"""Each lock file's name, in lower case, with the endings of the files that it is made from."""

GENERATED_NAME = re.compile(
    r"(?:\.min\.(?:[cm]?js|css)|\.(?:[cm]?[jt]s|css)\.map|_pb2(?:_grpc)?\.pyi?"
    r"|\.pb(?:\.gw)?\.(?:go|cc|h)|_pb\.(?:js|d\.ts|rb)|\.g\.dart|\.freezed\.dart|\.designer\.cs)$"
)
VENDORED_FOLDER = re.compile(r"(?:^|/)(?:_?vendor|vendored|third[_-]party|node_modules)/")
HEADER_BYTES = 1000
_GENERATED_HEADER = re.compile(
    rb"(?im)^[ \t]{0,8}(?:#|//|/?\*|--|<!--|;)[^\n]{0,200}?"
    rb"(?:@generated\b|generated\b[^\n]{0,200}\bdo not (?:edit|modify))"
)
_FREE_FORM = re.compile(r"\.(?:c|h|cc|cpp|hpp|cs|java|go|rs|[cm]?js|ts|css|json|proto)$")
_PYTHON_FILE = re.compile(r"\.pyi?$")
_LONG_STRING = re.compile(r'"""|\'\'\'|`|\\\r?\n|[R@]\$?"|r#+"')


def is_binary(diff: FileDiff, attributes: Mapping[str, str], old: bytes | None) -> bool:
    """A PDF may have no NUL where git looks for one."""
    if diff.binary or attributes.get("diff") == "unset":
        return True
    starts_as_pdf = (old or b"").startswith(b"%PDF-") or diff.runs[0].text.startswith("%PDF-", 1)
    return starts_as_pdf and diff.path.lower().endswith(".pdf")


def noise_rule(diff: FileDiff, attributes: Mapping[str, str], old: bytes | None) -> str | None:
    """The rule for an ordinary file. `attributes` and `old`, its content, come from the base."""
    same_mode = diff.status in ("added", "deleted") or diff.old_mode == diff.new_mode
    if not same_mode:
        return None
    if diff.status == "renamed" and not diff.runs and not diff.binary:
        return RENAME
    # A file cannot become noise by moving to a name that is.
    named = {_by_name(path.lower(), attributes) for path in (diff.path, diff.old_path or diff.path)}
    if LOCK in named and len(named) == 1:
        return LOCK
    if diff.binary:
        return BINARY
    if len(named) == 1 and (rule := named.pop()):
        return rule
    if old is None:
        return None
    if "linguist-generated" not in attributes and _keeps_generated_header(diff, old):
        return GENERATED
    return WHITESPACE if _only_whitespace(diff, old) else None


def _keeps_generated_header(diff: FileDiff, old: bytes) -> bool:
    """A file that loses its header has been taken over by hand."""
    header = old[:HEADER_BYTES]
    if b"generated" not in header.lower() or not _GENERATED_HEADER.search(header):
        return False
    rows = diff.runs[0].text.split("\n") if diff.runs and diff.status != "deleted" else []
    signs = {row[0] for row in rows if _GENERATED_HEADER.match(row[1:HEADER_BYTES].encode())}
    return signs != {"-"}


def _by_name(path: str, attributes: Mapping[str, str]) -> str | None:
    if path.rpartition("/")[2] in MANIFESTS:
        return LOCK
    for rule, pattern in ((VENDORED, VENDORED_FOLDER), (GENERATED, GENERATED_NAME)):
        marked = attributes.get(f"linguist-{rule}")
        if marked in ("set", "true") or (marked is None and pattern.search(path)):
            return rule
    return None


def _only_whitespace(diff: FileDiff, old: bytes) -> bool:
    """Blank lines and the space at line ends; indentation too where the language ignores it."""
    python = bool(_PYTHON_FILE.search(diff.path))
    if diff.status != "modified" or not diff.runs or not (python or _FREE_FORM.search(diff.path)):
        return False
    if not all(_same_but_for_space(run, keep_indentation=python) for run in diff.runs):
        return False
    text = decoded(old)
    if python:
        return _same_python(text, diff.runs)
    # Without parsing, a file that may hold a string over several lines is never safe.
    return not _LONG_STRING.search(text) and not (
        diff.path.endswith((".rs", ".js")) and _has_open_quote_or_markup(text)
    )


def _has_open_quote_or_markup(text: str) -> bool:
    return "</" in text or any(line.count('"') % 2 for line in text.replace('\\"', "").split("\n"))


def _same_but_for_space(run: Run, *, keep_indentation: bool) -> bool:
    sides: dict[str, list[str]] = {"-": [], "+": []}
    for is_context, rows in groupby(run.text.split("\n"), key=lambda row: row[0] == " "):
        for row in () if is_context else rows:
            line = row[1:].rstrip(" \t") if keep_indentation else row[1:].strip(" \t")
            if line.endswith(("\\", "\\\r")):
                return False
            if row[0] != "\\" and line not in ("", "\r"):
                sides[row[0]].append(line)
        if sides["-"] != sides["+"]:
            return False
    return True


def _same_python(old: str, runs: Sequence[Run]) -> bool:
    import ast
    import warnings

    lines = old.split("\n")
    for run in reversed(runs):
        rows = run.text.split("\n")
        end = run.old_start - 1 + sum(row[0] in " -" for row in rows)
        lines[run.old_start - 1 : end] = [row[1:] for row in rows if row[0] in " +"]
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.dump(ast.parse(old)) == ast.dump(ast.parse("\n".join(lines)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
