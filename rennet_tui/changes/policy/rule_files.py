"""Finds all the rule files in a commit, with the files that they import or link to."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from rennet_tui.changes.diff.encodings import as_utf8, has_nul
from rennet_tui.changes.git.objects import SUBMODULE, SYMLINK, Entry, list_tree, read_blobs
from rennet_tui.changes.git.repository import Repository, decoded
from rennet_tui.changes.policy.passages import passages_of, prose_of
from rennet_tui.changes.policy.scopes import Scope, front_matter_length, rule_kind, scope_of
from rennet_tui.changes.secrets import credentials
from rennet_tui.review.policy import DISMISSAL_MARK, DISMISSALS_HEADING

MOST_HOPS = 5
"""How long a chain of imports or symbolic links may be, as in Claude Code."""
MOST_FILES = 2_000
FILE_BYTES = 524_288

_IMPORT = re.compile(r"(?<![^\s(*])@((?:\\ |[^\s)*])+)")
_LINK = re.compile(r"(?m)(?:\]\(|^ {0,3}\[[^\]\n]{1,200}\]: *)<?(?:mdc:)?([^\s()<>#]{1,300})")
_EMPTY = re.compile(r"\s*(?:<!--[^>]*-->)?")
_RULE_FOLDER = re.compile(
    r"(?:^|/)\.(?:claude|cursor|github)(?:/(?:rules|instructions)(?:/[^/.]+)*)?$"
)
_DOCUMENT = re.compile(r"(?i)\.(?:mdc?|markdown|rst|txt)$")


class Source(NamedTuple):
    """A rule file as it is in the commit, or a file that one refers to."""

    path: str
    scope: Scope
    role: str
    """`review`: sent word for word. `general`: guidance. `linked`: a page that guidance cites."""
    lines: Mapping[int, str] = {}
    """The lines that are not blank, by number. Secrets in them are not yet masked."""
    dismissals: tuple[str, ...] = ()
    problem: str = ""
    """Why it cannot be sent."""
    aliases: tuple[str, ...] = ()
    """The symbolic links that led to it."""


@lru_cache(maxsize=4)  # an open review looks for edits every few seconds
def rule_sources(repository: Repository, commit: str) -> tuple[Source, ...]:
    """Every rule file of the commit, whatever it applies to. Nothing outside its tree is read."""
    files = _Files(repository, commit)
    named = sorted((path.count("/"), path) for path in files.paths if rule_kind(path))
    wanted = [
        Source(path, Scope(""), "review" if rule_kind(path) == "review" else "general")
        for _, path in named[:MOST_FILES]
    ]
    found: dict[tuple[str, Scope, str], Source] = {}
    for hop in range(MOST_HOPS + 1):
        files.load([source.path for source in wanted])
        read = [files.read(source, is_named=not hop) for source in wanted]
        wanted = []
        for source in read:
            if (key := (source.path, source.scope, source.role)) not in found:
                found[key] = source
                wanted += _references(source, files.entries)
            elif source.aliases:
                found[key] = found[key]._replace(aliases=found[key].aliases + source.aliases)
        del wanted[MOST_FILES:]
    return tuple(found.values())


class _Files:
    """Reads files of one commit in batches, and follows symbolic links within it."""

    def __init__(self, repository: Repository, commit: str) -> None:
        self._repository = repository
        listed = list_tree(repository, commit).items()
        self.entries = {path: entry for path, entry in listed if entry.mode != SUBMODULE}
        self._contents: dict[str, bytes] = {}
        self._in_linked_folders: dict[str, str] = {}
        links = [p for p, e in self.entries.items() if e.mode == SYMLINK and _RULE_FOLDER.search(p)]
        self.load(links)
        for link in links:  # such as .claude/rules, which teams point at .cursor/rules
            folder = f"{self._link_target(link)}/"
            inside = (path for path in self.entries if path.startswith(folder))
            self._in_linked_folders |= {f"{link}/{p.removeprefix(folder)}": p for p in inside}

    @property
    def paths(self) -> list[str]:
        return [*self.entries, *self._in_linked_folders]

    def load(self, paths: list[str]) -> None:
        for _ in range(MOST_HOPS):
            blobs = {self.entries[path].blob for path in paths if path in self.entries}
            read = read_blobs(self._repository, blobs - self._contents.keys())
            self._contents |= {blob: content for blob, _, content in read}
            paths = list(filter(None, map(self._link_target, paths)))

    def read(self, source: Source, is_named: bool) -> Source:
        """Returns the source with its text, and if it `is_named` as a rule file, its own scope."""
        chain = [source.path]
        while len(chain) < MOST_HOPS and (target := self._link_target(chain[-1])):
            chain.append(target)
        entry = self.entries.get(path := chain[-1])
        content = self._contents.get(entry.blob) if entry and entry.mode != SYMLINK else None
        text, problem = "", ""
        if content is None:
            problem = "it is not a file in the base"
        elif len(content) > FILE_BYTES:
            problem = f"it is over {FILE_BYTES >> 10} KiB"
        elif has_nul(content := as_utf8(content).content):
            problem = "it is binary"
        else:
            text = decoded(content).removeprefix("\ufeff")
        if any(map(credentials.holds_credentials, chain)) or credentials.holds_private_key(text):
            text, problem = "", "it holds credentials"
        rows = [row.rstrip() for row in re.split(r"\r\n?|\n", text)]
        skipped = front_matter_length(rows)
        dismissals = tuple(row for row in rows if DISMISSAL_MARK in row)
        lines = {
            number: row
            for number, row in enumerate(rows[skipped:], skipped + 1)
            if DISMISSAL_MARK not in row and row != DISMISSALS_HEADING and not _EMPTY.fullmatch(row)
        }
        scope = scope_of(source.path, rows) if is_named else source.scope
        return Source(path, scope, source.role, lines, dismissals, problem, tuple(chain[:-1]))

    def _link_target(self, path: str) -> str | None:
        entry = self.entries.get(path)
        if entry is None or entry.mode != SYMLINK:
            return self._in_linked_folders.get(path)
        return _beside(path, decoded(self._contents.get(entry.blob, b"")))


def _references(source: Source, entries: Mapping[str, Entry]) -> Iterator[Source]:
    """The files that a source imports with `@path`, and the documents that it links to."""
    if source.role == "linked":
        return
    passages = passages_of(source.lines)
    review_rules = [p for p in passages if p.is_review_rule or source.role == "review"]
    general = [] if source.role == "review" else [p for p in passages if not p.is_review_rule]
    for role, part in (("review", review_rules), ("general", general)):
        prose = prose_of(part)
        for typed in _IMPORT.findall(prose):
            typed = typed.replace("\\ ", " ").partition("#")[0].rstrip(".,;:")
            path = _resolved(source.path, typed, entries)
            if path in entries or _DOCUMENT.search(path):  # otherwise it names a person or package
                yield Source(path, source.scope, role)
        is_original = role == "review" and rule_kind(source.path)
        for typed in _LINK.findall(prose):
            path = _resolved(source.path, unquote(typed), entries)
            if path in entries and _DOCUMENT.search(path) and not rule_kind(path):
                yield Source(path, source.scope, "review" if is_original else "linked")


def _resolved(origin: str, typed: str, entries: Mapping[str, Entry]) -> str:
    """The path that a reference means: beside the file that holds it, or else from the root."""
    beside, from_root = _beside(origin, typed), posixpath.normpath(typed.lstrip("/"))
    return from_root if beside not in entries and from_root in entries else beside


def _beside(origin: str, typed: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(origin), typed))
