"""Reads git attributes from the base commit, so that a change cannot hide files with its own."""

import re
from collections.abc import Collection

from rennet_tui.changes.git.objects import object_git, read_blobs
from rennet_tui.changes.git.repository import Repository, decoded
from rennet_tui.changes.git.scratch import temporary_index

NAMES = ("diff", "encoding", "linguist-generated", "linguist-vendored")
_SETS_ONE = re.compile(rb"binary|-diff|encoding|linguist-[gv]")
"""A `.gitattributes` file that does not match sets nothing of interest, so git is not asked."""


def base_attributes(
    repository: Repository, base: str, paths: Collection[str]
) -> dict[str, dict[str, str]]:
    """By path, the attributes in NAMES that `base` specifies: `set`, `unset` or a value."""
    folders = {path[: slash.end()] for path in paths for slash in re.finditer("^|/", path)}
    files = list(read_blobs(repository, (f"{base}:{folder}.gitattributes" for folder in folders)))
    if not any(_SETS_ONE.search(content) for _, _, content in files):
        return {}
    entries = "".join(f"100644 {blob}\t{name.partition(':')[2]}\0" for name, blob, _ in files)
    with temporary_index() as env:
        object_git(
            repository, "update-index", "-z", "--index-info", env=env, stdin=entries.encode()
        )
        asked = "".join(f"{path}\0" for path in paths).encode()
        args = ("check-attr", "--cached", "-z", "--stdin", *NAMES)
        fields = iter(decoded(object_git(repository, *args, env=env, stdin=asked)).split("\0"))
    found: dict[str, dict[str, str]] = {}
    for path, name, value in zip(fields, fields, fields, strict=False):
        if value != "unspecified":
            found.setdefault(path, {})[name] = value
    return found
