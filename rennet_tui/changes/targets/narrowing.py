"""Which paths a review keeps, given the paths after `--` and the `exclude` globs."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from rennet_tui.changes.targets.parsing import EXCLUDING


class PathFilter:
    """Filters paths as a git pathspec does: by file, folder, or a glob whose `*` spans `/`."""

    def __init__(self, paths: Sequence[str], exclude: Sequence[str]) -> None:
        kept = [path for path in paths if not path.startswith(EXCLUDING)]
        self.kept = [] if "." in kept else kept
        self.dropped = [p.removeprefix(EXCLUDING) for p in paths if p.startswith(EXCLUDING)]
        self.dropped += [pattern for glob in exclude for pattern in _patterns(glob)]

    def __bool__(self) -> bool:
        return bool(self.kept or self.dropped)

    def keeps(self, path: str) -> bool:
        return (not self.kept or matches(path, self.kept)) and not matches(path, self.dropped)

    @property
    def pathspecs(self) -> list[str]:
        return [
            *(f":(top){pattern}" for pattern in self.kept),
            *(f":(top,exclude){pattern}" for pattern in self.dropped),
        ]


def _patterns(glob: str) -> list[str]:
    """Turns a glob in the style of .gitignore into the pathspec patterns that mean the same."""
    anywhere = glob.startswith("**/") or "/" not in glob.rstrip("/")
    glob = glob.removeprefix("./").removeprefix("**/").strip("/")
    forms = dict.fromkeys([glob, glob.replace("/**/", "/")] if glob else [])
    starts = ("", "*/") if anywhere else ("",)
    return [start + form + end for form in forms for start in starts for end in ("", "/*")]


def matches(path: str, patterns: Sequence[str]) -> bool:
    """Whether one of the patterns names the path or a folder above it, or is a glob for it."""
    return any(f"{path}/".startswith(f"{p}/") or fnmatchcase(path, p) for p in patterns)
