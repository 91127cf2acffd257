"""A change: the immutable capture of a diff."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from rennet_tui.review.model import Frozen
from rennet_tui.review.pacing import give_way
from rennet_tui.review.policy import Policy

Side = Literal["old", "new"]
Giver = Literal["human", "agent"]
FileStatus = Literal["added", "modified", "deleted", "renamed"]
WHITESPACE = "whitespace"
"""The one noise rule that proves that nothing changed in how the code behaves."""


def is_notebook(path: str) -> bool:
    """Whether the file is a Jupyter notebook, whose lines are shown decoded from its JSON."""
    return path.lower().endswith(".ipynb")


class Target(Frozen, frozen=True):
    """What the user asked to review."""

    kind: Literal["branch", "worktree", "range", "commit", "staged", "pull", "patch"] = "branch"
    """`worktree` is the working tree against exactly `base`, with no merge base taken."""
    spec: str = ""
    """The range, commit or pull request as typed, or a patch file's full path."""
    base: str | None = None
    paths: tuple[str, ...] = ()


class Line(NamedTuple):
    """One line of a hunk. A number is None on the side that lacks the line."""

    sign: str
    """`+`, `-`, a space, or a backslash for git's note on a missing final newline."""
    old: int | None
    new: int | None
    text: str


class Hunk(Frozen, frozen=True):
    """A run of changed lines with their context. A file with no text hunk has one empty hunk."""

    id: str
    old_start: int = 1
    """The hunk's first line number in the old file. If it has none, that of the next line."""
    new_start: int = 1
    heading: str = ""
    text: str = ""
    """The lines with their signs, joined by newlines. Credentials are already masked."""
    additions: int = 0
    deletions: int = 0
    abridged: str = ""
    """What models are sent in place of `text`, if that holds bulk such as an embedded picture."""

    def lines(self) -> Iterator[Line]:
        give_way()
        old, new = self.old_start, self.new_start
        for row in self.text.split("\n") if self.text else ():
            sign = row[0]
            on_old, on_new = sign in " -", sign in " +"
            yield Line(sign, old if on_old else None, new if on_new else None, row[1:])
            old += on_old
            new += on_new

    @property
    def new_span(self) -> range:
        """The new side's line numbers, from the first changed line to the last.

        Where lines were only removed it is empty, and starts at the line that follows them.
        """
        signs = "".join(row[:1] for row in self.text.split("\n")).replace("\\", "")
        start = self.new_start + len(signs) - len(signs.lstrip(" "))
        return range(start, start + len(signs.strip(" ").replace("-", "")))


class FilePaths:
    """The paths of a changed file, which may have been renamed."""

    path: str
    old_path: str | None

    @property
    def base_path(self) -> str:
        """The file's path before the change."""
        return self.old_path or self.path

    @property
    def paths(self) -> tuple[str, ...]:
        """The file's path, and its old one if it was renamed."""
        return (self.path, self.old_path) if self.old_path else (self.path,)


class FileChange(Frozen, FilePaths, frozen=True):
    """One changed file: its paths, its hunks, and whether models are sent its lines."""

    path: str
    old_path: str | None = None
    """Set for a rename."""
    status: FileStatus = "modified"
    old_blob: str | None = None
    """Git's id of that side's content. None where the side is absent or only a patch is known."""
    new_blob: str | None = None
    hunks: tuple[Hunk, ...]
    note: str = ""
    """What happened besides lines changing, such as `mode 100644 → 100755` or `binary`."""
    noise: str | None = None
    """The rule that makes the whole file noise, such as `lock file`. Then no model is sent it."""
    withheld: Literal["credentials", "too large", "ignored", "excluded"] | None = None
    """Why a file that is not noise is not sent. `ignored`: git ignored it until a round.

    `excluded`: it was moved or copied from a file that `exclude` names.
    """
    encoding: str | None = None
    """What git's `encoding` attribute names. A side that is not UTF-8 is decoded with it."""
    can_run: bool = False
    """Whether the new file is a binary program, a library or an archive of code."""
    digest: str = ""
    """For a patch's file with masked lines, a hash of the real ones, in place of `new_blob`."""

    @property
    def additions(self) -> int:
        return sum(hunk.additions for hunk in self.hunks)

    @property
    def deletions(self) -> int:
        return sum(hunk.deletions for hunk in self.hunks)

    @property
    def is_sent(self) -> bool:
        return self.noise is None and self.withheld is None

    @property
    def is_named(self) -> bool:
        """Whether Flagged is told that this file changed, although it is not sent the lines."""
        if self.withheld == "credentials":
            return self.status in ("deleted", "renamed")
        return self.noise not in (None, WHITESPACE) and self.withheld is None


COMMIT_SOURCE, EARLIER_COMMITS = "commit ", "earlier commits"
"""How a commit message's source begins, and the source of the note that some are left out."""


class Statement(Frozen, frozen=True):
    """Something the author said the change is for."""

    source: str
    """Such as `commit 1a2b3c4`, `pull request #7`, or the path of a spec file."""
    text: str = ""
    """Empty for a spec file whose words are in the diff."""
    given_by: Giver | None = None
    """Who gave this to Rennet as the task. None for what was found in the change or on a forge."""


class Change(Frozen, frozen=True):
    """A diff as it was captured: its base and head, its files and hunks, and its stated intent."""

    base: str | None = None
    """The commit on the old side. None for a patch, or before the first commit."""
    head: str | None = None
    """The commit on the new side; under uncommitted work, the commit that it sits on."""
    uncommitted: bool = False
    base_name: str = ""
    base_reason: str = ""
    """Why that base was chosen, such as `the default branch of origin`. Empty if it was typed."""
    head_name: str = ""
    incomplete: str = ""
    """Why this is only a part of the work, such as a rebase that has commits left to apply."""
    files: tuple[FileChange, ...] = ()
    intent: tuple[Statement, ...] = ()
    narrowed_by: int = 0
    """How many changed files the paths and `exclude` globs left out."""
    policy: Policy = Policy.model_construct()

    @cached_property
    def by_path(self) -> dict[str, FileChange]:
        return {file.path: file for file in self.files}

    @cached_property
    def by_hunk(self) -> dict[str, tuple[FileChange, Hunk]]:
        """Every hunk with its file, by id, in diff order."""
        return {hunk.id: (file, hunk) for file in self.files for hunk in file.hunks}

    @cached_property
    def sent(self) -> tuple[str, ...]:
        """The ids of the hunks that seats read, in diff order."""
        return tuple(hunk.id for file in self.files if file.is_sent for hunk in file.hunks)

    @cached_property
    def told(self) -> tuple[str, ...]:
        """The ids of the hunks that Flagged must cover: those sent, and those of named files."""
        files = (file for file in self.files if file.is_sent or file.is_named)
        return tuple(hunk.id for file in files for hunk in file.hunks)

    @property
    def title(self) -> str:
        return " ← ".join(name for name in (self.head_name, self.base_name) if name)

    def hunk_at(self, path: str, side: Side, number: int) -> Hunk | None:
        """The hunk that shows this line, as a changed line or as context."""
        hunks = self.by_path[path].hunks if path in self.by_path else ()
        for hunk in reversed(hunks):
            if (hunk.old_start if side == "old" else hunk.new_start) <= number:
                return hunk if any(getattr(line, side) == number for line in hunk.lines()) else None
        return None
