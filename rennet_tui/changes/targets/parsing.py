"""Turns the command line's arguments into a Target."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from rennet_tui.changes.git.repository import Repository, printable_path
from rennet_tui.review.change import Target
from rennet_tui.review.errors import RennetError
from rennet_tui.review.text import one_line

EXCLUDING = ":!"
_MAGIC = re.compile(r"(?P<exclude>:[!^]|:\(exclude\))|(?P<top>:/|:\(top\))|")


def parse_target(
    spec: str | None,
    *,
    base: str | None = None,
    staged: bool = False,
    pr: int | str | None = None,
    patch: str | None = None,
    paths: Sequence[str] = (),
    folder: Path | None = None,
) -> Target:
    """The target that the arguments name, with paths that mean the same from any folder.

    Paths and a patch file are typed relative to `folder`, the working directory by default. Git is
    asked for the checkout's root only if there are paths.
    """
    given = {"a target": spec, "--staged": staged or None, "--pr": pr, "--patch": patch}
    named = [name for name, value in (given | {"--base": base}).items() if value is not None]
    if len(named) > 1:
        raise RennetError(f"{named[0]} and {named[1]} name different changes. Give one of them.")
    if spec == "" or base == "":
        raise RennetError("A ref is empty. Name a branch, a tag or a commit.")
    folder = folder or Path.cwd()
    rooted = _from_root(paths, folder) if paths else ()
    if patch is not None:
        file = patch if patch == "-" else os.path.normpath(folder / patch)
        return Target(kind="patch", spec=file, paths=rooted)
    if pr is not None or (spec and re.match("https?://", spec, re.IGNORECASE)):
        return Target(kind="pull", spec=spec or str(pr), paths=rooted)
    if spec:
        return Target(kind="range" if ".." in spec else "commit", spec=spec, paths=rooted)
    return Target(kind="staged" if staged else "branch", base=base, paths=rooted)


def with_literal_brackets(paths: Sequence[str], known: Iterable[str]) -> list[str]:
    """Escapes the brackets in `paths` wherever a `known` path has a file or folder of that name.

    Otherwise `app/[id]` would also match `app/i` and `app/d`. `*.[ch]` stays a glob.
    """
    names = {name for path in known if "[" in path for name in path.split("/")}
    patterns = []
    for path in paths:
        bare = path.removeprefix(EXCLUDING)
        escaped = "/".join(glob.escape(name) if name in names else name for name in bare.split("/"))
        pattern = path.removesuffix(bare) + escaped
        patterns += [path] if pattern == path else [pattern, f"{pattern}/*"]
    return patterns


def _from_root(paths: Sequence[str], folder: Path) -> tuple[str, ...]:
    folder = folder.resolve()
    try:
        root = Repository.find(folder).root
    except RennetError:
        root = folder
    rooted = []
    for typed in paths:
        magic = _MAGIC.match(typed)
        assert magic
        place = Path(os.path.normpath((root if magic["top"] else folder) / typed[magic.end() :]))
        if not place.is_relative_to(root):
            place = place.resolve()
        if not place.is_relative_to(root):
            raise RennetError(f"{one_line(typed)} is outside {root}. Name a path inside it.")
        path = printable_path(place.relative_to(root).as_posix())
        rooted.append(EXCLUDING + path if magic["exclude"] else path)
    return tuple(sorted(set(rooted)))
