"""Reads the files of a captured change: changed ones by their blobs, others from a commit."""

import posixpath
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cached_property
from threading import Lock

from rennet_tui.changes.diff.encodings import as_utf8, has_nul, is_utf8
from rennet_tui.changes.diff.masking import is_named_for_credentials
from rennet_tui.changes.file_change import KINDS, hunk_lines, kind_of
from rennet_tui.changes.git.attributes import base_attributes
from rennet_tui.changes.git.limits import FILE_BYTES
from rennet_tui.changes.git.objects import BINARY_PROBE, Entry, list_tree, read_blobs, readable_tree
from rennet_tui.changes.git.partial_clone import missing_objects
from rennet_tui.changes.git.private_paths import PrivatePaths
from rennet_tui.changes.git.repository import GitError, Repository, decoded
from rennet_tui.changes.notebooks import cell_lines, masked_notebook
from rennet_tui.changes.secrets import credentials
from rennet_tui.changes.targets.narrowing import PathFilter
from rennet_tui.changes.tree.search import (
    TEXT_CHARACTERS,
    MaskedCopies,
    Query,
    SearchHit,
    files_to_mask,
    files_with_byte_order_mark,
    search_commit,
)
from rennet_tui.review.change import Change, FileChange, Side, is_notebook
from rennet_tui.review.errors import RennetError

SIDES: tuple[Side, ...] = ("old", "new")
CACHED_FILES = 16


class TreeError(RennetError):
    """A file cannot be read, or a search cannot be made. The message says why."""


