"""Decides which files are noise, such as lock files, so that their lines are not sent.

Noise can still change behaviour. `provenance.py` takes back the label where only a folder's name or
a header supports it.
"""

import re
from collections.abc import Mapping

from rennet_tui.changes.diff.git_diff import FileDiff
from rennet_tui.changes.git.repository import decoded
from rennet_tui.changes.noise.bulk import bulk_kind
from rennet_tui.changes.noise.whitespace import is_only_whitespace
from rennet_tui.review.change import WHITESPACE

LOCK, GENERATED, VENDORED = "lock file", "generated", "vendored"
RENAME, BINARY, LISTED = "pure rename", "binary", "listed as noise"
OUTPUTS, ENVIRONMENT = "notebook outputs", "untracked environment"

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
VENDORED_FOLDER = re.compile(
    r"(?:^|/)(?:_?vendor|vendored|third[_-]party|node_modules|site-packages)/"
)
HEADER_BYTES = 1000
_LEADING_COMMENTS = re.compile(
    rb"(?:\xef\xbb\xbf|<\?php|\s|(?:#|//|--|;)[^\n]*+|/\*.*?(?:\*/|\Z)|<!--.*?(?:-->|\Z))*+",
    re.DOTALL,
)
_GENERATED_HEADER = re.compile(rb"(?i)@generated\b|generated\b[^\n]{0,200}\bdo not (?:edit|modify)")
_TEMPLATE = re.compile(r"(?:tmpl|tpl|template|\.(?:j2|jinja2?|in|erb|ejs|hbs|mustache|tt))$")
_PACKAGE_LIST = re.compile(r"(?:^|/)(?:vendor/modules|_vendor/vendor)\.txt$")

_PROGRAM_NAME = re.compile(
    r"\.(?:exe|dll|com|sys|msi|scr|efi|so(?:\.\d+)*|dylib|node|py[cod]|pyz|whl|egg|[jwea]ar|class|dex"
    r"|apk|ipa|wasm|beam|luac|elc|[oa]|ko|lib|phar|gem|nupkg|deb|rpm|pkl|pickle|(?:doc|xls|ppt)m)$"
)
_PROGRAM_STARTS = (
    b"\x7fELF", b"MZ", b"#!", b"\0asm", b"!<arch>", b"dex\n", b"\x1bLua",
    b"\xca\xfe\xba\xbe", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xfe\xed\xfa",  # Java, Mach-O
)  # fmt: skip
_MEDIA_NAME = re.compile(r"\.(?:png|jpe?g|gif|webp|ico|bmp|pdf|woff2?|[ot]tf|eot|mp[34]|ogg|wav)$")
_LFS_POINTER = "version https://git-lfs.github.com/spec/"
EXECUTABLE = "100755"


def is_binary(diff: FileDiff, attributes: Mapping[str, str], old: bytes | None) -> bool:
    """Whether git or an attribute calls the file binary, or it is a PDF, which git can miss."""
    if diff.binary or attributes.get("diff") == "unset":
        return True
    first_line = diff.raw_hunks[0].text[1:6] if diff.raw_hunks else ""
    starts_as_pdf = (old or b"").startswith(b"%PDF-") or first_line == "%PDF-"
    return starts_as_pdf and diff.path.lower().endswith(".pdf")


def can_run(diff: FileDiff) -> bool:
    """Whether the new side is a binary program or library, by its first bytes, name or mode."""
    if diff.status == "deleted":
        return False
    path = diff.path.lower()
    if diff.same_content and diff.new_mode == EXECUTABLE and diff.start.startswith(_PROGRAM_STARTS):
        return not diff.start.startswith(b"#!")  # only its mode changed, and a script can be read
    if not diff.binary:
        # Git shows no binary for a file in LFS, or for one that is only given a program's name.
        renamed = diff.old_path and not _PROGRAM_NAME.search(diff.old_path.lower())
        in_lfs = diff.raw_hunks and _LFS_POINTER in diff.raw_hunks[0].text
        return bool((in_lfs or (renamed and diff.same_content)) and _PROGRAM_NAME.search(path))
    # Pictures and fonts often have the executable bit by accident, so it is ignored for them.
    by_mode = diff.new_mode == EXECUTABLE and not _MEDIA_NAME.search(path)
    return diff.start.startswith(_PROGRAM_STARTS) or bool(_PROGRAM_NAME.search(path)) or by_mode


def noise_rule(diff: FileDiff, attributes: Mapping[str, str], old: bytes | None) -> str | None:
    """The kind of noise that a regular file is, or None. `attributes` and `old` are the base's."""
    same_mode = diff.status in ("added", "deleted") or diff.old_mode == diff.new_mode
    if not same_mode:
        return None
    if diff.status == "renamed" and diff.same_content:
        return RENAME
    # Both the old and the new name must be noise, so that a rename cannot hide a file.
    named = {_by_name(path.lower(), attributes) for path in diff.paths}
    if LOCK in named and len(named) == 1:
        return LOCK
    if diff.binary:
        return BINARY
    if len(named) == 1 and (rule := named.pop()):
        return rule
    if diff.as_cells:
        return None if diff.raw_hunks else OUTPUTS
    if "linguist-generated" not in attributes and (rule := bulk_kind(diff, old)):
        return rule
    if old is None:
        return None
    if "linguist-generated" not in attributes and _keeps_generated_header(diff, old):
        return GENERATED
    # A note, such as one about its encoding, means that more than whitespace may have changed.
    return WHITESPACE if not diff.note and is_only_whitespace(diff, decoded(old)) else None


def _keeps_generated_header(diff: FileDiff, old: bytes) -> bool:
    """Whether the file keeps a "generated" comment at its top. Templates do not count."""
    comments = _LEADING_COMMENTS.match(old[:HEADER_BYTES])
    if not comments or not _GENERATED_HEADER.search(comments[0]) or _TEMPLATE.search(diff.path):
        return False
    rows = diff.raw_hunks[0].text.split("\n") if diff.raw_hunks and diff.status != "deleted" else []
    signs = {row[0] for row in rows if _GENERATED_HEADER.search(row[1:HEADER_BYTES].encode())}
    return signs != {"-"}


def _by_name(path: str, attributes: Mapping[str, str]) -> str | None:
    if path.rpartition("/")[2] in MANIFESTS:
        return LOCK
    if _PACKAGE_LIST.search(path):
        return None
    for rule, pattern in ((VENDORED, VENDORED_FOLDER), (GENERATED, GENERATED_NAME)):
        marked = attributes.get(f"linguist-{rule}")
        if marked in ("set", "true") or (marked is None and pattern.search(path)):
            return rule
    return None
