"""Checks that a changed lock file, generated file or vendored file has a cause in the change."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from rennet_tui.changes.noise.kinds import (
    GENERATED,
    GENERATED_NAME,
    LOCK,
    MANIFESTS,
    VENDORED,
    VENDORED_FOLDER,
)
from rennet_tui.changes.source import is_test, stem
from rennet_tui.review.change import FileChange

READ_CHARACTERS = 100_000
"""Doubtful noise is sent to a model, up to this much of one vendor folder or one file."""

_NPM_PACKAGE = r"/((?:@[\w.-]+/)?[\w.-]+)/-/"
PACKAGE_LISTS = {
    "vendor/modules.txt": ("vendor/", r"^-# (\S+) v"),
    "go.mod": ("vendor/", r"^-(?:require)?\s+(\S+) v\d"),
    "_vendor/vendor.txt": ("_vendor/", r"^-\s*([\w.-]+)=="),
    "composer.lock": ("vendor/", r"^-.*/repos/([\w.-]+/[\w.-]+)/zipball/"),
    "package-lock.json": ("node_modules/", rf"^-.*?{_NPM_PACKAGE}"),
    "yarn.lock": ("node_modules/", rf"^-.*?{_NPM_PACKAGE}"),
}
"""For each file that lists installed packages: their folder, and a pattern for a package's name.

The pattern matches only removed lines, since only those were in the base.
"""
CARGO_CHECKSUMS = ".cargo-checksum.json"

_SCRIPTS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".coffee")
_SCHEMAS = (
    ".proto", ".graphql", ".gql", ".thrift", ".fbs", ".idl", ".prisma", ".sql", ".y", ".l", ".peg",
    ".g4", ".j2", ".jinja", ".tmpl", ".templ", ".in",
)  # fmt: skip
SOURCES = (
    (r"\.(?:min\.css|css\.map)$", (".css", ".scss", ".sass", ".less")),
    (r"\.(?:min\.[cm]?js|[cm]?[jt]s\.map)$", _SCRIPTS),
    (r"\.(?:g|freezed)\.dart$", (".dart",)),
    (r"\.designer\.cs$", (".cs", ".resx", ".settings")),
    (r"(?:_pb2?(?:_grpc)?|\.pb(?:\.gw)?)(?:\.d)?\.\w+$", (".proto",)),
    ("", _SCHEMAS),
)
"""By a generated file's name, the endings that its source can have. The first match counts."""
_GENERATED_SUFFIX = re.compile(r"_(?:pb2?|pb2_grpc|grpc|gen|generated|templ)$")


def without_doubtful_noise(
    files: Sequence[FileChange], attributes: Mapping[str, Mapping[str, str]]
) -> list[FileChange]:
    """Takes the noise label off files that only a folder's name or a header made noise.

    Files too large to send keep the label, and are flagged for a person through `unaccounted`.
    """
    groups = {
        file.path: _size_group(file)
        for file in unaccounted(files)
        if file.noise != LOCK
        and f"linguist-{file.noise}" not in attributes.get(file.path, {})
        and not (file.noise == GENERATED and _has_generated_name(file))
    }
    sizes: Counter[str] = Counter()
    for file in files:
        if file.path in groups:
            sizes[groups[file.path]] += sum(len(hunk.text) for hunk in file.hunks)
    return [
        file.replace(noise=GENERATED if _has_generated_name(file) else None)
        if file.path in groups and sizes[groups[file.path]] <= READ_CHARACTERS
        else file
        for file in files
    ]


def unaccounted(files: Sequence[FileChange]) -> list[FileChange]:
    """Lock files, generated and vendored code whose own manifest or source did not change."""
    ruled = [file for file in files if file.noise in (LOCK, GENERATED, VENDORED)]
    if not ruled:
        return []
    read = [file.path.lower() for file in files if file.is_sent and not is_test(file.path)]
    by_stem: dict[str, list[str]] = {}
    for path in read:
        by_stem.setdefault(stem(path), []).append(path)
    packages = _changed_packages(files)

    def is_accounted_for(file: FileChange) -> bool:
        path = file.path.lower()
        if file.noise == LOCK:
            name = posixpath.basename(path)
            folder, made_from = path.removesuffix(name), MANIFESTS[name]
            return any(other.startswith(folder) and other.endswith(made_from) for other in read)
        if file.noise == GENERATED:
            endings = next(endings for name, endings in SOURCES if re.search(name, path))
            namesakes = by_stem.get(_GENERATED_SUFFIX.sub("", stem(path)), ())
            return any(other.endswith(endings) for other in namesakes)
        return _normalised(path).startswith(packages)

    return [file for file in ruled if not is_accounted_for(file)]


def _changed_packages(files: Sequence[FileChange]) -> tuple[str, ...]:
    """The path prefixes of the vendored packages that a package manager upgraded or removed."""
    starts = []
    for file in files:
        if file.status != "added" and posixpath.basename(file.path) == CARGO_CHECKSUMS:
            starts.append(file.path.removesuffix(CARGO_CHECKSUMS))
        for name, (folder, pattern) in PACKAGE_LISTS.items():
            if f"/{file.path}".endswith(f"/{name}"):
                home = file.path.removesuffix(name) + folder
                diff = "\n".join(hunk.text for hunk in file.hunks)
                for package in re.findall(pattern, diff, re.MULTILINE):
                    starts += [f"{home}{package}/", f"{home}{package}.py"]
    return tuple({_normalised(start) for start in starts})


def _normalised(path: str) -> str:
    """Normalises a path, as a package's folder may differ from its name in case and `_` for `-`."""
    return path.lower().replace("_", "-")


def _size_group(file: FileChange) -> str:
    """What the file's size counts toward: the vendor folder that it is in, or else its own path."""
    folder = VENDORED_FOLDER.search(file.path.lower())
    return file.path[: folder.end()] if folder else file.path


def _has_generated_name(file: FileChange) -> bool:
    return all(GENERATED_NAME.search(path.lower()) for path in file.paths)