class Tree:
    """Reads and searches all files before and after a change, and masks their secrets."""

    def __init__(
        self,
        change: Change,
        repository: Repository | None,
        stored: Callable[[str], bytes | None],
        exclude: Sequence[str] = (),
    ) -> None:
        """`stored` loads a blob from the store. Models cannot read or search `exclude`d files."""
        self.exclude = tuple(dict.fromkeys([*exclude, *change.policy.settings.exclude]))
        self.change = change
        self.repository = repository
        self._stored = stored
        self._recent: dict[tuple[str, Side], str | None] = {}
        self._listings: dict[str, dict[str, Entry] | None] = {}
        self._searching = Lock()
        self._readable: tuple[str, int] | None = None
        self._knows_secrets = False

    def lines(self, path: str, side: Side = "new") -> dict[int, str]:
        """A file's lines by number. Empty if it is absent; with gaps if only hunks are known."""
        file = self._changed(path, side)
        if file and (not _has(file, side) or kind_of(file, side) == "binary"):
            return {}
        text = self._text(path, side)
        if text is None:
            return self._masked_hunks(file, side) if file else {}
        return {} if not file and _is_binary(text) else _numbered(path, text)

    def read(self, path: str, side: Side = "new") -> dict[int, str]:
        """A file's lines for a model. Raises TreeError for a file that a model may not see."""
        self._learn_secrets()
        path = posixpath.normpath(path)
        if path.startswith("/") or path.split("/")[0] == "..":
            raise TreeError(f"{path} is outside the tree")
        if self.is_hidden(path):
            raise TreeError(f"{path} is excluded from this review")
        file = self._changed(path, side)
        if credentials.holds_credentials(path) or (file and file.withheld == "credentials"):
            raise TreeError(f"{path} holds credentials, and is never sent")
        if file and file.withheld:
            raise TreeError(f"{path} is not sent: {file.withheld}")
        if file and not _has(file, side):
            raise TreeError(f"{path} does not exist on the {side} side")
        kind = kind_of(file, side) if file else self._unchanged_kind(path, side)
        if kind == "binary" and not has_nul(self._content(path, side) or b"\0"):
            kind = "file"  # only an attribute calls it binary
        if kind != "file":
            raise TreeError(f"{path} is {'binary' if kind == 'binary' else f'a {kind}'}")
        text = self._text(path, side)
        if text is None and not file:
            raise TreeError(f"{path} is over {FILE_BYTES >> 20} MiB, or could not be fetched")
        if text and not file and _is_binary(text):
            raise TreeError(f"{path} is binary")
        if text and credentials.holds_private_key(text):
            raise TreeError(f"{path} holds credentials, and is never sent")
        return _numbered(path, text) if text and not _is_binary(text) else self.lines(path, side)

    def is_hidden(self, path: str) -> bool:
        """Whether `exclude` names the file, or git ignored it until a worker exposed it."""
        return not self._narrowing.keeps(path) or path in self._private

    def paths(self, side: Side = "new") -> list[str]:
        files = self.change.files
        unchanged = (self._listing(side) or {}).keys() - self._touched
        changed = {(side == "old" and f.old_path) or f.path for f in files if _has(f, side)}
        return sorted(unchanged | changed)

    def search(
        self, pattern: str, *, under: str = "", word: bool = False, fixed: bool = False
    ) -> list[SearchHit]:
        """Searches the new side's lines. With `fixed`, each line of the pattern is a plain text.

        No result depends on what was masked: files that are likely to hold a secret are searched as
        masked copies, and in the others a line with one is never found.
        """
        self._learn_secrets()
        query = Query(pattern, under, word, fixed)
        try:
            with self._searching:
                commit, skipped, copies = self._searchable
            found = copies.search(query)
            if commit and self.repository:
                found += search_commit(self.repository, commit, query, skipped)
        except GitError as error:
            raise TreeError(f"The search failed: {error}") from error
        hidden = set(filter(self.is_hidden, {each.path for each in found}))
        shown = (each for each in found if each.path not in hidden)
        return sorted(SearchHit(path, line, text[:TEXT_CHARACTERS]) for path, line, text in shown)

    @property
    def unsearched(self) -> int:
        """How many files the searches so far have passed over, since a partial clone lacks them."""
        return self._readable[1] if self._readable else 0

    def texts(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Yields the path and new text of many files, in any order. Skips unreadable ones."""
        listing = self._listing("new") or {}
        by_blob: dict[str, list[str]] = {}
        for path in paths:
            if file := self.change.by_path.get(path):
                if file.new_blob and kind_of(file, "new") == "file":
                    by_blob.setdefault(file.new_blob, []).append(path)
            elif path in listing and path not in self._touched and listing[path].mode not in KINDS:
                by_blob.setdefault(listing[path].blob, []).append(path)
        for blob, content in self._contents(list(by_blob)):
            for path in by_blob[blob]:
                if not has_nul(text := self._in_utf8(path, content)):
                    yield path, self._masked(path, text)

    def blobs(self, skip: Container[str] = ()) -> Iterator[tuple[str, bytes]]:
        """Yields the id and masked content of both sides of each changed text file, to store."""
        wanted: dict[str, FileChange] = {}
        for file in self.change.files:
            for side, blob in zip(SIDES, (file.old_blob, file.new_blob), strict=True):
                is_new = blob not in wanted or file.withheld
                if blob and is_new and kind_of(file, side) != "binary" and blob not in skip:
                    wanted[blob] = file
        for blob, content in self._contents(list(wanted)):
            if not has_nul(text := self._in_utf8(wanted[blob].path, content)):
                yield blob, self._masked(wanted[blob].path, text).encode()

    def blob(self, path: str) -> tuple[str, bytes] | None:
        """The key and masked content with which to store an unchanged file, or None."""
        text = None if path in self._touched else self._text(path, "new")
        if text is None or _is_binary(text):
            return None
        return self._stored_key(path, "new"), text.encode()

    def _learn_secrets(self) -> None:
        """A capture does this too, but a stored review can be opened without one."""
        if not self._knows_secrets:
            from rennet_tui.changes.secrets.known_secrets import learn_ignored_secrets

            learn_ignored_secrets(self.repository)
            self._recent, self._knows_secrets = {}, True

    @cached_property
    def _narrowing(self) -> PathFilter:
        return PathFilter((), self.exclude)

    @cached_property
    def _private(self) -> PrivatePaths:
        return PrivatePaths(self.repository)

    @cached_property
    def _touched(self) -> dict[str, FileChange]:
        """The changed files, by both their old and their new paths."""
        return {f.old_path: f for f in self.change.files if f.old_path} | self.change.by_path

    def _changed(self, path: str, side: Side) -> FileChange | None:
        return self.change.by_path.get(path) or (self._touched.get(path) if side == "old" else None)

    def _commits(self, side: Side) -> list[str]:
        """The commits from which this side's unchanged files can be read, best first.

        Unless files were left out of the review, the base has them all, even under uncommitted
        work.
        """
        base, head = self.change.base, self.change.head
        if self.change.narrowed_by:
            return list(filter(None, [base if side == "old" else head]))
        return list(filter(None, [base, None if self.change.uncommitted else head]))

    def _listing(self, side: Side) -> dict[str, Entry] | None:
        """The files of the side's best commit. None if the repository or the commits are gone."""
        listings = (self._list(commit) for commit in self._commits(side))
        return next((listing for listing in listings if listing is not None), None)

    def _list(self, commit: str) -> dict[str, Entry] | None:
        if self.repository and commit not in self._listings:
            try:
                self._listings[commit] = list_tree(self.repository, commit)
            except GitError:
                self._listings[commit] = None
        return self._listings.get(commit)

    def _stored_key(self, path: str, side: Side) -> str:
        return f"{next(iter(self._commits(side)), '')}:{path}"

    def _unchanged_kind(self, path: str, side: Side) -> str:
        listing = self._listing(side)
        if listing and path in listing and path not in self._touched:
            return KINDS.get(listing[path].mode, "file")
        if listing is None and self._text(path, side) is not None:
            return "file"
        if listing is None and self._commits(side):
            raise TreeError(f"{path} was not stored, and its repository or commit is gone")
        if self.change.base is None and self.change.head is None:
            raise TreeError(f"{path} is not in the change, and nothing else is known")
        if path == "." or any(other.startswith(f"{path}/") for other in self.paths(side)):
            raise TreeError(f"{path} is a folder")
        raise TreeError(f"{path} does not exist on the {side} side")

    def _text(self, path: str, side: Side) -> str | None:
        recent = self._recent
        if (path, side) not in recent:
            content = self._content(path, side)
            text = None if content is None else self._masked(path, content)
            # The cache is replaced and never edited, as the screen and the seats use two threads.
            recent = self._recent = dict([*recent.items(), ((path, side), text)][-CACHED_FILES:])
        return recent[path, side]

    def _content(self, path: str, side: Side) -> bytes | None:
        if file := self._changed(path, side):
            blob = file.old_blob if side == "old" else file.new_blob
        elif path in self._touched or path in self._private:
            return None
        elif (stored := self._stored(self._stored_key(path, side))) is not None:
            return stored
        else:
            entry = (self._listing(side) or {}).get(path)
            blob = entry.blob if entry else None
            repository = self.repository
            if (
                blob
                and repository
                and repository.is_partial
                and missing_objects(repository, [blob])
            ):
                self._fetch_files()  # whoever reads one such file will soon read others
        content = dict(self._contents([blob])).get(blob) if blob else None
        return content and self._in_utf8(path, content)

    def _in_utf8(self, path: str, content: bytes) -> bytes:
        """Decodes text in another encoding. Stored content is UTF-8 already."""
        if file := self._touched.get(path):
            return as_utf8(content, file.encoding).content
        is_plain = is_utf8(content) and b"\x1b" not in content  # ISO-2022 has escape codes
        return content if is_plain else as_utf8(content, self._encodings.get(path)).content

    @cached_property
    def _encodings(self) -> dict[str, str]:
        """By path, the value of the base's `encoding` attribute."""
        base, paths = self.change.base, self._listing("old")
        if not (self.repository and base and paths):
            return {}
        rules = [entry.blob for path, entry in paths.items() if path.endswith(".gitattributes")]
        if not any(b"encoding" in content for _, content in self._contents(rules)):
            return {}
        found = base_attributes(self.repository, base, paths)
        return {path: named["encoding"] for path, named in found.items() if "encoding" in named}

    def _fetch_files(self) -> str | None:
        """Makes a partial clone fetch the new side's files, once. Returns the tree to search."""
        if self._readable is None and self.repository and self._searched_commit:
            self._readable = readable_tree(self.repository, self._searched_commit)
        return self._readable[0] if self._readable else None

    @cached_property
    def _searched_commit(self) -> str | None:
        commits = self._commits("new")[::-1]
        return next((commit for commit in commits if self._list(commit) is not None), None)

    def _contents(self, blobs: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        missing = []
        for blob in blobs:
            if (content := self._stored(blob)) is None:
                missing.append(blob)
            else:
                yield blob, content
        try:
            for blob, _, content in read_blobs(self.repository, missing) if self.repository else ():
                yield blob, content
        except GitError:
            return

    def _masked(self, path: str, content: bytes) -> str:
        file = self._touched.get(path)
        if is_named_for_credentials(file) if file else credentials.holds_credentials(path):
            return credentials.mask_values(decoded(content))
        if file and file.withheld == "credentials":
            return credentials.mask_key_fragments(decoded(content), path)
        return (masked_notebook if is_notebook(path) else credentials.mask)(decoded(content), path)

    def _masked_hunks(self, file: FileChange, side: Side) -> dict[int, str]:
        """The lines that the hunks show, masked again in case an older Rennet stored them."""
        lines = hunk_lines(file, side)
        return dict(zip(lines, credentials.mask_lines(lines.values(), file.path), strict=False))

    @cached_property
    def _searchable(self) -> tuple[str | None, set[str], MaskedCopies]:
        """The commit to search, the paths to skip in it, and masked copies to search instead."""
        change, commit = self.change, self._fetch_files()
        hidden = {f.path for f in change.files if f.withheld or kind_of(f, "new") != "file"}
        is_new_side = commit and self._searched_commit == change.head and not change.uncommitted
        copied = set() if is_new_side else set(self._touched)
        if commit and self.repository:
            copied |= files_to_mask(self.repository, commit)
            copied |= files_with_byte_order_mark(self.repository, commit) | self._encodings.keys()
            copied |= {
                file.path for file in change.files if file.encoding or is_notebook(file.path)
            }
        wanted = {p for p in copied - hidden if not credentials.holds_credentials(p)}
        copies = MaskedCopies()
        for path, text in self.texts(sorted(wanted)):
            wanted.discard(path)
            if not credentials.holds_private_key(text):
                copies.add(path, text)
        for path in wanted & change.by_path.keys():
            copies.add_lines(path, self._masked_hunks(change.by_path[path], "new"))
        return commit, copied | hidden, copies


def _has(file: FileChange, side: Side) -> bool:
    return file.status != ("added" if side == "old" else "deleted")


def _is_binary(text: str) -> bool:
    return "\0" in text[:BINARY_PROBE]


def _numbered(path: str, text: str) -> dict[int, str]:
    lines = dict(enumerate(text.removesuffix("\n").split("\n"), 1)) if text else {}
    return lines | cell_lines(text) if is_notebook(path) else lines
